import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../../src/core/duration.js';
import { known } from '../../../../src/core/facts.js';
import { current, decide, drained, inactive, pods, routing } from './state.js';

const draining = (more) => drained(MINUTE, { status: 'Draining', drainedAt: undefined, pinned: 3, polled: 0, ...more });
const worker = (set, more = {}) => ({ buildId: 'v3', routing: routing(), pods: pods(set), ...more });
const REJECTED = { rejected: [{ buildId: 'v3', attempt: 1, why: 'it failed' }] };
const SIZING = /scale|awake|sleep|restore-replica|stranded|unpolled/;
const sizing = (state) => decide(state).lines.filter((line) => SIZING.test(line));

describe('Current, while the build in Git is rejected', () => {
  const state = (replicas, v2, grown?) => ({
    worker: worker({ replicas }),
    versions: { v2: current(DAY, v2), v3: inactive(HOUR, { replicas }) },
    entry: { ...REJECTED, grown },
  });
  const grown = (...sizes) => [{ name: 'orders-v2', from: 2, sizes }];
  test.each([
    ['grows with Git’s replicas', state(6, { replicas: 2 }), ['v2 scale-current scale 6']],
    ['does not shrink for a build that needs fewer', state(1, { replicas: 2 }), []],
    ['is left to its own autoscaler', state(6, { replicas: 2, scaler: true }), []],
    ['shrinks again when a typo is mended', state(6, { replicas: 60 }, grown(60)), ['v2 scale-current scale 6']],
    ['goes no lower than it was', state(1, { replicas: 6 }, grown(60, 6)), ['v2 scale-current scale 2']],
    ['keeps the size that a person gave it', state(6, { replicas: 9 }, grown(6)), []],
    ['keeps its size if the ledger is lost', state(2, { replicas: 60 }), []],
  ])('%s', (_, given, lines) => expect(sizing(given)).toEqual(lines));

  test('has both sizes recorded before the write, which may not happen', () => {
    const recorded = (given) => decide(given).subjects[0].edits[0].entry.grown;
    expect(recorded(state(6, { replicas: 60 }, grown(60)))).toEqual(grown(60, 6));
    expect(recorded(state(2, { replicas: 2 }, grown(6, 2)))).toBeUndefined();
  });
});

describe('with drainingReplicas, a version', () => {
  const state = (v2, more = {}, fields = {}) => ({
    worker: worker({ replicas: 5 }, { sunset: { drainingReplicas: 2 }, ...fields }),
    versions: { v2, v3: current(MINUTE, { replicas: 5 }) },
    ...more,
  });
  const stuck = known({ pollers: [], current: { deployment: 'shop/orders', buildId: 'v2' } });
  const scaled = draining({ replicas: 5, scaler: true });
  test.each([
    ['loses its autoscaler first', state(scaled), ['v2 remove-scaler delete-object']],
    ['then shrinks', state(draining({ replicas: 5 })), ['v2 scale-draining scale 2']],
    ['or grows', state(draining({ replicas: 1 })), ['v2 scale-draining scale 2']],
    ['of a removed worker shrinks', state(draining({ replicas: 5 }), { removed: true }), ['v2 scale-draining scale 2']],
    ['that drained at once shrinks', state(drained(MINUTE, { replicas: 5 })), ['v2 scale-draining scale 2']],
    ['that has no work does not grow', state(drained(MINUTE, { replicas: 1 })), []],
    ['that is past its delay only stops', state(drained(2 * HOUR, { replicas: 5 })), ['v2 scale-down scale 0']],
    ['keeps its size while a queue still routes to it', state(scaled, { facts: { queue: stuck } }), []],
    ['keeps its autoscaler after a sync that failed half-way', state(scaled, { options: { removals: false } }), []],
    ['that Git goes back to keeps its size', state(draining({ replicas: 5 }), {}, { buildId: 'v2' }), []],
    ['that is suspended stays at zero', state(draining({ replicas: 0 }), {}, { suspend: ['v2'] }), []],
  ])('%s', (_, given, lines) => expect(sizing(given)).toEqual(lines));
});

describe('under a ScaledObject whose minimum is 0', () => {
  const ASLEEP = { scaler: true, sleep: 'allowed', replicas: 0, polled: undefined };
  const AWAKE = { scaler: true, sleep: 'prevented', replicas: 1, polled: 0 };
  const steps = [{ rampPercentage: 10, pauseDuration: HOUR }];
  const state = (versions, more = {}) => ({
    worker: worker({ maxReplicas: 9 }, { routing: routing({ strategy: 'Progressive', steps }) }),
    versions,
    ...more,
  });
  const waiting = (backlogAge) => ({ backlog: 1, backlogAge });
  const beside = (v2) => state({ v2: draining(v2), v3: current(DAY, ASLEEP) });
  const ramp = { buildId: 'v3', percentage: 10 };
  test.each([
    ['Current and a draining version stay at zero', beside(ASLEEP), []],
    ['work that has just arrived is left to KEDA', state({ v3: current(DAY, { ...ASLEEP, ...waiting(5000) }) }), []],
    ['work that KEDA misses wakes it', beside({ ...ASLEEP, ...waiting(2 * MINUTE) }), ['v2 keep-awake keep-awake']],
    [
      'a version that was woken gets a pod, and time to start it',
      beside({ ...ASLEEP, sleep: 'prevented', ...waiting(2 * MINUTE) }),
      ['v2 restore-replica scale 1'],
    ],
    [
      'work that has waited for long is stranded',
      beside({ ...ASLEEP, ...waiting(6 * MINUTE) }),
      ['v2 stranded', 'v2 keep-awake keep-awake'],
    ],
    ['it stays awake while it runs an activity', beside({ ...AWAKE, busy: 1 }), []],
    ['it may sleep once its work is done', beside(AWAKE), ['v2 allow-sleep keep-awake']],
    [
      'a new build is started, and kept awake',
      state({ v2: current(DAY, ASLEEP), v3: ASLEEP }),
      ['v3 scale-up scale 1', 'v3 keep-awake keep-awake'],
    ],
    [
      'both builds of a ramp are awake',
      state({ v2: current(DAY, ASLEEP), v3: inactive(HOUR, AWAKE) }, { ramp }),
      ['v2 keep-awake keep-awake'],
    ],
    ['a build may sleep once it is Current', state({ v3: current(DAY, AWAKE) }), ['v3 allow-sleep keep-awake']],
    [
      'or rejected',
      state({ v2: current(DAY, ASLEEP), v3: inactive(HOUR, AWAKE) }, { entry: REJECTED }),
      ['v3 allow-sleep keep-awake'],
    ],
  ])('%s', (_, given, lines) => expect(sizing(given)).toEqual(lines));

  test('an emergency rollback keeps the build awake whose pods it starts', () => {
    const command = { type: 'rollback', by: 'ann', since: 0, dryRun: true };
    const versions = { v2: drained(HOUR, { ...ASLEEP, replicas: 1, ready: 0 }), v3: current(HOUR, ASLEEP) };
    expect(sizing(state(versions, { options: { command } }))).toEqual(['v2 keep-awake keep-awake']);
  });
});
