import { status } from '@grpc/grpc-js';
import { describe, test } from 'vitest';
import { startCloud } from '../../support/cloud.js';
import { atFullSize } from '../../support/size.js';
import { NO_POLLERS, startTemporal } from '../../support/temporal.js';
import { waitUntil } from '../../support/wait.js';
import { cloudNamespace } from './manifests.js';
import { createPackage } from './package.js';

const DELETE = { 'cloud.temporal.io/deletion-policy': 'delete' };
const OWNER = 'temporal-gitops.owner';

/** Between them, these two have every undocumented behaviour both ways. */
const CLOUDS = [
  ...atFullSize({ name: 'plain' }),
  {
    name: 'awkward',
    missing: status.PERMISSION_DENIED,
    newFor: 1,
    lagFor: 1,
    listHides: true,
    looseFilter: true,
    keepsOperationId: true,
    replays: false,
    unknownOperation: status.PERMISSION_DENIED,
    staleVersion: status.ABORTED,
    notActive: status.INVALID_ARGUMENT,
    badKey: status.PERMISSION_DENIED,
  },
];

async function setUp({ onTestFinished }, behaviour = {}, more = {}) {
  const cloud = await startCloud(behaviour);
  onTestFinished(cloud.stop);
  const spec = {
    cloud: { hostPort: cloud.address, apiKeySecretRef: { name: 'cloud', key: 'apikey' } },
    hookTimeout: '1m',
    namespaces: { deleteAfter: '0s' },
    ...more,
  };
  return { cloud, account: cloud.account, shop: createPackage(spec, cloud.env), spec };
}

/** As `setUp`, with a namespace `shop` that has been adopted with the policy `delete`. */
async function adopted(context, behaviour = {}, existing = {}) {
  const world = await setUp(context, behaviour);
  world.account.add('shop', existing);
  context.expect(await world.shop.sync([cloudNamespace('shop', DELETE)])).toMatchObject({ code: 0 });
  return world;
}

describe.concurrent.for(CLOUDS)('in the $name Cloud', ({ name, ...behaviour }) => {
  test('a namespace is created, updated and deleted, through lost answers and throttling', async (context) => {
    const { expect } = context;
    const { cloud, account, shop } = await setUp(context, behaviour);
    account.add('a-shop');
    account.add('shop-2');
    for (const on of [/^Create/, /^UpdateNamespace$/, /^Delete/])
      cloud.inject({ on, when: 'after', fault: status.UNAVAILABLE });
    cloud.inject({ on: 'GetNamespaces', fault: status.RESOURCE_EXHAUSTED, times: 2 });
    const first = {
      apiKeyAuth: { enabled: true },
      searchAttributes: { OrderId: 'Keyword' },
      tags: { team: 'a', old: 'x' },
    };
    const created = await shop.sync([cloudNamespace('shop', {}, first)]);
    expect(created).toMatchObject({ code: 0, reasons: ['in-sync'], report: { namespaces: [{ acquired: 'created' }] } });

    const unmodelled = { codecServer: { endpoint: 'https://codec.test' }, connectivityRuleIds: ['rule'] };
    Object.assign(account.get('shop').spec, unmodelled);
    account.get('shop').tags.theirs = 'y';
    const second = {
      retentionDays: 30,
      replicas: [{ region: 'aws-eu-west-1' }, { region: 'aws-eu-west-2' }],
      mtlsAuth: { enabled: true, acceptedClientCA: cloud.certs.ca.text, certificateFilters: [{ commonName: 'w' }] },
      searchAttributes: { Total: 'KeywordList' },
      tags: { team: 'b' },
    };
    expect(await shop.sync([cloudNamespace('shop', {}, second)])).toMatchObject({ code: 0, reasons: ['in-sync'] });
    expect(account.get('shop').tags).toEqual({
      team: 'b',
      theirs: 'y',
      'temporal-gitops.installation': expect.stringMatching(/^[0-9a-f]{12}\.8c$/),
      'temporal-gitops.policy': 'delete.created',
      [OWNER]: expect.stringMatching(/^temporal-gitops\.apps\./),
    });
    expect(account.get('shop').spec).toEqual({
      ...unmodelled,
      name: 'shop',
      retentionDays: 30,
      replicas: second.replicas,
      apiKeyAuth: { enabled: true },
      mtlsAuth: {
        enabled: true,
        acceptedClientCa: Buffer.from(cloud.certs.ca.text),
        certificateFilters: [{ commonName: 'w' }],
      },
      searchAttributes: { OrderId: 2, Total: 7 },
    });

    expect(await shop.sync([])).toMatchObject({ code: 0, reasons: ['gone'] });
    expect([account.get('shop'), shop.entries()]).toEqual([undefined, []]);
    expect(account.get('a-shop') && account.get('shop-2')).toBeDefined();
    const creates = cloud.writes().filter(({ method }) => method === 'CreateNamespace');
    expect(creates.map(({ request }) => request.asyncOperationId)).toEqual(
      Array(2).fill(creates[0].request.asyncOperationId),
    );
  });

  test.for(['after', 'before'])('passes that are killed %s each write are carried on', async (when, context) => {
    const { expect } = context;
    const { cloud, account, shop } = await setUp(context, behaviour);
    async function killAt(on: string) {
      cloud.inject({ on, when, fault: () => pass.kill('SIGKILL') });
      const pass = shop.start('apply');
      expect((await pass.done).stdout).toBe('');
      expect(cloud.calls.at(-1).method).toMatch(new RegExp(on));
    }
    shop.commit([cloudNamespace('shop')]);
    await killAt('CreateNamespace');
    await killAt('UpdateNamespaceTags');
    shop.commit([cloudNamespace('shop', {}, { retentionDays: 9 })]);
    await killAt('UpdateNamespace$');
    shop.commit([]);
    await killAt('DeleteNamespace');
    expect(await shop.run('apply')).toMatchObject({ code: 0, reasons: ['gone'] });
    expect([account.get('shop'), shop.entries()]).toEqual([undefined, []]);
    // A delete that was planned from a lagging read is refused, and sent anew.
    const changes = cloud.writes().filter(({ method }) => method !== 'DeleteNamespace');
    expect(new Set(changes.map(({ request }) => request.asyncOperationId)).size).toBe(3);
  });

  test('PERMISSION_DENIED is not gone, and a bad key changes nothing', async (context) => {
    const { expect } = context;
    const { cloud, account, shop, spec } = await adopted(context, behaviour);
    account.unreadable.add('shop');
    expect(await shop.sync([])).toMatchObject({ code: 1, reasons: ['removal-unreadable'] });
    expect(shop.entries()).toHaveLength(1);

    const stranger = createPackage(spec, { ...cloud.env, TEMPORAL_CLOUD_API_KEY: 'not-the-key' });
    const refused = await stranger.sync([cloudNamespace('other')]);
    expect(refused).toMatchObject({ code: 1, reasons: ['unreadable'], writes: [] });
    expect(refused.stdout + refused.stderr).not.toContain('not-the-key');
  });

  test('a namesake that is made just before the delete arrives is left alone', async (context) => {
    const { cloud, account, shop } = await adopted(context, behaviour);
    cloud.inject({ on: 'DeleteNamespace', fault: () => account.add('shop') });
    context.expect(await shop.sync([])).toMatchObject({ code: 0, reasons: ['not-ours'] });
    context.expect(account.get('shop').state).toBe('RESOURCE_STATE_ACTIVE');
  });

  test('refusals fail the pass in Cloud’s words, and protection is never turned off', async (context) => {
    const { expect } = context;
    const { account, shop } = await adopted(context, behaviour);
    const protect = (on: boolean) =>
      shop.sync([cloudNamespace('shop', DELETE, { lifecycle: { enableDeleteProtection: on } })]);
    await protect(true);
    expect(await protect(false)).toMatchObject({ code: 0, reasons: ['protected'], writes: [] });
    expect(await shop.sync([])).toMatchObject({
      code: 1,
      text: expect.stringContaining('delete protection is enabled'),
    });
    account.get('shop').spec.lifecycle = {};
    account.nexusTargets.add('shop');
    expect(await shop.run('apply')).toMatchObject({ code: 1, text: expect.stringContaining('a Nexus endpoint') });
    account.change(account.get('shop'), 'SUSPENDED');
    expect(await shop.run('apply')).toMatchObject({ code: 1, text: expect.stringContaining('SUSPENDED') });
    expect(shop.entries()).toHaveLength(1);
  });
});

describe.concurrent('in Cloud', () => {
  test.for([
    ['a key that may not write tags', { admin: false }],
    ['a deleted namespace that stays as DELETED', { missing: 'tombstone' }],
    ['a new namespace that is NOT_FOUND for a while', { newFor: 2 }],
    ['operations that are forgotten when they end', { forgetsOperations: true }],
  ])('create and delete work with %s', async ([, behaviour], context) => {
    const { expect } = context;
    const { account, shop } = await setUp(context, behaviour);
    expect(await shop.sync([cloudNamespace('shop')])).toMatchObject({ code: 0, reasons: ['in-sync'] });
    expect(await shop.run('apply')).toMatchObject({ code: 0, writes: [] });
    expect(await shop.sync([])).toMatchObject({ code: 0, reasons: ['gone'] });
    expect(account.get('shop')).toBeUndefined();
  });

  test('one whose history cannot be read waits a day, and one with eight tags gets the marks that fit', async (context) => {
    const { account, shop } = await setUp(context, {}, { namespaces: {} });
    account.add('shop', { tags: Object.fromEntries([...'abcdefgh'].map((key) => [key, 'x'])) });
    await shop.sync([cloudNamespace('shop', DELETE)]);
    context.expect(Object.keys(account.get('shop').tags).slice(8)).toEqual([OWNER, 'temporal-gitops.installation']);
    context.expect(await shop.sync([])).toMatchObject({ code: 0, reasons: ['delay'], writes: [] });
  });

  test('a key that may not write tags cuts the retention of another’s namespace only when told to', async (context) => {
    const { account, shop } = await setUp(context, { admin: false });
    account.add('shop', { spec: { retentionDays: 30 } });
    const keeping = (retentionDays: number, annotations = {}) => [
      cloudNamespace('shop', annotations, { retentionDays }),
    ];
    context.expect(await shop.sync(keeping(30))).toMatchObject({ code: 0 });
    context.expect(await shop.sync(keeping(1))).toMatchObject({ code: 1, reasons: ['taken'] });
    context.expect(account.get('shop').spec.retentionDays).toBe(30);
    await shop.sync(keeping(1, { 'take-over-from': '*' }));
    context.expect(account.get('shop').spec.retentionDays).toBe(1);
  });

  test('an update sends back the settings that are newer than our protos', async (context) => {
    const { cloud, shop } = await adopted(context, {}, { spec: { apiKeyAuth: { enabled: false } } });
    // Field 99, as text.
    const field = (text: string) => Buffer.from([0x9a, 0x06, text.length, ...Buffer.from(text)]);
    const [ofSpec, ofAuth, ofReplica] = ['spec', 'auth', 'replica'].map(field);
    cloud.newer.edit = ({ namespace }) => {
      if (!namespace?.spec) return;
      namespace.spec.$unknowns = [ofSpec];
      namespace.spec.apiKeyAuth.$unknowns = [ofAuth];
      namespace.spec.replicas[0].$unknowns = [ofReplica];
    };
    const replicas = [{ region: 'aws-eu-west-1' }, { region: 'aws-eu-west-2' }];
    await shop.sync([cloudNamespace('shop', DELETE, { retentionDays: 9, apiKeyAuth: { enabled: true }, replicas })]);
    const update = cloud.newer.received.find((bytes) => bytes.includes('aws-eu-west-2'));
    context.expect([ofSpec, ofAuth, ofReplica].map((one) => update.includes(one))).toEqual([true, true, true]);
  });

  test('someone else who wins the race to create keeps the namespace', async (context) => {
    const { cloud, account, shop } = await setUp(context);
    cloud.inject({ on: 'CreateNamespace', fault: () => account.add('shop') });
    context
      .expect(await shop.sync([cloudNamespace('shop')]))
      .toMatchObject({ code: 0, report: { namespaces: [{ acquired: 'adopted' }] } });
    context.expect(await shop.sync([])).toMatchObject({ reasons: ['retained'] });
  });

  test('a delete that fails after it was accepted fails the pass, and keeps its entry', async (context) => {
    const { account, shop } = await adopted(context);
    account.nextEnding = { state: 'FAILED', reason: 'storage is stuck' };
    context.expect(await shop.sync([])).toMatchObject({
      code: 1,
      reasons: ['delete-failed'],
      text: context.expect.stringContaining('storage is stuck (FAILED)'),
      writes: ['delete-cloud-namespace'],
    });
    context.expect(shop.entries()).toHaveLength(1);
  });

  test('an operation is polled at Cloud’s pace, and resumed by the next pass', async (context) => {
    const { expect } = context;
    const { cloud, account, shop } = await adopted(context);
    Object.assign(account, { paused: true }).behaviour.checkDuration = 3_600_000;
    shop.commit([]);
    const pass = shop.start('apply');
    await waitUntil('the wait to be announced', () => pass.output.stderr.includes('Cloud is deleting'));
    await pass.kill('SIGKILL');
    const { report } = await shop.run('plan');
    expect(Date.parse(report.namespaces[0].items[0].until) - Date.parse(report.time)).toBeGreaterThan(3_500_000);
    account.paused = false;
    expect(await shop.run('apply')).toMatchObject({ code: 0, reasons: ['gone'], writes: [] });
    expect(cloud.writes().filter(({ method }) => method === 'DeleteNamespace')).toHaveLength(1);
  });

  test('running workflows are counted through the namespace’s connection', async (context) => {
    const temporal = await startTemporal({ dynamicConfig: NO_POLLERS });
    context.onTestFinished(temporal.stop);
    const { client } = await temporal.namespace('shop.a1b2c');
    await client.workflow.start('pinnedWait', { taskQueue: 'q', workflowId: 'w' });
    const { account, shop } = await setUp(context, {}, { connections: { shop: { hostPort: temporal.address } } });
    account.add('shop');
    const manifests = [cloudNamespace('shop', { ...DELETE, connection: 'shop', 'delete-running-workflows': 'false' })];
    await waitUntil('the count', async () => (await shop.sync(manifests)).report.namespaces[0].runningWorkflows === 1);
    context.expect(await shop.sync([])).toMatchObject({ code: 0, reasons: ['busy'] });
    context.expect(await shop.sync([], { connections: {} })).toMatchObject({ code: 1, reasons: ['connection-gone'] });
  });
});
