import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../../src/core/duration.js';
import { known } from '../../../../src/core/facts.js';
import { toReport } from '../../../../src/engine/plan/outcome.js';
import { analysisSchema } from '../../../../src/kinds/worker/analysis/schema.js';
import { steerWorkers } from '../../../../src/kinds/worker/rollout/steering.js';
import {
  ago,
  current,
  decide,
  drained,
  figures,
  inactive,
  intentOf,
  NOW,
  pods,
  routing,
  samples,
  sunset,
} from './state.js';

const analysis = analysisSchema.parse({
  minSamples: 20,
  maxFailureIncrease: 5,
  ignoreWorkflowTypes: [],
  bake: 10 * MINUTE,
});
const steps = [{ rampPercentage: 50, pauseDuration: HOUR }];
const rollout = { strategy: 'Progressive', steps, analysis };
const seen = (runs: number, failed = 0) => ({
  samples: known(samples({ started: { candidate: figures(runs, failed), current: figures(200) } })),
});
const [GOOD, BAD, NONE] = [seen(200), seen(200, 200), seen(0)];
const DOWN = { samples: { state: 'failed', error: 'down' } };
const note = (more = {}) => ({
  kind: 'probation',
  previous: 'v1',
  previousSince: ago(DAY),
  attempt: 1,
  stage: 'baking',
  ...more,
});
const rejection = { kind: 'rejection', buildId: 'v2', attempt: 1, why: 'it was bad' };
const NO_LEDGER = { rejected: undefined, abandoned: undefined, silent: undefined };

/** v2 replaced v1 `age` ago. Nothing but the bake keeps v1. */
function baking(
  age: number,
  facts,
  { v1 = {}, v2 = {}, v3, git = {}, buildId = 'v2', worker = {}, entry = {}, ...more } = {},
) {
  const noDelays = { ...sunset, scaledownDelay: 0, deleteDelay: 0 };
  return {
    worker: { buildId, routing: routing({ ...rollout, ...git }), sunset: noDelays, ...worker },
    versions: {
      v1: drained(age, { polled: 0, ...v1 }, DAY),
      v2: current(age, { notes: [note()], ...v2 }),
      ...(v3 && { v3 }),
    },
    facts,
    entry: { ...NO_LEDGER, ...entry },
    ...more,
  };
}

const routingOf = ({ lines, items }) => lines.filter((_, at) => !items[at].status);
const reportOf = (result) =>
  toReport({ name: 'shop' }, result, { phase: 'sweep', now: NOW, connections: [], actions: [] });
const notesOf = ({ items }) => items.flatMap(({ action }) => action?.notes?.map((one) => one.note) ?? []);
const BACK = ['v1 rollback set-current', 'v2 rejected'];
const OVER = ['v2 record-probation write-notes'];
const steered = (fields) => ({ entry: { steering: { buildId: 'v2', attempt: 1, ...fields } } });
const retried = { notes: [note({ attempt: 2 }), rejection] };
/** The first step of a revert that takes an hour. */
const slowRevert = {
  buildId: 'v1',
  worker: { routing: routing(rollout, { strategy: 'Progressive', steps }) },
  ramp: { buildId: 'v1', percentage: 50 },
};
const paused = { entry: { pauses: [{ buildId: 'v2', attempt: 1, by: 'ann' }] } };
const killed = { polled: 2 * MINUTE, backlog: 40, backlogAge: 2 * MINUTE };
const silent = { silent: { buildId: 'v2', epoch: ago(5 * MINUTE), since: ago(MINUTE) } };

describe('a promotion', () => {
  const promoting = (git, more = {}) => ({
    worker: { buildId: 'v2', routing: routing({ ...rollout, ...git }) },
    versions: { v1: current(DAY), v2: inactive(2 * HOUR, { polled: 0 }) },
    facts: GOOD,
    ...more,
  });
  const atLastStep = { ramp: { buildId: 'v2', percentage: 50 }, rampAge: HOUR };
  const allAtOnce = { strategy: 'AllAtOnce', steps: [] };

  test.each([
    ['after its steps', promoting({}, atLastStep)],
    ['all at once', promoting(allAtOnce)],
  ])('%s is noted first', (_, state) => {
    const result = decide(state);
    expect(result.lines.slice(0, 2)).toEqual([...OVER, 'v2 promote set-current']);
    expect(notesOf(result)).toEqual([note()]);
    expect(result.items[1].needsWatcher).toBe(true);
  });

  test('is not made if its note cannot be written', () => {
    const { lines } = decide(promoting(allAtOnce, { options: { hasFailed: ({ type }) => type === 'write-notes' } }));
    expect(lines).not.toContain('v2 promote set-current');
  });

  test.each([
    ['of a first build', promoting({}, { versions: { v2: inactive(HOUR, { polled: 0 }) } }), 'v2 promote set-current'],
    ['that is a rollback', baking(HOUR, GOOD, { buildId: 'v1', v2: { notes: [] } }), 'v1 rollback set-current'],
  ])('%s has no bake', (_, state, line) => {
    expect(routingOf(decide(state))).toEqual([line]);
  });

  test('after a step of 100% is compared with the time before that step', () => {
    const git = { steps: [{ rampPercentage: 100, pauseDuration: HOUR }] };
    const [noted] = notesOf(decide(promoting(git, { ramp: { buildId: 'v2', percentage: 100 }, rampAge: 2 * HOUR })));
    const { reads } = decide(baking(MINUTE, GOOD, { git, v2: { notes: [noted] } }));
    expect(reads.find(({ type }) => type === 'samples')).toMatchObject({
      buildId: 'v2',
      current: 'v1',
      since: ago(MINUTE),
      before: { since: ago(3 * HOUR), until: ago(2 * HOUR) },
    });
  });
});

test.each([
  ['a good build in its bake', baking(MINUTE, GOOD), ['v2 baking'], 'Progressing'],
  ['a good build at its end', baking(10 * MINUTE, GOOD), OVER, 'Progressing'],
  ['a good build after it', baking(HOUR, BAD, { v2: { notes: [note({ stage: 'over' })] } }), [], 'Healthy'],
  ['no traffic at its end', baking(10 * MINUTE, NONE), OVER, 'Progressing'],
  ['a few failures at its end', baking(10 * MINUTE, seen(5, 1)), ['v2 baking'], 'Progressing'],
  ['a few failures after as long again', baking(20 * MINUTE, seen(5, 1)), OVER, 'Progressing'],
  ['a bad build', baking(MINUTE, BAD), BACK, 'Degraded'],
  ['a bad build that nobody looked at in time', baking(HOUR, BAD), BACK, 'Degraded'],
  ['a source that cannot be read', baking(HOUR, DOWN), ['v2 rollout-unreadable'], 'Degraded'],
  [
    'dead workers',
    baking(5 * MINUTE, DOWN, { v2: killed, entry: silent }),
    [...BACK, 'v2 current-unpolled'],
    'Degraded',
  ],
  [
    'workers that have just died',
    baking(HOUR, GOOD, { v2: killed }),
    ['v2 target-silent', 'v2 current-unpolled'],
    'Degraded',
  ],
  [
    'a rejection that only Temporal has',
    baking(MINUTE, DOWN, { v2: { notes: [note(), rejection] } }),
    BACK,
    'Degraded',
  ],
  [
    'a rejection that only the ledger has',
    baking(MINUTE, GOOD, { entry: { rejected: [rejection] } }),
    BACK,
    'Degraded',
  ],
  ['a second attempt, once Git drops attempt', baking(MINUTE, GOOD, { v2: retried }), ['v2 baking'], 'Progressing'],
  ['a second attempt that is bad too', baking(MINUTE, BAD, { v2: retried }), BACK, 'Degraded'],
  [
    'a second attempt that is aborted',
    baking(MINUTE, GOOD, { v2: retried, options: { command: { type: 'abort', workers: ['orders'] } } }),
    BACK,
    'Degraded',
  ],
  [
    'a previous build with no workers',
    baking(MINUTE, BAD, { v1: { polled: undefined } }),
    ['v1 awaiting-target', 'v2 rejected'],
    'Degraded',
  ],
  [
    'a previous build with too few pods',
    baking(MINUTE, BAD, { v1: { replicas: 1 }, v2: { replicas: 5 }, worker: { pods: pods() } }),
    ['v1 scale-up scale 5', 'v2 rejected'],
    'Degraded',
  ],
  ['a pause', baking(HOUR, GOOD, paused), ['v2 paused'], 'Suspended'],
  ['a pause, and a bad build', baking(HOUR, BAD, paused), BACK, 'Degraded'],
  ['promote', baking(MINUTE, DOWN, steered({ full: true })), OVER, 'Progressing'],
  ['promote, and a bad build', baking(MINUTE, BAD, steered({ full: true })), BACK, 'Degraded'],
  [
    'a promote from before the promotion',
    baking(MINUTE, GOOD, steered({ full: true, epoch: 1 })),
    ['v2 baking'],
    'Progressing',
  ],
  ['a revert', baking(MINUTE, DOWN, { buildId: 'v1' }), ['v1 rollback set-current'], 'Progressing'],
  ['a slow revert', baking(MINUTE, GOOD, slowRevert), ['v2 baking', 'v1 pausing'], 'Progressing'],
  ['a slow revert of a bad build', baking(MINUTE, BAD, slowRevert), [...BACK, 'v1 pausing'], 'Degraded'],
  [
    'a new commit',
    baking(MINUTE, GOOD, { buildId: 'v3', v3: inactive(0, { polled: 0 }) }),
    ['v2 baking', 'v3 ramp set-ramp 50'],
    'Progressing',
  ],
  [
    'a new commit, and a bad build',
    baking(MINUTE, BAD, { buildId: 'v3' }),
    [...BACK, 'v3 awaiting-target'],
    'Degraded',
  ],
  [
    'a bake that left Git',
    baking(MINUTE, BAD, { git: { analysis: undefined }, options: { installation: 'a' } }),
    OVER,
    'Progressing',
  ],
  [
    'the strategy Manual',
    baking(MINUTE, BAD, { git: { strategy: 'Manual' }, options: { installation: 'a' } }),
    OVER,
    'Progressing',
  ],
  ['a bake that came into Git later', baking(MINUTE, BAD, { v2: { notes: [] } }), [], 'Healthy'],
  [
    'the note of an earlier promotion',
    baking(MINUTE, BAD, { v2: { notes: [note({ previousSince: 1 })] } }),
    [],
    'Healthy',
  ],
  ['another manager', baking(MINUTE, BAD, { manager: 'other' }), [], 'Healthy'],
])('%s', (_, state, lines, health) => {
  const result = decide(state);
  expect(routingOf(result).filter((line) => !/^record write/.test(line))).toEqual(lines);
  expect(reportOf(result).health.status).toBe(health);
});

describe('the next build', () => {
  const ready = { buildId: 'v3', v3: inactive(HOUR, { polled: 0 }) };
  const allAtOnce = { ...ready, git: { strategy: 'AllAtOnce', steps: [] } };
  const toAll = { ...ready, git: { steps: [{ rampPercentage: 100, pauseDuration: HOUR }] } };
  const lastStep = { ...ready, ramp: { buildId: 'v3', percentage: 50 }, rampAge: HOUR };
  const linesOf = (state) => routingOf(decide(state)).filter((line) => line.startsWith('v3'));

  test.each([
    ['all at once', baking(MINUTE, GOOD, allAtOnce)],
    ['before a step of 100%', baking(MINUTE, GOOD, toAll)],
    ['after its last step', baking(MINUTE, GOOD, lastStep)],
    [
      'after that step is promoted',
      baking(MINUTE, GOOD, { ...lastStep, entry: { steering: { buildId: 'v3', attempt: 1, promoted: 50 } } }),
    ],
    ['while something counts against Current', baking(15 * MINUTE, seen(5, 1), allAtOnce)],
  ])('waits for the bake %s', (_, state) => {
    expect(linesOf(state)[0]).toBe('v3 awaiting-bake');
  });

  test('is judged anew against the build that Current goes back to', () => {
    const v2 = drained(MINUTE, { polled: 0, notes: [note(), rejection] }, 5 * MINUTE);
    const state = { ...baking(MINUTE, GOOD, lastStep), versions: { v1: current(MINUTE), v2, v3: ready.v3 } };
    expect(decide(state).reads.filter(({ type }) => type === 'samples')).toMatchObject([
      { current: 'v1', since: ago(MINUTE) },
    ]);
  });

  const hurried = { steering: { buildId: 'v3', attempt: 1, full: true } };
  test.each([
    ['that is over', baking(HOUR, GOOD, { ...allAtOnce, v2: { notes: [note({ stage: 'over' })] } })],
    ['that cannot end', baking(20 * MINUTE, DOWN, allAtOnce)],
    ['of a dead Current', baking(5 * MINUTE, GOOD, { ...allAtOnce, v1: killed, v2: killed })],
    [
      'that failed, with no way back',
      baking(MINUTE, GOOD, { ...allAtOnce, v1: { polled: undefined }, v2: { notes: [note(), rejection] } }),
    ],
    ['after promote --full', baking(MINUTE, GOOD, { ...allAtOnce, entry: hurried })],
  ])('does not wait for a bake %s', (_, state) => {
    expect(linesOf(state)).toContain('v3 promote set-current');
  });
});

test('a rejection is in Temporal and in the ledger before Current goes back', () => {
  const result = decide(baking(MINUTE, BAD, { options: { applying: true } }));
  expect(routingOf(result)).toEqual(['v2 record-stop write-notes', ...BACK]);
  expect(result.subjects[0].edits[0].entry.rejected).toMatchObject([{ buildId: 'v2', attempt: 1 }]);
  expect(result.subjects[0].summary).toMatchObject({ analysis: { verdict: 'rejected' }, watched: true });
});

test('an old build that failed its bake is not rolled back to', () => {
  const v2 = drained(MINUTE, { polled: 0, firstActivatedAt: ago(9 * DAY), notes: [note(), rejection] }, 2 * MINUTE);
  const versions = { v1: current(MINUTE, { firstActivatedAt: ago(DAY) }), v2 };
  expect(routingOf(decide({ ...baking(MINUTE, GOOD), versions }))).toEqual(['v2 rejected']);
});

test.each([
  ['keeps its pods', {}, {}, 'v1 target'],
  ['gets a pod back', { replicas: 0 }, {}, 'v1 restore-replica scale 1'],
  ['is not suspended', {}, { suspend: ['v1'] }, 'v1 suspend-refused'],
])('the previous build %s', (_, v1, worker, line) => {
  const state = { v1: { replicas: 2, ...v1 }, v2: { replicas: 2 }, worker: { pods: pods(), ...worker } };
  expect(decide(baking(HOUR, DOWN, state)).lines).toContain(line);
  const over = { ...state, v2: { replicas: 2, notes: [note({ stage: 'over' })] } };
  expect(decide(baking(HOUR, GOOD, over)).lines).not.toContain(line);
});

test.each([
  ['promote', OVER],
  ['pause', ['v2 paused']],
  ['abort', BACK],
])('%s applies to a bake', (type, lines) => {
  const state = baking(MINUTE, GOOD);
  const [before, intent] = [decide(state), intentOf(state.worker)];
  const [{ key, entry }] = before.subjects[0].edits;
  const standing = { intent, workers: intent.workers, rows: reportOf(before).workers };
  const { entries, refusals } = steerWorkers({ type, by: 'ann' }, standing, { [key]: entry });
  expect(refusals).toEqual([]);
  expect(routingOf(decide({ ...state, entry: entries[key] }))).toEqual(lines);
});
