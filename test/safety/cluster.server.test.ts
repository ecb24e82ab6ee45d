import { describe, expect, test } from 'vitest';
import { controllerWorker, useShops } from '../manifests/jobs/shop.js';
import { cli, skewed, spawnCli, tempDir } from '../support/cli.js';
import { noCluster } from '../support/cluster.js';
import { NOT_FOUND } from '../support/proxy.js';
import { sleep, waitUntil } from '../support/temporal.js';

const FOREVER = Number.POSITIVE_INFINITY;

describe.skipIf(noCluster()).concurrent('in a cluster', () => {
  const shop = useShops();

  test('a controller’s resource outlives NOT_FOUNDs, and a list that omits a version with work', async (context) => {
    const made = await shop(context);
    const { kube, ns, app, proxy, files, sweep, deployment, ageReading } = made;
    await ns.history(deployment(), ['v1-abcd']);
    await ns.waitUnpolled(deployment());
    await ns.startPinned(deployment(), 'v1-abcd');
    await ns.setCurrent(deployment());
    await app.deploy(files({}, {}, ...controllerWorker(made)));
    const staysFor = async (words: string) => {
      for (const _ of [1, 2]) {
        await sweep();
        await ageReading();
      }
      expect((await sweep()).stdout.replace(/\s+/g, ' ')).toContain(words);
      expect((await kube.get('WorkerDeployment', 'orders')).metadata.deletionTimestamp).toBeUndefined();
    };

    const hidden = proxy.inject({ on: 'DescribeWorkerDeployment', fault: NOT_FOUND, times: FOREVER });
    await app.deploy(files({}));
    await staysFor('counts 1 running workflow');
    hidden.remove();
    proxy.rewrite('DescribeWorkerDeployment', ({ workerDeploymentInfo }) =>
      workerDeploymentInfo.versionSummaries.splice(0),
    );
    await staysFor('counts 1 running workflow');
  });

  test('a sync calls off a teardown by hand, also in a restored ledger, but not Argo CD’s own', async (context) => {
    const { kube, ns, app, files, sweep, status, ledger, deployment, temporalGitops } = await shop(context);
    await ns.register(deployment(), 'v1');
    await ns.startPinned(deployment(), 'v1');
    const commit = files({ orders: {} }, { teardown: true, hookTimeout: '15s' });
    const apply = (...flags: string[]) => temporalGitops('apply', '--intent', `${kube.name}/shop`, ...flags);
    await app.deploy(commit);
    expect((await apply('--phase', 'teardown', '--timeout', '2s')).code).toBe(1);
    const { data } = await kube.get('ConfigMap', 'shop-temporal-ledger');
    await app.deploy(commit);
    expect(await ledger()).not.toHaveProperty('teardown');
    await kube.patch('ConfigMap', 'shop-temporal-ledger', { data });
    await sweep();
    expect([(await ledger()).teardown, (await status()).notes]).toEqual([undefined, []]);

    expect((await app.delete()).phase).toBe('Failed');
    expect((await apply('--phase', 'sync')).code).toBe(1);
    expect(await status()).toMatchObject({
      health: { status: 'Degraded' },
      notes: [{ reason: 'teardown-unfinished' }],
    });
  });

  /** v2 is Current and v1 still polls. */
  async function deployed(context, more = {}) {
    const made = await shop(context);
    const { ns, app, files, deployment } = made;
    const pollers = await Promise.all(['v1', 'v2'].map((build) => ns.poll(deployment(), build)));
    context.onTestFinished(() => pollers.map((poller) => poller.stop()));
    await ns.setCurrent(deployment(), 'v1');
    await app.deploy(files({ orders: { buildId: 'v2' }, ...more }));
    return { ...made, intent: ['--intent', `${made.kube.name}/shop`], env: { KUBECONFIG: made.kube.kubeconfig } };
  }

  test('a rollback goes before the rest of a sweep’s deletes, and the sweep then carries on', async (context) => {
    const { ns, proxy, deployment, temporalGitops, intent, env } = await deployed(context, { mail: {} });
    const builds = ['m1', 'm2', 'm3', 'm4'];
    for (const build of builds) await ns.register(deployment('mail'), build);
    await ns.waitUnpolled(deployment('mail'));
    // The first delete stays open until the rollback has ended, so a rollback that waited for the Lease never would.
    let rollback: Awaited<ReturnType<typeof cli>>;
    const fault = async () => {
      rollback = await temporalGitops('rollback', 'orders', ...intent);
    };
    proxy.inject({ on: 'DeleteWorkerDeploymentVersion', fault });
    const sweep = await cli(['apply', ...intent], { env: { ...env, TEMPORAL_GITOPS_CALL_TIMEOUT: '2m' } });
    expect([rollback.code, sweep.code], rollback.stdout + sweep.stdout).toEqual([0, 0]);
    expect([(await ns.routing(deployment())).current, await ns.versions(deployment('mail'))]).toEqual(['v1', {}]);
  });

  test('a rollback says that it waits, when another emergency holds the Lease', async (context) => {
    const { kube, intent, env } = await deployed(context);
    const lease = (holderIdentity) =>
      kube.patch('Lease', 'shop-temporal-lease', { spec: { holderIdentity, leaseDurationSeconds: 600 } });
    await lease('laptop_emergency');
    const rollback = spawnCli(['rollback', 'orders', ...intent], { env });
    await waitUntil('the wait to be named', () => rollback.output.stderr.includes('laptop_emergency holds the Lease'));
    await sleep(500);
    expect(rollback.output.stderr).not.toContain('set-manager');
    await lease(null);
    expect((await rollback.done).code).toBe(0);
  });

  test('release is refused until the cluster has the mended commit, unless it is forced', async (context) => {
    const { kube, ns, app, files, deployment, temporalGitops, intent } = await deployed(context);
    const mended = files({ orders: { buildId: 'v1' } });
    const checkout = [tempDir(mended), '--cluster', '--namespace', kube.name];
    const isHeld = async () => (await ns.routing(deployment())).manager.includes('emergency');
    await temporalGitops('rollback', 'orders', ...intent);
    for (const place of [checkout, intent]) {
      const refused = await temporalGitops('release', 'orders', ...place, '-o', 'json');
      expect([refused.code, JSON.parse(refused.stdout).workers[0].items]).toMatchObject([
        1,
        [{ reason: 'release-refused', buildId: 'v2' }],
      ]);
    }
    expect(await isHeld()).toBe(true);
    expect([(await temporalGitops('release', 'orders', ...checkout, '--force')).code, await isHeld()]).toEqual([
      0,
      false,
    ]);
    const { entries } = JSON.parse((await temporalGitops('history', `${kube.name}/shop`, '-o', 'json')).stdout);
    const refusal = expect.stringContaining('The cluster still names v2');
    const errors = entries.filter(({ action }) => action === 'release').map(({ error }) => error);
    expect(errors).toEqual([undefined, refusal, undefined, refusal, undefined]);

    await temporalGitops('rollback', 'orders', ...intent, '--to', 'v1');
    await app.deploy(mended);
    expect([(await temporalGitops('release', 'orders', ...intent)).code, await isHeld()]).toEqual([0, false]);
  });

  test('plan needs no checkout, and every Job uses the API server’s clock', async (context) => {
    const { temporalGitops, intent, env } = await deployed(context);
    const report = JSON.parse(
      (await cli(['plan', ...intent, '-o', 'json'], { env: { ...env, ...skewed(600_000) } })).stdout,
    );
    expect(report).toMatchObject({ workers: [{ current: 'v2' }], notes: [{ reason: 'clock-skew' }] });
    expect(Date.parse(report.time)).toBeLessThan(Date.now() + 60_000);
    expect(await temporalGitops('plan')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('either a PATH or --intent'),
    });
  });
});
