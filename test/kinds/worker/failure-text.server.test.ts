import { readFileSync } from 'node:fs';
import { afterAll, test } from 'vitest';
import { cli } from '../../support/cli.js';
import { ORDERS, Repo } from '../../support/package.js';
import { startTemporal } from '../../support/temporal.js';
import { waitUntil } from '../../support/wait.js';
import { startWorker } from '../../support/worker.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

test.concurrent.for([
  ['DatabaseError', 'failed with DatabaseError'],
  ['postgres://shop:hunter2@db', 'failed'],
])('a gate that fails with the type %s leaves no trace of its message', async ([type, words], context) => {
  const { expect } = context;
  const ns = await temporal.namespace();
  const worker = await startWorker(ns, { deployment: ORDERS, buildId: 'v2', env: { GATE: 'leak', TYPE: type } });
  context.onTestFinished(() => worker.stop());
  const repo = new Repo(ns);
  const base = repo.commit({ orders: {} }).path;
  repo.commit({ orders: { buildId: 'v2', rollout: { gate: { workflowType: 'gate' } } } });

  const outputs: string[] = [];
  const rejection = await waitUntil('the rejection', async () => {
    const pass = await repo.sync();
    outputs.push(pass.stdout, pass.stderr);
    return pass.item('rejected');
  });
  expect(rejection.message).toContain(`its gate "gate" ${words} (workflow temporal-gitops:${ORDERS}:v2:gate:`);
  const { stdout: markdown } = await cli(['diff', base, repo.path, '-o', 'markdown']);
  expect(markdown).toContain('rejected');
  const deploymentVersion = { deploymentName: ORDERS, buildId: 'v2' };
  const version = await ns.service.describeWorkerDeploymentVersion({ namespace: ns.name, deploymentVersion });
  const notes = Object.values(version.workerDeploymentVersionInfo.metadata?.entries ?? {}).map(({ data }) => `${data}`);
  expect([...outputs, markdown, ...notes, readFileSync(repo.ledger, 'utf8')].join()).not.toContain('hunter2');
});
