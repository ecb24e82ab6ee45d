import { cpSync } from 'node:fs';
import { status } from '@grpc/grpc-js';
import { afterAll, describe, expect, test } from 'vitest';
import { cli, tempDir, writeFiles } from '../../support/cli.js';
import { startCloud } from '../../support/cloud.js';
import { isWrite, proxyFor } from '../../support/proxy.js';
import { NO_POLLERS, startTemporal, waitUntil } from '../../support/temporal.js';
import { cloudNamespace, selfHosted, yaml } from '../namespace/manifests.js';
import { createPackage } from '../namespace/package.js';
import { outsider } from '../namespace/server.js';

const temporal = await startTemporal({ dynamicConfig: NO_POLLERS });
afterAll(() => temporal.stop());
await temporal.namespace('elsewhere');
const { operatorService: operator } = temporal.connection;
const { idOf } = outsider(temporal);
const DELETE = { 'deletion-policy': 'delete' };
const [CREATE, UPDATE, REMOVE] = ['create', 'update', 'delete'].map((verb) => `${verb}-nexus-endpoint`);

const to = (taskQueue: string, temporalNamespace = 'default') => ({ target: { temporalNamespace, taskQueue } });
const endpoint = (name: string, spec = {}, annotations = {}) => ({
  ...selfHosted(name, annotations, { ...to('orders'), ...spec }),
  kind: 'TemporalNexusEndpoint',
});
const shopAt = (hostPort = temporal.address) =>
  createPackage({ image: 'example.com/temporal-gitops:test', connections: { default: { hostPort } } });
const live = async (name: string) => (await operator.listNexusEndpoints({ name, pageSize: 10 })).endpoints[0];
const queueOf = async (name: string) => (await live(name))?.spec.target.worker.taskQueue;
const textOf = ({ spec }) => JSON.parse(Buffer.from(spec.description.data).toString());
const specOf = (name: string, namespace = 'default') => ({
  name,
  target: { worker: { namespace, taskQueue: 'theirs' } },
});
const makeByHand = (name: string, namespace?: string) =>
  operator.createNexusEndpoint({ spec: specOf(name, namespace) });

async function deleteByHand(name: string) {
  const { id, version } = await live(name);
  await operator.deleteNexusEndpoint({ id, version });
}

/** Syncs these manifests, and checks the exit code, the writes and, if given, the endpoints' reasons. */
async function sync(
  shop,
  manifests: object[],
  { code = 0, writes = [] as string[], reasons = [] as string[], spec = {} },
) {
  const result = await shop.sync(manifests, spec);
  const output = result.stdout + result.stderr;
  expect([result.code, result.writes], output).toEqual([code, writes]);
  const found = (result.report.nexusEndpoints ?? []).flatMap(({ items }) => items.map(({ reason }) => reason));
  if (reasons.length > 0) expect(found, output).toEqual(reasons.map((reason) => `nexus-endpoint-${reason}`));
  return result;
}

describe.concurrent('on a self-hosted server', () => {
  test('an endpoint is created, updated, put back after an edit, deleted and created again', async () => {
    const shop = shopAt();
    const first = [endpoint('life', { description: 'Takes *orders*.' })];
    await sync(shop, first, { writes: [CREATE], reasons: ['in-sync'] });
    await sync(shop, first, { reasons: ['in-sync'] });
    const second = [endpoint('life', { ...to('refunds'), description: 'Refunds.' })];
    await sync(shop, second, { writes: [UPDATE] });
    expect(await queueOf('life')).toBe('refunds');

    const { id, version } = await live('life');
    await operator.updateNexusEndpoint({ id, version, spec: specOf('life', 'elsewhere') });
    await sync(shop, second, { writes: [UPDATE, UPDATE], reasons: ['in-sync'] });
    expect((await live('life')).spec.target.worker).toMatchObject({ namespace: 'default', taskQueue: 'refunds' });
    expect(textOf(await live('life'))).toContain(`Refunds.\n\n<!-- temporal-gitops.dev owner=${shop.identity}`);

    await sync(shop, [], { writes: [REMOVE] });
    expect(await live('life')).toBeUndefined();
    await sync(shop, first, { writes: [CREATE], reasons: ['in-sync'] });
    await sync(shop, [], { writes: [REMOVE] });
  });

  test('an adopted endpoint stays when it leaves Git, as does one with the policy retain', async () => {
    const shop = shopAt();
    await makeByHand('adopted');
    await sync(shop, [endpoint('adopted')], { code: 1, reasons: ['taken'] });
    await sync(shop, [endpoint('adopted', to('theirs'))], { writes: [UPDATE] });
    await sync(shop, [endpoint('adopted')], { writes: [UPDATE] });
    await sync(shop, [endpoint('kept', {}, { 'deletion-policy': 'retain' })], { writes: [CREATE] });
    await sync(shop, [], { writes: [UPDATE], reasons: ['retained'] });
    expect([await queueOf('adopted'), await queueOf('kept')]).toEqual(['orders', 'orders']);
  });

  test('another package’s endpoint, and an unmarked one to another namespace, are neither taken nor deleted', async () => {
    await sync(shopAt(), [endpoint('marked')], { writes: [CREATE] });
    await makeByHand('unmarked', 'elsewhere');
    const both = () => Promise.all(['marked', 'unmarked'].map(async (name) => (await live(name)).spec));
    const before = await both();
    const shop = shopAt();
    const wanted = ['marked', 'unmarked'].map((name) => endpoint(name, to('mine'), DELETE));
    await sync(shop, wanted, { code: 1, reasons: ['taken', 'taken'] });
    await sync(shop, [endpoint('marked', {}, DELETE)], { writes: [UPDATE], reasons: ['borrowed'] });
    await sync(shop, [], { writes: [UPDATE] });
    expect(await both()).toEqual(before);
  });

  test.for([false, true])('a namesake that someone else made is not deleted (seen in Git: %s)', async (isSeen) => {
    const [shop, name] = [shopAt(), `namesake-${isSeen}`];
    await sync(shop, [endpoint(name)], { writes: [CREATE] });
    await deleteByHand(name);
    await makeByHand(name);
    // It is adopted only with the task queue that it has, and can then be pointed elsewhere.
    for (const queue of isSeen ? ['theirs', 'orders'] : [])
      await sync(shop, [endpoint(name, to(queue))], { writes: [UPDATE] });
    await sync(shop, [], { reasons: [isSeen ? 'retained' : 'not-ours'] });
    expect(await queueOf(name)).toBe(isSeen ? 'orders' : 'theirs');
  });

  test('the next pass finishes after a kill at each write', async (context) => {
    const proxy = await proxyFor(context, temporal.address);
    const shop = shopAt(proxy.address);
    for (const [verb, queue] of [['Create', 'orders'], ['Update', 'refunds'], ['Delete']]) {
      const manifests = queue ? [endpoint('killed', to(queue))] : [];
      shop.commit(manifests);
      const fault = () => pass.kill('SIGKILL').then(() => 'cut');
      const rule = proxy.inject({ on: `${verb}NexusEndpoint`, when: 'after', fault });
      const pass = shop.start('apply');
      await pass.done;
      expect(rule.hits).toBe(1);
      if (queue) await sync(shop, manifests, { reasons: ['in-sync'] });
      expect(await queueOf('killed')).toBe(queue);
    }
    expect((await shop.run('apply')).report.nexusEndpoints).toMatchObject([
      { items: [{ reason: 'nexus-endpoint-missing' }] },
    ]);
    shop.ageReading();
    await sync(shop, [], { reasons: ['gone'] });
    expect(proxy.writes()).toHaveLength(3);
  });

  test('the next pass makes the write after a kill before each', async (context) => {
    const proxy = await proxyFor(context, temporal.address);
    const shop = shopAt(proxy.address);
    for (const [write, queue] of [[CREATE, 'orders'], [UPDATE, 'refunds'], [REMOVE]]) {
      const manifests = queue ? [endpoint('unsent', to(queue))] : [];
      shop.commit(manifests);
      proxy.inject({ on: isWrite, fault: () => pass.kill('SIGKILL').then(() => 'cut') });
      const pass = shop.start('apply');
      expect((await pass.done).code).toBe(137);
      await sync(shop, manifests, { writes: [write] });
      expect(await queueOf('unsent')).toBe(queue);
    }
  });

  test('one that is taken over is no longer its first package’s to delete, and a dry run takes nothing', async () => {
    const [first, second] = [shopAt(), shopAt()];
    await sync(first, [endpoint('moved', { description: 'Orders.' })], { writes: [CREATE] });
    const manifests = [endpoint('moved', to('refunds'), { 'take-over-from': first.identity })];
    await sync(second, manifests, { spec: { dryRun: true }, reasons: ['adopt', 'update'] });
    expect(await queueOf('moved')).toBe('orders');
    await sync(second, manifests, { writes: [UPDATE, UPDATE] });
    await sync(first, [], { reasons: ['not-ours'] });
    expect(textOf(await live('moved'))).toContain(`Orders.\n\n<!-- temporal-gitops.dev owner=${second.identity}`);
    expect(await queueOf('moved')).toBe('refunds');
  });

  test('a diff blames its own change of the target, though an edit by hand is due to be put back', async () => {
    const shop = shopAt();
    await sync(shop, [endpoint('drifted')], { writes: [CREATE] });
    const { id, version } = await live('drifted');
    await operator.updateNexusEndpoint({ id, version, spec: specOf('drifted') });
    const base = tempDir();
    cpSync(shop.directory, base, { recursive: true });
    shop.commit([endpoint('drifted', to('refunds'))]);
    const { stdout, stderr } = await cli(['diff', base, shop.directory, '--ledger', shop.ledger, '-o', 'json']);
    expect(JSON.parse(stdout).effects, stderr).toContainEqual(
      expect.objectContaining({ reason: 'nexus-endpoint-update', cause: 'change' }),
    );
  });

  test('none is deleted while more leave Git than maxDeletes allows', async () => {
    const shop = shopAt();
    const limit = (maxDeletes: number) => ({ nexusEndpoints: { maxDeletes } });
    await sync(shop, [endpoint('many-a'), endpoint('many-b')], { writes: [CREATE, CREATE] });
    await sync(shop, [], { spec: limit(1), code: 1, reasons: ['too-many', 'too-many'] });
    await sync(shop, [], { spec: limit(2), writes: [REMOVE, REMOVE] });
  });

  test('an endpoint that Git points elsewhere does not block its old namespace’s delete', async () => {
    const shop = shopAt();
    await shop.sync([selfHosted('left'), endpoint('retargeted', to('orders', 'left'))]);
    const moved = [endpoint('retargeted', to('orders', 'elsewhere'))];
    shop.commit(moved);
    const { items } = (await shop.run('plan')).report.namespaces[0];
    expect(items.map(({ reason }) => reason)).toEqual(['namespace-delay', 'namespace-emptying']);
    await sync(shop, moved, { writes: [UPDATE, 'delete-namespace'] });
  });

  test('plan and diff name what blocks a namespace’s delete, and ours go before the namespace', async () => {
    const shop = shopAt();
    const schedule = {
      temporalNamespace: 'preview',
      cron: ['0 0 1 1 *'],
      workflow: { type: 'report', taskQueue: 'orders' },
    };
    const manifests = [
      selfHosted('preview'),
      endpoint('our-endpoint', to('orders', 'preview')),
      { ...selfHosted('our-schedule', {}, schedule), kind: 'TemporalSchedule' },
    ];
    const created = await shop.sync(manifests);
    expect(created.writes, created.stdout + created.stderr).toEqual(
      expect.arrayContaining([CREATE, 'create-schedule']),
    );
    await makeByHand('their-endpoint', 'preview');
    const schedules = temporal.existing('preview').client.schedule;
    const theirs = await schedules.create({
      scheduleId: 'their-schedule',
      spec: {},
      action: { type: 'startWorkflow', workflowType: 'report', taskQueue: 'orders' },
    });
    const listed = async () =>
      (await temporal.connection.workflowService.listSchedules({ namespace: 'preview' })).schedules;
    await waitUntil('both Schedules to be listed', async () => (await listed()).length === 2);

    shop.commit([]);
    const base = tempDir();
    cpSync(shop.directory, base, { recursive: true });
    writeFiles(base, { 'removed.yaml': yaml(...manifests) });
    const plan = await shop.run('plan');
    const diffs = [[], ['--ledger', shop.ledger]].map((flags) =>
      cli(['diff', base, shop.directory, '-o', 'markdown', ...flags]),
    );
    for (const text of [plan.text, ...(await Promise.all(diffs)).map(({ stdout, stderr }) => stdout + stderr)]) {
      expect(text).toMatch(/until someone deletes.*Nexus endpoint their-endpoint.*not this package’s/);
      expect(text).toMatch(/until someone deletes.*Schedule their-schedule.*not this package’s/);
    }
    expect(plan.text).toMatch(/only after this package has deleted.*our-endpoint/);
    expect(plan.text).toMatch(/only after this package has deleted.*our-schedule/);

    const blocked = await shop.run('apply');
    expect(blocked.reasons).toContain('blocked');
    expect(blocked.writes.toSorted()).toEqual([REMOVE, 'delete-schedule']);
    await deleteByHand('their-endpoint');
    await theirs.delete();
    await waitUntil('the namespace to go', async () => {
      await shop.run('apply');
      shop.ageReading();
      return !(await idOf('preview'));
    });
  });
});

const AWKWARD = {
  newFor: 1,
  lagFor: 1,
  looseFilter: true,
  replays: false,
  unknownOperation: status.PERMISSION_DENIED,
  staleVersion: status.ABORTED,
};

describe.concurrent.for(Object.entries({ plain: {}, awkward: AWKWARD }))('in the %s Cloud', ([, behaviour]) => {
  async function setUp({ onTestFinished }) {
    const cloud = await startCloud(behaviour);
    onTestFinished(cloud.stop);
    const spec = {
      cloud: { hostPort: cloud.address, apiKeySecretRef: { name: 'cloud', key: 'apikey' } },
      hookTimeout: '1m',
      namespaces: { deleteAfter: '0s' },
    };
    return { cloud, account: cloud.account, shop: createPackage(spec, cloud.env) };
  }

  test('an endpoint is created, updated and deleted, through lost answers', async (context) => {
    const { cloud, account, shop } = await setUp(context);
    account.add('shop');
    const other = account.change({ id: 'other', spec: { name: 'orders-2' } }, 'ACTIVE');
    account.endpoints.set(other.id, other);
    for (const on of [/^Create/, /^Update/, /^Delete/]) cloud.inject({ on, when: 'after', fault: status.UNAVAILABLE });
    for (const [taskQueue, caller] of [
      ['orders', 'web.a1b2c'],
      ['refunds', 'app.a1b2c'],
    ]) {
      const manifests = [endpoint('orders', { ...to(taskQueue, 'shop.a1b2c'), allowedCallers: [caller] })];
      const { code, stdout, stderr } = await shop.sync(manifests);
      expect(code, stdout + stderr).toBe(0);
      const [, ours] = account.endpoints.values();
      expect(ours.spec).toMatchObject({
        targetSpec: { workerTargetSpec: { namespaceId: 'shop.a1b2c', taskQueue } },
        policySpecs: [{ allowedCloudNamespacePolicySpec: { namespaceId: caller } }],
      });
      expect(textOf(ours)).toContain(`owner=${shop.identity}`);
      await sync(shop, manifests, { reasons: ['in-sync'] });
    }
    expect(await shop.sync([])).toMatchObject({
      code: 0,
      report: { nexusEndpoints: [{ items: [{ reason: 'nexus-endpoint-gone' }] }] },
    });
    expect([...account.endpoints.values()]).toEqual([other]);
    expect(new Set(cloud.writes().map(({ request }) => request.asyncOperationId)).size).toBe(3);
  });

  test('a create that fails is reported with Cloud’s reason for as long as the endpoint is broken', async (context) => {
    const { cloud, account, shop } = await setUp(context);
    account.add('shop');
    account.nextEnding = { state: 'FAILED', reason: 'too many endpoints' };
    const manifests = [endpoint('orders', to('orders', 'shop.a1b2c'))];
    for (const writes of [[CREATE], []]) {
      const { report } = await sync(shop, manifests, { code: 1, writes, reasons: ['failed'] });
      expect(report.health).toMatchObject({
        status: 'Degraded',
        message: expect.stringContaining('too many endpoints'),
      });
    }
    expect(cloud.writes()).toHaveLength(1);
  });

  test('an endpoint comes after its namespace, and goes before it', async (context) => {
    const { cloud, account, shop } = await setUp(context);
    const manifests = [
      cloudNamespace('shop', { 'cloud.temporal.io/deletion-policy': 'delete' }),
      endpoint('orders', to('orders', 'shop.a1b2c')),
    ];
    for (const commit of [manifests, []]) {
      const { code, stdout, stderr } = await shop.sync(commit);
      expect(code, stdout + stderr).toBe(0);
    }
    expect(
      cloud
        .writes()
        .map(({ method }) => method)
        .filter((method) => method !== 'UpdateNamespaceTags'),
    ).toEqual(['CreateNamespace', 'CreateNexusEndpoint', 'DeleteNexusEndpoint', 'DeleteNamespace']);
    expect([account.get('shop'), account.endpoints.size]).toEqual([undefined, 0]);
  });
});
