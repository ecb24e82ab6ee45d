// Two clusters with one identity, and a cluster that is rebuilt or whose ledger is restored.
import { afterAll, describe, expect, test } from 'vitest';
import { selfHosted } from '../kinds/namespace/manifests.js';
import { outsider } from '../kinds/namespace/server.js';
import { NO_POLLERS, startTemporal, waitUntil } from '../support/temporal.js';
import { endpoint, HOURS, install, MINUTES, schedule } from './installation.js';

const temporal = await startTemporal({ dynamicConfig: NO_POLLERS });
afterAll(() => temporal.stop());
const { describe: describeNamespace, idOf } = outsider(temporal);
const { operatorService, workflowService } = temporal.connection;

const unique = (name: string) => `${name}-${crypto.randomUUID().slice(0, 8)}`;
const twoOf = (name: string) => [install(name, temporal.address), install(name, temporal.address)];
const daysOf = async (name: string) =>
  Number((await describeNamespace(name)).config.workflowExecutionRetentionTtl.seconds) / 86_400;
const targetOf = async (name: string) =>
  (await operatorService.listNexusEndpoints({ name, pageSize: 1 })).endpoints[0]?.spec.target.worker.namespace;
const exists = (namespace: string, scheduleId: string) =>
  workflowService.describeSchedule({ namespace, scheduleId }).then(
    () => true,
    () => false,
  );
const listed = (namespace: string) =>
  waitUntil('the list to show it', async () => (await workflowService.listSchedules({ namespace })).schedules.length);

describe.concurrent('two installations under one identity', () => {
  test.for(['retain', 'delete'])('staging’s typo leaves production’s %s namespace untouched', async (policy) => {
    const name = unique('prod');
    const [production, staging] = twoOf(name);
    await production.sync([selfHosted(name, { 'deletion-policy': policy }, { retention: '30d' })]);
    const typo = await staging.sync([selfHosted(name, { 'deletion-policy': 'delete' }, { retention: '1d' })]);
    expect(typo).toMatchObject({ reasons: ['namespace-claimed'], health: 'Progressing' });
    expect((await staging.sync([])).reasons).toEqual(['namespace-not-ours']);
    staging.wait(48 * HOURS);
    expect([(await staging.sweep()).writes, await daysOf(name)]).toEqual([[], 30]);
    expect(await production.sweep()).toMatchObject({ health: 'Healthy', writes: [] });
  });

  test.for([
    ['cuts its retention', {}, '1d'],
    ['drops its retain', { 'deletion-policy': 'delete' }, '30d'],
  ])('staging does not take the namespace of a silent production if that %s', async ([, annotations, retention]) => {
    const name = unique('silent');
    const [production, staging] = twoOf(name);
    await production.sync([selfHosted(name, { 'deletion-policy': 'retain' }, { retention: '30d' })]);
    await staging.sync([selfHosted(name, annotations, { retention })]);
    staging.wait(16 * MINUTES);
    const refused = { reasons: ['namespace-taken'], writes: [], text: expect.stringContaining('take-over-from') };
    expect(await staging.sweep()).toMatchObject(refused);
    await staging.sync([]);
    staging.wait(48 * HOURS);
    expect([(await staging.sweep()).writes, await daysOf(name)]).toEqual([[], 30]);

    await staging.sync([selfHosted(name, { ...annotations, 'take-over-from': '*' }, { retention })]);
    expect([(await staging.sweep()).health, await daysOf(name)]).toEqual(['Healthy', Number.parseInt(retention, 10)]);
  });

  test('an endpoint stays the first one’s and both say why, until the second is told to take over', async () => {
    const [name, { name: other }] = [unique('payments'), await temporal.namespace()];
    const [first, second] = twoOf(name);
    await first.sync([endpoint(name, 'default')]);
    await second.sync([endpoint(name, other)]);
    const contested = { code: 0, health: 'Degraded', text: expect.stringContaining('spec.identity') };
    for (const _ of [1, 2]) {
      for (const one of [first, second]) {
        one.wait(10 * MINUTES);
        expect(await one.sweep()).toMatchObject(contested);
      }
    }
    expect(await targetOf(name)).toBe('default');
    second.wait(11 * MINUTES);
    await second.sweep();
    second.wait(11 * MINUTES);
    expect([(await second.sweep()).health, await targetOf(name)]).toEqual(['Degraded', 'default']);
    const taken = await second.sync([endpoint(name, other, { 'take-over-from': second.identity })]);
    expect([taken.health, await targetOf(name)]).toEqual(['Healthy', other]);
  });

  test('the holder does not delete what the other still declares, and hands it over', async () => {
    const name = unique('shared');
    const [old, next] = twoOf(name);
    await old.sync([endpoint(name, 'default')]);
    expect((await next.sync([endpoint(name, 'default')])).health).toBe('Healthy');
    expect((await old.sync([])).reasons).toEqual(['nexus-endpoint-lent']);
    next.wait(16 * MINUTES);
    await next.sweep();
    expect([(await old.sweep()).reasons, await targetOf(name)]).toEqual([['nexus-endpoint-not-ours'], 'default']);
  });
});

describe.concurrent('a rebuilt cluster', () => {
  test('is Healthy at once, makes its changes after three missed sweeps, and can delete what the package created', async () => {
    const name = unique('rebuilt');
    const [lost, rebuilt] = twoOf(name);
    const git = (retention: string) => [
      selfHosted(name, {}, { retention }),
      schedule('nightly', name),
      endpoint(name, name),
    ];
    await lost.sync(git('7d'));
    expect(await rebuilt.sync(git('7d'))).toMatchObject({ code: 0, health: 'Healthy' });
    const waiting = await rebuilt.sync(git('9d'));
    expect(waiting).toMatchObject({
      code: 0,
      health: 'Progressing',
      writes: [],
      text: expect.stringMatching(/until 20\d\d-/),
    });
    rebuilt.wait(16 * MINUTES);
    expect([(await rebuilt.sweep()).health, await daysOf(name)]).toEqual(['Healthy', 9]);
    await rebuilt.sync([]);
    await waitUntil('it to go', async () => (await rebuilt.sweep()) && !(await idOf(name)));
  });

  test('need not wait with take-over-from', async () => {
    const name = unique('urgent');
    const [lost, rebuilt] = twoOf(name);
    await lost.sync([selfHosted(name, {}, { retention: '7d' })]);
    await rebuilt.sync([selfHosted(name, { 'take-over-from': lost.identity }, { retention: '9d' })]);
    expect(await daysOf(name)).toBe(9);
  });

  test.for([true, false])('never fires a renamed Schedule twice (a sweep came between: %s)', async (isSwept) => {
    const { name } = await temporal.namespace();
    const shop = install(name, temporal.address);
    await shop.sync([schedule('old', name)]);
    await listed(name);
    shop.loseLedger();
    if (isSwept) await shop.sweep();
    const both = async () => [await exists(name, 'old'), await exists(name, 'new')];
    expect([(await shop.sync([schedule('new', name)])).code, await both()]).toEqual([0, [true, false]]);
    shop.wait(16 * MINUTES);
    expect([(await shop.sweep()).reasons[0], await both()]).toEqual(['schedule-in-sync', [false, true]]);
  });
});

describe.concurrent('a ledger that is restored', () => {
  test('deletes nothing that has since been let go', async () => {
    const { name } = await temporal.namespace();
    const shop = install(name, temporal.address);
    const git = (policy: string) => {
      const annotations = { 'deletion-policy': policy };
      return [
        selfHosted(name, annotations),
        schedule('nightly', name, {}, annotations),
        endpoint(name, name, annotations),
      ];
    };
    await shop.sync(git('delete'));
    const restore = shop.backUp();
    await shop.sync(git('retain'));
    await shop.sync([]);
    restore();
    expect(await shop.sweep()).toMatchObject({
      writes: [],
      reasons: ['namespace-retained', 'schedule-retained', 'nexus-endpoint-retained'],
    });
  });

  test('does not shorten the wait of a later removal', async () => {
    const { name } = await temporal.namespace();
    const [shop, git] = [install(name, temporal.address), [selfHosted(name, { 'deletion-policy': 'delete' })]];
    const spec = { namespaces: { deleteAfter: '2h' } };
    await shop.sync(git, spec);
    await shop.sync([], spec);
    const restore = shop.backUp();
    await shop.sync(git, spec);
    shop.wait(3 * HOURS);
    restore();
    expect((await shop.sync([], spec)).reasons).toEqual(['namespace-delay']);
  });

  test('still removes a Schedule that it never knew, when that is renamed', async () => {
    const { name } = await temporal.namespace();
    const shop = install(name, temporal.address);
    await shop.sync([]);
    const restore = shop.backUp();
    await shop.sync([schedule('old', name)]);
    await listed(name);
    restore();
    expect((await shop.sync([schedule('new', name)])).writes).toEqual([
      'create-schedule',
      'mark-schedule',
      'update-schedule',
      'delete-schedule',
    ]);
  });
});
