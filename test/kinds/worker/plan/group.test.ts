import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../../src/core/duration.js';
import { known } from '../../../../src/core/facts.js';
import { listRows } from '../../../../src/engine/plan/by-row.js';
import { plan } from '../../../../src/engine/plan/index.js';
import { toReport } from '../../../../src/engine/plan/outcome.js';
import { analysisSchema } from '../../../../src/kinds/worker/analysis/schema.js';
import { applyEdits, EMPTY_LEDGER } from '../../../../src/stored/ledger.js';
import { ago, answer, current, drained, figures, inactive, intentOf, NOW, routing, samples } from './state.js';

const steps = [10, 50].map((rampPercentage) => ({ rampPercentage, pauseDuration: HOUR }));
const DOWN = { state: 'failed', error: 'down' };
const rejection = { kind: 'rejection', buildId: 'v2', attempt: 1, why: 'it was bad' };

/** A member whose v2 has had `percentage` for `rampAge`. */
function at(percentage: number, rampAge = HOUR, { v2 = {}, ...more } = {}) {
  const ramp = percentage > 0 ? { buildId: 'v2', percentage } : undefined;
  return { versions: { v1: current(DAY), v2: inactive(2 * HOUR, { polled: 0, ...v2 }) }, ramp, rampAge, ...more };
}

/** A member whose v2 became Current a minute ago, beside the v2 of `mate`. */
function promoted(mate: string, stage: string, { notes = [], attempt = 1, ...more } = {}) {
  const note = { kind: 'probation', previous: 'v1', previousSince: ago(DAY), attempt, mates: { [mate]: 'v2' }, stage };
  return {
    versions: { v1: drained(MINUTE, { polled: 0 }, DAY), v2: current(MINUTE, { notes: [note, ...notes] }) },
    ...more,
  };
}

const rejected = at(0, 0, { v2: { notes: [rejection] } });
const unchanged = at(0, 0, { buildId: 'v1' });
const first = (percentage = 0, v2 = {}) => ({
  ...at(percentage),
  versions: { v2: inactive(HOUR, { polled: 0, ...v2 }) },
});
const steered = (fields) => ({ entry: { steering: { buildId: 'v2', attempt: 1, ...fields } } });
const paused = { v2: { notes: [{ kind: 'pause', buildId: 'v2', attempt: 1, by: 'ann', revision: 1 }] } };

/** Plans the workers `orders` and `mail`, which are in different Temporal namespaces. */
function decide(orders, mail, git = {}) {
  const members = { orders, mail };
  const workers = Object.entries(members).map(([key, { buildId = 'v2', rollout }]) => {
    const routed = routing({ strategy: 'Progressive', steps, group: 'checkout', ...git, ...rollout });
    return { ...intentOf({ buildId, routing: routed }).workers[0], key, temporalNamespace: key };
  });
  const intent = intentOf(null, { workers });
  const observed = {
    get(key) {
      const read = JSON.parse(key);
      return answer(members[read.namespace] ?? {}, read);
    },
  };
  const edits = plan(intent, observed, EMPTY_LEDGER, NOW).subjects.flatMap(({ edits, summary }) =>
    edits.map((edit) => ({ ...edit, entry: { ...edit.entry, rejected: undefined, ...members[summary.key].entry } })),
  );
  const ledger = applyEdits(EMPTY_LEDGER, edits);
  const result = plan(intent, observed, ledger, NOW);
  const line = ({ reason, action }) =>
    [reason, action?.percentage ?? action?.notes?.[0].note.stage ?? action?.buildId].filter(Boolean).join(' ');
  const lines = result.subjects.map(({ items }) =>
    items
      .filter(({ status, reason }) => !status && reason !== 'analysis')
      .map(line)
      .join(', '),
  );
  const { health } = toReport(intent, result, { phase: 'sweep', now: NOW, connections: [], actions: [] });
  return { ...result, lines, health, inputs: { intent, observed, ledger, now: NOW } };
}

const PROMOTE = 'record-probation baked, promote v2';
const OUT = 'clear-ramp, group-rejected';

describe('a group steps together', () => {
  const gated = { rollout: { gate: { workflowType: 'Smoke' } } };
  const approval = { rollout: { steps: steps.map((step) => ({ ...step, approval: true })) } };
  const reverted = { buildId: 'v1', versions: { v1: drained(HOUR, { polled: 0 }, DAY), v2: current(HOUR) } };
  test.each([
    ['both are ready', at(0), at(0), ['ramp 10', 'ramp 10']],
    ['one has no workers yet', at(0), at(0, 0, { v2: { polled: undefined } }), ['awaiting-group', 'awaiting-target']],
    ['one has a gate to pass', at(0), at(0, 0, gated), ['awaiting-group', 'start-probe v2']],
    ['one is in its pause', at(10), at(10, MINUTE), ['awaiting-group', 'pausing']],
    ['a pass was killed between two steps', at(10), at(50, MINUTE), ['ramp 50', 'pausing']],
    ['one was ramped by hand past its approval', at(10), at(50, HOUR, approval), ['awaiting-group', 'lower-ramp 10']],
    ['one is a step behind', at(50), at(10), ['awaiting-group', 'ramp 50']],
    ['one has not passed its last step', at(50), at(50, MINUTE), ['awaiting-group', 'pausing']],
    ['both have', at(50), at(50), [PROMOTE, PROMOTE]],
    ['one awaits an approval', at(10), at(10, HOUR, approval), ['awaiting-group', 'awaiting-approval']],
    ['one is paused', at(10), at(10, HOUR, paused), ['awaiting-group', 'paused']],
    ['one is promoted', at(10, MINUTE, steered({ promoted: 10 })), at(10, MINUTE), ['awaiting-group', 'pausing']],
    ['one is promoted in full', at(10, MINUTE, steered({ full: true })), at(10), ['ramp 50', 'ramp 50']],
    [
      'one cannot be read',
      at(50),
      at(50, HOUR, { facts: { deployment: DOWN } }),
      ['rollout-unreadable', 'rollout-unreadable'],
    ],
    ['one has another manager', at(0), at(0, 0, { manager: 'other' }), ['awaiting-group', 'rollout-held']],
    ['one did not change', at(50), unchanged, ['promote v2', '']],
    ['one is reverted', at(10, MINUTE), reverted, ['pausing', 'rollback v1']],
    ['one is reverted, and the other rejected', rejected, reverted, ['rejected', 'rollback v1']],
  ])('%s', (_, orders, mail, lines) => {
    expect(decide(orders, mail).lines).toEqual(lines);
  });

  test('all at once', () => {
    const git = { strategy: 'AllAtOnce', steps: [] };
    expect(decide(at(0), at(0, 0, gated), git).lines).toEqual(['awaiting-group', 'start-probe v2']);
    expect(decide(at(0), at(0), git).lines).toEqual([PROMOTE, PROMOTE]);
  });

  test('a wait names the worker, is watched, and is Suspended with it', () => {
    const { subjects, health } = decide(at(0), at(0, 0, paused));
    expect(health).toEqual({ status: 'Suspended', message: expect.stringContaining('the group checkout: mail') });
    expect(subjects.map(({ summary }) => summary.watched)).toEqual([true, true]);
  });
});

describe('one rejection backs all of it out', () => {
  const setback = { kind: 'setback', attempt: 1, epoch: 1, cause: 'it was killed' };
  const mended = { ...rejected, buildId: 'v3', versions: { ...rejected.versions, v3: inactive(0, { polled: 0 }) } };
  test.each([
    ['in mid-ramp', at(50, MINUTE), rejected, [OUT, 'rejected']],
    ['while paused', at(50, MINUTE, paused), rejected, [OUT, 'rejected']],
    [
      'by an abort that only the ledger has',
      at(50),
      at(50, 0, { entry: { rejected: [rejection] } }),
      [OUT, 'clear-ramp, rejected'],
    ],
    ['and it stays out', at(0), rejected, ['group-rejected', 'rejected']],
    ['until that worker is mended', at(0), mended, ['ramp 10', 'ramp 10']],
    ['or reverted', at(0), { ...rejected, buildId: 'v1' }, ['ramp 10', '']],
    ['or tried again', at(0), { ...rejected, rollout: { attempt: 2 } }, ['ramp 10', 'ramp 10']],
    [
      'and so do dead workers',
      at(50),
      at(0, 0, { v2: { polled: undefined, notes: [setback] } }),
      ['clear-ramp', 'target-down'],
    ],
    [
      'and an emergency rollback',
      at(50),
      at(0, 0, { manager: 'temporal-gitops-emergency?buildId=v1' }),
      [OUT, 'cleanup-held, rollout-held'],
    ],
  ])('%s', (_, orders, mail, lines) => {
    expect(decide(orders, mail).lines).toEqual(lines);
  });

  test('a member is rejected while its mate cannot be read', () => {
    const gate = {
      rollout: { gate: { workflowType: 'Smoke' } },
      facts: { workflow: known({ status: 'failed', startedAt: NOW }) },
    };
    expect(decide(at(10, 0, gate), at(10, 0, { facts: { deployment: DOWN } })).lines[0]).toBe('clear-ramp, rejected');
  });

  test('the pass of an abort plans the whole group, and that of an emergency does not', () => {
    const planned = (type) =>
      listRows({ ...decide(at(10), at(10)).inputs, options: { command: { type, workers: ['mail'] } } })
        .stages.flatMap(({ rows }) => rows)
        .map(({ spec }) => spec.key);
    expect([planned('abort'), planned('rollback')]).toEqual([['orders', 'mail'], ['mail']]);
  });
});

describe('once one is Current', () => {
  const analysis = analysisSchema.parse({ minSamples: 20, maxFailureIncrease: 5, ignoreWorkflowTypes: [], bake: HOUR });
  const facts = { samples: known(samples({ started: { candidate: figures(50), current: figures(50) } })) };
  const baking = (more = {}) => promoted('orders', 'baking', { rollout: { analysis }, facts, ...more });
  const [done, BACK] = [promoted('mail', 'baked'), 'rollback v1, group-rejected'];
  test.each([
    ['the other follows after a killed pass', done, at(50), ['awaiting-group', PROMOTE]],
    ['it goes back if the other is rejected first', done, rejected, [BACK, 'rejected']],
    ['it waits for the other’s bake', done, baking(), ['awaiting-group', 'baking']],
    ['it goes back with the other’s bake', done, baking({ notes: [rejection] }), [BACK, 'rollback v1, rejected']],
    [
      'it stays if Git drops the other’s attempt',
      done,
      baking({ notes: [rejection], attempt: 2 }),
      ['awaiting-group', 'baking'],
    ],
    ['the other loses its ramp with that bake', at(50), baking({ notes: [rejection] }), [OUT, 'rollback v1, rejected']],
    [
      'it stays once both are through',
      done,
      promoted('orders', 'baked'),
      ['record-probation over', 'record-probation over'],
    ],
    ['it stays if Git has left the other’s build', done, unchanged, ['record-probation over', '']],
    ['a later release does not take it back', promoted('mail', 'over'), rejected, ['', 'rejected']],
  ])('%s', (_, orders, mail, lines) => {
    expect(decide(orders, mail).lines).toEqual(lines);
  });

  test('one that was backed out, and now goes alone, ends its old probation first', () => {
    const again = at(50, HOUR, { v2: { notes: done.versions.v2.notes } });
    expect(decide(again, { ...rejected, buildId: 'v1' }).lines[0]).toBe('record-probation over, promote v2');
  });

  test('the other’s note names it too', () => {
    expect(decide(done, at(50)).subjects[1].items[0].action.notes[0].note.mates).toEqual({ orders: 'v2' });
  });
});

describe('a first build', () => {
  test.each([
    ['serves by a ramp once the group starts', first(), at(0), ['ramp 100', 'ramp 10']],
    [
      'holds the group until it can serve',
      first(0, { polled: undefined }),
      at(0),
      ['awaiting-target', 'awaiting-group'],
    ],
    ['does not hold the steps', first(100), at(10), ['awaiting-group', 'ramp 50']],
    ['becomes Current last', first(100), at(50), ['awaiting-group', PROMOTE]],
    ['and then at once', first(100), promoted('orders', 'baked'), ['promote v2', 'awaiting-group']],
    ['is backed out like any other', first(100), rejected, [OUT, 'rejected']],
    ['becomes Current beside other first builds', first(), first(), ['promote v2', 'promote v2']],
  ])('%s', (_, orders, mail, lines) => {
    expect(decide(orders, mail).lines).toEqual(lines);
  });
});
