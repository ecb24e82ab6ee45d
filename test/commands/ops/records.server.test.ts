import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, test } from 'vitest';
import { releasedBinary } from '../../package/origins.js';
import { runLua, shipped } from '../../support/argocd/lua.js';
import { noCluster } from '../../support/cluster.js';
import { sleep, waitUntil } from '../../support/wait.js';
import { pause, progressive, useOperators } from './operator.js';

const LEDGER = 'shop-temporal-ledger';
const HEALTH = 'temporal-gitops.dev/health';

describe.skipIf(noCluster()).concurrent('a package’s records in the cluster', () => {
  const operator = useOperators();

  test('a report from before a revert is no answer about it', async (context) => {
    const { expect } = context;
    const { kube, name, intent, run, json, spawn, commit, serving, routing, annotations } = await operator(context);
    await serving();
    const [good, bad] = ['v1', 'v2'].map((buildId) => ({ orders: { buildId } }));
    await commit(good);
    await json('apply', ...intent);
    await kube.patch('ConfigMap', 'shop-temporal-intent', { metadata: { annotations: { team: 'shop' } } });
    expect((await run('status', name, '--wait', '--timeout', '0s')).code).toBe(0);

    // The API server's times are whole seconds.
    await sleep(1000);
    await commit(bad);
    const firstRound = spawn('apply', ...intent, '--phase', 'sync');
    await waitUntil('the bad build to serve', async () => (await routing()).current === 'v2', { interval: 20 });
    await firstRound.kill('SIGKILL');
    await commit(good);
    expect(await run('status', name, '--wait', '--timeout', '0s')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('No Job has reported on the latest change'),
    });
    await json('apply', ...intent, '--phase', 'prepare');
    expect((await annotations())[HEALTH]).toBe('Progressing');
    const waiter = spawn('status', name, '--wait');
    await json('apply', ...intent, '--phase', 'sync');
    expect([(await waiter.done).code, (await routing()).current]).toEqual([0, 'v1']);
  });

  test('those that the released binary wrote in a paused ramp are taken up with no wait', async (context) => {
    const { expect } = context;
    const { name, intent, using, run, json, commit, serving, routing } = await operator(context);
    const workers = { orders: progressive(pause(10), pause(50)) };
    using.binary = await releasedBinary();
    await serving();
    await commit(workers);
    await json('apply', ...intent, '--phase', 'sync');
    expect((await run('pause', 'orders', ...intent)).code).toBe(0);
    const { stdout: history } = await run('history', name);
    expect(history).toContain('10%');

    using.binary = undefined;
    await commit(workers);
    expect((await json('apply', ...intent, '--phase', 'sync')).health.status).toBe('Suspended');
    expect((await run('promote', 'orders', ...intent)).code).toBe(0);
    expect(await routing()).toMatchObject({ current: 'v1', ramping: 'v2', percentage: 50 });
    expect((await run('history', name)).stdout).toContain('10%');
  });

  test('a Healthy report that no sweep has followed is no answer, and an old one quotes no failure', async (context) => {
    const { expect } = context;
    const { kube, name, intent, json, commit } = await operator(context);
    await commit({});
    await json('apply', ...intent);
    const status = await kube.get('ConfigMap', 'shop-temporal-status');
    const { binaryData } = status;
    const inArgo = (minutes: number) => runLua(shipped().health, status, {}, Date.now() + minutes * 60_000);
    expect([inArgo(20), inArgo(26)]).toMatchObject([{ status: 'Healthy' }, { status: 'Progressing' }]);
    const report = JSON.parse(gunzipSync(Buffer.from(binaryData['report.json.gz'], 'base64')).toString());
    const time = new Date(Date.now() - 3_600_000).toISOString();
    const message = 'its gate "G" failed with the message "postgres://ann:secret@db" (workflow gate-1)';
    const notes = [{ reason: 'not-seen', verdict: 'keep', level: 'info', message }];
    const packed = gzipSync(JSON.stringify({ ...report, time, notes })).toString('base64');
    await kube.patch('ConfigMap', 'shop-temporal-status', { binaryData: { 'report.json.gz': packed } });
    expect(await json('status', name)).toMatchObject({
      health: { status: 'Progressing', message: expect.stringContaining('a sweep is due every 5m') },
      notes: [{ message: 'its gate "G" failed (workflow gate-1)' }],
    });
  });

  test('a sweep that waits reports on an intent that is applied again under it', async (context) => {
    const { expect } = context;
    const { kube, name, intent, json, spawn, commit, serving, untilHealth } = await operator(context);
    await serving();
    const steps = [{ rampPercentage: 10, pauseDuration: '1h' }];
    await commit({ orders: { buildId: 'v2', rollout: { strategy: 'Progressive', steps } } });
    spawn('apply', ...intent, '--wait');
    await untilHealth('Progressing', 'v2 takes 10% of new work. This step');
    await kube.patch('ConfigMap', 'shop-temporal-intent', { data: { note: 'applied again' } });
    await expect.poll(async () => (await json('status', name)).health.message).toContain('v2 takes 10%');
  });

  test('sweeps neither continue nor undo a teardown by hand, and a deploy calls it off', async (context) => {
    const { expect } = context;
    const { kube, ns, deployment, intent, json, commit, serving, routing, annotations } = await operator(context);
    await serving();
    await commit({ orders: { buildId: 'v1' } });
    await json('apply', ...intent);
    await ns.startPinned(deployment, 'v1');
    expect((await json('apply', ...intent, '--phase', 'teardown', '--timeout', '1s')).code).toBe(1);
    const { data } = await kube.get('ConfigMap', LEDGER);
    const held = { code: 1, actions: [], health: { status: 'Degraded' }, notes: [{ reason: 'teardown-unfinished' }] };
    expect(await json('apply', ...intent)).toMatchObject(held);
    expect((await annotations())[HEALTH]).toBe('Degraded');

    await commit({ orders: { buildId: 'v1', sunset: { keep: 1 } } });
    expect(await json('apply', ...intent, '--phase', 'sync')).toMatchObject({ code: 0, notes: [] });
    await kube.patch('ConfigMap', LEDGER, { data });
    expect(await json('apply', ...intent)).toMatchObject(held);
    expect((await routing()).current).toBe('v1');
  });

  test('a ledger that is restored into a new ConfigMap claims its worker before it routes', async (context) => {
    const { expect } = context;
    const { kube, intent, json, commit, serving, routing } = await operator(context);
    await serving();
    await commit({ orders: { buildId: 'v1' } });
    await json('apply', ...intent);
    const { apiVersion, kind, metadata, data } = await kube.get('ConfigMap', LEDGER);
    await kube.delete('ConfigMap', LEDGER);
    await kube.apply([{ apiVersion, kind, metadata: { name: LEDGER, labels: metadata.labels }, data }]);
    expect((await json('apply', ...intent)).health.status).toBe('Healthy');

    await commit({ orders: { buildId: 'v2' } });
    const { workers } = await json('apply', ...intent);
    expect(workers[0].items).toContainEqual(expect.objectContaining({ reason: 'awaiting-takeover' }));
    expect((await routing()).current).toBe('v1');
    await commit({ orders: { buildId: 'v2', takeOverFrom: [`temporal-gitops/${kube.name}/shop`] } });
    await json('apply', ...intent);
    expect((await routing()).current).toBe('v2');
  });

  test('a command on a lost ledger leaves one that names its package', async (context) => {
    const { expect } = context;
    const { kube, intent, json, commit, serving, routing } = await operator(context);
    await serving();
    await commit({ orders: { buildId: 'v2', sunset: { keep: 1 } } });
    await json('apply', ...intent);
    await kube.delete('ConfigMap', LEDGER);
    expect((await json('rollback', 'orders', ...intent)).code).toBe(0);
    expect((await routing()).current).toBe('v1');
    const { data } = await kube.get('ConfigMap', LEDGER);
    expect(JSON.parse(data['ledger.json']).package).toMatchObject({ namespace: kube.name, name: 'shop' });
  });
});
