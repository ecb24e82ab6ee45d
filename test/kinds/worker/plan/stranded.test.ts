import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND } from '../../../../src/core/duration.js';
import { known } from '../../../../src/core/facts.js';
import { toReport } from '../../../../src/engine/plan/outcome.js';
import { current, decide, drained, inactive, NOW, pods, routing } from './state.js';

const WAITING = { pinned: 61, backlog: 5, backlogAge: 2 * MINUTE };
const external = { buildId: 'v2', routing: routing() };
const managed = { ...external, pods: pods() };
const draining = (more) => drained(DAY, { status: 'Draining', drainedAt: undefined, ...more });
const old = (v1, worker = managed, more = {}) => ({
  worker,
  versions: { v1, v2: current(HOUR, worker.pods && { replicas: 1 }) },
  ...more,
});
const crashes = known({ pods: 1, loops: [{ cause: 'container worker exited with code 137 (OOMKilled)' }] });
const report = (state, phase = 'sweep') =>
  toReport({ name: 'shop' }, decide(state), { phase, now: NOW, connections: [], actions: [] });
const RESTORE = /no Deployment in the cluster\. Run "temporal-gitops restore orders PATH"/;

describe('work that nobody does is Degraded', () => {
  const ramp = { buildId: 'v3', percentage: 10 };
  const ramping = { v2: current(), v3: inactive(HOUR, { status: 'Ramping', ...WAITING }) };
  const elsewhere = known({ pollers: [], current: { deployment: 'shop/renamed', buildId: 'v9' } });
  test.each([
    ['with no Deployment', old(draining(WAITING)), RESTORE],
    ['with no Deployment, while its workflows sleep', old(draining({ pinned: 2 })), RESTORE],
    ['with no Deployment, on a drained version', old(drained(MINUTE, { pinned: 1 })), RESTORE],
    [
      'with no Deployment, on a Current that is not Git’s build',
      { worker: managed, versions: { v1: current(DAY, { polled: undefined, pinned: 1 }) } },
      RESTORE,
    ],
    ['with no Deployment, and only a backlog', old(draining({ ...WAITING, pinned: 0 })), /orders PATH --build v1"/],
    ['of a removed worker', old(draining(WAITING), managed, { removed: true }), /Put the worker back in Git/],
    [
      'under pods that crash, though they poll for a moment',
      old(draining({ ...WAITING, backlogAge: 20 * SECOND, polled: 0, replicas: 1 }), managed, { facts: { crashes } }),
      /v1 has work to do, but its pods keep crashing: .*OOMKilled.*"kubectl -n shop logs deployment\/orders-v1"/,
    ],
    [
      'under pods that cannot start',
      old(draining({ ...WAITING, replicas: 1, ready: 0 }), managed, { facts: { 'pod-trouble': known('no image') } }),
      /backlog is 5 tasks\. Deployment orders-v1 has 0 of 1 pods Ready, because no image/,
    ],
    [
      'while Git asks for no pods',
      old(draining({ ...WAITING, replicas: 0 }), { ...managed, pods: pods({ replicas: 0 }) }),
      /Git sets the replicas of orders to 0/,
    ],
    ['of an external worker', old(draining(WAITING), external), /"temporal-gitops workflows orders --intent/],
    ['of a worker that is only pruned', old(draining(WAITING), {}), /v1 has work to do/],
    ['on a queue that has gone to another worker', old(draining(WAITING), {}, { facts: { queue: elsewhere } }), /v1/],
    ['on a ramp, after a commit has dropped buildId', { worker: {}, versions: ramping, ramp }, /v3 has work to do/],
    [
      'on Current, after a commit has dropped buildId',
      { worker: {}, versions: { v2: current(DAY, { ...WAITING, polled: undefined }) } },
      /v2 is Current, but none of its workers polls/,
    ],
  ])('%s', (_, state, message) => {
    expect(report(state).health).toEqual({ status: 'Degraded', message: expect.stringMatching(message) });
  });

  test('but fails no sync, whose commit may be the fix', () => {
    const outcomes = ['prepare', 'sync', 'sweep'].map((phase) => report(old(draining(WAITING)), phase).outcome);
    expect(outcomes).toEqual(['waiting', 'waiting', 'failed']);
  });

  test('or Suspended, if Git has suspended the build', () => {
    const state = old(draining({ ...WAITING, replicas: 0 }), { ...managed, suspend: ['v1'] });
    expect(report(state).health.status).toBe('Suspended');
  });
});

test.each([
  ['whose workers are only behind', old(draining({ ...WAITING, polled: 0, replicas: 1 }))],
  ['whose pod is being replaced', old(draining({ ...WAITING, backlogAge: 30 * SECOND, replicas: 1, ready: 0 }))],
  ['whose pods crash while no work waits', old(draining({ pinned: 3, replicas: 1 }), managed, { facts: { crashes } })],
  ['that another cluster runs', old(draining({ ...WAITING, polled: 0 }))],
  ['with no Deployment and no work', old(draining({}))],
  ['whose external workers may be at zero while its workflows sleep', old(draining({ pinned: 3 }), external)],
  ['with only the task of a gate that has ended', old(inactive(HOUR, { ...WAITING, pinned: 0, isUnrouted: true }))],
])('an old version %s is Healthy', (_, state) => {
  expect(report(state).health.status).toBe('Healthy');
});

test('idle versions are only counted, which one query does for all', () => {
  const idle = Object.fromEntries(Array.from({ length: 50 }, (_, at) => [`old${at}`, drained(MINUTE + at)]));
  const { reads } = decide({ worker: external, versions: { ...idle, v2: current(HOUR) } });
  const about = reads.filter(({ buildId, type }) => buildId?.startsWith('old') && type !== 'pin-leads');
  expect(new Set(about.map(({ type }) => type))).toEqual(new Set(['pinned']));
});
