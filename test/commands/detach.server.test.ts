import { afterAll, test } from 'vitest';
import { cli, spawnCli } from '../support/cli.js';
import { ORDERS, Repo } from '../support/package.js';
import { proxyFor } from '../support/proxy.js';
import { startTemporal } from '../support/temporal.js';
import { waitUntil } from '../support/wait.js';
import { startWorker } from '../support/worker.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

/** A package has made v1 Current, and has gone. */
async function left(onTestFinished, spec = {}) {
  const ns = await temporal.namespace();
  const poller = await ns.poll(ORDERS, 'v1');
  onTestFinished(() => poller.stop());
  const repo = new Repo(ns).commit({ orders: { buildId: 'v1' } }, spec);
  await repo.sync();
  const args = (address = ns.address) => [
    'detach',
    '--address',
    address,
    '--temporal-namespace',
    ns.name,
    '-o',
    'json',
  ];
  async function detach(...more: string[]) {
    const { code, stdout } = await cli([...args(), ...more]);
    const [{ items }] = JSON.parse(stdout).workers;
    return { code, reasons: items.map(({ reason }) => reason), message: items[0].message };
  }
  async function state() {
    const { current, ramping } = await ns.routing(ORDERS);
    return { current, ramping, manager: (await ns.describe(ORDERS)).managerIdentity };
  }
  async function startUnversioned() {
    const worker = await startWorker(ns, { taskQueue: ORDERS });
    onTestFinished(() => worker.stop());
  }
  return { ns, repo, args, detach, state, startUnversioned };
}

const OURS = { current: 'v1', manager: 'temporal-gitops/shop/shop' };

test.concurrent('changes nothing until unversioned workers poll, and then routes to them', async (context) => {
  const { expect, onTestFinished } = context;
  const { args, detach, state, startUnversioned } = await left(onTestFinished);
  expect(await detach(ORDERS, '--unversioned', '--timeout', '1s')).toMatchObject({
    code: 1,
    reasons: ['detach-refused'],
    message: expect.stringContaining('until an unversioned worker polls'),
  });
  expect((await detach(ORDERS, '--unversioned', '--dry-run')).reasons).toEqual([
    'awaiting-unversioned',
    'record',
    'to-unversioned',
    'hand-back',
  ]);
  expect(await state()).toEqual(OURS);

  const waiting = spawnCli([...args(), ORDERS, '--unversioned']);
  await waitUntil('the wait', () => waiting.output.stderr.includes('awaiting-unversioned'));
  await startUnversioned();
  expect((await waiting.done).code).toBe(0);
  expect(await state()).toEqual({ manager: '' });
});

test.concurrent('keeps the manager if the routing fails, and finishes when it is run again', async (context) => {
  const { expect, onTestFinished } = context;
  const { ns, args, detach, state, startUnversioned } = await left(onTestFinished);
  const proxy = await proxyFor(context, ns.address);
  await startUnversioned();
  proxy.inject({ on: 'SetWorkerDeploymentCurrentVersion', fault: { code: 7, message: 'no' }, times: Infinity });
  expect((await cli([...args(proxy.address), ORDERS, '--unversioned'])).code).toBe(1);
  expect(await state()).toEqual(OURS);
  expect(await detach(ORDERS, '--unversioned')).toMatchObject({ code: 0, reasons: ['detached'] });
  expect(await state()).toEqual({ manager: '' });
});

test.concurrent('knows an identity of any form, ends its hold, and keeps its package from retiring it', async (context) => {
  const { expect, onTestFinished } = context;
  const spec = { identity: 'team-shop' };
  const { ns, repo, detach, state } = await left(onTestFinished, spec);
  await ns.setManager(ORDERS, 'temporal-gitops-emergency?buildId=v1&manager=team-shop');
  expect(await detach(ORDERS)).toMatchObject({ code: 0, reasons: ['detached'] });
  expect((await repo.commit({}, spec).sync()).reasons).toMatchObject({ orders: 'retained' });
  expect(await state()).toEqual({ current: 'v1', manager: '' });
});

test.concurrent('leaves another manager in place, and refuses a mistyped name', async (context) => {
  const { expect, onTestFinished } = context;
  const { ns, detach, state } = await left(onTestFinished);
  await ns.setManager(ORDERS, 'temporal-gitops-emergency?buildId=v1&manager=controller');
  expect(await detach(ORDERS, '--unversioned')).toMatchObject({ code: 1, reasons: ['detach-refused'] });
  expect(await detach(ORDERS)).toMatchObject({
    code: 0,
    message: expect.stringContaining('Its manager is controller'),
  });
  expect(await state()).toEqual({ current: 'v1', manager: 'controller' });
  expect(await detach('shop/ordres')).toMatchObject({ code: 1, message: expect.stringContaining('Check the name') });
});

test.concurrent.for([
  [[], 'No Worker Deployments are named'],
  [[ORDERS, '--temporal-namespace', 'shop'], 'No server is named'],
  [['--intent', 'shop/shop', '--address', '127.0.0.1:1'], 'cannot be used with'],
] as const)('refuses the arguments %j', async ([args, message], { expect }) => {
  expect(await cli(['detach', ...args])).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
});
