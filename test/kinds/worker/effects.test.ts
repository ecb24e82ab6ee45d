import { expect, test } from 'vitest';
import { formatDiff } from '../../../src/commands/diff/index.js';
import { controllerConnection, controllerWorker, offline, sync } from '../../commands/diff/packages.js';

function withWorkerGroups(image: string, replicas = 1) {
  const worker = controllerWorker('orders', image, 'shop');
  const { template, ...spec } = worker.spec;
  return [
    sync({ connections: undefined }),
    controllerConnection('127.0.0.1:1'),
    { ...worker, spec: { ...spec, workerGroups: [{ name: 'main', deployment: { replicas, template } }] } },
  ];
}

test('a diff names a new build when the pod template of a worker group changes, and only then', async () => {
  const diffTo = async (head) => formatDiff(await offline(withWorkerGroups('orders:v1'), head), 'text');
  expect(await diffTo(withWorkerGroups('orders:v2'))).toContain('The build in Git changes from v1-… to v2-…');
  expect(await diffTo(withWorkerGroups('orders:v1', 2))).not.toContain('The build in Git changes');
});
