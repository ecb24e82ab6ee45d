import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, test } from 'vitest';
import { useShops } from '../manifests/jobs/shop.js';
import { object } from '../manifests/package/package.js';
import { noCluster } from '../support/cluster.js';
import { waitUntil } from '../support/wait.js';
import { startWebhook } from '../support/webhook.js';

const OUTBOX = 'shop-temporal-outbox';
const KEY = 'outbox.json.gz';
const notifications = [{ urlSecretRef: { name: 'chat', key: 'url' } }];

describe.skipIf(noCluster()).concurrent('notifications', () => {
  const shop = useShops();

  async function withWebhook(context) {
    const made = await shop(context);
    const { kube, ns, deployment } = made;
    const hook = await startWebhook(context.onTestFinished);
    const outbox = async () =>
      JSON.parse(gunzipSync(Buffer.from((await kube.get('ConfigMap', OUTBOX)).binaryData[KEY], 'base64')).toString());
    return {
      ...made,
      hook,
      outbox,
      heard: () => hook.accepted.map(({ event, buildId, subject }) => `${event} ${buildId ?? subject?.name ?? 'shop'}`),
      addSecret: () =>
        kube.apply([
          { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'chat' }, stringData: { url: `${hook.url}\n` } },
        ]),
      async serving(...builds: string[]) {
        const pollers = await Promise.all(builds.map((buildId) => ns.poll(deployment(), buildId)));
        context.onTestFinished(() => Promise.all([kube.deleteWorkloads(), ...pollers.map(({ stop }) => stop())]));
        await ns.setCurrent(deployment(), 'v1');
      },
      /** As it would be once the claim of a killed Job has run out. */
      async endClaims() {
        const packed = gzipSync(JSON.stringify({ ...(await outbox()), claims: {} })).toString('base64');
        await kube.patch('ConfigMap', OUTBOX, { binaryData: { [KEY]: packed } });
      },
    };
  }

  test('each event of a rollout comes once, through overlapping Jobs, a laptop and a lost ledger', async (context) => {
    const { expect } = context;
    const { kube, app, files, sweep, hook, heard, addSecret, serving, temporalGitops } = await withWebhook(context);
    const steps = [{ rampPercentage: 10, pauseDuration: '0s', approval: true }];
    const commit = (buildId) =>
      files({ orders: { buildId, rollout: { strategy: 'Progressive', steps } } }, { notifications });
    const run = (command) => temporalGitops(command, 'orders', '--intent', `${kube.name}/shop`);
    const sweeps = () => Promise.all([sweep(), sweep()]);
    const until = (event) => waitUntil(event, () => heard().includes(event));
    await Promise.all([addSecret(), serving('v1', 'v2', 'v3')]);

    await app.deploy(commit('v2'));
    await sweeps();
    await until('waiting v2');
    expect(hook.accepted[0].command).toBe(`temporal-gitops promote orders --intent ${kube.name}/shop`);
    await run('promote');
    await sweeps();
    await app.deploy(commit('v3'));
    await until('waiting v3');
    await run('abort');
    await sweeps();
    await kube.delete('ConfigMap', 'shop-temporal-ledger');
    await sweeps();
    await until('rejected v3');
    expect(heard()).toEqual(['waiting v2', 'promoted v2', 'waiting v3', 'rejected v3']);
  });

  test('a missing Secret, a receiver that fails or hangs, and a killed Job lose nothing', async (context) => {
    const { expect } = context;
    const made = await withWebhook(context);
    const { kube, ns, app, proxy, files, sweep, status, hook, heard, deployment, temporalGitops } = made;
    const warning = (words) => [
      expect.objectContaining({ reason: 'notification-failed', message: expect.stringContaining(words) }),
    ];
    const commit = (buildId) => files({ orders: { buildId } }, { notifications });
    const killSweep = () => kube.runs({ 'app.kubernetes.io/component': 'sweep' }).at(-1).kill('SIGKILL');
    await made.serving('v1', 'v2', 'v3');

    await app.deploy(commit('v2'));
    expect(await status()).toMatchObject({ health: { status: 'Healthy' }, notes: warning('is missing') });

    // This sweep is killed just after it has promoted v3, and while the receiver has not answered about v2.
    await made.addSecret();
    hook.answer = 'hang';
    await app.deploy(commit('v3'), { hooks: false });
    const kill = () =>
      waitUntil('the call', () => hook.received.length > 0)
        .then(killSweep)
        .then(() => 'cut');
    proxy.inject({ on: 'SetWorkerDeploymentCurrentVersion', when: 'after', fault: kill });
    expect((await sweep()).succeeded).toBe(false);
    expect((await ns.routing(deployment())).current).toBe('v3');
    await made.endClaims();

    const logs = [];
    for (const [answer, words] of [
      ['hang', 'did not answer'],
      [500, 'HTTP 500'],
    ]) {
      hook.answer = answer;
      const job = await sweep();
      expect([job.code, (await status()).notes]).toEqual([0, warning(words)]);
      logs.push(job.logs);
    }
    const records = JSON.stringify([logs, await status(), await made.outbox(), await kube.list('Event')]);
    for (const secret of [new URL(hook.url).host, 's3cr3t', 'answer-to']) expect(records).not.toContain(secret);

    hook.answer = 200;
    await temporalGitops('rollback', 'orders', '--intent', `${kube.name}/shop`);
    expect(heard()).toEqual([]);
    await Promise.all([sweep(), sweep()]);
    expect(heard()).toEqual(['promoted v2', 'promoted v3', 'rolled-back v2']);
    expect(hook.received.slice(0, 4).map(({ id }) => id)).toEqual(Array(4).fill(hook.accepted[0].id));
    expect(hook.accepted[2].command).toBe(`temporal-gitops release orders --intent ${kube.name}/shop`);
    expect((await status()).notes).toEqual([]);
  });

  test('a Job that cannot start is degraded, and a teardown’s deletes are sent', async (context) => {
    const { expect } = context;
    const { kube, app, files, sweep, heard, addSecret } = await withWebhook(context);
    const spec = { cron: ['0 2 * * *'], paused: true, workflow: { type: 'report', taskQueue: 'reports' } };
    const schedule = object('temporal-gitops.dev/v1alpha1', 'TemporalSchedule', 'nightly', { spec });
    await addSecret();
    await app.deploy(files({}, { notifications, teardown: true }, schedule));
    const { data } = await kube.get('ConfigMap', 'shop-temporal-ledger');
    await kube.patch('ConfigMap', 'shop-temporal-ledger', { data: { 'ledger.json': '{' } });
    await sweep();
    await kube.patch('ConfigMap', 'shop-temporal-ledger', { data });
    await sweep();
    await app.delete();
    expect(heard()).toEqual(['degraded shop', 'recovered shop', 'deleted nightly']);
  });
});
