import { join } from 'node:path';
import pLimit from 'p-limit';
import { describe, test } from 'vitest';
import { cli, tempDir, writeFiles } from '../../../support/cli.js';
import { noCluster } from '../../../support/cluster.js';
import { missing } from '../../../support/programs.js';
import { proxyFor } from '../../../support/proxy.js';
import { IS_FULL_SIZE } from '../../../support/size.js';
import { waitUntil } from '../../../support/wait.js';
import { spawnWorker } from '../../../support/worker.js';
import { listedOn, overrideOf } from '../moves/shop.js';
import { finish, PATIENT, tagOf, useInstallations } from './installation.js';

const RUNS = 200;
const UNIMPLEMENTED = 12;
const PLAIN = { autoscaler: 'none', exposed: false };

/** Sweeps, and gives the items that `status` then has for one build. */
async function itemsOf(shop, tag: string) {
  const { succeeded, logs } = await shop.sweep();
  if (!succeeded) throw new Error(`A sweep failed:\n${logs}`);
  const env = { KUBECONFIG: shop.kube.kubeconfig };
  const { stdout } = await cli(['status', `${shop.kube.name}/shop`, '-o', 'json'], { env });
  return JSON.parse(stdout).workers[0].items.filter(({ buildId = '' }) => tagOf(buildId) === tag);
}

/** Edits the ledger as if a minute had passed since a reading found no pin. */
async function ageMove({ kube }) {
  const { data } = await kube.get('ConfigMap', 'shop-temporal-ledger');
  const aged = data['ledger.json'].replace(/"noneSince":(\d+)/, (_, time) => `"noneSince":${time - 60_000}`);
  await kube.patch('ConfigMap', 'shop-temporal-ledger', { data: { 'ledger.json': aged } });
}

describe.skipIf(noCluster() || missing('helm')).concurrent('a managed version', { timeout: 900_000 }, () => {
  const install = useInstallations();

  test.runIf(IS_FULL_SIZE)(`loses its ${RUNS} idle runs to a move, then its pods, then its record`, async (context) => {
    const { expect } = context;
    const shop = await install(context);
    const { ns, deployment } = shop;
    const sunset = { keep: 0 };
    await shop.deploy({ ...PLAIN, tag: 'v1' });
    const v1 = await shop.buildId('v1');
    const start = (index: number) =>
      ns.client.workflow.start('pinnedWait', { workflowId: `run-${index}`, taskQueue: 'orders' });
    const each = (items, use) => pLimit(8).map(items, use);
    const runs = await each(Array(RUNS).keys(), start);
    await listedOn(ns, deployment, v1, RUNS);

    await shop.deploy({ ...PLAIN, tag: 'v2', worker: { sunset } });
    const v2 = await shop.buildId('v2');
    const [draining] = await itemsOf(shop, 'v1');
    expect(draining).toMatchObject({ reason: 'draining', pinnedWorkflows: RUNS });
    expect(draining.message).toMatch(
      new RegExp(`${RUNS} running workflows are pinned to it, and the oldest is .* old`),
    );

    const moves = [{ from: 'v1-*', to: 'current', perPass: 1000 }];
    await shop.deploy({ ...PLAIN, tag: 'v2', worker: { sunset, moves } });
    await shop.sweepUntil('v1 to stop', () => shop.isAtZero('v1'));
    expect(new Set(await each(runs, overrideOf))).toEqual(new Set([v2]));
    await ns.waitUnpolled(deployment, v1);
    expect((await itemsOf(shop, 'v1')).map(({ reason }) => reason)).toEqual(['kept-for-move', 'move-pinned']);
    const { data } = await shop.kube.get('ConfigMap', 'shop-temporal-ledger');
    expect(data['ledger.json'].length).toBeLessThan(2000);

    // A signal with no handler gives each run a task.
    await each(runs, (run) => run.signal('wake'));
    await shop.sweepUntil('the pins to go', async () => (await each(runs, overrideOf)).every((build) => !build));
    await shop.sweepUntil('v1 to be pruned', async () => {
      await ageMove(shop);
      return !(await shop.versions()).v1;
    });
    expect(await each(runs, finish)).toEqual(runs.map(() => ({ tag: 'v2', config: 'settings of v2' })));
  });

  test('stops its pods while it is suspended, although work is pinned to it', async (context) => {
    const { expect } = context;
    const shop = await install(context);
    await shop.deploy({ ...PLAIN, tag: 'v1' });
    const run = await shop.pin('v1');
    await shop.deploy({ ...PLAIN, tag: 'v2', worker: { suspend: [await shop.buildId('v1')] } });
    await shop.sweepUntil('v1 to stop', () => shop.isAtZero('v1'));
    expect(await itemsOf(shop, 'v1')).toMatchObject([{ reason: 'suspended', pinnedWorkflows: 1 }]);
    expect(await shop.isAtZero('v1')).toBe(true);

    await shop.deploy({ ...PLAIN, tag: 'v2' });
    expect(await finish(run)).toEqual({ tag: 'v1', config: 'settings of v1' });
  });

  test('keeps its pods while a heartbeat shows an activity that outlived its workflow', async (context) => {
    const { expect } = context;
    const shop = await install(context);
    const { ns, deployment } = shop;
    const proxy = await proxyFor(context, ns.address);
    // Temporal 1.30 does not know the field, and matches nothing.
    proxy.rewrite('ListWorkers', (answer, { request }) => {
      if (/BuildId/.test(request.query)) Object.assign(answer, { workersInfo: [], workers: [] });
    });
    const values = { ...PLAIN, address: proxy.address };
    await shop.deploy({ ...values, tag: 'v1' });
    const [buildId, taskQueue, folder] = [await shop.buildId('v1'), 'slow', tempDir()];
    const worker = await spawnWorker(ns, { deployment, buildId, taskQueue, env: { HEARTBEATS: 'on' } });
    context.onTestFinished(() => worker.kill('SIGKILL'));
    const options = { taskQueue, workflowType: 'leaveActivity', args: [join(folder, 'done')] };
    const run = await ns.startPinned(deployment, buildId, options);
    async function isBusy() {
      const { workersInfo } = await ns.service.listWorkers({ namespace: ns.name });
      return workersInfo.some(({ workerHeartbeat }) => workerHeartbeat.activityTaskSlotsInfo?.currentUsedSlots > 0);
    }
    await waitUntil('a heartbeat with a busy slot', isBusy, PATIENT);
    await run.signal('finish');
    await run.result();

    await shop.deploy({ ...values, tag: 'v2', worker: { rollout: { retiredQueues: [taskQueue] } } });
    await shop.drained('v1');
    expect(await itemsOf(shop, 'v1')).toMatchObject([{ reason: 'activities-running' }]);
    expect(await shop.isAtZero('v1')).toBe(false);

    // A server with no heartbeats holds nothing back.
    const rule = proxy.inject({ on: 'ListWorkers', fault: { code: UNIMPLEMENTED }, times: Infinity });
    const env = { KUBECONFIG: shop.kube.kubeconfig };
    const { stdout } = await cli(['plan', '--intent', `${shop.kube.name}/shop`, '-o', 'json'], { env });
    expect(JSON.parse(stdout).workers[0].items).toContainEqual(expect.objectContaining({ reason: 'scale-down' }));
    rule.remove();

    writeFiles(folder, { done: '' });
    await shop.sweepUntil('v1 to stop', () => shop.isAtZero('v1'));
  });
});
