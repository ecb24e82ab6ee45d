import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { tempDir } from '../../support/cli.js';
import { noCluster } from '../../support/cluster.js';
import { isNoNote } from '../../support/package.js';
import { waitUntil } from '../../support/temporal.js';
import { startWorker } from '../../support/worker.js';
import { deployment as managedDeployment } from '../package/package.js';
import { SWEEP, secret, useShops } from './shop.js';

const DELETE = 'DeleteWorkerDeploymentVersion';
/** For a call that a test holds open: at its usual deadline, the Job would send it again and go on. */
const timeout = { name: 'TEMPORAL_GITOPS_CALL_TIMEOUT', value: '5m' };
const PATIENT_CALLS = { jobPatches: [{ op: 'add', path: '/spec/containers/0/env/-', value: timeout }] };

/** Takes the suite's preload away, so that the Jobs compile their own code and set their V8 flags, as they do for a user. */
const AS_SHIPPED = {
  jobPatches: [{ op: 'add', path: '/spec/containers/0/env/-', value: { name: 'NODE_OPTIONS', value: '' } }],
};

/** Lets the plugin read Temporal, through the proxy. */
function allowed({ ns, proxy }) {
  const connections = [{ hostPort: proxy.address, projects: ['default'], temporalNamespaces: [ns.name] }];
  return { env: { TEMPORAL_GITOPS_PLUGIN_CONFIG: join(tempDir({ allow: JSON.stringify({ connections }) }), 'allow') } };
}

describe.skipIf(noCluster()).concurrent('hooks and sweeps in a cluster', () => {
  const shop = useShops();

  async function withHistory(context, builds: string[], options?) {
    const made = await shop(context, options);
    await made.ns.history(made.deployment(), builds);
    await made.ns.waitUnpolled(made.deployment());
    return { ...made, orders: made.deployment() };
  }

  test('a first sync brings its own mTLS Secret, prunes, and leaves the rest to a sweep', async (context) => {
    const { ns, proxy, app, files, sweep, status, events, orders } = await withHistory(context, ['v1', 'v2', 'v3'], {
      proxy: { tls: 'mtls' },
    });
    const pushes = [];
    const gateway = createServer(async (request, response) => response.end(void pushes.push(await text(request))));
    await once(gateway.listen(0, '127.0.0.1'), 'listening');
    context.onTestFinished(() => void gateway.close());
    const v2 = await ns.poll(orders, 'v2');
    const { ca, clientCert, clientKey } = proxy.certs;
    const credentials = secret('temporal-tls', {
      'ca.crt': ca.text,
      'tls.crt': clientCert.text,
      'tls.key': clientKey.text,
    });
    const connection = {
      hostPort: proxy.address,
      mutualTLSSecretRef: { name: 'temporal-tls' },
      tls: { serverName: 'temporal.test' },
    };
    const spec = { connections: { default: connection }, pushgateway: `http://127.0.0.1:${gateway.address().port}` };

    const { hooks } = await app.deploy(files({ orders: {} }, { ...spec, ...AS_SHIPPED }, credentials));
    expect(await ns.versions(orders)).toEqual({ v2: 'Drained', v3: 'Current' });
    const logged = hooks['shop-temporal-sync'].stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(logged.filter(isNoNote)).toMatchObject([{ action: 'delete-version', buildId: 'v1' }]);
    expect(await status()).toMatchObject({ phase: 'sync', outcome: 'waiting' });
    expect(pushes.at(-1)).toMatch(/^temporal_gitops_.*headroom.* 98$/m);

    v2.stop();
    await ns.waitUnpolled(orders);
    const swept = await sweep();
    expect(await ns.versions(orders)).toEqual({ v3: 'Current' });
    expect(await status()).toMatchObject({ phase: 'sweep', outcome: 'done' });
    expect((await events()).map(({ reason }) => reason).filter((reason) => reason !== 'Record')).toEqual([
      'DeleteDrained',
      'DeleteDrained',
    ]);
    expect(swept.logs + JSON.stringify(await status())).not.toContain('PRIVATE KEY');
    expect(await app.status()).toMatchObject({ sync: 'Synced' });
    // V8 only warns of a flag that it does not know.
    expect(swept.stderr).not.toMatch(/^[^{]/m);
  });

  test('a render cached while v1 was Drained does not touch v1 once it is Current again', async (context) => {
    const { ns, app, files, orders } = await withHistory(context, ['v1', 'v2'], { app: allowed });
    app.commit(files({ orders: {} }));
    const hook = (await app.refresh()).find(({ metadata }) => metadata.name === 'shop-temporal-sync');
    expect(JSON.stringify(hook.metadata.annotations)).toMatch(/v1.*Drained/);
    await ns.setCurrent(orders, 'v1');
    expect((await app.sync()).phase).toBe('Succeeded');
    expect(await ns.status(orders, 'v1')).toBe('Current');
  });

  test('a change of cleanup policy alone starts a sync, and if its hooks are skipped the sweep does their work', async (context) => {
    const { ns, app, files, sweep, orders } = await withHistory(context, ['v1', 'v2']);
    await app.deploy(files({ orders: { sunset: { keep: 1 } } }));
    app.commit(files({ orders: {} }));
    expect((await app.status()).outOfSync).toContain('ConfigMap/shop-temporal-intent');
    expect((await app.selfHeal()).hooks).toEqual({});
    expect(await ns.status(orders, 'v1')).toBe('Drained');
    expect((await sweep()).code).toBe(0);
    expect(await ns.versions(orders)).toEqual({ v2: 'Current' });
  });

  test('a hook and a sweep at once take turns, and delete each version once', async (context) => {
    const { kube, ns, proxy, app, files, orders } = await withHistory(context, ['v1', 'v2', 'v3', 'v4']);
    await app.deploy(files({ orders: {} }, PATIENT_CALLS), { hooks: false });
    const reads = () => proxy.calls.filter(({ method }) => method === 'DescribeWorkerDeploymentVersion').length;
    // The sweep's first delete stays open until the hook has planned the same deletes.
    const hook = new EventTarget();
    const held = proxy.inject({ on: DELETE, fault: () => once(hook, 'planned') });
    const job = await kube.triggerCronJob(SWEEP);
    await waitUntil('the first delete', () => held.hits);
    let afterPrepare = Number.POSITIVE_INFINITY;
    const syncing = app.sync({
      beforeWave(wave) {
        if (wave >= 0) afterPrepare = Math.min(afterPrepare, reads());
      },
    });
    await waitUntil('the hook’s plan', () => reads() >= afterPrepare + 3);
    expect(proxy.writes().filter(({ method }) => method === DELETE)).toHaveLength(1);
    hook.dispatchEvent(new Event('planned'));
    const [synced, swept] = await Promise.all([syncing, kube.waitForJob(job)]);
    expect([synced.phase, swept.code]).toEqual(['Succeeded', 0]);
    expect(await ns.versions(orders)).toEqual({ v4: 'Current' });
    expect(`${swept.stderr}${synced.hooks['shop-temporal-sync'].stderr}`.match(/"delete-version"/g)).toHaveLength(3);
  });

  test('with Temporal down at render and at prepare the deploy goes on, and the next pass converges', async (context) => {
    const { ns, proxy, app, files, sweep, status, events, orders } = await withHistory(context, ['v1', 'v2'], {
      app: allowed,
    });
    proxy.setDown(true);
    const { hooks } = await app.deploy(files({ orders: {} }));
    expect(hooks['shop-temporal-prepare']).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Could not read'),
    });
    expect(await events()).toContainEqual(expect.objectContaining({ type: 'Warning', reason: 'Unreadable' }));
    expect((await sweep()).stdout).toContain('Could not read');
    expect(await status()).toMatchObject({ outcome: 'failed', health: { status: 'Degraded' } });
    proxy.setDown(false);
    expect((await sweep()).code).toBe(0);
    expect(await ns.versions(orders)).toEqual({ v2: 'Current' });
  });

  test('a sweep that began under the old intent cannot undo a revert', async (context) => {
    const { kube, ns, proxy, app, files, deployment } = await shop(context);
    const orders = deployment();
    await Promise.all([ns.poll(orders, 'v1'), ns.poll(orders, 'v2')]);
    await ns.setCurrent(orders, 'v1');
    await app.deploy(files({ orders: { buildId: 'v1' } }));

    // With no steps there is no watcher, so the sweep is about to promote v2 when the revert lands.
    await app.deploy(files({ orders: { buildId: 'v2' } }, PATIENT_CALLS), { hooks: false });
    const git = new EventTarget();
    const stalled = proxy.inject({
      on: 'DescribeTaskQueue',
      when: 'after',
      fault: () => once(git, 'revert').then(() => {}),
    });
    const job = await kube.triggerCronJob(SWEEP);
    await waitUntil('the sweep to read the pollers', () => stalled.hits);
    await app.deploy(files({ orders: { buildId: 'v1' } }), { hooks: false });
    git.dispatchEvent(new Event('revert'));
    expect(await kube.waitForJob(job)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('The intent changed'),
    });
    expect(await ns.routing(orders)).toMatchObject({ current: 'v1', ramping: undefined });
  });

  test('a revert is not queued behind a sweep that sits out a ramp, and a gate takes its input from a Secret', async (context) => {
    const { kube, ns, app, files, deployment } = await shop(context);
    const orders = deployment();
    const workers = await Promise.all(
      ['v1', 'v2'].map((buildId) => startWorker(ns, { deployment: orders, buildId, env: { GATE: 'fail' } })),
    );
    await ns.setCurrent(orders, 'v1');
    const gate = { workflowType: 'gate', inputFrom: { secretKeyRef: { name: 'smoke', key: 'input' } } };
    const rollout = { strategy: 'Progressive', steps: [{ rampPercentage: 20, pauseDuration: '1h' }], gate };
    const input = secret('smoke', { input: '{"outcome":"pass","token":"hush"}' });
    const { hooks } = await app.deploy(files({ orders: { buildId: 'v2', rollout } }, {}, input));
    expect(hooks['shop-temporal-sync'].logs).not.toContain('hush');

    const job = await kube.triggerCronJob(SWEEP);
    await waitUntil('the sweep to pause', () => kube.runs().some(({ output }) => output.stderr.includes('"pausing"')));
    await app.deploy(files({ orders: { buildId: 'v1', rollout } }, {}, input));
    expect(await ns.routing(orders)).toMatchObject({ current: 'v1', ramping: undefined });
    expect((await kube.waitForJob(job)).code).toBe(0);
    await Promise.all(workers.map((worker) => worker.stop()));
  });

  test('managed pods reach a server with a private CA once the field that the warning names is set', async (context) => {
    const { ns, proxy, app, files, deployment } = await shop(context, { proxy: { tls: 'mtls' } });
    const { ca, clientCert, clientKey } = proxy.certs;
    const pair = secret('pair', { 'ca.crt': ca.text, 'tls.crt': clientCert.text, 'tls.key': clientKey.text });
    const securityContext = {
      allowPrivilegeEscalation: false,
      runAsNonRoot: true,
      capabilities: { drop: ['ALL'] },
      seccompProfile: { type: 'RuntimeDefault' },
    };
    const tls = { serverName: 'temporal.test', caSecretRef: { name: 'pair', key: 'ca.crt' } };
    const connections = { default: { hostPort: proxy.address, mutualTLSSecretRef: { name: 'pair' }, tls } };
    const orders = managedDeployment({ container: { image: 'example.com/worker:v1', securityContext } });
    await app.deploy(files({}, { connections, workers: { orders: { buildId: 'v1' } } }, pair, orders));
    expect(await ns.versions(deployment())).toEqual({ v1: 'Current' });
  });
});
