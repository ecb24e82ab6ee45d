import { status } from '@grpc/grpc-js';
import { afterAll, describe, test } from 'vitest';
import { cloudNamespace, selfHosted } from '../kinds/namespace/manifests.js';
import { createPackage } from '../kinds/namespace/package.js';
import { skewed } from '../support/cli.js';
import { startCloud } from '../support/cloud.js';
import { Repo } from '../support/package.js';
import { startProxy } from '../support/proxy.js';
import { startTemporal } from '../support/temporal.js';
import { waitUntil } from '../support/wait.js';
import { endpoint, install, MINUTES, schedule } from './installation.js';
import { lose } from './ledgers.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

const RETAIN = { 'temporal-gitops.dev/deletion-policy': 'retain' };
const job = (name: string, ns, annotations = {}) =>
  schedule(name, ns.name, { workflow: { type: name, taskQueue: 'reports' } }, annotations);
const DAY = 24 * 60 * MINUTES;
const LIST = /^List(Schedules|WorkerDeployments|Namespaces)$/;

/** Temporal's list trails the Schedules themselves. */
const listed = (ns, count: number) =>
  waitUntil('the list of Schedules', async () => {
    const { schedules } = await ns.service.listSchedules({ namespace: ns.name });
    return schedules.length === count;
  });

describe.concurrent('what left Git while the ledger was lost', () => {
  test('stays, and is named until it is dealt with', async ({ expect, onTestFinished }) => {
    const [ns, proxy] = [await temporal.namespace(), await startProxy(temporal.address)];
    onTestFinished(() => proxy.stop());
    const shop = install('forgetful', proxy.address);
    const [kept, oldEndpoint, oldNamespace] = [job('kept', ns), endpoint('old', ns.name), selfHosted('old-home')];
    await shop.sync([kept, job('nightly', ns), job('let-go', ns, RETAIN), oldEndpoint, oldNamespace]);
    await listed(ns, 3);
    shop.loseLedger();

    const first = await shop.sync([kept]);
    const names = `Nexus endpoint old, Schedule nightly in ${ns.name}, namespace old-home,`;
    expect(first.notes).toEqual({ 'leftover-undecided': expect.stringContaining(`not have ${names}`) });
    shop.wait(16 * MINUTES);
    const settled = await shop.sweep();
    expect(settled).toMatchObject({ code: 0, writes: ['mark-schedule'] });
    await waitUntil('the list to show the new holder', async () => (await shop.sweep()).notes.leftover);
    expect((await shop.plan()).notes).toEqual({ leftover: expect.stringContaining(`not have ${names}`) });

    // One is deleted by hand, and the others are declared until they are held, and then removed.
    await ns.service.deleteSchedule({ namespace: ns.name, scheduleId: 'nightly' });
    await listed(ns, 2);
    expect((await shop.sync([kept, oldEndpoint, oldNamespace])).notes).toEqual({});
    shop.wait(16 * MINUTES);
    await shop.sweep();
    expect(await shop.sync([kept])).toMatchObject({ writes: ['delete-nexus-endpoint', 'delete-namespace'] });
    shop.wait(DAY);
    await shop.sweep();
    proxy.reset();
    expect((await shop.sweep()).notes).toEqual({});
    expect(proxy.calls.filter(({ method }) => /^List(?!WorkflowExecutions)/.test(method))).toEqual([]);
  });

  test('is named if it leaves Git before it has been taken over', async ({ expect }) => {
    const ns = await temporal.namespace();
    const shop = install('hasty', temporal.address);
    await shop.sync([job('nightly', ns)]);
    await listed(ns, 1);
    shop.loseLedger();
    const changed = { ...job('nightly', ns), spec: { ...job('nightly', ns).spec, cron: ['0 3 * * *'] } };
    expect((await shop.sync([changed])).notes).toEqual({});
    expect((await shop.sync([])).notes).toEqual({ leftover: expect.stringContaining('Schedule nightly') });
  });

  test('is named within a day of a restore, where Git has nothing left', async ({ expect }) => {
    const ns = await temporal.namespace();
    const shop = install('restored', temporal.address);
    await shop.sync([]);
    const restore = shop.backUp();
    await shop.sync([job('nightly', ns), job('let-go', ns, RETAIN)]);
    await listed(ns, 2);
    restore();
    shop.wait(DAY / 2);
    expect((await shop.sync([])).notes).toEqual({});
    shop.wait(DAY / 2);
    expect(await shop.sweep()).toMatchObject({
      writes: [],
      notes: { leftover: expect.stringContaining(`not have Schedule nightly in ${ns.name}, which`) },
    });
  });

  test('is named however many searches have failed', async ({ expect, onTestFinished }) => {
    const [ns, proxy] = [await temporal.namespace(), await startProxy(temporal.address)];
    onTestFinished(() => proxy.stop());
    const shop = install('unlucky', proxy.address);
    await shop.sync([endpoint('unlucky', ns.name), job('nightly', ns)]);
    await listed(ns, 1);
    shop.loseLedger();
    proxy.inject({ on: LIST, fault: { code: status.PERMISSION_DENIED, message: 'no' }, times: Infinity });
    await shop.sync([endpoint('unlucky', ns.name)]);
    for (const minutes of [5, 20, 70]) {
      shop.wait(minutes * MINUTES);
      expect((await shop.sweep()).notes).toEqual({});
    }
    proxy.reset();
    shop.wait(300 * MINUTES);
    expect((await shop.sweep()).notes).toEqual({ leftover: expect.stringContaining('Schedule nightly') });
  });

  test('includes a namespace in Temporal Cloud', async ({ expect, onTestFinished }) => {
    const cloud = await startCloud();
    onTestFinished(cloud.stop);
    const apiKeySecretRef = { name: 'cloud', key: 'apikey' };
    const shop = createPackage({ cloud: { hostPort: cloud.address, apiKeySecretRef } }, cloud.env);
    await shop.sync([cloudNamespace('shop'), cloudNamespace('old')]);
    lose(shop);
    const { report } = await shop.sync([cloudNamespace('shop')]);
    expect(report.notes).toMatchObject([{ message: expect.stringContaining('not have namespace old, which') }]);
  });

  test('includes a Worker Deployment, unless it was retained or is another package’s', async ({ expect }) => {
    const ns = await temporal.namespace();
    const keys = ['orders', 'old', 'let-go', 'theirs'];
    await Promise.all(keys.map((key) => ns.history(`shop/${key}`, ['v1'])));
    const worker = { buildId: 'v1' };
    const repo = new Repo(ns);
    await new Repo(ns).commit({ theirs: worker }, { identity: 'another' }).sync();
    await repo.commit({ orders: worker, old: worker, 'let-go': { ...worker, deletionPolicy: 'retain' } }).sync();
    lose(repo);
    await repo.commit({ orders: worker }).sync();
    const { item, code } = await repo.run(['apply'], [], skewed(16 * MINUTES));
    expect([code, item('leftover')]).toMatchObject([
      0,
      {
        level: 'warning',
        message: expect.stringContaining(`not have Worker Deployment shop/old in ${ns.name}, which`),
      },
    ]);
    expect(await ns.versions('shop/old')).toEqual({ v1: 'Current' });
  });
});

describe.concurrent('the search', () => {
  test('takes nothing of a live installation’s for a leftover', async ({ expect }) => {
    const [ns, own] = [await temporal.namespace(), await temporal.namespace()];
    const [production, staging, apart] = [1, 2, 3].map(() => install('twice', temporal.address));
    await production.sync([selfHosted('both'), selfHosted('production'), job('nightly', ns)]);
    await listed(ns, 1);

    expect((await staging.sync([selfHosted('both')])).notes.leftover).toBeUndefined();
    await production.sweep();
    staging.wait(16 * MINUTES);
    expect((await staging.sweep()).notes).toEqual({});
    expect((await staging.sync([])).notes).toEqual({});

    // Nothing shows whether an installation that shares nothing is alive, even in the same Temporal namespace.
    expect((await apart.sync([job('nightly', own)])).notes).toEqual({});
    const beside = install('twice', temporal.address);
    const undecided = { 'leftover-undecided': expect.stringContaining(`Schedule nightly in ${ns.name}`) };
    expect((await beside.sync([job('weekly', ns)])).notes).toEqual(undecided);
    for (const one of [apart, staging]) {
      one.wait(DAY);
      expect((await one.sweep()).notes).toEqual(undecided);
    }
  });

  test('follows the writes, and asks ever more seldom for a list that is refused', async ({
    expect,
    onTestFinished,
  }) => {
    const [ns, proxy] = [await temporal.namespace(), await startProxy(temporal.address)];
    onTestFinished(() => proxy.stop());
    proxy.inject({ on: LIST, fault: { code: status.PERMISSION_DENIED, message: 'no' }, times: Infinity });
    const shop = install('refused', proxy.address);
    expect(await shop.sync([endpoint('refused', ns.name)])).toMatchObject({ code: 0, health: 'Healthy', notes: {} });
    const methods = () => proxy.calls.map(({ method }) => method);
    const lists = () => methods().filter((method) => method === 'ListWorkerDeployments').length;
    expect(methods().indexOf('ListWorkerDeployments')).toBeGreaterThan(methods().indexOf('CreateNexusEndpoint'));
    for (const expected of [2, 2, 2, 2, 3, 3]) {
      shop.wait(5 * MINUTES);
      expect([(await shop.sweep()).code, lists()]).toEqual([0, expected]);
    }
  });
});
