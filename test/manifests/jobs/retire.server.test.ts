import { describe, expect, test } from 'vitest';
import { noCluster } from '../../support/cluster.js';
import { tempDir } from '../../support/paths.js';
import { waitUntil } from '../../support/temporal.js';
import { startWorker } from '../../support/worker.js';
import { controllerWorker, secret, useShops } from './shop.js';

describe.skipIf(noCluster()).concurrent('workers that leave Git', () => {
  const shop = useShops();

  async function sweepUntilGone({ ns, sweep, ageReading }, deployment: string) {
    await waitUntil(
      `${deployment} to be retired`,
      async () => {
        await ageReading();
        expect((await sweep()).code).toBe(0);
        return (await ns.describe(deployment)) === undefined;
      },
      { timeout: 200_000 },
    );
  }

  test('a sync that fails half-way removes nothing, and a lost ledger deletes nothing', async (context) => {
    const made = await shop(context);
    const { kube, ns, app, files, sweep, status, deployment } = made;
    await Promise.all(['orders', 'mail', 'kept'].map((key) => ns.register(deployment(key), 'v1')));
    const slow = { sunset: { inactiveDelay: '0s' }, buildId: 'v1', rollout: { strategy: 'Manual' } };
    await app.deploy(files({ orders: slow, mail: slow, kept: { ...slow, deletionPolicy: 'retain' } }));

    app.commit(files({ mail: slow }));
    expect((await app.sync({ failAt: 'Job/shop-temporal-sync' })).phase).toBe('Failed');
    await ns.waitUnpolled(deployment());
    expect((await sweep()).code).toBe(0);
    expect((await status()).workers.find(({ key }) => key === 'orders').items).toMatchObject([
      { reason: 'removal-deferred' },
    ]);
    expect(await ns.versions(deployment())).toEqual({ v1: 'Inactive' });
    await app.sync();
    expect(await ns.describe(deployment())).toBeUndefined();

    await kube.delete('ConfigMap', 'shop-temporal-ledger');
    await app.deploy(files({}));
    expect(await ns.versions(deployment('mail'))).toEqual({ v1: 'Inactive' });
    expect(await ns.versions(deployment('kept'))).toEqual({ v1: 'Inactive' });
  });

  test('--cluster shows what a checkout lacks as removed, but applies that only once it is synced', async (context) => {
    const { kube, ns, app, files, deployment, temporalGitops } = await shop(context);
    await ns.register(deployment(), 'v1');
    await app.deploy(files({ orders: { buildId: 'v1', rollout: { strategy: 'Manual' } } }));
    await ns.waitUnpolled(deployment());
    const path = tempDir(files({}));
    const run = (...args: string[]) => temporalGitops(...args, '--cluster', '--namespace', kube.name, '-o', 'json');

    expect(JSON.parse((await run('plan', path)).stdout).workers).toMatchObject([{ key: 'orders', origin: 'removed' }]);
    const { effects } = JSON.parse((await run('diff', path, path)).stdout);
    expect(effects[0]).toMatchObject({ name: 'orders', irreversible: true });
    const behind = await run('apply', path);
    expect(behind).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('differs from the intent in the cluster'),
    });
    expect(JSON.parse(behind.stdout)).toMatchObject({
      actions: [],
      workers: [{ items: [{ reason: 'removal-deferred' }] }],
    });

    app.commit(files({}));
    await app.sync({ hooks: false });
    expect(await run('apply', path)).toMatchObject({ code: 0, stderr: expect.not.stringContaining('warning') });
    expect(await ns.describe(deployment())).toBeUndefined();
  });

  test('a controller’s resource outlives Git until its work ends, and then goes before its versions', async (context) => {
    const made = await shop(context);
    const { kube, ns, app, files, sweep, deployment, ledger } = made;
    const worker = await startWorker(ns, { deployment: deployment(), buildId: 'v1-abcd' });
    await ns.setCurrent(deployment(), 'v1-abcd');
    await ns.setManager(deployment(), 'temporal-worker-controller/system/1');
    await app.deploy(files({}, {}, ...controllerWorker(made)));
    const workflow = await ns.startPinned(deployment(), 'v1-abcd');

    const { hooks } = await app.deploy(files({}));
    expect(hooks['shop-temporal-sync'].stdout).toContain('stays Current');
    expect((await kube.get('WorkerDeployment', 'orders')).spec.rollout.strategy).toBe('AllAtOnce');
    expect(await app.status()).toMatchObject({ sync: 'Synced' });

    await workflow.signal('finish');
    await workflow.result();
    await made.ageReading();
    await waitUntil(
      'the resource to be deleted',
      async () => (await sweep()) && !(await kube.get('WorkerDeployment', 'orders')),
      { timeout: 200_000 },
    );
    expect(await ns.versions(deployment())).toEqual({ 'v1-abcd': 'Drained' });
    await worker.stop();
    await sweepUntilGone(made, deployment());
    expect(await kube.names('Connection')).toEqual([]);
    expect((await ledger()).workers).toEqual({});
  });

  test('another Application with the same TemporalSync name is refused, and retires nothing', async (context) => {
    const { ns, app, otherApp, files, deployment } = await shop(context);
    await ns.register(deployment(), 'v1');
    await app.deploy(files({ orders: { buildId: 'v1', rollout: { strategy: 'Manual' } } }));
    const other = otherApp();
    other.commit(files({}));
    const { phase, hooks } = await other.sync();
    expect(phase).toBe('Failed');
    expect(hooks['shop-temporal-prepare'].stderr).toMatch(/ledger belongs to .*different names/s);
    expect(await ns.versions(deployment())).toEqual({ v1: 'Inactive' });
    // One that declares the same is the first under a new name.
    await other.deploy(files({ orders: { buildId: 'v1', rollout: { strategy: 'Manual' } } }));
  });

  test('a controller’s target comes from its live status', async (context) => {
    const made = await shop(context);
    const { kube, ns, app, files, sweep, deployment } = made;
    await Promise.all(['v1-old', 'v1-new'].map((build) => ns.poll(deployment(), build)));
    await ns.setCurrent(deployment(), 'v1-old');
    await app.deploy(
      files(
        { orders: { external: false, rollout: { strategy: 'AllAtOnce' } } },
        { defaults: {} },
        ...controllerWorker(made),
      ),
      { hooks: false },
    );
    const { metadata, spec } = await kube.get('WorkerDeployment', 'orders');
    expect(spec.rollout.strategy).toBe('Manual');
    const conditions = [{ type: 'Progressing', status: 'True', observedGeneration: metadata.generation }];
    await kube.patch('WorkerDeployment', 'orders/status', {
      status: { targetVersion: { buildID: 'v1-new' }, conditions },
    });
    expect((await sweep()).code).toBe(0);
    expect(await ns.routing(deployment())).toMatchObject({ current: 'v1-new', manager: undefined });
  });

  test('an orphan whose resource vanished is retired once idle, and one that the cluster names is kept', async (context) => {
    const made = await shop(context);
    const { kube, ns, app, files, deployment } = made;
    await Promise.all(['gone', 'orders'].map((key) => ns.history(deployment(key), ['v1'])));
    await kube.apply(controllerWorker(made));
    await app.deploy(files({}, { orphans: [{ temporalNamespace: ns.name, match: `${kube.name}/*`, after: '1s' }] }));
    await ns.waitUnpolled(deployment('gone'));
    await made.sweep();
    await sweepUntilGone(made, deployment('gone'));
    expect(await ns.versions(deployment())).toEqual({ v1: 'Current' });
  });

  test('a teardown fails while pinned work is open, and finishes once it ends', async (context) => {
    const { kube, ns, app, files, sweep, deployment, ledger } = await shop(context);
    const worker = await startWorker(ns, { deployment: deployment(), buildId: 'v1' });
    const commit = files({ orders: { sunset: { inactiveDelay: '24h' } } }, { teardown: true, hookTimeout: '8s' });
    await app.deploy(commit);
    const workflow = await ns.startPinned(deployment(), 'v1');

    const blocked = await app.delete();
    expect(blocked.phase).toBe('Failed');
    expect(blocked.hooks['shop-temporal-teardown'].stdout).toContain('pinned workflow');
    expect(await ns.versions(deployment())).toHaveProperty('v1');
    expect((await sweep()).stdout).toContain('teardown-unfinished');

    await workflow.signal('finish');
    await workflow.result();
    await worker.stop();
    await ns.waitUnpolled(deployment());
    // Argo CD runs a failed PreDelete hook again, without limit.
    await waitUntil('the teardown to finish', async () => (await app.delete()).phase === 'Succeeded');
    expect(await ns.describe(deployment())).toBeUndefined();
    expect(await kube.names('CronJob')).toEqual([]);

    // The ledger outlives the Application, but its teardown does not bind the next one of that name.
    await ns.register(deployment(), 'v2');
    await ns.waitUnpolled(deployment());
    await app.deploy(commit);
    expect(await ledger()).not.toHaveProperty('teardown');
    expect(await ns.versions(deployment())).toEqual({ v2: 'Inactive' });
  });

  test('a worker on a ClusterConnection with a private CA is retired, and the connection outlives it', async (context) => {
    const made = await shop(context, { proxy: { tls: 'tls' } });
    const { kube, ns, proxy, app, files, deployment, ledger } = made;
    const [connection, worker] = controllerWorker(made);
    const shared = {
      ...connection,
      kind: 'ClusterConnection',
      metadata: { name: kube.name },
      spec: {
        hostPort: `dns:///${proxy.address}`,
        tls: { serverName: 'temporal.test', caCertSecretRef: { name: 'ca' } },
      },
    };
    const { template, workerOptions, ...rest } = worker.spec;
    const objectRef = { apiGroup: 'temporal.io', kind: shared.kind, name: kube.name };
    const spec = {
      ...rest,
      deployment: { template },
      workerOptions: { ...workerOptions, connectionRef: { objectRef } },
    };
    const ca = secret('ca', { 'ca.crt': proxy.certs.ca.text });
    await Promise.all(['v0-abcd', 'v1-abcd'].map((buildId) => ns.register(deployment(), buildId)));
    await ns.waitUnpolled(deployment());
    const defaults = { sunset: { inactiveDelay: '0s' } };
    await app.deploy(files({}, { connections: {}, defaults }, shared, { ...worker, spec }, ca));
    expect(await ns.versions(deployment())).toEqual({ 'v1-abcd': 'Inactive' });

    const tls = { serverName: 'temporal.test', caSecretRef: { name: 'ca', key: 'ca.crt' } };
    await app.deploy(files({}, { connections: { default: { hostPort: proxy.address, tls } } }));
    await sweepUntilGone(made, deployment());
    expect((await ledger()).workers).toEqual({});
    expect([await kube.names('WorkerDeployment'), await kube.names('Secret')]).toEqual([[], ['ca']]);
    expect(await kube.get('ClusterConnection', kube.name)).toBeDefined();
  });
});
