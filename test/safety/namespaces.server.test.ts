import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { cloudNamespace, selfHosted } from '../kinds/namespace/manifests.js';
import { createPackage } from '../kinds/namespace/package.js';
import { outsider } from '../kinds/namespace/server.js';
import { startCloud } from '../support/cloud.js';
import { NOT_FOUND, proxyFor } from '../support/proxy.js';
import { sleep, startTemporal, waitUntil } from '../support/temporal.js';

const temporal = await startTemporal({
  dynamicConfig: { 'activity.enableStandalone': true, 'history.enableChasm': true },
});
afterAll(() => temporal.stop());
const { describe: describeNamespace, idOf } = outsider(temporal);
const DELETE = { 'deletion-policy': 'delete' };
const at = (hostPort = temporal.address) => ({ connections: { default: { hostPort } } });

async function stateOf(name: string) {
  const { namespaceInfo, config } = await describeNamespace(name);
  const days = Number(config.workflowExecutionRetentionTtl.seconds) / 86_400;
  return { days, description: namespaceInfo.description, owner: namespaceInfo.data['temporal-gitops.dev/owner'] };
}

describe.concurrent('another package’s namespace', () => {
  test.for([false, true])('survives a typo (ledger lost: %s)', async (lost) => {
    const name = `shop-${lost}`;
    const [production, staging] = [createPackage(at()), createPackage(at())];
    await production.sync([
      selfHosted(name, { 'deletion-policy': 'retain' }, { retention: '30d', description: 'live' }),
    ]);
    const typo = [selfHosted(name, DELETE, { retention: '1d', description: 'scratch' })];
    const borrowed = await staging.sync(typo);
    expect(borrowed.report.namespaces).toMatchObject([
      { borrowedFrom: production.identity, items: [{ reason: 'namespace-borrowed', level: 'warning' }] },
    ]);
    if (lost) {
      rmSync(staging.ledger);
      await staging.sync(typo);
    }
    expect(await staging.sync([])).toMatchObject({ code: 0, writes: ['mark-namespace'] });
    expect([await stateOf(name), staging.entries()]).toEqual([
      { days: 30, description: 'live', owner: production.identity },
      [],
    ]);
    expect((await production.run('apply')).reasons).toEqual(['in-sync']);
  });

  test('goes on following its owner’s Git, and outlasts that only while it is borrowed', async () => {
    const [production, preview] = [createPackage(at()), createPackage(at())];
    const git = (retention: string, annotations = {}) => [selfHosted('lent', annotations, { retention })];
    await production.sync(git('7d'));
    await preview.sync(git('30d'));
    expect((await stateOf('lent')).days).toBe(7);
    expect([(await production.sync(git('9d'))).reasons, (await stateOf('lent')).days]).toEqual([['in-sync'], 9]);
    expect(await production.sync([])).toMatchObject({
      reasons: ['lent'],
      text: expect.stringContaining(preview.identity),
    });
    // The preview has vanished, so its mark is taken off as the message says.
    await production.sync(git('9d', { 'take-over-from': preview.identity }));
    expect([(await production.sync([])).reasons, await idOf('lent')]).toEqual([['gone'], undefined]);
  });

  test('becomes ours with take-over-from, and only if that names its owner', async () => {
    const [from, to] = [createPackage(at()), createPackage(at())];
    await from.sync([selfHosted('moved', {}, { retention: '30d' })]);
    const taking = (glob: string) => [selfHosted('moved', { ...DELETE, 'take-over-from': glob }, { retention: '1d' })];
    expect((await to.sync(taking('someone/else'))).reasons).toEqual(['borrowed']);
    expect((await to.sync(taking('temporal-gitops/apps/*'))).reasons).toEqual(['in-sync']);
    expect((await from.sync([])).reasons).toEqual(['not-ours']);
    expect(await stateOf('moved')).toMatchObject({ days: 1, owner: to.identity });
    await to.sync([selfHosted('moved', DELETE)]);
    expect([(await to.sync([])).reasons, await idOf('moved')]).toEqual([['gone'], undefined]);
  });

  test('in Cloud is borrowed and given back too', async ({ onTestFinished }) => {
    const cloud = await startCloud();
    onTestFinished(cloud.stop);
    const spec = { cloud: { hostPort: cloud.address, apiKeySecretRef: { name: 'cloud', key: 'apikey' } } };
    const [production, staging] = [createPackage(spec, cloud.env), createPackage(spec, cloud.env)];
    const declared = (retentionDays: number) => [cloudNamespace('shop', DELETE, { retentionDays })];
    const owner = (await production.sync(declared(30))).report.namespaces[0].owner;
    expect(await staging.sync(declared(1))).toMatchObject({ reasons: ['borrowed'], writes: ['mark-cloud-namespace'] });
    expect(await staging.sync([])).toMatchObject({ reasons: ['retained'], writes: ['mark-cloud-namespace'] });
    expect(await production.run('apply')).toMatchObject({
      reasons: ['in-sync'],
      writes: [],
      report: { namespaces: [{ owner }] },
    });
  });
});

describe.concurrent('a namespace that left Git', () => {
  async function adopted(name: string, spec = at()) {
    const [ns, shop] = [await temporal.namespace(name), createPackage(spec)];
    await shop.sync([selfHosted(name, DELETE)]);
    return { ns, shop };
  }

  test('waits for a standalone activity, unless delete-running-workflows is set', async () => {
    const { ns, shop } = await adopted('activities', { ...at(), namespaces: { deleteAfter: '0s' } });
    const request = {
      namespace: ns.name,
      activityId: 'one',
      requestId: 'one',
      activityType: { name: 'send' },
      taskQueue: { name: 'mail' },
    };
    await ns.service.startActivityExecution({ ...request, scheduleToCloseTimeout: { seconds: 3600 } });
    await waitUntil('the activity to be counted', async () =>
      Number((await ns.service.countActivityExecutions({ namespace: ns.name })).count),
    );
    expect(await shop.sync([])).toMatchObject({
      code: 0,
      reasons: ['busy'],
      text: expect.stringContaining('1 running standalone activity'),
    });
    await shop.sync([selfHosted(ns.name, { ...DELETE, 'delete-running-workflows': 'true' })]);
    expect((await shop.sync([])).reasons).toEqual(['gone']);
  });

  test('waits for a paused standalone activity, which Temporal 1.32 has', async (context) => {
    const proxy = await proxyFor(context, temporal.address);
    const { shop } = await adopted('paused-activity', at(proxy.address));
    proxy.rewrite('CountActivityExecutions', (answer, { request: { query } }) => {
      const named = query.includes("'Paused'");
      answer.count = (/NOT IN|!=/.test(query) ? !named : named) ? 1 : 0;
    });
    expect(await shop.sync([])).toMatchObject({ reasons: ['busy'], writes: [] });
  });

  test('waits for another team’s workers', async () => {
    const { ns, shop } = await adopted('neighbours');
    const poller = await ns.poll('team/theirs', 'v1');
    await ns.setCurrent('team/theirs', 'v1');
    expect(await shop.sync([])).toMatchObject({
      code: 0,
      reasons: ['busy'],
      text: expect.stringContaining('workers of team/theirs'),
    });
    poller.stop();
    await ns.waitUnpolled('team/theirs');
    expect((await shop.run('apply')).reasons).toEqual(['gone']);
  });

  test('waits for a worker that left with it and still serves', async () => {
    const { ns, shop } = await adopted('slip');
    await ns.history('apps/orders', ['v1']);
    await shop.sync([selfHosted('slip', DELETE)], { workers: { orders: { external: true } } });
    expect(await shop.sync([])).toMatchObject({
      code: 0,
      reasons: ['in-use'],
      text: expect.stringContaining('only just left Git'),
    });
  });

  test('is not forgotten over one NOT_FOUND', async (context) => {
    const proxy = await proxyFor(context, temporal.address);
    const { shop } = await adopted('blip', at(proxy.address));
    const hidden = proxy.inject({ on: 'DescribeNamespace', fault: NOT_FOUND, times: Number.POSITIVE_INFINITY });
    expect((await shop.sync([])).reasons).toEqual(['missing']);
    hidden.remove();
    expect([(await shop.run('apply')).writes, await idOf('blip')]).toEqual([['delete-namespace'], undefined]);
  });
});

test('a sync that reaches hookTimeout with namespaces still to make fails', async (context) => {
  const proxy = await proxyFor(context, temporal.address);
  proxy.inject({ on: 'RegisterNamespace', fault: () => sleep(1500), times: Number.POSITIVE_INFINITY });
  const names = Array.from({ length: 5 }, () => `slow-${randomUUID()}`);
  const { code, reasons } = await createPackage({ ...at(proxy.address), hookTimeout: '2s' }).sync(
    names.map((name) => selfHosted(name)),
  );
  // Namespaces are made one at a time, in the order in which their reads were answered.
  const unmade = (await Promise.all(names.map(idOf))).filter((id) => id === undefined);
  expect(code).toBe(1);
  expect(unmade.length).toBeGreaterThanOrEqual(3);
  expect(reasons.filter((reason) => reason === 'out-of-time').length).toBeGreaterThanOrEqual(unmade.length);
});
