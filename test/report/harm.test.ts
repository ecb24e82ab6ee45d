import { expect, onTestFinished, test } from 'vitest';
import { REASONS } from '../../src/kinds/reasons.js';
import { amendMetrics, pushMetrics } from '../../src/report/metrics.js';
import { startGateway } from '../support/pushgateway.js';
import { KILLED, planned, RAMP, REJECTED, rollout } from './pushed.js';

/** Each keeps a change from being made, and leaves what already runs as it is. So does a read that fails. */
const HARMLESS = `
  cap-full connection-gone detach-refused identity-shared interrupted namespace-change-failed namespace-conflict
  namespace-connection-gone namespace-contested namespace-create-refused namespace-delete-failed namespace-taken
  namespace-too-many needs-migrate nexus-endpoint-connection-gone nexus-endpoint-contested
  nexus-endpoint-create-refused nexus-endpoint-failed nexus-endpoint-taken nexus-endpoint-too-many
  nexus-endpoint-unknown-namespace no-fallback not-started out-of-time release-refused rollout-held routing-stuck
  schedule-connection-gone schedule-contested schedule-create-refused schedule-double schedule-never-fires
  schedule-taken schedule-too-many schedule-unknown-namespace target-timeout teardown-stands teardown-unfinished
  unknown-namespace write-failed
`;

test('each reason that is a fault either harms work, or is known to leave it running', () => {
  const harmless = Object.entries(REASONS)
    .filter(([, { verdict, health }]) => verdict === 'fail' || health === 'Degraded')
    .filter(([, { harmsWork, backsOut, unread }]) => !harmsWork && !backsOut && !unread)
    .map(([code]) => code);
  // Give a new reason `harmsWork` or `backsOut` if someone must be woken for it. Otherwise add it to `HARMLESS`.
  expect(harmless.toSorted()).toEqual(HARMLESS.trim().split(/\s+/));
});

test('a command that ends the harm ends the page', async () => {
  const { url, series } = await startGateway(onTestFinished);
  const raised = () => series().filter((line) => /^(work_harmed|bad_build|traffic)/.test(line) && !line.endsWith(' 0'));
  const before = planned(rollout({ ...RAMP, v1: KILLED, v2: REJECTED }));
  await pushMetrics(url, before);
  expect(raised()).toEqual([
    'work_harmed{kind="worker",object="orders",reason="current-unpolled"} 1',
    'traffic_percentage{build_id="v1"} 75',
    'traffic_percentage{build_id="v2"} 25',
    'bad_build_percentage 25',
  ]);
  await amendMetrics(url, before, planned(rollout({ v2: REJECTED })));
  expect(raised()).toEqual(['traffic_percentage{build_id="v1"} 100']);
});
