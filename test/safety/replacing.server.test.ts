// Make before break: a typo or a rename in Git loses nothing, and its revert has nothing to undo.
import { afterAll, describe, expect, test } from 'vitest';
import { selfHosted } from '../kinds/namespace/manifests.js';
import { outsider } from '../kinds/namespace/server.js';
import { proxyFor } from '../support/proxy.js';
import { startTemporal, waitUntil } from '../support/temporal.js';
import { startWorker } from '../support/worker.js';
import { endpoint, HOURS, install, schedule } from './installation.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());
const { idOf } = outsider(temporal);
const { workflowService, operatorService } = temporal.connection;
const DELETE = { 'deletion-policy': 'delete' };

const stateOf = (namespace: string, scheduleId: string) =>
  workflowService.describeSchedule({ namespace, scheduleId }).then(
    ({ schedule: { state } }) => (state.paused ? `paused: ${state.notes}` : 'running'),
    () => undefined,
  );

async function setUp(address = temporal.address) {
  const ns = await temporal.namespace();
  return { ns, name: ns.name, shop: install(ns.name, address) };
}

describe.concurrent('a namespace whose workflows are seldom seen running', () => {
  test('outlasts a typo in its name, and goes only after a day without new work', async ({ onTestFinished }) => {
    const { ns, name, shop } = await setUp();
    const worker = await startWorker(ns, { taskQueue: 'payments' });
    onTestFinished(() => worker.stop());
    let runs = 0;
    async function work() {
      await ns.client.workflow.execute('autoUpgradeShort', { taskQueue: 'payments', workflowId: `run-${++runs}` });
      const closed = () => ns.client.workflow.count("ExecutionStatus = 'Completed'");
      await waitUntil('it to be listed', async () => (await closed()).count === runs);
    }
    await shop.sync([selfHosted(name, DELETE)]);
    await work();
    expect(await shop.sync([selfHosted(`${name}-typo`)])).toMatchObject({
      code: 0,
      reasons: ['namespace-in-sync', 'namespace-delay'],
    });
    // The empty one goes in the sync that reverts it.
    expect([(await shop.sync([selfHosted(name, DELETE)])).code, await idOf(`${name}-typo`)]).toEqual([0, undefined]);

    shop.wait(30 * HOURS);
    expect((await shop.sync([])).reasons).toEqual(['namespace-delay']);
    await work();
    shop.wait(25 * HOURS);
    expect((await shop.sweep()).reasons).toEqual(['namespace-delay']);
    shop.wait(25 * HOURS);
    expect([(await shop.sweep()).writes, await idOf(name)]).toEqual([['delete-namespace'], undefined]);
  });

  test('stays while the create of its replacement fails', async (context) => {
    const proxy = await proxyFor(context, temporal.address);
    const { name, shop } = await setUp(proxy.address);
    await shop.sync([selfHosted(name, DELETE)]);
    proxy.inject({ on: 'RegisterNamespace', fault: { code: 7, message: 'no' }, times: Number.POSITIVE_INFINITY });
    expect(await shop.sync([selfHosted(`${name}-next`)])).toMatchObject({
      code: 1,
      reasons: ['write-failed', 'namespace-replacing'],
    });
  });
});

describe.concurrent('a Schedule', () => {
  test('that a person paused outlasts a typo in its namespace, whether or not that one exists', async () => {
    const { ns, name, shop } = await setUp();
    await shop.sync([schedule('nightly', name)]);
    await ns.client.schedule.getHandle('nightly').pause('incident 7');
    const missing = await shop.sync([schedule('nightly', `${name}-typo`)]);
    expect(missing.reasons).toEqual(['schedule-unknown-namespace', 'schedule-replacing']);
    const { name: other } = await temporal.namespace();
    expect((await shop.sync([schedule('nightly', other)])).reasons).toEqual(['schedule-in-sync', 'schedule-delay']);
    await shop.sync([schedule('nightly', name)]);
    expect([await stateOf(name, 'nightly'), await stateOf(other, 'nightly')]).toEqual([
      'paused: incident 7',
      undefined,
    ]);
  });

  async function withEncodedInput() {
    const world = await setUp();
    const input = {
      payloads: [{ metadata: { encoding: Buffer.from('binary/encrypted') }, data: Buffer.from('secret') }],
    };
    const startWorkflow = {
      workflowId: 'nightly',
      workflowType: { name: 'report' },
      taskQueue: { name: 'reports' },
      input,
    };
    const ref = { namespace: world.name, scheduleId: 'nightly' };
    await workflowService.createSchedule({
      ...ref,
      requestId: crypto.randomUUID(),
      schedule: { action: { startWorkflow } },
    });
    const inputOf = async () =>
      `${(await workflowService.describeSchedule(ref)).schedule.action.startWorkflow.input.payloads[0].data}`;
    return { ...world, inputOf, git: [schedule('nightly', world.name, {}, DELETE)] };
  }

  test('with an encoded input is paused at once, given back whole by a revert, and deleted a day later', async () => {
    const { name, shop, git, inputOf } = await withEncodedInput();
    await shop.sync(git);
    expect([(await shop.sync([])).reasons, await stateOf(name, 'nightly')]).toEqual([
      ['schedule-delay'],
      expect.stringMatching(/^paused/),
    ]);
    await shop.sync(git);
    expect([await stateOf(name, 'nightly'), await inputOf()]).toEqual(['running', 'secret']);
    await shop.sync([]);
    shop.wait(25 * HOURS);
    expect((await shop.sweep()).writes).toEqual(['delete-schedule']);
  });

  test('that waits does not hold up the delete of its namespace', async () => {
    const { name, shop, git } = await withEncodedInput();
    await shop.sync([selfHosted(name, DELETE), ...git]);
    await shop.sync([]);
    await waitUntil('the namespace to go', async () => (await shop.sweep()) && !(await idOf(name)));
    expect((await shop.sweep()).reasons).toEqual([]);
  });

  test('and an endpoint that are renamed beside a build that cannot serve both stay', async () => {
    const { ns, name, shop } = await setUp();
    await ns.register('apps/orders', 'v1', { taskQueue: 'orders' });
    const onQueue = { workflow: { type: 'report', taskQueue: 'orders' } };
    const git = (prefix: string) => [schedule(`${prefix}-job`, name, onQueue), endpoint(`${prefix}-${name}`, name)];
    await shop.sync(git('old'));
    const workers = { orders: { external: true, temporalNamespace: name, buildId: 'v2' } };
    const { reasons } = await shop.sync(git('new'), { workers, hookTimeout: '3s' });
    await shop.sweep();
    const { endpoints } = await operatorService.listNexusEndpoints({ name: `old-${name}`, pageSize: 1 });
    expect([await stateOf(name, 'old-job'), endpoints.length]).toEqual(['running', 1]);
    expect(reasons).toEqual(expect.arrayContaining(['schedule-waiting', 'nexus-endpoint-waiting']));
    expect((await shop.sweep()).reasons).toEqual(
      expect.arrayContaining(['schedule-replacing', 'nexus-endpoint-replacing']),
    );
  });

  test('is never doubled by a prefix that renames more than maxDeletes', async () => {
    const { name, shop } = await setUp();
    const git = (prefix: string) => Array.from({ length: 11 }, (_, index) => schedule(`${prefix}job-${index}`, name));
    await shop.sync(git(''));
    const renamed = await shop.sync(git('prod-'));
    expect([renamed.code, renamed.writes, new Set(renamed.reasons)]).toEqual([
      1,
      [],
      new Set(['schedule-create-refused', 'schedule-too-many']),
    ]);
    expect(await shop.sync(git(''))).toMatchObject({ code: 0, writes: [] });
    const { writes } = await shop.sync(git('prod-'), { schedules: { maxDeletes: 11 } });
    const whole = writes.filter((write) => /^(create|delete)-/.test(write));
    expect(whole).toEqual([...Array(11).fill('create-schedule'), ...Array(11).fill('delete-schedule')]);
    for (const { metadata } of git('prod-')) expect(await stateOf(name, metadata.name)).toBe('running');
  });

  test.for([1, 2, 3])('whose rename is cut after %i writes never fires under both names', async (skip, context) => {
    const proxy = await proxyFor(context, temporal.address);
    const { name, shop } = await setUp(proxy.address);
    const firing = async () => {
      const states = [await stateOf(name, 'old'), await stateOf(name, 'new')];
      return ['old', 'new'].filter((_, index) => states[index] === 'running');
    };
    await shop.sync([schedule('old', name)]);
    const cut = { code: 7, message: 'cut' };
    const on = /^(Create|Update|Delete)Schedule$/;
    const fault = proxy.inject({ on, skip, fault: cut, times: Number.POSITIVE_INFINITY });
    await shop.sync([schedule('new', name)]);
    expect(await firing()).toEqual([['old'], [], ['new']][skip - 1]);
    fault.remove();
    await shop.sweep();
    expect([await firing(), await stateOf(name, 'old')]).toEqual([['new'], undefined]);
  });

  test('is not taken to be replaced by one with the same hours in another time zone', async (context) => {
    const proxy = await proxyFor(context, temporal.address);
    const { name, shop } = await setUp(proxy.address);
    const inZone = (id: string, timeZone: string) => schedule(id, name, { timeZone });
    await shop.sync([inZone('berlin', 'Europe/Berlin'), inZone('old', 'America/New_York')]);
    proxy.inject({ on: /^CreateSchedule$/, fault: { code: 7, message: 'refused' }, times: Number.POSITIVE_INFINITY });
    await shop.sync([inZone('berlin', 'Europe/Berlin'), inZone('new', 'America/New_York')]);
    expect([await stateOf(name, 'old'), await stateOf(name, 'new')]).toEqual(['running', undefined]);
  });

  test('is never doubled by a prefix that renames the TemporalSync too', async () => {
    const { name, shop } = await setUp();
    await shop.sync([schedule('job', name)]);
    const list = () => workflowService.listSchedules({ namespace: name });
    await waitUntil('the list to show it', async () => (await list()).schedules.length);
    const renamed = install(`prod-${name}`, temporal.address);
    const later = schedule('prod-later', name, { cron: ['0 3 * * *'] });
    expect(await renamed.sync([schedule('prod-job', name), later])).toMatchObject({
      code: 1,
      reasons: ['schedule-double', 'schedule-in-sync'],
    });
    expect([await stateOf(name, 'job'), await stateOf(name, 'prod-job')]).toEqual(['running', undefined]);

    const taken = schedule('prod-job', name, { scheduleId: 'job' }, { 'take-over-from': shop.identity });
    expect(await renamed.sync([taken, later])).toMatchObject({ code: 0, writes: ['mark-schedule'] });
  });
});

test.concurrent('an endpoint whose description is not from Git outlasts a typo in its name', async () => {
  const { name, shop } = await setUp();
  const plain = endpoint(name, name);
  await shop.sync([{ ...plain, spec: { ...plain.spec, description: 'Ask Ann first.' } }]);
  // The endpoint keeps a description that Git stops stating.
  await shop.sync([plain]);
  const typo = await shop.sync([endpoint(`${name}-typo`, name)]);
  expect(typo.reasons).toEqual(['nexus-endpoint-in-sync', 'nexus-endpoint-delay']);
  expect((await shop.sync([plain])).writes).not.toContain('create-nexus-endpoint');
  const { endpoints } = await operatorService.listNexusEndpoints({ name, pageSize: 1 });
  expect(`${endpoints[0].spec.description.data}`).toContain('Ask Ann first.');
  await shop.sync([]);
  shop.wait(25 * HOURS);
  expect((await shop.sweep()).writes).toEqual(['delete-nexus-endpoint']);
});
