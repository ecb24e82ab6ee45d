import { afterAll, describe, expect, test } from 'vitest';
import { ConflictError } from '../../../src/core/ports.js';
import { isWrite, proxyFor } from '../../support/proxy.js';
import { sleep, startTemporal, waitUntil } from '../../support/temporal.js';
import { startWorker } from '../../support/worker.js';
import { open } from './open.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

async function setUp(context) {
  const ns = await temporal.namespace();
  const proxy = await proxyFor(context, temporal.address);
  // Some tests act on the server while the proxy holds a call, which must not time out meanwhile.
  const env = { TEMPORAL_GITOPS_CALL_TIMEOUT: '2m' };
  return { ns, proxy, ...open(context, proxy.address, ns.name, { env }) };
}

const d = { deployment: 'd' };
const time = expect.any(Number);
const counts = (proxy) => proxy.calls.filter(({ method }) => method === 'CountWorkflowExecutions');

describe.concurrent('reads', () => {
  test('describe a deployment, its versions and its queues', async (context) => {
    const { ns, value } = await setUp(context);
    await ns.history('d', ['v1', 'v2']);
    await ns.poll('d', 'v3');
    await ns.register('d', 'v4');
    await ns.setRamping('d', 'v3', 0.1);
    await ns.setManager('d', 'boss');

    const { versions, ...deployment } = await value('deployment', d);
    expect(deployment).toEqual({
      createdAt: time,
      conflictToken: expect.stringMatching(/^[\w+/]+=*$/),
      manager: 'boss',
      rampBuildChangedAt: time,
      propagating: expect.any(Boolean),
      current: 'v2',
      currentChangedAt: time,
      ramp: { buildId: 'v3', percentage: 0.1 },
      rampChangedAt: time,
    });
    const served = { createdAt: time, firstActivatedAt: time, isUnrouted: false };
    expect(versions.toSorted((a, b) => a.buildId.localeCompare(b.buildId))).toEqual([
      { buildId: 'v1', status: 'Drained', ...served, lastCurrentAt: time, deactivatedAt: time, drainedAt: time },
      { buildId: 'v2', status: 'Current', ...served, lastCurrentAt: time },
      { buildId: 'v3', status: 'Ramping', ...served },
      { buildId: 'v4', status: 'Inactive', createdAt: time, isUnrouted: true },
    ]);
    await waitUntil('the list', async () => (await value('deployments')).join() === 'd');
    await waitUntil('the queue', async () => {
      const queue = await value('queue', { queue: 'd', queueType: 'workflow' });
      expect(queue.pollers).toContainEqual({
        build: { ...d, buildId: 'v3' },
        identity: expect.any(String),
        lastSeenAt: time,
      });
      return queue.current?.buildId === 'v2';
    });

    await ns.startPinned('d', 'v4');
    await waitUntil('a backlog', async () => (await value('version', { ...d, buildId: 'v4' }))[0].backlog === 1);
    await ns.setRamping('d', '', 5);
    expect((await value('deployment', d)).ramp).toEqual({ percentage: 5 });
  });

  const everyRead = {
    ...d,
    buildId: 'v1',
    queue: 'q',
    queueType: 'workflow',
    workflowId: 'w',
  };
  const types = ['deployments', 'deployment', 'version', 'queue', 'pinned', 'unpinned', 'workflow'];

  test('tell a missing record from a missing namespace, and both from a refusal', async (context) => {
    const { proxy, read } = await setUp(context);
    for (const type of ['deployment', 'version', 'workflow']) {
      expect(await read(type, everyRead)).toEqual({ state: 'absent' });
    }
    for (const type of types) {
      expect(await read(type, { ...everyRead, namespace: 'typo' })).toEqual({ state: 'absent', namespace: true });
    }
    proxy.inject({ on: /./, fault: { code: 7, message: 'not found or not yours' }, times: Infinity });
    for (const type of types) {
      const error = 'not found or not yours (PERMISSION_DENIED)';
      expect(await read(type, everyRead)).toEqual({ state: 'failed', error });
    }
  });

  test('count pinned runs across deployments in one query, and split it only when it finds some', async (context) => {
    const { ns, proxy, value, read } = await setUp(context);
    const versions = Array.from({ length: 40 }, (_, n) => ({ deployment: `d${n % 4}`, buildId: `v${n}` }));
    const countAll = () => Promise.all(versions.map((version) => value('pinned', version)));
    expect(await countAll()).toEqual(versions.map(() => 0));
    expect(counts(proxy)).toHaveLength(1);

    await ns.register('d1', 'v5');
    await ns.startPinned('d1', 'v5');
    const run = await ns.startPinned('d1', 'v5');
    proxy.reset();
    expect(await countAll()).toEqual(versions.map((_, n) => (n === 5 ? 2 : 0)));
    expect(counts(proxy).length).toBeLessThan(14);
    await run.terminate();
    await waitUntil('a closed run not to count', async () => (await value('pinned', versions[5])) === 1);

    proxy.reset();
    for (const name of ["v'1", 'v"1', 'v\\1']) {
      expect(await read('pinned', { ...d, buildId: name })).toMatchObject({ state: 'failed' });
      expect(await read('unpinned', { queue: name })).toMatchObject({ state: 'failed' });
    }
    expect(counts(proxy)).toEqual([]);
  });

  test('never answer a count from a query that was sent before it was asked', async (context) => {
    const { ns, proxy, value } = await setUp(context);
    await ns.register('d', 'v1');
    const version = { ...d, buildId: 'v1' };
    let release = false;
    const fault = () => waitUntil('the release', () => release);
    const held = proxy.inject({ on: 'CountWorkflowExecutions', when: 'after', fault });
    const early = value('pinned', version);
    await waitUntil('the first count', () => held.hits);
    await ns.startPinned('d', 'v1');
    const late = value('pinned', version);
    release = true;
    expect(await late).toBe(1);
    await early;
  });

  test('count unversioned and auto-upgrade runs as unpinned', async (context) => {
    const { ns, value } = await setUp(context);
    const start = (type, workflowId, taskQueue = 'd') => ns.client.workflow.start(type, { workflowId, taskQueue });
    const worker = await startWorker(ns, { ...d, buildId: 'v1' });
    context.onTestFinished(() => worker.stop());
    await ns.setCurrent('d', 'v1');
    await start('pinnedWait', 'pinned');
    await start('autoUpgradeWait', 'auto');
    await start('pinnedWait', 'never polled', 'plain ü %');
    const auto = "TemporalWorkflowVersioningBehavior = 'AutoUpgrade'";
    await waitUntil('the runs to start', async () => (await ns.client.workflow.count(auto)).count === 1);
    await waitUntil('one to be pinned', async () => (await value('pinned', { ...d, buildId: 'v1' })) === 1);
    expect(await value('unpinned', { queue: 'd' })).toBe(1);
    await waitUntil('the unversioned run', async () => (await value('unpinned', { queue: 'plain ü %' })) === 1);
  });
});

describe.concurrent('writes', () => {
  test('route, always with the token', async (context) => {
    const { ns, proxy, route, write, value } = await setUp(context);
    await ns.register('d', 'v1');
    await ns.register('d', 'v2');
    await route('set-manager', { manager: 'us' });
    await route('set-current', { buildId: 'v1', ignoreMissingQueues: false });
    await route('set-ramp', { buildId: 'v2', percentage: 25, ignoreMissingQueues: true });
    expect(await ns.routing('d')).toEqual({ current: 'v1', ramping: 'v2', percentage: 25, manager: 'us' });
    await route('clear-ramp');
    await route('unset-current');
    await route('set-manager', { manager: '' });
    expect(await ns.routing('d')).toEqual({ percentage: 0 });
    expect((await value('deployment', d)).ramp).toBeUndefined();
    for (const { request } of proxy.writes()) expect(request.conflictToken.length).toBeGreaterThan(0);
    await expect(write('set-current', { buildId: 'v1', conflictToken: '' })).rejects.toThrow('no conflict token');
  });

  test('throw ConflictError on a stale token, also on the retry of a write that took effect', async (context) => {
    const { ns, proxy, value, write, route } = await setUp(context);
    await ns.register('d', 'v1');
    await ns.register('d', 'v2');
    const { conflictToken } = await value('deployment', d);
    await ns.setCurrent('d', 'v1');
    await ns.setRamping('d', 'v2', 5);
    const fields = { conflictToken, buildId: 'v2', percentage: 10, manager: 'us' };
    const types = ['set-current', 'set-ramp', 'clear-ramp', 'unset-current', 'set-manager', 'park-current'];
    for (const type of [...types, 'reclaim-queues'])
      await expect(write(type, fields), type).rejects.toThrow(ConflictError);
    expect(await ns.routing('d')).toEqual({ current: 'v1', ramping: 'v2', percentage: 5 });

    proxy.inject({ on: isWrite, when: 'after', fault: () => ns.setCurrent('d', 'v1').then(() => 'cut') });
    await expect(route('set-current', { buildId: 'v2' })).rejects.toThrow(ConflictError);
    expect((await ns.routing('d')).current).toBe('v1');
  });

  test('delete, through cut calls, without ever skipping drainage', async (context) => {
    const { ns, proxy, write } = await setUp(context);
    await ns.history('d', ['v1', 'v2']);
    await ns.waitUnpolled('d');
    const refusal = await write('delete-version', { buildId: 'v2' }).catch((error) => error);
    expect(refusal.message).toMatch(/current.*FAILED_PRECONDITION/);
    expect(refusal).not.toBeInstanceOf(ConflictError);

    proxy.inject({ on: isWrite, fault: 'cut' });
    proxy.inject({ on: isWrite, fault: 'cut', when: 'after' });
    await write('delete-version', { buildId: 'v1' });
    expect(await ns.versions('d')).toEqual({ v2: 'Current' });

    await ns.setCurrent('d');
    await ns.waitForStatus('d', 'v2', 'Drained');
    await write('delete-version', { buildId: 'v2' });
    await write('delete-deployment');
    expect(await ns.describe('d')).toBeUndefined();
    await write('delete-version', { buildId: 'v2' });
    await write('delete-deployment');
    expect(proxy.writes().filter(({ request }) => request.skipDrainage)).toEqual([]);
    await expect(write('delete-deployment', { namespace: 'typo' })).rejects.toThrow('NOT_FOUND');
  });

  async function routesSteadily(value, deployment) {
    const routed = async () => (await value('queue', { queue: 'q', queueType: 'workflow' })).current?.deployment;
    await waitUntil(`q to route to ${deployment}`, async () => (await routed()) === deployment);
    for (let round = 0; round < 40; round++, await sleep(25)) expect(await routed()).toBe(deployment);
  }

  async function takeOver(ns) {
    await ns.history('d', ['v1'], { taskQueue: 'q' });
    await ns.history('other', ['w1'], { taskQueue: 'q' });
  }

  test('park Current: it drains, and a queue that was taken over stays so', async (context) => {
    const { ns, route, value, write } = await setUp(context);
    await takeOver(ns);
    await route('park-current', { buildId: 'parked' });
    await ns.waitForStatus('d', 'v1', 'Drained');
    await routesSteadily(value, 'other');

    await ns.waitUnpolled('d', 'v1');
    await write('delete-version', { buildId: 'v1' });
    expect(await value('version', { ...d, buildId: 'parked' })).toEqual([]);
    await route('unset-current');
    await ns.waitForStatus('d', 'parked', 'Drained');
    await write('delete-version', { buildId: 'parked' });
    await write('delete-deployment');
    await routesSteadily(value, 'other');
  });

  test('reclaim queues, even when the answer to the unset is lost', async (context) => {
    const { ns, proxy, route, value } = await setUp(context);
    await takeOver(ns);
    await routesSteadily(value, 'other');
    proxy.inject({ on: isWrite, fault: 'cut', when: 'after' });
    await route('reclaim-queues', { buildId: 'v1' });
    await routesSteadily(value, 'd');
    expect(await ns.versions('d')).toEqual({ v1: 'Current' });
  });

  test('start gates, pinned, once', async (context) => {
    const { ns, proxy, write, value } = await setUp(context);
    const worker = await startWorker(ns, { ...d, buildId: 'v1' });
    context.onTestFinished(() => worker.stop());
    const start = (workflowId, input, timeout = 600_000) =>
      write('start-workflow', { buildId: 'v1', workflowType: 'gate', queue: 'd', workflowId, input, timeout });
    const run = (workflowId) => value('workflow', { workflowId });
    const ended = (id) => waitUntil(`${id} to end`, () => run(id).then((each) => each.status !== 'running' && each));

    proxy.inject({ on: isWrite, fault: 'cut', when: 'after' });
    await start('a', { outcome: 'pass', text: ['ü', 1] });
    expect(await ended('a')).toEqual({ status: 'completed', startedAt: time });
    expect(await ns.client.workflow.getHandle('a').result()).toEqual({ outcome: 'pass', text: ['ü', 1] });
    expect(new Set(proxy.writes().map(({ request }) => request.requestId)).size).toBe(1);

    await start('a', { outcome: 'fail' });
    expect(await ended('a')).toEqual({ status: 'failed', startedAt: time, ending: 'failed' });

    await start('b', { outcome: 'hang' });
    const first = await run('b');
    await start('b', { outcome: 'pass' });
    expect(await run('b')).toEqual({ ...first, status: 'running' });

    await start('c', { outcome: 'hang' }, 1500);
    expect(await ended('c')).toMatchObject({ status: 'failed', ending: 'timed out' });
  });
});
