import { readFileSync, writeFileSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { steps } from '../engine/fleet.js';
import { ORDERS, Repo, TAKE_OVER } from '../support/package.js';
import { startProxy } from '../support/proxy.js';
import { startTemporal } from '../support/temporal.js';
import { backUp, lose } from './ledgers.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

const sunset = { scaledownDelay: '1h', inactiveDelay: '1h' };
const approval = { strategy: 'Progressive', steps: [{ rampPercentage: 10, pauseDuration: '0s', approval: true }] };
const orders = (buildId: string | undefined, more = {}) => ({ orders: { buildId, sunset, ...TAKE_OVER, ...more } });

/** v1 is Current. `poll` starts a build's poller, which stops with the test. */
async function serving({ onTestFinished }) {
  const ns = await temporal.namespace();
  const poll = async (buildId: string) => onTestFinished((await ns.poll(ORDERS, buildId)).stop);
  await poll('v1');
  const repo = new Repo(ns);
  await repo.commit(orders('v1')).sync();
  return { ns, repo, poll };
}

/** v2 waits at 10%. */
async function ramping(context, rollout: object = steps('1h', 10)) {
  const shop = await serving(context);
  await shop.poll('v2');
  expect((await shop.repo.commit(orders('v2', { rollout })).sync()).actions).toEqual(['set-ramp v2']);
  return shop;
}

describe.concurrent('a rollout that was stopped', () => {
  test.for([
    ['abort', 'rejected'],
    ['pause', 'paused'],
  ])('by %s stays so after slips in Git, an old ledger and a lost one', async ([command, reason], context) => {
    const { ns, repo } = await ramping(context);
    const restore = backUp(repo);
    await repo.run([command, 'orders']);
    const slips = [
      orders(undefined),
      orders('v2', { follower: true }),
      orders('v2', { rollout: { strategy: 'Manual' } }),
    ];
    const mishaps = [...slips.map((slip) => () => repo.commit(slip).sync()), restore, () => lose(repo)];
    for (const mishap of mishaps) {
      await mishap();
      // With no steps, nothing but the command keeps v2 from becoming Current.
      expect(await repo.commit(orders('v2')).sync()).toMatchObject({ actions: [], reasons: { v2: reason } });
    }
    expect((await ns.routing(ORDERS)).current).toBe('v1');
    expect((await repo.commit(orders('v2', { rollout: { attempt: 2 } })).sync()).actions).toEqual(['set-current v2']);
  });

  test.for([
    ['abort', 'rejected'],
    ['pause', 'paused'],
  ])('by %s before its build had a version stays so without a ledger', async ([command, reason], context) => {
    const { repo, poll } = await serving(context);
    lose(repo);
    await repo.commit(orders('v2')).run([command, 'orders']);
    lose(repo);
    await poll('v2');
    expect(await repo.sweep()).toMatchObject({ actions: [], reasons: { v2: reason } });
  });

  test.for([
    ['abort', 'rejected'],
    ['pause', 'paused'],
  ])('by %s before its worker had any version stays so without a ledger', async ([command, reason], context) => {
    const ns = await temporal.namespace();
    const repo = new Repo(ns).commit(orders('v1'));
    expect((await repo.run([command, 'orders'])).code).toBe(0);
    lose(repo);
    context.onTestFinished((await ns.poll(ORDERS, 'v1')).stop);
    await ns.waitForStatus(ORDERS, 'v1', 'Inactive');
    expect((await repo.sweep()).reasons.v1).toBe(reason);
    expect((await ns.routing(ORDERS)).current).toBeUndefined();
    expect((await repo.commit(orders('v1', { rollout: { attempt: 2 } })).sync()).actions).toEqual(['set-current v1']);
  });

  test('on a server that cannot create a version says that only the ledger has it', async ({ onTestFinished }) => {
    const ns = await temporal.namespace();
    const proxy = await startProxy(temporal.address);
    onTestFinished(proxy.stop);
    proxy.inject({ on: /^CreateWorkerDeployment/, fault: { code: 12, message: 'unknown method' }, times: Infinity });
    const repo = new Repo({ name: ns.name, address: proxy.address }).commit(orders('v1'));
    const { code, item } = await repo.run(['pause', 'orders']);
    expect([code, item('write-failed').message]).toEqual([1, expect.stringMatching(/1\.31.*only the ledger has it/)]);
    expect(await repo.sweep()).toMatchObject({ code: 0, reasons: { v1: 'paused' } });
    onTestFinished((await ns.poll(ORDERS, 'v1')).stop);
    await repo.sweep();
    lose(repo);
    expect(await repo.sweep()).toMatchObject({ actions: [], reasons: { v1: 'paused' } });
  });

  test('that may not create a version does not blame the server’s version', async ({ onTestFinished }) => {
    const ns = await temporal.namespace();
    const proxy = await startProxy(temporal.address);
    onTestFinished(proxy.stop);
    proxy.inject({ on: /^CreateWorkerDeployment/, fault: { code: 7, message: 'refused' }, times: Infinity });
    const repo = new Repo({ name: ns.name, address: proxy.address }).commit(orders('v1'));
    const { item } = await repo.run(['pause', 'orders']);
    expect(item('write-failed').message).toContain('refused (PERMISSION_DENIED). The command holds');
  });

  test('goes on after resume, whatever the ledger says, and an old resume ends no later pause', async (context) => {
    const { repo } = await ramping(context);
    await repo.run(['pause', 'orders']);
    const paused = backUp(repo);
    await repo.run(['resume', 'orders']);
    paused();
    expect((await repo.sweep()).reasons.v2).toBe('pausing');
    await repo.run(['pause', 'orders']);
    // As a backup has it that was taken between the resume's two writes.
    const stored = JSON.parse(readFileSync(repo.ledger, 'utf8'));
    Object.values(stored.workers)[0].pauses = [{ buildId: 'v2', attempt: 1, revision: 2 }];
    writeFileSync(repo.ledger, JSON.stringify(stored));
    expect((await repo.sweep()).reasons.v2).toBe('paused');
  });

  test.for([
    ['rejected', { rejected: [{ buildId: 'v2', attempt: 1, why: 'ann aborted it' }] }],
    ['paused', { steering: { buildId: 'v2', attempt: 1, pausedBy: 'ann' } }],
  ] as const)(
    'by an earlier release is %s at once, and then needs no ledger',
    async ([reason, fields], { onTestFinished }) => {
      const ns = await temporal.namespace();
      for (const buildId of ['v1', 'v2']) onTestFinished((await ns.poll(ORDERS, buildId)).stop);
      await ns.setCurrent(ORDERS, 'v1');
      await ns.setManager(ORDERS, 'temporal-gitops/shop/shop');
      const repo = new Repo(ns);
      repo.rememberRemoved([ORDERS]);
      const stored = JSON.parse(readFileSync(repo.ledger, 'utf8'));
      Object.assign(Object.values(stored.workers)[0], { key: 'orders', routing: { current: 'v1' }, ...fields });
      writeFileSync(repo.ledger, JSON.stringify({ format: 2, workers: stored.workers, namespaces: {} }));
      expect((await repo.commit({ orders: { buildId: 'v2', sunset } }).sweep()).reasons.v2).toBe(reason);
      expect(JSON.stringify(repo.entries())).not.toMatch(/pausedBy|routing/);
      lose(repo);
      expect(await repo.commit(orders('v2')).sweep()).toMatchObject({ actions: [], reasons: { v2: reason } });
    },
  );
});

describe.concurrent('an old or lost ledger', () => {
  test('approves nothing in a later ramp of the same build', async (context) => {
    const rollout = { ...approval, steps: [...approval.steps, ...steps('1h', 50).steps] };
    const { repo } = await ramping(context, rollout);
    expect((await repo.run(['promote', 'orders'])).actions).toEqual(['set-ramp v2']);
    expect((await repo.sweep()).reasons.v2).toBe('pausing');
    const restore = backUp(repo);
    await repo.commit(orders('v1')).sync();
    await repo.commit(orders('v2', { rollout })).sync();
    restore();
    expect(await repo.sweep()).toMatchObject({ actions: [], reasons: { v2: 'awaiting-approval' } });
  });

  test('takes no build that was rolled back from for one to go back to', async (context) => {
    const { repo, poll } = await serving(context);
    await Promise.all(['bad', 'v3'].map(poll));
    // After v1 has been Current once more, Temporal's times no longer show that it took over from the bad build.
    for (const buildId of ['bad', 'v1', 'v3', 'v1', 'v3']) await repo.commit(orders(buildId)).sync();
    lose(repo);
    expect((await repo.commit(orders('bad', { rollout: approval })).sync()).actions).toEqual(['set-ramp bad']);
  });
});

test.concurrent('a rollback moves the traffic, and then writes all its notes at once', async (context) => {
  const { ns, repo, poll } = await serving(context);
  await poll('v2');
  await repo.commit(orders('v2')).sync();
  const { report } = await repo.commit(orders('v1')).sync();
  expect(report.actions.map(({ action }) => action)).toEqual(['set-current', 'write-notes']);
  const keysOn = async (buildId: string) =>
    Object.keys((await ns.describeVersion(ORDERS, buildId)).workerDeploymentVersionInfo.metadata.entries);
  expect(await keysOn('v2')).toContain('temporal-gitops.dev/abandoned');
  expect((await repo.sweep()).report.actions).toEqual([]);
});

test.concurrent('a version says which commit it came from, also if only a sweep saw it appear', async (context) => {
  const { ns, repo, poll } = await serving(context);
  await repo.commit(orders('v2')).run(['apply'], ['--phase', 'prepare'], { TEMPORAL_GITOPS_COMMIT: 'abc123' });
  await poll('v2');
  await repo.sweep();
  const { entries } = (await ns.describeVersion(ORDERS, 'v2')).workerDeploymentVersionInfo.metadata;
  expect(JSON.parse(Buffer.from(entries['temporal-gitops.dev/source'].data).toString())).toMatchObject({
    commit: 'abc123',
  });
});
