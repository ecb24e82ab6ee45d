import { expect, test } from 'vitest';
import { DAY } from '../../../../src/core/duration.js';
import { known } from '../../../../src/core/facts.js';
import { toReport } from '../../../../src/engine/plan/outcome.js';
import { hasFailed } from '../../../../src/engine/plan/phases.js';
import { describeOutcome } from '../../../../src/report/outcome.js';
import { current, decide, drained, NOW, pods, routing } from './state.js';

// What a worker in Git needs is missing or going, and what that means for a sync.

const ABSENT = { state: 'absent' };
const NO_NAMESPACE = { state: 'absent', namespace: true };
const DOWN = { state: 'failed', error: 'It is unavailable.' };
const managed = { buildId: 'v2', routing: routing(), pods: pods() };

function reportOf(state, phase = 'plan', dryRun = false) {
  return toReport({ name: 'shop', dryRun }, decide(state), { phase, now: NOW, connections: [], actions: [] });
}

test.each([
  [
    known(['a', 'billing', 'prod/shop/orders', 'shop/mail', 'shop/odrers']),
    ' The nearest names are "prod/shop/orders", "shop/odrers", "shop/mail".',
  ],
  [known(['orders', 'shop/orders']), ' The nearest name is "orders".'],
  [known([]), ''],
  [DOWN, ''],
])('an external worker whose name matches nothing gets a warning (%j)', (deployments, hint) => {
  const report = reportOf({ facts: { deployment: ABSENT, deployments } });
  expect(report.workers[0].items).toMatchObject([
    {
      reason: 'unknown-deployment',
      message: expect.stringContaining(`"shop/orders" in namespace shop.${hint} Correct`),
    },
  ]);
  expect(describeOutcome(report)).toBe('Waiting: 1 waiting, 1 warning.');
});

test('names are neither listed for an external worker that exists, nor doubted for a managed one', () => {
  expect(decide({ versions: { v1: current() } }).reads.map(({ type }) => type)).not.toContain('deployments');
  expect(decide({ worker: managed, facts: { deployment: ABSENT } }).lines).not.toContain('unknown-deployment');
});

const noNamespace = { facts: { deployment: NO_NAMESPACE } };
const unmigrated = { worker: managed, facts: { deployment: NO_NAMESPACE, replicas: known(2) } };
const full = {
  worker: { buildId: 'v2', sunset: { maxVersions: 2, headroom: 0 } },
  versions: { v0: drained(DAY, { status: 'Draining', pinned: 1 }), v1: current(DAY) },
};
const unreachable = { worker: { buildId: 'v2', routing: routing() }, facts: { deployment: DOWN } };

test.each([
  ['a missing namespace', 'prepare', false, noNamespace, 'waiting', false],
  ['a missing namespace', 'sync', false, noNamespace, 'failed', true],
  ['a missing namespace', 'sync', true, noNamespace, 'failed', false],
  ['a missing namespace', 'sweep', true, noNamespace, 'failed', true],
  ['a full cap', 'prepare', false, full, 'failed', true],
  ['a full cap', 'prepare', true, full, 'failed', false],
  ['an unreachable server', 'sync', true, unreachable, 'failed', false],
  ['an unversioned Deployment that would be pruned', 'prepare', false, unmigrated, 'failed', true],
  ['an unversioned Deployment that would be pruned', 'prepare', true, unmigrated, 'failed', true],
])('whether %s stops %s (dryRun: %s)', (_, phase, dryRun, state, outcome, isStopped) => {
  const report = reportOf(state, phase, dryRun);
  expect([report.outcome, hasFailed({ intent: { dryRun }, phase }, report)]).toEqual([outcome, isStopped]);
});

test('prepare stops a worker that runs in one namespace from being pointed at one that is missing', () => {
  const [worker] = decide({ versions: { v1: current() } }).subjects[0].edits.map(({ entry }) => entry);
  const mistyped = { ...worker, temporalNamespace: 'shpo', sunset: {} };
  const deployment = ({ namespace }) => (namespace === 'shpo' ? NO_NAMESPACE : known({ createdAt: 1, versions: [] }));
  const state = { intent: { workers: [mistyped] }, facts: { deployment }, options: { removals: false } };
  expect(reportOf(state, 'prepare').workers[0].items).toMatchObject([
    { reason: 'unknown-namespace', level: 'error', message: expect.stringContaining('runs in "shop"') },
  ]);
});

test.each([
  ['we route', { routing: routing() }],
  ['a person routes', { routing: routing({ strategy: 'Manual' }) }],
  ['the controller routes', {}],
])('a worker whose controller resource is being deleted is not Healthy, where %s', (_, policy) => {
  const worker = { ...policy, resource: { kind: 'WorkerDeployment', name: 'orders' } };
  const healthOf = (terminating: boolean) => {
    const resource = known({ ours: true, manual: true, statusIsCurrent: true, targetBuildId: 'v1', terminating });
    return reportOf({ worker, versions: { v1: current() }, facts: { resource } }).health.status;
  };
  expect([healthOf(false), healthOf(true)]).toEqual(['Healthy', 'Progressing']);
});
