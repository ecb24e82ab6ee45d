import { REASONS } from '../../src/kinds/reasons.js';

export function item(reason, message, more = {}) {
  const { verdict, level = verdict === 'fail' ? 'error' : 'info' } = REASONS[reason];
  return { reason, verdict, level, message, ...more };
}

export function worker(key, items, more = {}) {
  const place = { server: 'temporal:7233', temporalNamespace: 'shop', deploymentName: `shop/${key}` };
  return { key, ...place, origin: 'git', items, ...more };
}

export function namespace(name, items, more = {}) {
  const place = { server: 'temporal:7233', backend: 'self-hosted', manager: 'temporal-gitops' };
  return { name, ...place, origin: 'git', state: 'Active', items, ...more };
}

export function report(more = {}) {
  return {
    format: 1,
    name: 'shop',
    namespace: 'apps',
    phase: 'plan',
    dryRun: false,
    time: '2026-03-01T10:00:00Z',
    outcome: 'pending',
    health: { status: 'Healthy', message: 'Temporal is as Git says.' },
    connections: [{ name: 'default', address: 'temporal:7233', credentials: 'profile prod' }],
    workers: [],
    namespaces: [],
    notes: [],
    actions: [],
    ...more,
  };
}

export const deleted = {
  time: '2026-03-01T10:00:01Z',
  action: 'delete-version',
  reason: 'delete-drained',
  verdict: 'delete',
  worker: 'orders',
  temporalNamespace: 'shop',
  buildId: 'v0',
  message: 'Drained long ago.',
};

export const sample = report({
  workers: [
    worker(
      'orders',
      [
        item('ramp', 'It takes 10% of new work.', { buildId: 'v3', status: 'Inactive', action: 'set-ramp' }),
        item('delete-drained', 'It drained 2d ago, and its delays have passed.', { buildId: 'v1', status: 'Drained' }),
        item('current', 'It is Current.', { buildId: 'v2', status: 'Current' }),
        item('target', 'It is the build in Git.', { buildId: 'v3', status: 'Inactive' }),
      ],
      {
        current: 'v2',
        target: 'v3',
        versions: 3,
        cap: { maxVersions: 10, headroom: 2 },
        move: { kind: 'rollout', gate: 'Smoke', steps: [{ rampPercentage: 10, pauseDuration: 300_000 }] },
      },
    ),
  ],
  namespaces: [
    namespace('shop', [item('namespace-in-sync', 'It is as declared.')], {
      acquired: 'created',
      policy: 'delete',
      runningWorkflows: 4,
      schedules: 1,
    }),
  ],
});
