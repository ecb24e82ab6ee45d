import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { readStream, writeStream } from '../../../src/manifests/krm/index.js';
import { filesIn } from '../../functions/package.js';
import { cli, run } from '../../support/cli.js';
import { joinCluster, noCluster, type TestCluster } from '../../support/cluster.js';
import { NO_DELAYS } from '../../support/package.js';
import { root } from '../../support/paths.js';
import { startTemporal, type TestTemporal } from '../../support/temporal.js';
import { waitUntil } from '../../support/wait.js';
import { CHART, noHelm4, withPlugin } from './helm.js';

const BUILD = 'temporal.io/build-id';
const tagOf = (buildId) => buildId.split('-')[0];
const isHelmMissing = await noHelm4();

describe.skipIf(noCluster())('without Argo CD', () => {
  let cluster: TestCluster;
  let temporal: TestTemporal;
  beforeAll(async () => {
    [cluster, temporal] = await Promise.all([joinCluster(), startTemporal()]);
  });
  afterAll(() => Promise.all([cluster.stop(), temporal.stop()]));

  async function installation() {
    const [kube, ns] = await Promise.all([cluster.namespace(), temporal.namespace()]);
    const worker = `${kube.name}/orders`;
    const deployments = async () =>
      Object.fromEntries((await kube.list('Deployment')).map((one) => [tagOf(one.metadata.labels[BUILD]), one]));
    return {
      kube,
      ns,
      worker,
      deployments,
      replicas: async () =>
        Object.fromEntries(Object.entries(await deployments()).map(([tag, { spec }]) => [tag, spec.replicas])),
      current: async () =>
        Object.entries(await ns.versions(worker)).flatMap(([id, status]) => (status === 'Current' ? tagOf(id) : [])),
    };
  }

  test.skipIf(isHelmMissing).concurrent('Helm installs, upgrades and rolls back, and keeps old versions', async () => {
    const { kube, ns, worker, deployments, replicas, current } = await installation();
    const env = { KUBECONFIG: kube.kubeconfig, ...(await withPlugin()) };
    const helm = (...args) => run('helm', [...args, '--namespace', kube.name], { env });
    const WAIT = ['--wait', '--wait-for-jobs'];
    const values = (tag) => [
      `--set=worker.tag=${tag},temporal.address=${ns.address},temporal.namespace=${ns.name}`,
      `--set-json=temporalGitops.sunset=${JSON.stringify({ ...NO_DELAYS, keep: 1 })}`,
    ];
    const upgrade = (tag) =>
      helm('upgrade', '--install', 'shop', CHART, '--post-renderer=temporal-gitops', ...values(tag), ...WAIT);

    expect(await upgrade('v1')).toMatchObject({ code: 0 });
    expect(await current()).toEqual(['v1']);
    const first = (await deployments()).v1.metadata;
    const pinned = await ns.startPinned(worker, first.labels[BUILD], { taskQueue: 'orders' });

    const forgotten = await helm('upgrade', 'shop', CHART, ...values('v2'));
    expect(forgotten).toMatchObject({ code: 1, stderr: expect.stringContaining('no matches for kind "TemporalSync"') });

    expect(await upgrade('v2')).toMatchObject({ code: 0 });
    expect([await current(), await replicas()]).toEqual([['v2'], { v1: 1, v2: 1 }]);
    expect(await kube.names('ConfigMap', { [BUILD]: first.labels[BUILD] })).toHaveLength(1);
    await pinned.signal('finish');
    expect((await pinned.result()).buildId).toBe(first.labels[BUILD]);

    await ns.waitForStatus(worker, first.labels[BUILD], 'Drained');
    const stopped = async () => (await kube.runCronJob('shop-temporal-sweep')) && (await replicas()).v1 === 0;
    await waitUntil('a sweep to stop v1', stopped, { timeout: 300_000, interval: 2000 });

    expect(await helm('rollback', 'shop', '1', ...WAIT)).toMatchObject({ code: 0 });
    expect([await current(), (await replicas()).v1]).toEqual([['v1'], 1]);
    expect((await deployments()).v1.metadata.uid).toBe(first.uid);

    expect(await helm('uninstall', 'shop')).toMatchObject({ code: 0 });
    expect([Object.keys(await deployments()), await kube.names('CronJob')]).toEqual([['v1', 'v2'], []]);
  });

  test.concurrent('the annotations that Flux’s health check reads tell this commit’s health from the last', async () => {
    const { kube, ns, current } = await installation();
    const [, { spec }] = parseAllDocuments(readFileSync(join(root, 'examples/flux/cluster.yaml'), 'utf8')).map((one) =>
      one.toJS(),
    );
    const [reported, applied] = new Set(spec.healthCheckExprs[0].inProgress.match(/temporal-gitops[^']+/g));
    const [health] = spec.healthCheckExprs[0].current.match(/temporal-gitops[^']+/);
    async function status() {
      const { annotations } = (await kube.get('ConfigMap', spec.healthChecks[0].name)).metadata;
      return { isFresh: annotations[reported] === annotations[applied], health: annotations[health] };
    }
    async function render(tag) {
      const stdin = Object.values(filesIn(join(root, 'examples/flux/app')))
        .join('---\n')
        .replaceAll('namespace: shop', `namespace: ${kube.name}`)
        .replace('temporalNamespace: shop', `temporalNamespace: ${ns.name}`)
        .replace('temporal.example.com:7233', ns.address)
        .replace('worker:v1', `worker:${tag}`);
      return readStream((await cli(['render', '-', '--flux', '--offline'], { stdin })).stdout);
    }
    async function apply(resources) {
      const args = ['apply', '--server-side', '--force-conflicts', '--field-manager=kustomize-controller', '-f', '-'];
      expect(await kube.kubectl(args, writeStream(resources))).toMatchObject({ code: 0 });
    }

    for (const [tag, before] of [
      ['v1', undefined],
      ['v2', 'Healthy'],
    ]) {
      const resources = await render(tag);
      await apply(resources.filter(({ kind }) => kind !== 'Job'));
      expect(await status()).toEqual({ isFresh: false, health: before });
      await apply(resources);
      await expect.poll(status).toEqual({ isFresh: true, health: 'Healthy' });
      expect(await current()).toEqual([tag]);
      for (const { name } of resources.filter(({ kind }) => kind === 'Job')) await kube.waitForJob(name);
      await apply(resources);
      expect(await status()).toEqual({ isFresh: true, health: 'Healthy' });
    }
  });
});
