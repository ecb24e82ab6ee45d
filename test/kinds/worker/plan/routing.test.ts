import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND } from '../../../../src/core/duration.js';
import { ago, current, decide, drained, inactive, pods, routing } from './state.js';

const steps = (...percentages: number[]) => ({
  strategy: 'Progressive',
  steps: percentages.map((rampPercentage) => ({ rampPercentage, pauseDuration: HOUR })),
});
const gate = { workflowType: 'Smoke' };
const run = (status: string, age = 0) => ({ workflow: { state: 'known', value: { status, startedAt: ago(age) } } });

function forward(rollout = {}, state = {}, v2 = {}, worker = {}) {
  const versions = { v1: current(DAY, { replicas: 5 }), v2: inactive(HOUR, { polled: 0, ...v2 }) };
  return { worker: { buildId: 'v2', routing: routing(rollout), ...worker }, versions, ...state };
}
const ramping = (percentage: number, rampAge: number, buildId = 'v2') => ({ ramp: { buildId, percentage }, rampAge });

test.each([
  ['all at once', forward(), 'v2 promote set-current'],
  ['to a poller 91 s old', forward({}, {}, { polled: 91 * SECOND }), 'v2 awaiting-target'],
  ['under Manual', forward({ strategy: 'Manual' }), 'v2 manual'],
  ['with no manager', forward({}, { manager: '' }), 'claim-manager set-manager'],
  ['under another manager', forward({}, { manager: 'other' }), 'v2 rollout-held'],
  ['from its first step', forward(steps(10, 50)), 'v2 ramp set-ramp 10'],
  ['during a pause', forward(steps(10, 50), ramping(10, MINUTE)), 'v2 pausing'],
  ['after a pause', forward(steps(10, 50), ramping(10, HOUR)), 'v2 ramp set-ramp 50'],
  ['from between two steps', forward(steps(10, 50), ramping(30, HOUR)), 'v2 ramp set-ramp 50'],
  [
    'from a step that a float cannot hold',
    forward(steps(0.7, 50), ramping(Math.fround(0.7), HOUR)),
    'v2 ramp set-ramp 50',
  ],
  ['after its last step', forward(steps(10, 50), ramping(50, HOUR)), 'v2 promote set-current'],
  [
    'whose workers died in mid-ramp',
    forward(steps(10, 50), ramping(10, HOUR), { polled: undefined }),
    'v2 awaiting-target',
  ],
  ['while another build ramps', forward(steps(10), ramping(20, 0, 'v0')), 'v0 clear-ramp clear-ramp'],
  ['before its gate', forward({ gate }), 'v2 start-probe start-workflow'],
  ['during its gate', forward({ gate }, { facts: run('running') }), 'v2 probe-running'],
  ['after its gate', forward({ gate }, { facts: run('completed') }), 'v2 promote set-current'],
  [
    'with a gate older than the version',
    forward({ gate }, { facts: run('completed', DAY) }),
    'v2 start-probe start-workflow',
  ],
  ['whose gate failed', forward({ gate }, { facts: run('failed', DAY) }), 'v2 rejected'],
  [
    'whose gate cannot be read',
    forward({ gate }, { facts: { workflow: { state: 'failed', error: 'down' } } }),
    'v2 rollout-unreadable',
  ],
  [
    'rejected so long ago that only the ledger knows',
    forward({ gate }, { entry: { rejected: [{ buildId: 'v2', attempt: 1, why: '' }] } }),
    'v2 rejected',
  ],
  ['with fewer pods than Current', forward({}, {}, { replicas: 1 }, { pods: pods() }), 'v2 scale-up scale 5'],
  [
    'with fewer pods than Current has under the Deployment’s old name',
    forward({}, {}, { replicas: 1, source: 'shipments' }, { pods: pods({ source: 'shipments' }) }),
    'v2 scale-up scale 5',
  ],
  [
    'with a lower autoscaler maximum',
    forward({}, {}, { replicas: 1 }, { pods: pods({ maxReplicas: 3 }) }),
    'v2 scale-up scale 3',
  ],
  [
    'with the replicas that Git states',
    forward({}, {}, { replicas: 2 }, { pods: pods({ replicas: 2 }) }),
    'v2 promote set-current',
  ],
  ['with pods that are not Ready', forward({}, {}, { replicas: 5, ready: 4 }, { pods: pods() }), 'v2 awaiting-target'],
  ['with no replicas in Git', forward({}, {}, { replicas: 0 }, { pods: pods({ replicas: 0 }) }), 'v2 target-paused'],
  [
    'whose replicas Git sets to 0 in mid-ramp',
    forward(steps(10, 50), ramping(10, MINUTE), { replicas: 0 }, { pods: pods({ replicas: 0 }) }),
    'v2 clear-ramp clear-ramp',
  ],
])('a rollout %s', (_, state, line) => {
  expect(decide(state).lines[0]).toBe(line);
});

/** v1 and v2 were each Current for a week, and v3 has been for `since`. */
function back(buildId: string, since: number, rollback = {}, state = {}) {
  const versions = {
    v1: drained(since + 7 * DAY, { polled: 0 }, since + 14 * DAY),
    v2: drained(since, { polled: 0 }, since + 7 * DAY),
    v3: current(since),
  };
  return { worker: { buildId, routing: routing({ ...steps(10), gate }, rollback) }, versions, ...state };
}

const withoutCurrent = ({ versions: { v1, v2 }, ...state }) => ({ ...state, versions: { v1, v2 } });

test.each([
  [
    'after five minutes, to a week-old Current',
    back('v2', 5 * MINUTE, { maxVersionAge: HOUR }),
    'v2 rollback set-current',
  ],
  ['to the previous Current, at any age', back('v2', 30 * DAY), 'v2 rollback set-current'],
  ['to one before that, after an hour', back('v1', 0), 'v1 start-probe start-workflow'],
  ['past maxVersionAge', back('v2', 2 * HOUR, { maxVersionAge: HOUR }), 'v2 start-probe start-workflow'],
  [
    'that the ledger remembers',
    back('v2', 2 * HOUR, { maxVersionAge: HOUR }, { entry: { rollback: 'v2' } }),
    'v2 rollback set-current',
  ],
  ['with detection off', back('v2', 0, { maxVersionAge: 0 }), 'v2 start-probe start-workflow'],
  ['with steps of its own', back('v2', 0, steps(50)), 'v2 rollback set-ramp 50'],
  ['as the rollout', back('v2', 0, { strategy: 'SameAsRollout' }), 'v2 rollback set-ramp 10'],
  ['with a stored strategy that is not known', back('v2', 0, { strategy: 'Manual' }), 'v2 manual'],
  [
    'whose count of abandoned runs fails',
    back('v2', 0, {}, { facts: { pinned: { state: 'failed', error: 'down' } } }),
    'v2 rollback set-current',
  ],
  ['to the last Current, while there is none', withoutCurrent(back('v2', 0)), 'v2 rollback set-current'],
  ['to another, while there is none', withoutCurrent(back('v1', 0)), 'v1 start-probe start-workflow'],
  ['in mid-ramp', back('v3', DAY, {}, ramping(20, 0, 'v4')), 'v4 clear-ramp clear-ramp'],
])('a revert %s', (_, state, line) => {
  expect(decide(state).lines[0]).toBe(line);
});
