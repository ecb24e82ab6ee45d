import { afterAll, describe, test } from 'vitest';
import { cli, writeFiles } from '../../support/cli.js';
import { proxyFor, startProxy } from '../../support/proxy.js';
import { NO_POLLERS, startTemporal, waitUntil } from '../../support/temporal.js';
import { selfHosted, temporalSync, yaml } from './manifests.js';
import { createPackage } from './package.js';
import { outsider } from './server.js';

const temporal = await startTemporal({ dynamicConfig: { ...NO_POLLERS, 'worker.protectedNamespaces': ['protected'] } });
afterAll(() => temporal.stop());
const { operatorService } = temporal.connection;
const { describe: describeNamespace, idOf, remove, replace } = outsider(temporal);
const DELETE = { 'deletion-policy': 'delete' };
const at = (hostPort = temporal.address) => ({
  connections: { default: { hostPort } },
  namespaces: { deleteAfter: '0s' },
});

/** A new namespace of this name, even if a test's earlier attempt has left one. */
async function fresh(name: string) {
  await replace(name);
  return temporal.existing(name);
}

/** A namespace that exists already, and a package that has adopted it with the policy `delete`. */
async function adopted(name: string, address = temporal.address) {
  const namespace = await fresh(name);
  const shop = createPackage(at(address));
  const { code, stdout, stderr } = await shop.sync([selfHosted(name, DELETE)]);
  if (code !== 0) throw new Error(stdout + stderr);
  return { namespace, shop };
}

const proxied = (context) => proxyFor(context, temporal.address);

describe.concurrent('a self-hosted namespace', () => {
  test('is created, usable at once, kept up to date, and deleted when it leaves Git', async ({ expect }) => {
    await remove('life');
    const shop = createPackage(at());
    const spec = { description: 'one', data: { team: 'a' }, searchAttributes: { OrderId: 'Keyword' } };
    shop.commit([selfHosted('life', {}, spec)]);
    expect(await shop.run('plan', '--detailed-exitcode')).toMatchObject({ code: 2, reasons: ['create'] });
    expect(await idOf('life')).toBeUndefined();

    expect(await shop.run('apply', '--phase', 'prepare')).toMatchObject({ code: 0, reasons: ['in-sync'] });
    const options = { taskQueue: 'q', workflowId: 'w', searchAttributes: { OrderId: ['1'] } };
    const workflow = await temporal.existing('life').client.workflow.start('pinnedWait', options);
    await workflow.terminate();

    const changed = {
      retention: '2h',
      ownerEmail: 'a@example.com',
      data: { team: 'b' },
      searchAttributes: { Total: 'Int' },
    };
    expect((await shop.sync([selfHosted('life', {}, changed)])).writes).toEqual([
      'update-namespace',
      'add-namespace-attributes',
    ]);
    const { namespaceInfo, config } = await describeNamespace('life');
    expect(Number(config.workflowExecutionRetentionTtl.seconds)).toBe(7200);
    expect(namespaceInfo).toMatchObject({
      description: 'one',
      ownerEmail: 'a@example.com',
      data: { team: 'b', 'temporal-gitops.dev/owner': shop.identity },
    });

    await waitUntil('the delete', async () => (await shop.sync([])).reasons.includes('gone'));
    expect([await idOf('life'), shop.entries()]).toEqual([undefined, []]);
  });

  test('stays with the policy retain, and an invalid policy changes nothing', async ({ expect }) => {
    const { shop } = await adopted('retained');
    await shop.sync([selfHosted('retained', { 'deletion-policy': 'Retain' })]);
    const invalid = await shop.sync([selfHosted('retained', { 'deletion-policy': 'destroy' })]);
    expect(invalid).toMatchObject({ code: 1, stderr: expect.stringContaining('is not a deletion policy') });
    expect(await shop.sync([])).toMatchObject({ code: 0, reasons: ['retained'], writes: [] });
    expect([await idOf('retained'), shop.entries()]).toEqual([expect.any(String), []]);
  });

  test('that was adopted keeps its retention, and stays', async ({ expect }) => {
    await fresh('adopted');
    const shop = createPackage(at());
    const { writes, report } = await shop.sync([selfHosted('adopted')]);
    expect([writes, report.namespaces]).toMatchObject([
      ['mark-namespace'],
      [{ acquired: 'adopted', policy: 'retain' }],
    ]);
    expect(await shop.sync([])).toMatchObject({ code: 0, reasons: ['retained'] });
    expect(Number((await describeNamespace('adopted')).config.workflowExecutionRetentionTtl.seconds)).toBe(86_400);
  });

  test('that was never created is forgotten, even if someone has made one since', async (context) => {
    const { expect } = context;
    const proxy = await proxied(context);
    proxy.inject({ on: 'RegisterNamespace', fault: { code: 7, message: 'not for you' }, times: Infinity });
    const shop = createPackage(at(proxy.address));
    const refused = await shop.sync([selfHosted('never', DELETE), selfHosted('theirs', DELETE)]);
    expect(refused).toMatchObject({ code: 1, text: expect.stringContaining('not for you') });
    const theirs = await replace('theirs');
    expect(await shop.sync([])).toMatchObject({ code: 0, reasons: ['missing', 'not-ours'], writes: [] });
    shop.ageReading();
    expect(await shop.sync([])).toMatchObject({ code: 0, reasons: ['gone'], writes: [] });
    expect([await idOf('theirs'), shop.entries()]).toEqual([theirs, []]);
  });

  test('is adopted unmarked where the credentials may not update it', async (context) => {
    const proxy = await proxied(context);
    proxy.inject({ on: 'UpdateNamespace', fault: { code: 7 }, times: Infinity });
    const { shop } = await adopted('unmarked', proxy.address);
    context.expect(await shop.run('apply')).toMatchObject({ code: 0, reasons: ['in-sync'], writes: [] });
  });

  test('that someone has replaced with a namesake is left alone', async ({ expect }) => {
    const { shop } = await adopted('namesake');
    const theirs = await replace('namesake');
    expect(await shop.sync([])).toMatchObject({ code: 0, reasons: ['not-ours'] });
    expect(await idOf('namesake')).toBe(theirs);
  });

  test('waits for its running workflows, then for its schedules', async ({ expect }) => {
    const { namespace, shop } = await adopted('busy');
    const { workflow, schedule } = namespace.client;
    const running = await workflow.start('pinnedWait', { taskQueue: 'q', workflowId: 'w' });
    const action = { type: 'startWorkflow', workflowType: 'pinnedWait', taskQueue: 'q' } as const;
    const scheduled = await schedule.create({ scheduleId: 's', spec: {}, action });
    await waitUntil('both to show', async () => {
      const [{ runningWorkflows, schedules }] = (await shop.run('plan')).report.namespaces;
      return runningWorkflows === 1 && schedules === 1;
    });
    expect(await shop.sync([])).toMatchObject({
      code: 0,
      reasons: ['busy', 'blocked'],
      report: { outcome: 'waiting' },
    });
    await running.terminate();
    await waitUntil('the schedule alone', async () =>
      (await shop.run('apply')).text.includes('0 running workflows and 1 schedule'),
    );
    await scheduled.delete();
    await waitUntil('the delete', async () => (await shop.run('apply')).reasons.includes('gone'));
    expect(await idOf('busy')).toBeUndefined();
  });

  test('goes with its running workflows if Git says so', async ({ expect }) => {
    const { namespace, shop } = await adopted('forced');
    await namespace.client.workflow.start('pinnedWait', { taskQueue: 'q', workflowId: 'w' });
    const forced = [selfHosted('forced', { ...DELETE, 'delete-running-workflows': 'true' })];
    await waitUntil('it to show', async () => (await shop.sync(forced)).report.namespaces[0].runningWorkflows === 1);
    const deleted = await shop.sync([]);
    expect(deleted, deleted.stdout).toMatchObject({ code: 0, writes: ['delete-namespace'] });
  });

  test('that is protected fails the pass in the server’s words, and holds up no other', async ({ expect }) => {
    const { shop } = await adopted('protected');
    await fresh('unprotected');
    await shop.sync([selfHosted('protected', DELETE), selfHosted('unprotected', DELETE)]);
    const { code, text } = await shop.sync([], { namespaces: { maxDeletes: 2 } });
    expect([code, text]).toEqual([1, expect.stringContaining('namespace protected is protected from deletion')]);
    expect([await idOf('unprotected'), shop.entries()]).toMatchObject([undefined, [{ name: 'protected' }]]);
  });

  test('that a Nexus endpoint targets goes once the endpoint has', async ({ expect }) => {
    const { shop } = await adopted('nexus');
    const { endpoint } = await operatorService.createNexusEndpoint({
      spec: { name: 'billing', target: { worker: { namespace: 'nexus', taskQueue: 'q' } } },
    });
    expect(await shop.sync([])).toMatchObject({ code: 1, text: expect.stringContaining('Nexus endpoint billing') });
    await operatorService.deleteNexusEndpoint({ id: endpoint.id, version: endpoint.version });
    // The server's check reads a cache of the endpoints.
    await expect.poll(() => shop.run('apply')).toMatchObject({ code: 0, reasons: ['gone'] });
  });

  test('is not deleted with two others, until maxDeletes allows it', async ({ expect }) => {
    const names = ['one', 'two', 'three'];
    await Promise.all(names.map((name) => fresh(name)));
    const shop = createPackage(at());
    await shop.sync(names.map((name) => selfHosted(name, DELETE)));
    expect(await shop.sync([])).toMatchObject({ code: 1, reasons: ['too-many', 'too-many', 'too-many'], writes: [] });
    expect(await Promise.all(names.map(idOf))).not.toContain(undefined);
    expect(await shop.sync([], { namespaces: { maxDeletes: 3 } })).toMatchObject({ code: 0 });
    expect(await Promise.all(names.map(idOf))).toEqual([undefined, undefined, undefined]);
  });

  test('survives a move to another package', async ({ expect }) => {
    const { shop } = await adopted('moved');
    const other = createPackage(at());
    await other.sync([selfHosted('moved')]);
    expect(await shop.sync([])).toMatchObject({
      code: 0,
      reasons: ['lent'],
      text: expect.stringContaining(other.identity),
    });
    await other.sync([]);
    expect(await shop.run('apply')).toMatchObject({ code: 0, reasons: ['retained'] });
    expect(await idOf('moved')).toBeDefined();
  });

  test('survives a new address for its server', async (context) => {
    const { shop } = await adopted('readdressed');
    const proxy = await proxied(context);
    const moved = await shop.sync([selfHosted('readdressed', DELETE)], at(proxy.address));
    context.expect([moved.reasons, shop.entries()]).toMatchObject([['in-sync'], [{ server: proxy.address }]]);
  });

  test('waits out deleteAfter, and a teardown does not', async ({ expect }) => {
    const { shop } = await adopted('delayed');
    expect(await shop.sync([], { namespaces: { deleteAfter: '1d' } })).toMatchObject({ code: 0, reasons: ['delay'] });
    expect(await shop.run('apply', '--phase', 'teardown')).toMatchObject({ code: 0, writes: ['delete-namespace'] });
  });

  test('that the ledger never knew is deleted by absent and its ID, and its namesake is not', async ({ expect }) => {
    await fresh('stray');
    const shop = createPackage(at());
    const manifests = [selfHosted('stray', { absent: 'true', id: await idOf('stray') })];
    expect(await shop.sync(manifests)).toMatchObject({ code: 0, reasons: ['gone'], writes: ['delete-namespace'] });
    const theirs = await replace('stray');
    expect(await shop.sync(manifests)).toMatchObject({ code: 0, reasons: ['absent-refused'] });
    expect(await idOf('stray')).toBe(theirs);
  });

  test('marked local-config under kustomize is not taken for removed', async ({ expect }) => {
    const { shop } = await adopted('local');
    shop.commit([selfHosted('local', { ...DELETE, 'config.kubernetes.io/local-config': 'true' })]);
    writeFiles(shop.directory, { 'kustomization.yaml': 'resources: [all.yaml]\n' });
    expect(await shop.run('apply')).toMatchObject({ code: 0, reasons: ['in-sync'], writes: [] });
  });

  test('that an operator manages shows in a function’s results, with what its removal would destroy', async ({
    expect,
  }) => {
    const { client } = await fresh('operated');
    await client.workflow.start('pinnedWait', { taskQueue: 'q', workflowId: 'w' });
    const manifest = { ...selfHosted('operated', {}, { allowDeletion: true }), apiVersion: 'temporal.io/v1beta1' };
    const items = [temporalSync('shop', at()), manifest];
    const stdin = yaml({ apiVersion: 'config.kubernetes.io/v1', kind: 'ResourceList', items });
    const results = async () => (await cli(['fn', 'check-plan'], { stdin })).stdout.replace(/\s+/g, ' ');
    await waitUntil('the count', async () => (await results()).includes('1 running workflow'));
    expect(await results()).toContain('It is Active. The operator deletes it if it leaves Git.');
    expect((await describeNamespace('operated')).namespaceInfo.data).toEqual({});
  });

  test('is not touched by a dry run', async ({ expect }) => {
    const { shop } = await adopted('dry');
    const dry = await shop.sync([selfHosted('dry-new')], { dryRun: true });
    expect(dry).toMatchObject({ code: 0, reasons: ['create', 'delete'], writes: [] });
    expect([await idOf('dry'), await idOf('dry-new')]).toEqual([expect.any(String), undefined]);
  });
});

describe.concurrent('with the token of a namespace admin, a delete', () => {
  const byName = ({ method, request }) => method === 'DeleteNamespace' && request.namespace !== '';

  /** Applies the rule of Temporal's default authorizer: only health checks, and requests that name the namespace, pass. */
  async function asAdminOf(context, name: string) {
    const proxy = await proxied(context);
    const isDenied = ({ method, request }) =>
      !['Check', 'GetSystemInfo'].includes(method) && request?.namespace !== name;
    proxy.inject({ on: isDenied, fault: { code: 7, message: 'Request unauthorized.' }, times: Infinity });
    return { proxy, ...(await adopted(name, proxy.address)) };
  }

  test('succeeds', async (context) => {
    const { shop } = await asAdminOf(context, 'own');
    context.expect(await shop.sync([])).toMatchObject({ code: 0, reasons: ['gone'], writes: ['delete-namespace'] });
    context.expect(await idOf('own')).toBeUndefined();
  });

  test.for([
    ['before-delete', { on: 'DescribeNamespace' }],
    ['before-retry', { on: byName, when: 'after' }],
  ] as const)('spares a namesake that was made %s', async ([name, moment], context) => {
    const { proxy, shop } = await asAdminOf(context, name);
    let theirs: string | undefined;
    const overtake = async () => {
      theirs = await replace(name);
      return 'cut';
    };
    // Only once the plan has been proven, and the delete by ID has been denied.
    const hasBegun = () => proxy.calls.some(({ method }) => method === 'DeleteNamespace');
    const isMoment = (call) => (typeof moment.on === 'string' ? call.method === moment.on : moment.on(call));
    proxy.inject({ ...moment, on: (call) => hasBegun() && isMoment(call), fault: overtake });
    context.expect(await shop.sync([])).toMatchObject({ code: 0, reasons: ['not-ours'] });
    context.expect([await idOf(name)]).toEqual([theirs ?? 'a namesake']);
  });

  test('succeeds if someone else deletes the namespace first', async (context) => {
    const { proxy, shop } = await asAdminOf(context, 'beaten');
    proxy.inject({ on: byName, fault: () => operatorService.deleteNamespace({ namespace: 'beaten' }) });
    context.expect(await shop.sync([])).toMatchObject({ code: 0, reasons: ['gone'] });
  });

  test('fails, and keeps its entry, if the name is denied too', async (context) => {
    const { proxy, shop } = await asAdminOf(context, 'writer');
    proxy.inject({ on: byName, fault: { code: 7, message: 'Request unauthorized.' }, times: Infinity });
    context
      .expect(await shop.sync([]))
      .toMatchObject({ code: 1, text: context.expect.stringContaining('unauthorized') });
    context.expect(shop.entries()).toHaveLength(1);
  });
});

describe.concurrent('a delete', () => {
  test('that arrives after the name was taken again leaves the namesake alone', async (context) => {
    const proxy = await proxied(context);
    const { shop } = await adopted('late', proxy.address);
    let theirs: string | undefined;
    const overtake = async () => {
      theirs = await replace('late');
    };
    proxy.inject({ on: 'DeleteNamespace', fault: overtake });
    context.expect(await shop.sync([])).toMatchObject({ code: 0, reasons: ['not-ours'] });
    context.expect([await idOf('late')]).toEqual([theirs ?? 'a namesake']);
  });

  test('that is sent twice succeeds', async (context) => {
    const proxy = await proxied(context);
    const { shop } = await adopted('twice', proxy.address);
    proxy.inject({ on: 'DeleteNamespace', when: 'after', fault: 'cut' });
    context.expect(await shop.sync([])).toMatchObject({ code: 0, reasons: ['gone'] });
    context.expect(proxy.calls.filter(({ method }) => method === 'DeleteNamespace').length).toBeGreaterThan(1);
    context.expect(await shop.run('apply')).toMatchObject({ code: 0, reasons: [] });
  });

  test('that cannot reach the server fails, and keeps its entry', async (context) => {
    const proxy = await proxied(context);
    const { shop } = await adopted('unreachable', proxy.address);
    proxy.inject({ on: 'DeleteNamespace', fault: () => void proxy.setDown(true) ?? 'cut' });
    context.expect(await shop.sync([])).toMatchObject({ code: 1, reasons: ['removal-unreadable'] });
    context.expect(shop.entries()).toHaveLength(1);
    proxy.reset();
    context.expect(await shop.run('apply')).toMatchObject({ code: 0, reasons: ['gone'] });
  });

  test('is confirmed, though the server says OK to all that overlap', async ({ expect }) => {
    const names = ['race-a', 'race-b', 'race-c'];
    const proxy = await startProxy(temporal.address);
    const shops = await Promise.all(names.map(async (name) => (await adopted(name, proxy.address)).shop));
    const together = proxy.inject({
      on: 'DeleteNamespace',
      times: 3,
      fault: () => waitUntil('all three', () => together.hits === 3),
    });
    const passes = await Promise.all(shops.map((shop) => shop.sync([])));
    await proxy.stop();
    expect(passes.map(({ code }) => code)).toEqual([0, 0, 0]);
    expect(await Promise.all(names.map(idOf))).toEqual([undefined, undefined, undefined]);
  });
});

describe.concurrent.for(['after', 'before'])('a pass that is killed %s', (when) => {
  test.for(['RegisterNamespace', 'AddSearchAttributes', 'UpdateNamespace', 'DeleteNamespace'])(
    '%s is carried on by the next',
    async (method, context) => {
      const { expect } = context;
      const name = `${when}-${method}`;
      const proxy = await proxied(context);
      const shop = createPackage(at(proxy.address));
      const isAdoption = method === 'UpdateNamespace' || method === 'DeleteNamespace';
      if (isAdoption) await fresh(name);
      const manifests = [selfHosted(name, isAdoption ? DELETE : {}, { searchAttributes: { OrderId: 'Keyword' } })];
      if (method === 'DeleteNamespace') await shop.sync(manifests);

      shop.commit(method === 'DeleteNamespace' ? [] : manifests);
      const rule = proxy.inject({ on: method, when, fault: () => pass.kill('SIGKILL').then(() => 'cut') });
      const pass = shop.start('apply');
      await pass.done;
      expect(rule.hits).toBe(1);

      if (method !== 'DeleteNamespace') {
        const { code, report } = await shop.run('apply');
        const summary = {
          acquired: isAdoption ? 'adopted' : 'created',
          owner: shop.identity,
          items: [{ reason: 'namespace-in-sync' }],
        };
        expect([code, report.namespaces]).toMatchObject([0, [summary]]);
      } else if (when === 'after') {
        // The pass that saw its own delete succeed is dead, so this one has only a NOT_FOUND to go by.
        await waitUntil('the delete', async () => (await idOf(name)) === undefined);
        expect(await shop.sync([])).toMatchObject({ code: 0, reasons: ['missing'] });
        shop.ageReading();
      }
      expect(await shop.sync([])).toMatchObject({ code: 0, reasons: ['gone'] });
      expect([await idOf(name), shop.entries()]).toEqual([undefined, []]);
    },
  );
});
