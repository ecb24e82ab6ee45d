import { afterAll, describe, expect, test } from 'vitest';
import { ORDERS } from '../support/package.js';
import { startProxy } from '../support/proxy.js';
import { IS_FULL_SIZE } from '../support/size.js';
import { startTemporal, waitUntil } from '../support/temporal.js';
import { startStream } from '../support/worker.js';
import { fleet } from './fleet.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

/** Where the queue routes, over enough readings to catch a server that picks at random. */
async function routesOf(ns, name: string) {
  const seen = new Set();
  for (let reading = 0; reading < 30; reading++) {
    const { versioningInfo } = await ns.service.describeTaskQueue({
      namespace: ns.name,
      taskQueue: { name },
      taskQueueType: 1,
    });
    seen.add(versioningInfo?.currentDeploymentVersion?.deploymentName);
  }
  return [...seen];
}

describe.concurrent('queues that change hands', () => {
  test('a renamed worker loses no task, and its old deployment is retired', async (context) => {
    const { ns, repo, start, workers } = await fleet(temporal, context, 'v1');
    const sleeper = await ns.client.workflow.start('autoUpgradeWait', { workflowId: 'sleeper', taskQueue: ORDERS });
    const stream = startStream(ns, ORDERS, { interval: 1000 });
    await start('v2', { deployment: 'shop/sales', taskQueue: ORDERS });
    const renamed = await repo.commit({ sales: { buildId: 'v2' } }).sync();
    expect(renamed).toMatchObject({ code: 0, reasons: { orders: 'retire-polled' } });
    await waitUntil('v2 to serve', () => stream.completed.some(({ buildId }) => buildId === 'v2'));
    const onV1 = `TemporalWorkerDeploymentVersion = '${ORDERS}:v1' AND ExecutionStatus = 'Running' AND WorkflowId != 'sleeper'`;
    await context.expect.poll(async () => (await ns.client.workflow.count(onV1)).count).toBe(0);

    await workers.get('v1').stop();
    await ns.waitUnpolled(ORDERS);
    expect((await repo.sweep()).item('retire-polled').until).toBeDefined();
    repo.ageReading();
    expect((await repo.sweep()).actions[0]).toBe('park-current');
    await waitUntil('the old deployment to go', async () => {
      expect(await routesOf(ns, ORDERS)).toEqual(['shop/sales']);
      repo.ageReading();
      await repo.sweep();
      return (await ns.describe(ORDERS)) === undefined;
    });
    expect(await routesOf(ns, ORDERS)).toEqual(['shop/sales']);
    await sleeper.signal('finish');
    expect(await sleeper.result()).toMatchObject({ buildId: 'v2' });
    await stream.finish();
    expect(repo.entries()).toMatchObject([{ key: 'sales' }]);
  });

  test.runIf(IS_FULL_SIZE)('a rename that is reverted takes its queue back', async (context) => {
    const { ns, repo, start } = await fleet(temporal, context, 'v1');
    const stream = startStream(ns, ORDERS, { interval: 1000 });
    await start('v2', { deployment: 'shop/sales', taskQueue: ORDERS });
    await repo.commit({ sales: { buildId: 'v2' } }).sync();
    expect((await repo.commit({ orders: { buildId: 'v1' } }).sync()).actions).toEqual(['reclaim-queues v1']);
    expect(await routesOf(ns, ORDERS)).toEqual([ORDERS]);
    await stream.finish();
  });

  test('a queue moved between two deployments in Git loses no task', async (context) => {
    const { ns, repo, start } = await fleet(temporal, context, 'v1');
    await Promise.all([start('v1', { taskQueue: 'mail' }), start('m1', { deployment: 'shop/mailer' })]);
    await repo.commit({ orders: { buildId: 'v1' }, mailer: { buildId: 'm1' } }).sync();
    const stream = startStream(ns, 'mail', { interval: 1000 });
    const mailer = { deployment: 'shop/mailer' };
    await Promise.all([start('v2'), start('m2', mailer), start('m2', { ...mailer, taskQueue: 'mail' })]);
    const { code, actions } = await repo.commit({ orders: { buildId: 'v2' }, mailer: { buildId: 'm2' } }).sync();
    expect({ code, actions }).toEqual({ code: 0, actions: ['set-current m2', 'set-current v2'] });
    expect(await routesOf(ns, 'mail')).toEqual(['shop/mailer']);
    await waitUntil('m2 to serve', () => stream.completed.some(({ buildId }) => buildId === 'm2'));
    await stream.finish();
  });

  test('a new address of the same server is not a removal', async (context) => {
    const { ns, repo } = await fleet(temporal, context, 'v1');
    const proxy = await startProxy(ns.address);
    const connections = { default: { hostPort: proxy.address } };
    expect(await repo.commit({ orders: { buildId: 'v1' } }, { connections }).sweep()).toMatchObject({
      code: 0,
      actions: [],
    });
    const entries = repo.entries();
    expect(entries).toMatchObject([{ server: proxy.address, formerServers: [ns.address] }]);
    await proxy.stop();
  });
});
