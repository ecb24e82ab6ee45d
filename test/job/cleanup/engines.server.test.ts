import { afterAll, beforeAll, describe, test } from 'vitest';
import { toYaml, writeStream } from '../../../src/manifests/krm/index.js';
import { transformPackage } from '../../../src/manifests/package/render.js';
import { noHelm4, withPlugin } from '../../commands/pipelines/helm.js';
import { finish, openShop, PATIENT } from '../../commands/restore/shop.js';
import { configMap, read } from '../../manifests/package/package.js';
import { run } from '../../support/cli.js';
import { joinCluster, noCluster } from '../../support/cluster.js';
import { ageLedger, temporalSync } from '../../support/package.js';
import { tempDir, writeFiles } from '../../support/paths.js';
import { missing } from '../../support/programs.js';
import { startTemporal } from '../../support/temporal.js';
import { waitUntil } from '../../support/wait.js';
import { account, CLEANUP, claim, ofCleanup, pulling, secret, web, worker } from './manifests.js';

const stream = (manifests) => manifests.map((one) => toYaml(one)).join('---\n');
const isHelmMissing = await noHelm4();

describe.skipIf(noCluster()).concurrent('the cleanup, as it is shipped', () => {
  let [cluster, temporal] = [];
  beforeAll(async () => {
    [cluster, temporal] = await Promise.all([joinCluster(), startTemporal()]);
  });
  afterAll(() => Promise.all([cluster.stop(), temporal.stop()]));

  async function open(spec = {}) {
    const [kube, ns] = await Promise.all([cluster.namespace(), temporal.namespace()]);
    return {
      kube,
      ns,
      sync: { ...temporalSync(ns, {}, spec), metadata: { name: 'shop', namespace: kube.name } },
      cleanUp: async () => (await kube.runCronJob(CLEANUP)).logs,
      async cleanUpForTheLastTime() {
        await kube.triggerCronJob(CLEANUP);
        await waitUntil('the cleanup to remove itself', async () => (await ofCleanup(kube)).length === 0, PATIENT);
      },
    };
  }

  test('what a version shared with another workload stays while it runs, even after a lost Deployment or ledger', async ({
    expect,
  }) => {
    const { kube, ns, sync, cleanUp, cleanUpForTheLastTime } = await open({ workers: { orders: {} } });
    const shop = await openShop(ns, kube.name);
    const { app, deploy } = shop.application(cluster);
    const pod = (tag: string) => ({
      annotations: { 'vault.hashicorp.com/agent-configmap': tag },
      serviceAccountName: tag,
      ...pulling(tag),
    });
    function files(ofWorker: string, ofWeb: string) {
      const needs = [...new Set([ofWorker, ofWeb])].flatMap((tag) => [account(tag), secret(tag), configMap(tag, {})]);
      const workloads = [worker(ofWorker, { ...pod(ofWorker), replicas: 1 }), web(pod(ofWeb))];
      return { 'app/all.yaml': stream([sync, ...workloads, ...needs]) };
    }
    const ALL = ['ServiceAccount', 'ConfigMap', 'Secret'];
    const left = async (tag: string) =>
      (await Promise.all(ALL.map((kind) => kube.get(kind, tag)))).flatMap((one) => one?.kind ?? []);

    expect(await deploy(files('v1', 'v1'))).toMatchObject({ phase: 'Succeeded' });
    const pinned = await shop.startOn('v1');
    expect(await deploy(files('v2', 'v1'))).toMatchObject({ phase: 'Succeeded' });
    expect(await deploy(files('v2', 'v2'))).toMatchObject({ phase: 'Succeeded' });
    expect(await cleanUp()).not.toContain('warning');
    expect([await left('v1'), (await app.status()).sync]).toEqual([ALL, 'Synced']);

    // Someone deletes the version's Deployment. Its objects stay, both before and after a sweep has seen that.
    const [lost] = (await kube.names('Deployment')).filter((name) => name.includes('-v1-'));
    await kube.delete('Deployment', lost);
    await waitUntil('v1’s pod to go', async () => !(await kube.names('Pod')).join().includes(lost), PATIENT);
    await cleanUp();
    await kube.runCronJob('shop-temporal-sweep');
    const [, advice] = (await cleanUp()).match(/"temporal-gitops restore orders PATH (.*?)"/) ?? [];
    expect(await left('v1')).toEqual(ALL);
    const [, file] = (await shop.restore(['app', ...advice.split(' ')])).stdout.match(/ to (\S+)\.\n/);
    expect(await deploy()).toMatchObject({ phase: 'Succeeded' });

    expect(await finish(pinned)).toMatch(/^v1/);
    shop.remove(file);
    expect(await deploy()).toMatchObject({ phase: 'Succeeded' });
    async function isPruned() {
      await ageLedger(kube);
      await kube.runCronJob('shop-temporal-sweep');
      return (await kube.names('Deployment')).every((name) => !name.includes('-v1-'));
    }
    await waitUntil('v1 to be pruned', isPruned, PATIENT);
    await kube.delete('ConfigMap', 'shop-temporal-ledger');
    await kube.runCronJob('shop-temporal-sweep');
    expect(await cleanUp()).toContain('Deletes Secret v1,');
    expect([await left('v1'), await left('v2')]).toEqual([[], ALL]);
    const ask = ['auth', 'can-i', '--list', `--as=system:serviceaccount:${kube.name}:shop-temporal-jobs`];
    expect((await kube.kubectl(ask)).stdout).not.toMatch(/secrets|roles/);

    // Without a teardown, the version outlasts its Application.
    await app.delete();
    await cleanUp();
    expect(await left('v2')).toEqual(ALL);
    await kube.deleteWorkloads();
    await waitUntil('v2’s pod to go', async () => !(await kube.names('Pod')).join().includes('orders'), PATIENT);
    await cleanUpForTheLastTime();
    expect(await left('v2')).toEqual([]);
  });

  test('an Application that does not prune stays Synced, and loses nothing', async ({ expect }) => {
    const { kube, ns, sync, cleanUp } = await open();
    const { app } = (await openShop(ns, kube.name)).application(cluster);
    const options = { prune: false, hooks: false };
    for (const name of ['a', 'b']) await app.deploy({ 'all.yaml': stream([sync, secret(name)]) }, options);
    expect(await cleanUp()).toMatch(/Nothing needs Secret a .* has not pruned/);
    expect([await kube.names('Secret'), (await app.status()).sync]).toEqual([['a', 'b'], 'Synced']);
    expect(await kube.list('Event')).toContainEqual(expect.objectContaining({ reason: 'KeptUnused' }));
    await app.sync({ hooks: false });
    await cleanUp();
    expect(await kube.names('Secret')).toEqual(['b']);
  });

  test.skipIf(isHelmMissing)('it follows Helm’s upgrade and uninstall, but leaves a claim', async ({ expect }) => {
    const { kube, sync, cleanUp, cleanUpForTheLastTime } = await open({ engine: 'plain' });
    const env = { KUBECONFIG: kube.kubeconfig, ...(await withPlugin()) };
    const helm = (...args) => run('helm', [...args, '--namespace', kube.name], { env });
    for (const name of ['a', 'b']) {
      const chart = tempDir({
        'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
        'templates/all.yaml': stream([sync, secret(name), claim('data')]),
      });
      expect(await helm('upgrade', '--install', 'shop', chart, '--post-renderer=temporal-gitops')).toMatchObject({
        code: 0,
      });
    }
    await cleanUp();
    expect(await kube.names('Secret')).not.toContain('a');
    expect(await helm('uninstall', 'shop')).toMatchObject({ code: 0 });
    await cleanUpForTheLastTime();
    expect([await kube.names('Secret'), await kube.names('PersistentVolumeClaim')]).toEqual([[], ['data']]);
  });

  test.skipIf(missing('kpt')).for([
    ['kpt destroys the package', []],
    ['Git leaves the product, but keeps our marks', ['b']],
  ])('after a render in place, %s', async ([, expected], { expect }) => {
    const { kube, sync, cleanUp, cleanUpForTheLastTime } = await open({ engine: 'plain' });
    const directory = tempDir();
    async function kpt(command: string, ...args: string[]) {
      const result = await run('kpt', [...command.split(' '), directory, ...args], {
        env: { KUBECONFIG: kube.kubeconfig },
      });
      expect(result.code, result.stdout + result.stderr).toBe(0);
    }
    async function apply(name: string, only = (_resource) => true) {
      const own = { ...secret(name), metadata: { name, namespace: kube.name } };
      const rendered = transformPackage(read([sync, own]), ['workers', 'hooks']);
      writeFiles(directory, { 'all.yaml': writeStream(rendered.filter(({ kind }) => kind !== 'Job').filter(only)) });
      await kpt('live apply', '--inventory-policy=adopt');
    }
    // Tests that install it at the same time can fail each other.
    const install = () => run('kpt', ['live', 'install-resource-group'], { env: { KUBECONFIG: kube.kubeconfig } });
    await waitUntil('kpt’s CRD', async () => (await install()).code === 0 && cluster.api.kind('ResourceGroup'));
    await kpt('pkg init');
    await kpt('live init', '--namespace', kube.name);
    for (const name of ['a', 'b']) await apply(name);
    await cleanUp();
    expect(await kube.names('Secret')).toEqual(['b']);
    await (expected.length > 0 ? apply('b', ({ kind }) => kind === 'Secret') : kpt('live destroy'));
    await cleanUpForTheLastTime();
    expect(await kube.names('Secret')).toEqual(expected);
  });
});
