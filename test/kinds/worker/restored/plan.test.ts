import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../../src/core/duration.js';
import { ago, answer, current, decide, drained, inactive, pods, routing } from '../plan/state.js';

const worker = (restored = {}, more = {}) => ({
  buildId: 'v2',
  routing: routing(),
  pods: { ...pods(), restored: [{ buildId: 'v1', sizes: {}, attached: [], ...restored }] },
  ...more,
});
const v2 = current(HOUR, { replicas: 1 });
const draining = (more) => drained(HOUR, { status: 'Draining', drainedAt: undefined, pinned: 2, polled: 0, ...more });
const ofV1 = (given) => decide(given).lines.filter((line) => line.startsWith('v1 '));
const scaled = { attached: ['HorizontalPodAutoscaler/orders'], autoscaled: true };

test.for([
  ['has just drained', {}, drained(MINUTE, { replicas: 1 }), ['restored-unused']],
  ['drained long ago', {}, drained(9 * DAY, { replicas: 1 }), ['scale-down scale 0']],
  ['has stopped', {}, drained(9 * DAY, { replicas: 0 }), ['restored-unused']],
  ['is not in the cluster yet', {}, drained(9 * DAY), ['restored-unused']],
  ['never took traffic', {}, inactive(9 * DAY, { replicas: 0 }), ['restored-unused']],
  ['has work pinned by an override', {}, drained(9 * DAY, { replicas: 0, pinned: 1 }), ['restore-replica scale 1']],
  ['has an HPA in Git', scaled, drained(9 * DAY, { replicas: 1, scaler: true }), ['scale-down scale 0']],
  ['has stopped beside its HPA', scaled, drained(9 * DAY, { replicas: 0, scaler: true }), ['restored-unused']],
  ['has too few pods', { sizes: { orders: 3 } }, draining({ replicas: 1 }), ['draining', 'restored-size scale 3']],
  ['has too many', { sizes: { orders: 3 } }, draining({ replicas: 5 }), ['draining', 'restored-size scale 3']],
  [
    'has lost its autoscaler in Git',
    {},
    draining({ replicas: 2, scaler: true }),
    ['draining', 'remove-attachment delete-object'],
  ],
])('a restored version that %s', ([, restored, v1, expected]) => {
  expect(ofV1({ worker: worker(restored), versions: { v1, v2 } })).toEqual(expected.map((line) => `v1 ${line}`));
});

test.for([
  ['states replicas', { sizes: { orders: 3 } }, { replicas: 3 }, []],
  ['has an autoscaler', scaled, { replicas: 3, scaler: true }, []],
  ['gives no size', {}, { replicas: 3 }, ['v1 scale-draining scale 1']],
])('drainingReplicas, and a file that %s', ([, restored, v1, expected]) => {
  const given = { worker: worker(restored, { sunset: { drainingReplicas: 1 } }), versions: { v1: draining(v1), v2 } };
  expect(ofV1(given).filter((line) => line !== 'v1 draining')).toEqual(expected);
});

test('KEDA would undo a stop, so its pods are left to it', () => {
  const versions = { v1: drained(9 * DAY, { replicas: 1, scaler: true }), v2 };
  const value = answer({ versions }, { type: 'copies' }).value.map((copy) =>
    copy.role === 'scaler' ? { ...copy, kind: 'ScaledObject' } : copy,
  );
  const restored = { attached: ['ScaledObject/orders'], autoscaled: true };
  expect(ofV1({ worker: worker(restored), versions, facts: { copies: { state: 'known', value } } })).toEqual([
    'v1 restored-unused',
  ]);
});

test('it is not deleted to make room under the cap', () => {
  const versions = { v1: drained(9 * DAY, { replicas: 0 }), v2 };
  expect(ofV1({ worker: worker({}, { sunset: { maxVersions: 2, headroom: 1 } }), versions })).toEqual([
    'v1 restored-unused',
  ]);
});

test('its objects stay even if Temporal has no such version', () => {
  const given = {
    versions: { v1: { replicas: 0 }, v2 },
    entry: { unregistered: [{ buildId: 'v1', since: ago(9 * DAY) }] },
  };
  expect(ofV1({ worker: worker(), ...given })).toEqual(['v1 restored-unused']);
  expect(ofV1({ worker: worker({ buildId: 'v0' }), ...given })).toEqual(['v1 delete-copy delete-object']);
});

test('it is cleaned up once it has left Git, and in a teardown', () => {
  const versions = { v1: drained(9 * DAY, { replicas: 0 }), v2 };
  const deleted = ['v1 delete-drained delete-version'];
  expect(ofV1({ worker: worker({ buildId: 'v0' }), versions })).toEqual(deleted);
  expect(ofV1({ worker: worker(), versions, options: { teardown: true } })).toEqual(deleted);
});
