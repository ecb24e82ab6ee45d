// What a sweep costs is counted here, against the benchmarks' mock servers.
import { expect, test } from 'vitest';
import { bytesForWorkers, MOST_GROWTH } from '../../bench/bytes.js';
import { withMockFleet } from '../../bench/mock-fleet.js';

test('claiming a worker and writing its notes does not read all of its versions again', async () => {
  const shape = { workers: 1, managed: true, versions: 30, prunable: 0, temporalNamespaces: 1 };
  await withMockFleet(shape, async ({ temporal, sweep }) => {
    await sweep();
    expect(temporal.calls.get('SetWorkerDeploymentManager')).toBe(1);
    expect(temporal.calls.get('DescribeWorkerDeploymentVersion')).toBeLessThan(2 * shape.versions);
  });
});

test('ten times the rows cost about ten times the bytes to and from Kubernetes', { timeout: 180_000 }, async () => {
  const [few, many] = [await bytesForWorkers(10), await bytesForWorkers(100)];
  expect(many / few).toBeLessThanOrEqual(MOST_GROWTH);
});
