import { afterAll, describe, expect, test } from 'vitest';
import { ORDERS, Repo, TAKE_OVER } from '../support/package.js';
import { isWrite, startProxy } from '../support/proxy.js';
import { startTemporal, waitUntil } from '../support/temporal.js';
import { fleet, steps } from './fleet.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

/**
 * Runs passes until `done`, killing each write's process twice: before the server gets the write, and after it has made
 * it. Gives the writes that were made.
 */
async function crashThrough(repo: Repo, proxy, done: () => Promise<boolean>) {
  const made: string[] = [];
  let when = 'before';
  const crash = async () => {
    const pass = repo.spawn('--wait');
    async function fault({ method }) {
      if (when === 'after') made.push(method.replace('WorkerDeployment', ''));
      when = when === 'after' ? 'before' : 'after';
      await pass.kill('SIGKILL');
      return 'cut';
    }
    const rule = proxy.inject({ on: isWrite, when, fault });
    await pass.done;
    rule.remove();
    return done();
  };
  await waitUntil('the passes to converge', crash, { timeout: 240_000 });
  return made;
}

describe.concurrent('a process that is killed at every write', () => {
  test('still finishes a rollout', async (context) => {
    const { ns, start } = await fleet(temporal, context);
    await Promise.all(['v1', 'v2', 'v3'].map((build) => start(build)));
    await ns.setCurrent(ORDERS, 'v1');
    await ns.setRamping(ORDERS, 'v2', 5);
    const proxy = await startProxy(ns.address);
    const rollout = { ...steps('0s', 50), gate: { workflowType: 'gate' }, check: { workflowType: 'check' } };
    const repo = new Repo({ ...ns, address: proxy.address }).commit({ orders: { buildId: 'v3', rollout } });
    expect(await crashThrough(repo, proxy, async () => (await ns.routing(ORDERS)).current === 'v3')).toEqual([
      'UpdateVersionMetadata',
      'SetManager',
      'SetRampingVersion',
      'StartWorkflowExecution',
      'SetRampingVersion',
      'StartWorkflowExecution',
      'SetCurrentVersion',
    ]);
    expect(await repo.sweep()).toMatchObject({ code: 0, actions: [] });
    await proxy.stop();
  });

  test('sets Current again at once, with no gate, if it died while taking a queue back', async (context) => {
    const { ns, start } = await fleet(temporal, context, 'v1');
    await start('v2', { deployment: 'shop/sales', taskQueue: ORDERS });
    const proxy = await startProxy(ns.address);
    const repo = new Repo({ ...ns, address: proxy.address });
    await repo.commit({ sales: { buildId: 'v2' } }).sync();
    repo.commit({ orders: { buildId: 'v1', ...TAKE_OVER, rollout: { gate: { workflowType: 'gate' } } } });
    const pass = repo.spawn();
    const fault = () => pass.kill('SIGKILL').then(() => 'cut');
    proxy.inject({ on: 'SetWorkerDeploymentCurrentVersion', skip: 1, fault });
    await pass.done;
    expect((await ns.routing(ORDERS)).current).toBeUndefined();
    expect(await repo.sweep()).toMatchObject({ code: 0, actions: ['set-current v1'] });
    await proxy.stop();
  });

  test('still finishes a retirement', async () => {
    const ns = await temporal.namespace();
    await ns.history(ORDERS, ['v1']);
    await ns.register(ORDERS, 'v2');
    await ns.setRamping(ORDERS, 'v2', 5);
    await ns.waitUnpolled(ORDERS);
    const proxy = await startProxy(ns.address);
    const repo = new Repo({ ...ns, address: proxy.address });
    await repo.commit({ orders: {} }).sweep();
    const made = await crashThrough(repo.commit({}), proxy, async () => {
      repo.ageReading();
      return (await ns.describe(ORDERS)) === undefined;
    });
    expect(made.sort()).toEqual(['Delete', 'DeleteVersion', 'DeleteVersion', 'SetCurrentVersion', 'SetRampingVersion']);
    await repo.sweep();
    repo.ageReading();
    await repo.sweep();
    expect(repo.entries()).toEqual([]);
    await proxy.stop();
  });
});
