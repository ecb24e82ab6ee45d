import { readFileSync, writeFileSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { fleet } from '../engine/fleet.js';
import { ORDERS, Repo } from '../support/package.js';
import { NOT_FOUND, proxyFor } from '../support/proxy.js';
import { startTemporal, waitUntil } from '../support/temporal.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

/** Makes it look as if the queues had been found idle since long ago. */
function ageQuiet({ ledger }: Repo) {
  writeFileSync(ledger, readFileSync(ledger, 'utf8').replaceAll(/"quietSince":\d+/g, '"quietSince":1'));
}

describe.concurrent('a worker that left Git', () => {
  test('is not forgotten over one NOT_FOUND, and is over two that are two minutes apart', async (context) => {
    const ns = await temporal.namespace();
    await ns.history(ORDERS, ['v1']);
    const proxy = await proxyFor(context, ns.address);
    const repo = new Repo({ ...ns, address: proxy.address });
    await repo.commit({ orders: {} }).sweep();
    const hide = () =>
      proxy.inject({ on: 'DescribeWorkerDeployment', fault: NOT_FOUND, times: Number.POSITIVE_INFINITY });

    const blip = hide();
    expect(await repo.commit({}).sweep()).toMatchObject({ code: 0, reasons: { orders: 'missing' } });
    blip.remove();
    expect((await repo.sweep()).reasons.orders).toBe('retire-polled');
    repo.ageReading();
    hide();
    expect((await repo.sweep()).reasons.orders).toBe('missing');
    repo.ageReading();
    expect([(await repo.sweep()).reasons.orders, repo.entries()]).toEqual(['retired', []]);
  });

  test('waits out work that started and ended between two passes', async (context) => {
    const { ns, repo } = await fleet(temporal, context, 'v1');
    await repo.commit({ orders: { buildId: 'v1', sunset: { scaledownDelay: '1h' } } }).sweep();
    await repo.commit({}).sync();
    ageQuiet(repo);
    expect((await repo.sweep()).reasons.orders).toBe('retire-polled');
    await ns.client.workflow.execute('pinnedShort', { workflowId: 'quick', taskQueue: ORDERS });
    await waitUntil(
      'its end to be listed',
      async () => (await ns.client.workflow.count("ExecutionStatus = 'Completed'")).count,
    );
    const { until } = (await repo.sweep()).item('retire-quiet');
    expect(Date.parse(until) - Date.now()).toBeGreaterThan(55 * 60_000);
  });

  test('serves while an unpaused Schedule feeds it, unless Git retired the queue', async (context) => {
    const { ns, repo } = await fleet(temporal, context, 'v1');
    const action = { type: 'startWorkflow', workflowType: 'pinnedShort', taskQueue: ORDERS };
    const schedule = await ns.client.schedule.create({
      scheduleId: 'yearly',
      spec: { cronExpressions: ['0 0 1 7 *'] },
      action,
    });
    await waitUntil(
      'the Schedule to be listed',
      async () => (await ns.service.listSchedules({ namespace: ns.name })).schedules.length,
    );
    expect((await repo.commit({}).sync()).item('retire-fed').message).toContain('Schedule yearly');
    await schedule.pause();
    await context.expect.poll(async () => (await repo.sweep()).reasons.orders).toBe('retire-polled');
    await schedule.unpause();
    await repo.commit({ orders: { buildId: 'v1', rollout: { retiredQueues: [ORDERS] } } }).sync();
    expect((await repo.commit({}).sync()).reasons.orders).toBe('retire-polled');
  });

  test('serves while a Nexus endpoint feeds it, and goes on retiring if it may not list them', async (context) => {
    const ns = await temporal.namespace();
    const deploymentOptions = { deploymentName: ORDERS, buildId: 'v1', workerVersioningMode: 2 };
    await waitUntil('the Nexus queue to register', async () => {
      await ns.client.withDeadline(Date.now() + 70_000, () =>
        ns.service.pollNexusTaskQueue({
          namespace: ns.name,
          identity: 'test',
          taskQueue: { name: 'calls' },
          deploymentOptions,
        }),
      );
      return ns.status(ORDERS, 'v1');
    });
    await ns.setCurrent(ORDERS, 'v1');
    const target = { worker: { namespace: ns.name, taskQueue: 'calls' } };
    await temporal.connection.operatorService.createNexusEndpoint({ spec: { name: `calls-${ns.name}`, target } });
    const proxy = await proxyFor(context, ns.address);
    const repo = new Repo({ ...ns, address: proxy.address });
    await repo.commit({ orders: {} }).sweep();
    expect((await repo.commit({}).sync()).item('retire-fed').message).toContain(`Nexus endpoint calls-${ns.name}`);
    proxy.inject({ on: 'ListNexusEndpoints', fault: { code: 7 }, times: Number.POSITIVE_INFINITY });
    expect((await repo.sweep()).reasons.orders).toBe('retire-polled');
  });
});
