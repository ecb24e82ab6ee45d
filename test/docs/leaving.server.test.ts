import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { stream } from '../commands/diff/packages.js';
import { generate } from '../support/argocd/plugin.js';
import { ArgoApp } from '../support/argocd.js';
import { writeFiles } from '../support/cli.js';
import { joinCluster, noCluster } from '../support/cluster.js';
import { startTemporal } from '../support/temporal.js';
import { waitUntil } from '../support/wait.js';
import { blocksOf } from './markdown.js';
import { Reader } from './reader.js';

const PAGE = 'docs/leaving.md';
const temporal = await startTemporal();
afterAll(() => temporal.stop());

test.skipIf(noCluster())('a reader can leave, come back, and leave for good', async ({ onTestFinished }) => {
  const cluster = await joinCluster();
  onTestFinished(() => cluster.stop());
  const [ns, kube] = await Promise.all([temporal.namespace(), cluster.namespace()]);
  const orders = `${kube.name}/orders`;
  const reader = new Reader({ KUBECONFIG: kube.kubeconfig, TEMPORAL_CONFIG_FILE: 'temporal.toml' });
  writeFiles(reader.home, { 'temporal.toml': `[profile.prod]\naddress = "${ns.address}"\n` });
  Object.assign(reader.values, {
    'shop/': `${kube.name}/`,
    '-n shop': `-n ${kube.name}`,
    '--temporal-namespace shop': `--temporal-namespace ${ns.name}`,
  });

  const labels = { app: 'orders' };
  const variables = { TEMPORAL_ADDRESS: ns.address, TEMPORAL_NAMESPACE: ns.name, TASK_QUEUE: 'orders' };
  const env = Object.entries(variables).map(([name, value]) => ({ name, value }));
  const template = { metadata: { labels }, spec: { containers: [{ name: 'worker', image: 'worker:v1', env }] } };
  const deployment = (annotations?) => ({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'orders', annotations },
    spec: { selector: { matchLabels: labels }, template },
  });
  const managed = (dryRun = false) =>
    stream(deployment({ 'temporal-gitops.dev/worker': 'orders' }), {
      apiVersion: 'temporal-gitops.dev/v1alpha1',
      kind: 'TemporalSync',
      metadata: { name: 'shop' },
      spec: {
        image: 'temporal-gitops:test',
        dryRun,
        connections: { default: { hostPort: ns.address } },
        workers: { orders: { temporalNamespace: ns.name } },
      },
    });
  const options = { name: kube.name, namespace: kube.name };
  async function render(checkout: string) {
    const text = readFileSync(join(checkout, 'all.yaml'), 'utf8');
    return text.includes('TemporalSync') ? generate(checkout, 'a'.repeat(40), options) : text;
  }
  const app = new ArgoApp(cluster, { ...options, render });
  const start = (type: string) =>
    ns.client.workflow.start(type, { workflowId: crypto.randomUUID(), taskQueue: 'orders' });
  const served = async () => (await (await start('pinnedShort')).result()).buildId;
  const manager = async () => (await ns.describe(orders)).managerIdentity;
  const [scan, detach, cleanUp, detachPackage] = blocksOf(PAGE);

  await app.deploy({ 'all.yaml': managed() });
  const v1 = await served();
  await reader.follow(detachPackage, [1]);
  expect(await manager()).toBe(`temporal-gitops/${kube.name}/shop`);
  await app.deploy({ 'all.yaml': managed(true) });
  await reader.follow(detachPackage);
  await kube.runCronJob('shop-temporal-sweep');
  expect([await manager(), await served()]).toEqual(['', v1]);

  await app.deploy({ 'all.yaml': managed() });
  expect([await manager(), (await app.status()).health]).toEqual([`temporal-gitops/${kube.name}/shop`, 'Healthy']);

  const [pinned, upgrading] = await Promise.all([start('pinnedWait'), start('autoUpgradeWait')]);
  for (const run of [pinned, upgrading])
    await waitUntil('its first task', async () => (await run.describe()).historyLength > 3);
  await app.deploy({ 'all.yaml': stream(deployment()) });
  await expect.poll(() => reader.follow(scan)).toContain('idle unversioned workers');
  expect(await served()).toBe(v1);

  await reader.follow(detach);
  await expect.poll(served).toBe('unversioned');
  await expect.poll(() => reader.follow(detach)).toContain('1 running workflow is pinned');
  await Promise.all([pinned.signal('finish'), upgrading.signal('finish')]);
  expect([(await pinned.result()).buildId, (await upgrading.result()).buildId]).toEqual([v1, 'unversioned']);
  await expect.poll(() => reader.follow(detach)).toContain('No running workflow is pinned');

  // A revert that forgets migrate must not prune the only workers that serve.
  await expect(app.deploy({ 'all.yaml': managed() })).rejects.toThrow('needs-migrate');
  await app.deploy({ 'all.yaml': stream(deployment()) });

  await reader.follow(cleanUp);
  expect([await kube.names('Deployment'), await kube.names('CronJob')]).toEqual([['orders'], []]);
  expect((await kube.names('ConfigMap')).filter((name) => name.startsWith('shop'))).toEqual([]);
  expect([await manager(), await served(), reader.skipped(PAGE)]).toEqual(['', 'unversioned', []]);
});
