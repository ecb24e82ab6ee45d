import { describe, test } from 'vitest';
import { cloudNamespace } from '../kinds/namespace/manifests.js';
import { finish, tagOf, useInstallations } from '../kinds/worker/managed/installation.js';
import { cli, tempDir } from '../support/cli.js';
import { startCloud } from '../support/cloud.js';
import { noCluster } from '../support/cluster.js';
import { ageLedger, temporalSync } from '../support/package.js';
import { missing } from '../support/programs.js';
import { NOT_FOUND, proxyFor } from '../support/proxy.js';
import { waitUntil } from '../support/wait.js';

const FOREVER = Number.POSITIVE_INFINITY;
const plain = { autoscaler: 'none', exposed: false };

/** A managed worker whose pods do nothing. Fake pollers stand for them. */
function idlePods(name: string) {
  const template = { metadata: { labels: { name } }, spec: { containers: [{ name, image: 'pause' }] } };
  const metadata = { name, annotations: { 'temporal-gitops.dev/worker': name } };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata,
    spec: { selector: { matchLabels: { name } }, template },
  };
}

/** Renders and applies a package without running its hooks, and gives a pass on what was applied. */
async function applied(kube, objects: object[], env = {}) {
  const path = tempDir({ 'all.yaml': objects.map((object) => JSON.stringify(object)).join('\n---\n') });
  const { stdout, stderr, code } = await cli(['render', path, '--offline', '--namespace', kube.name]);
  if (code !== 0) throw new Error(stderr);
  await kube.apply(
    stdout
      .split(/^---\n/m)
      .filter((text) => !/^kind: (Cron)?Job$/m.test(text))
      .join('---\n'),
  );
  const args = ['apply', '--intent', `${kube.name}/${objects[0].metadata.name}`, '-o', 'json'];
  return async (...flags: string[]) =>
    JSON.parse((await cli([...args, ...flags], { env: { KUBECONFIG: kube.kubeconfig, ...env } })).stdout);
}

describe.skipIf(noCluster() || missing('helm')).concurrent('managed workers', { timeout: 900_000 }, () => {
  const install = useInstallations();

  test('keep their pods through NOT_FOUNDs, and serve again when work arrives after their removal', async (context) => {
    const { expect } = context;
    const shop = await install(context);
    const { kube, ns } = shop;
    const proxy = await proxyFor(context, ns.address);
    const values = { ...plain, address: proxy.address, worker: { sunset: { deleteDelay: '24h' } } };
    await shop.deploy({ ...values, tag: 'v1' });
    const open = await shop.pin('v1');

    const hidden = proxy.inject({ on: /^DescribeWorkerDeployment/, fault: NOT_FOUND, times: FOREVER });
    await shop.app.deploy(shop.withoutWorkers(values));
    await ageLedger(kube);
    await shop.sweep();
    expect(shop.history('v1')).toEqual(['promote']);
    hidden.remove();

    await finish(open);
    await shop.sweepUntil('v1 to stop', () => shop.isAtZero('v1'));
    const late = await ns.client.workflow.start('pinnedShort', { workflowId: 'late', taskQueue: 'orders' });
    await shop.sweepUntil('v1 to serve again', async () => shop.history('v1').includes('retire-undone'));
    expect(tagOf((await late.result()).buildId)).toBe('v1');
  });

  test('keep serving through a commit that drops them all, and its revert writes nothing', async (context) => {
    const { expect } = context;
    const { kube, ns } = await install(context);
    const keys = ['orders', 'mail', 'billing'];
    const sync = (workers) => ({
      ...temporalSync(ns, {}, { workers, defaults: { temporalNamespace: ns.name } }),
      metadata: { name: 'shop' },
    });
    const whole = [sync(Object.fromEntries(keys.map((key) => [key, { buildId: 'v1' }]))), ...keys.map(idlePods)];
    const pollers = await Promise.all(keys.map((key) => ns.poll(`${kube.name}/${key}`, 'v1')));
    context.onTestFinished(() => pollers.map((poller) => poller.stop()));
    const action = { type: 'startWorkflow', workflowType: 'pinnedShort', taskQueue: `${kube.name}/billing` };
    await ns.client.schedule.create({ scheduleId: 'yearly', spec: { cronExpressions: ['0 0 1 7 *'] }, action });
    expect((await (await applied(kube, whole))('--phase', 'sync')).workers.map(({ current }) => current)).toEqual([
      'v1',
      'v1',
      'v1',
    ]);

    const slip = await (await applied(kube, [sync({})]))('--phase', 'sync');
    expect(slip.actions).toEqual([]);
    for (const { current, items } of slip.workers) {
      expect([current, items[0]]).toMatchObject(['v1', { reason: 'retire-quiet', level: 'warning' }]);
      expect(items[0].message).toContain(items[0].until);
    }
    expect(await (await applied(kube, whole))('--phase', 'sync')).toMatchObject({ outcome: 'done', actions: [] });
  });

  test('are rolled back past a bad build that still runs, to a good one whose pods have stopped', async (context) => {
    const { expect } = context;
    const shop = await install(context);
    const deploy = (tag: string) => shop.deploy({ ...plain, tag });
    await deploy('v1');
    await deploy('v2');
    await shop.pin('v2');
    await deploy('v1');
    await deploy('v3');
    await shop.sweepUntil('v1 to stop', () => shop.isAtZero('v1'));
    await shop.ns.waitUnpolled(shop.deployment, await shop.buildId('v1'));

    const checkout = tempDir(shop.files({ ...plain, tag: 'v3' }));
    const laptop = await cli(['rollback', 'orders', checkout, '--namespace', shop.kube.name]);
    expect([laptop.code, laptop.stdout.replace(/\s+/g, ' ')]).toEqual([
      1,
      expect.stringMatching(/v1-\w+ is the build to go back to, .* --intent, and the command starts its pods/),
    ]);
    const rollback = (...flags: string[]) =>
      cli(['rollback', 'orders', '--intent', `${shop.kube.name}/shop`, ...flags], {
        env: { KUBECONFIG: shop.kube.kubeconfig },
      });
    const records = async () => [
      await shop.ns.routing(shop.deployment),
      await shop.isAtZero('v1'),
      ...(await Promise.all(['ConfigMap', 'Lease'].map((kind) => shop.kube.list(kind)))),
    ];
    const before = await records();
    const dry = await rollback('--dry-run');
    expect([dry.code, dry.stdout.replace(/\s+/g, ' ')]).toEqual([
      0,
      expect.stringMatching(/^Rollback \(dry run\).*emergency-hold.*Starts one pod of v1.*v1-\w+ becomes Current/),
    ]);
    expect(await records()).toEqual(before);

    const { code, stdout } = await rollback();
    expect([code, (await shop.versions()).v1], stdout).toEqual([0, 'Current']);
  });

  test('are taken over, with their old copies, when the TemporalSync is renamed', async (context) => {
    const { expect } = context;
    const { kube, ns } = await install(context);
    const deployment = `${kube.name}/orders`;
    const commit = (name: string, orders: object) =>
      applied(kube, [{ ...temporalSync(ns, {}, { workers: { orders } }), metadata: { name } }, idlePods('orders')]);
    const v1 = await ns.poll(deployment, 'v1');
    await (await commit('old', { buildId: 'v1' }))('--phase', 'sync');

    const v2 = await ns.poll(deployment, 'v2');
    context.onTestFinished(() => v2.stop());
    await kube.delete('ConfigMap', 'old-temporal-intent');
    await (await commit('new', { buildId: 'v2', takeOverFrom: ['temporal-gitops/*/old'] }))('--phase', 'sync');
    v1.stop();
    const pass = await commit('new', { buildId: 'v2' });
    await waitUntil(
      'the old copies to go',
      async () => (await pass()) && (await kube.names('Deployment')).length === 1,
    );
    expect([await ns.versions(deployment), await kube.names('Deployment')]).toEqual([
      { v2: 'Current' },
      [expect.stringContaining('v2')],
    ]);
  });

  test('are retired once we have deleted their Cloud namespace, though its endpoint refuses every call', async (context) => {
    const { expect } = context;
    const { kube, temporal } = await install(context);
    const cloud = await startCloud();
    context.onTestFinished(cloud.stop);
    const name = `cloud-${kube.name}`;
    const ns = await temporal.namespace(cloud.account.add(name).namespace);
    const proxy = await proxyFor(context, ns.address);
    const spec = {
      cloud: { hostPort: cloud.address, apiKeySecretRef: { name: 'cloud', key: 'apikey' } },
      namespaces: { deleteAfter: '0s' },
    };
    const sync = (workers) => ({
      ...temporalSync({ ...ns, address: proxy.address }, {}, { ...spec, workers }),
      metadata: { name: 'shop' },
    });
    const namespace = cloudNamespace(name, { 'cloud.temporal.io/deletion-policy': 'delete' });
    const poller = await ns.poll(`${kube.name}/orders`, 'v1');
    await (await applied(kube, [sync({ orders: { buildId: 'v1' } }), idlePods('orders'), namespace], cloud.env))(
      '--phase',
      'sync',
    );
    poller.stop();

    const isDeleted = () => cloud.writes().some(({ method }) => method === 'DeleteNamespace');
    await ns.startPinned(`${kube.name}/orders`, 'v1');
    proxy.inject({ on: isDeleted, fault: { code: 7, message: 'Request unauthorized.' }, times: FOREVER });
    const pass = await applied(kube, [sync({})], cloud.env);
    await waitUntil('the worker to be retired', async () => (await pass()).workers.length === 0);
    expect([isDeleted(), await kube.names('Deployment')]).toEqual([true, []]);
  });
});
