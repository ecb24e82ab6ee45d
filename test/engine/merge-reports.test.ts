import { expect, test } from 'vitest';
import { withLastingTimeouts } from '../../src/engine/plan/merge-reports.js';
import { item, report, worker } from '../report/fixtures.js';

const having = (reason: string, buildId: string, health: string) =>
  report({ workers: [worker('orders', [item(reason, 'Traffic waits.', { buildId, health })])] });

test.each([
  ['still waits for its pods', having('awaiting-target', 'v2', 'Progressing'), 'Degraded'],
  ['has begun its ramp', having('pausing', 'v2', 'Progressing'), 'Progressing'],
  ['has given way to another', having('awaiting-target', 'v3', 'Progressing'), 'Progressing'],
])('after a pass gave up on a build that %s', (_, waiting, status) => {
  expect(withLastingTimeouts(waiting, having('target-timeout', 'v2', 'Degraded')).health.status).toBe(status);
});
