import { describe, expect, test, vi } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND } from '../../../../src/core/duration.js';
import { known } from '../../../../src/core/facts.js';
import { idleRuns } from '../../../../src/kinds/worker/analysis/idle-runs.js';
import { ago, current, decide, figures, inactive, routing, samples } from '../plan/state.js';
import { judged, settingsOf } from './judge.js';

const ENOUGH = { started: { candidate: figures(50), current: figures(50) } };
const run = (id: string, build: string, more = {}) => ({ workflowId: id, runId: id, type: 'cart', build, ...more });
const idle = (id: string, build: string, before: string, after?: string) => run(id, build, { before, after });
const woken = (id: string, build: string, side = 'candidate') => run(id, build, { side });
const [OK, BROKEN] = ['replayed', 'nondeterministic'];

test.each([
  ['all answer', [idle('a', 'v1', OK, OK)], [], 'passing'],
  ['one stops answering', [idle('a', 'v0', OK, BROKEN), idle('b', 'v0', OK, OK)], [], 'rejected'],
  ['one was broken before', [idle('a', 'v0', BROKEN)], [], 'passing'],
  ['one was broken before, and another breaks', [idle('a', 'v0', BROKEN), idle('b', 'v0', OK, BROKEN)], [], 'rejected'],
  ['Current cannot replay its own either', [idle('a', 'v1', BROKEN), idle('b', 'v1', OK, BROKEN)], [], 'passing'],
  ['one gives another error', [idle('a', 'v1', OK, 'failed')], [], 'held'],
  ['one gives no answer', [idle('a', 'v1', OK, 'unanswered')], [], 'held'],
  ['one has closed, and one is busy', [idle('a', 'v1', OK, 'closed'), idle('b', 'v1', OK, 'not-ready')], [], 'passing'],
  ['a run of Current’s wakes and fails', [], [woken('a', 'v1')], 'rejected'],
  ['as another does on Current', [], [woken('a', 'v1'), woken('b', 'v1', 'current')], 'passing'],
  ['an ancient run wakes and fails', [], [woken('a', 'v0')], 'held'],
  ['and Current answered for its like', [idle('b', 'v0', OK, OK)], [woken('a', 'v0')], 'rejected'],
  ['and Current failed its like', [idle('b', 'v0', BROKEN)], [woken('a', 'v0')], 'passing'],
])('%s', (_, runs, nondeterministic, is) => {
  expect(judged({ ...ENOUGH, nondeterministic }, { replays: { runs, isAsked: true, isLate: false } }).is).toBe(is);
});

test('an error that was first seen under the ramp holds the build, since either may have given it', () => {
  const replays = { runs: [idle('a', 'v1', BROKEN)], isAsked: true, isLate: true };
  expect(judged(ENOUGH, { replays })).toMatchObject({ is: 'held', summary: { workflowIds: ['a'] } });
});

test('a step does not pass before its idle runs have been asked', () => {
  const replays = { runs: [idle('a', 'v1', OK, OK)], isAsked: false, isLate: false };
  expect(judged(ENOUGH, { replays }).is).toBe('inconclusive');
});

describe('the plan', () => {
  const steps = [10, 50].map((rampPercentage) => ({ rampPercentage, pauseDuration: HOUR }));
  const noteOf = (after?: string, asked?: object, more = {}) => ({
    ...{ kind: 'replays', current: 'v1', epoch: ago(DAY), asked, runs: [idle('a', 'v1', OK, after)] },
    ...more,
  });

  /** How many queries it sends, with the ramp `rampAge` old if there is one. */
  function planned({
    rampAge = undefined,
    note = undefined,
    polled = 0,
    facts = {},
    options = { applying: true },
    ...more
  }) {
    return decide({
      worker: { buildId: 'v2', routing: routing({ strategy: 'Progressive', steps, analysis: settingsOf() }) },
      versions: { v1: current(DAY), v2: inactive(HOUR, { polled, notes: note ? [note] : [] }) },
      ...(rampAge !== undefined && { ramp: { buildId: 'v2', percentage: 10 }, rampAge }),
      facts: { samples: known(samples(ENOUGH)), 'idle-runs': known([idle('a', 'v1', OK, OK)]), ...facts },
      options,
      ...more,
    });
  }
  const asked = (since: number, at: number) => ({ since: ago(since), at: ago(at) });

  test.each([
    ['before the ramp', {}, true],
    ['once that is recorded', { note: noteOf() }, false],
    ['before a second attempt', { note: noteOf(OK, asked(DAY, DAY), { epoch: 1 }) }, true],
    ['while the build cannot serve', { polled: HOUR }, false],
    ['in a plan', { options: {} }, false],
    ['in a dry run', { intent: { dryRun: true } }, false],
    ['at the start of a step', { rampAge: SECOND, note: noteOf() }, true],
    ['later in it', { rampAge: 30 * MINUTE, note: noteOf(OK, asked(30 * MINUTE, 30 * MINUTE)) }, false],
    ['in the next', { rampAge: SECOND, note: noteOf(OK, asked(HOUR, HOUR)) }, true],
    ['soon after no answer', { rampAge: 3 * MINUTE, note: noteOf('unanswered', asked(3 * MINUTE, MINUTE)) }, false],
    ['long after no answer', { rampAge: 5 * MINUTE, note: noteOf('unanswered', asked(5 * MINUTE, 3 * MINUTE)) }, true],
  ])('%s, whether it asks', (_, given, asks) => {
    const { reads, lines } = planned(given);
    expect([reads.some(({ type }) => type === 'idle-runs'), lines.includes('v2 idle-runs-asked write-notes')]).toEqual([
      asks,
      asks,
    ]);
  });

  test('sets no ramp while the runs cannot be listed', () => {
    const { lines } = planned({ facts: { 'idle-runs': { state: 'failed', error: 'down' } } });
    expect(lines.filter((line) => /ramp|unreadable/.test(line))).toEqual(['v2 rollout-unreadable']);
  });

  test.each([
    [known('none'), /will see nothing.*v1 has had no work in the last day.*wait until someone runs `promote`/],
    [known('no-heartbeats'), /will see nothing.*no heartbeats/],
    [known('seen'), /^$/],
    [{ state: 'failed', error: 'down' }, /^$/],
  ])('says before the ramp whether the analysis will see anything, and goes on: %j', (traffic, words) => {
    const { items, lines } = planned({ options: {}, facts: { traffic } });
    expect(items.find(({ reason }) => reason === 'analysis-blind')?.message ?? '').toMatch(words);
    expect(lines).toContain('v2 ramp set-ramp 10');
  });
});

test('at most 40 runs are asked, among them those of a rare type and of an old build', async () => {
  const many = Array.from({ length: 1000 }, (_, index) => run(`new-${index}`, 'v1', { build: { buildId: 'v1' } }));
  const pages = {
    rare: [{ ...many[0], runId: 'rare', type: 'refund' }],
    old: [run('old', 'v0', { build: { buildId: 'v0' } })],
  };
  const runs = {
    where: { notCurrent: 'old' },
    typeNotIn: () => 'rare',
    list: async (...clauses) => ({ runs: pages[clauses[3]] ?? many, isPart: !clauses[3] }),
    replay: async () => OK,
  };
  const asked = (await idleRuns.gather(runs as never, {} as never)).map(({ runId }) => runId);
  expect(asked).toHaveLength(40);
  expect(asked).toEqual(expect.arrayContaining(['rare', 'old']));
});

test('no query leaves out an empty list of types', async () => {
  const typeNotIn = vi.fn();
  const page = { runs: [{ ...run('odd', 'v1'), type: "it's" }], isPart: true };
  const runs = { where: {}, typeNotIn, list: async () => page, replay: async () => OK };
  expect(await idleRuns.gather(runs as never, {} as never)).toHaveLength(1);
  expect(typeNotIn).not.toHaveBeenCalled();
});
