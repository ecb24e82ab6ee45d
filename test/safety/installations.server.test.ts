import { afterAll, describe, expect, test } from 'vitest';
import { MINUTE } from '../../src/core/duration.js';
import { steps } from '../engine/fleet.js';
import { skewed } from '../support/cli.js';
import { ORDERS, Repo, TAKE_OVER } from '../support/package.js';
import { proxyFor } from '../support/proxy.js';
import { startTemporal } from '../support/temporal.js';
import { backUp, lose } from './ledgers.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

const sunset = { scaledownDelay: '1h', inactiveDelay: '1h' };
const orders = (buildId: string, more = {}) => ({ orders: { buildId, sunset, ...more } });
const later = (repo: Repo) => repo.run(['apply'], [], skewed(16 * MINUTE));

async function polled({ onTestFinished }, ...builds: string[]) {
  const ns = await temporal.namespace();
  const pollers = {};
  for (const buildId of builds) {
    pollers[buildId] = await ns.poll(ORDERS, buildId);
    onTestFinished(pollers[buildId].stop);
  }
  return { ns, pollers, repo: new Repo(ns) };
}

describe.concurrent('two installations under one identity', () => {
  test('both say so, and only the holder routes or retires', async (context) => {
    const { ns, repo: production } = await polled(context, 'v1', 'v2', 'v3');
    await production.commit(orders('v1')).sync();
    const staging = new Repo(ns).commit(orders('v3'));
    expect(await staging.sync()).toMatchObject({ code: 0, actions: [], reasons: { v3: 'awaiting-takeover' } });

    // The holder's own sync goes through, and the claim follows Current.
    const deployed = await production.commit(orders('v2')).sync();
    expect(deployed).toMatchObject({ code: 0, actions: ['set-current v2'] });
    const refused = await later(staging);
    expect(refused).toMatchObject({ actions: [], reasons: { v3: 'rollout-held' } });
    for (const { report, item } of [deployed, refused]) {
      expect(report.health.status).toBe('Degraded');
      expect(item('identity-shared').message).toMatch(/spec\.identity.*follower/);
    }

    expect(await staging.commit({}).sync()).toMatchObject({ actions: [], reasons: { orders: 'retained' } });
    expect(staging.entries()).toEqual([]);
    expect((await production.sweep()).report.health.status).toBe('Healthy');
  });

  test('production regains its worker after a lost ledger, though staging asked first', async (context) => {
    const { ns, repo: production } = await polled(context, 'v1', 'v2');
    await production.commit(orders('v1')).sync();
    const staging = new Repo(ns).commit(orders('v2'));
    await staging.sync();
    await production.sweep();
    await staging.sweep();
    lose(production);
    const at = (minutes: number, repo: Repo) => repo.run(['apply'], [], skewed(minutes * MINUTE));
    for (const minutes of [16, 32]) expect((await at(minutes, staging)).actions).toEqual([]);
    await at(33, production);
    expect((await at(49, production.commit(orders('v2')))).actions).toEqual(['set-current v2']);
  });

  test('a worker that leaves one of them for the other is not retired', async (context) => {
    const { ns, repo: old } = await polled(context, 'v1', 'v2');
    await old.commit(orders('v1')).sync();
    const worker = orders('v2', { rollout: steps('1h', 10) });
    await old.commit(worker).sync();
    const next = new Repo(ns).commit(worker);
    await next.sync();
    expect((await old.commit({}).sync()).actions).toEqual([]);
    expect((await later(next)).actions).toEqual([]);
    expect(await old.sweep()).toMatchObject({ actions: [], reasons: { orders: 'retained' } });
  });
});

describe.concurrent('a rebuilt cluster', () => {
  test('is Healthy at once, and prunes only after three sweeps of silence', async (context) => {
    const { ns, repo, pollers } = await polled(context, 'v1', 'v2');
    await repo.commit(orders('v2')).sync();
    pollers.v1.stop();
    await ns.waitUnpolled(ORDERS, 'v1');
    lose(repo);
    const first = await repo.commit({ orders: { buildId: 'v2' } }).sync();
    expect(first).toMatchObject({ actions: [], report: { health: { status: 'Healthy' } } });
    expect(first.item('cleanup-held').message).toMatch(/silent until 20\S+Z/);
    expect((await later(repo)).actions).toEqual(['delete-version v1']);
  });

  test('does not wait with a ramp that nothing serves, with an emergency, or with takeOverFrom', async (context) => {
    const { ns, repo, pollers } = await polled(context, 'v1', 'v2', 'v3');
    for (const buildId of ['v1', 'v2']) await repo.commit(orders(buildId)).sync();
    await repo.commit(orders('v3', { rollout: steps('1h', 10) })).sync();
    lose(repo);
    expect(await repo.sync()).toMatchObject({ actions: [], reasons: { v3: 'awaiting-takeover' } });
    pollers.v3.stop();
    await ns.waitUnpolled(ORDERS, 'v3');
    expect((await repo.sweep()).actions).toEqual(['clear-ramp v3']);
    expect((await repo.run(['rollback', 'orders'], ['--to', 'v1'])).actions).toContain('set-current v1');
    await repo.run(['release', 'orders']);
    expect((await repo.commit(orders('v2')).sweep()).reasons.v2).toBe('awaiting-takeover');
    const taken = await repo.commit(orders('v2', TAKE_OVER)).sync();
    expect(taken.actions).toEqual(['set-current v2']);
  });

  test('aborts a rollout at once', async (context) => {
    const { repo } = await polled(context, 'v1', 'v2');
    await repo.commit(orders('v1')).sync();
    await repo.commit(orders('v2', { rollout: steps('1h', 10) })).sync();
    lose(repo);
    expect(await repo.run(['abort', 'orders'])).toMatchObject({ code: 0, actions: ['clear-ramp v2'] });
  });
});

test.concurrent('an idle sweep describes a worker and its Current once each, and writes nothing', async (context) => {
  const { ns } = await polled(context, 'v1');
  const proxy = await proxyFor(context, ns.address);
  const repo = new Repo({ ...ns, address: proxy.address });
  await repo.commit(orders('v1')).sync();
  proxy.reset();
  await repo.sweep();
  expect(proxy.calls.map(({ method }) => method).filter((method) => method.includes('Deployment'))).toEqual([
    'DescribeWorkerDeployment',
    'DescribeWorkerDeploymentVersion',
  ]);
});

test.concurrent('a worker that left with retain outlives an old ledger, and an orphans rule with a new one', async () => {
  const ns = await temporal.namespace();
  await ns.register(ORDERS, 'v1');
  const repo = new Repo(ns);
  await repo.commit(orders('v1', { rollout: { strategy: 'Manual' } })).sweep();
  await ns.setCurrent(ORDERS, 'v1');
  await repo.sweep();
  const restore = backUp(repo);
  await repo.commit({ orders: { deletionPolicy: 'retain' } }).sweep();
  await repo.commit({}).sweep();
  await ns.history(ORDERS, ['v2']);
  restore();
  expect(await repo.sweep()).toMatchObject({ actions: [], reasons: { orders: 'retained' } });
  lose(repo);
  const orphans = [{ temporalNamespace: ns.name, match: 'shop/*', after: '0s' }];
  expect(await repo.commit({}, { orphans }).sweep()).toMatchObject({ actions: [], reasons: { [ORDERS]: 'retained' } });
});

describe.concurrent('a Worker Deployment that a team ramps by hand', () => {
  const THEIRS = 'billing/invoices';
  async function byHand({ onTestFinished }) {
    const ns = await temporal.namespace();
    await ns.register(THEIRS, 'old');
    for (const buildId of ['a', 'b']) onTestFinished((await ns.poll(THEIRS, buildId)).stop);
    await ns.setCurrent(THEIRS, 'a');
    await ns.setRamping(THEIRS, 'b', 20);
    await ns.waitUnpolled(THEIRS, 'old');
    return { ns, repo: new Repo(ns) };
  }

  test('is untouched by a typo in deploymentName and its correction, even if our workers poll there', async (context) => {
    const { ns, repo } = await byHand(context);
    const before = await ns.routing(THEIRS);
    repo.commit({ orders: { buildId: 'v1', deploymentName: THEIRS } });
    const typo = await repo.sweep();
    expect(typo.report.actions).toEqual([]);
    expect(typo.item('awaiting-target').message).toContain('correct deploymentName');
    context.onTestFinished((await ns.poll(THEIRS, 'v1', { taskQueue: 'orders' })).stop);
    expect((await repo.sweep()).report.actions).toEqual([]);
    expect((await repo.commit({ orders: { buildId: 'v1' } }).sweep()).report.actions).toEqual([]);
    expect(repo.entries()).toMatchObject([{ deploymentName: ORDERS }]);
    expect(await ns.routing(THEIRS)).toEqual(before);
  });

  test('is claimed once our build can serve there, and handed back if that never took traffic', async (context) => {
    const { ns, repo } = await byHand(context);
    repo.commit({ orders: { buildId: 'v1', deploymentName: THEIRS, sunset } });
    await repo.run(['pause', 'orders']);
    context.onTestFinished((await ns.poll(THEIRS, 'v1')).stop);
    expect((await repo.sweep()).actions).toEqual(['set-manager', 'clear-ramp b']);
    expect((await repo.commit({}).sweep()).actions).toEqual(['set-manager']);
    expect(repo.entries()).toEqual([]);
    await ns.setCurrent(THEIRS, 'b');
  });
});
