// A rename, cut at each of its writes, of a Schedule that fires every second. The workflows' IDs say which times have fired.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, describe, expect, test } from 'vitest';
import { install, schedule } from '../../safety/installation.js';
import { proxyFor } from '../../support/proxy.js';
import { startTemporal, waitUntil } from '../../support/temporal.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

/** Starts the Schedule `old`, and waits until it has fired. */
async function setUp(context, fields = {}) {
  const proxy = await proxyFor(context, temporal.address);
  const { name: namespace } = await temporal.namespace();
  const shop = install(namespace, proxy.address);
  const spec = { cron: undefined, startAt: undefined, intervals: [{ every: '1s' }], overlap: 'AllowAll', ...fields };
  const git = (name: string) => [schedule(name, namespace, spec)];
  async function fired(): Promise<number[]> {
    const { executions } = await temporal.connection.workflowService.listWorkflowExecutions({ namespace });
    return executions.map(({ execution }) => Date.parse(execution.workflowId.slice(4)) / 1000).sort();
  }
  await shop.sync(git('old'));
  await waitUntil('the first time', async () => (await fired()).length > 0);

  async function expectEachTimeOnce() {
    const end = Math.ceil(Date.now() / 1000);
    await waitUntil('a later time', async () => (await fired()).at(-1) > end);
    const upToEnd = async () => (await fired()).filter((time) => time <= end);
    const [first] = await upToEnd();
    const all = Array.from({ length: end - first + 1 }, (_, index) => first + index);
    await context.expect.poll(upToEnd, { timeout: 20_000 }).toEqual(all);
  }
  return { proxy, namespace, shop, git, expectEachTimeOnce };
}

describe.concurrent('each time fires once', () => {
  test.for([
    { after: 'the create', skip: 1, next: 'new' },
    { after: 'the pause', skip: 2, next: 'new' },
    { after: 'the start', skip: 3, next: 'new' },
    { after: 'the backfill', skip: 4, next: 'new' },
    { after: 'the pause, and reverted', skip: 2, next: 'old' },
    { after: 'the pause, with jitter', skip: 2, next: 'new', jitter: '1s' },
    { after: 'the pause, when only updates fail', skip: 1, next: 'new', on: /^UpdateSchedule$/ },
  ])('in a rename that is cut after $after', async ({ skip, next, jitter, on }, context) => {
    const { proxy, shop, git, expectEachTimeOnce } = await setUp(context, { jitter });
    const fault = { code: 7, message: 'cut' };
    const cut = proxy.inject({ on: on ?? /^(Create|Update|Patch|Delete)Schedule$/, skip, fault, times: Infinity });
    await shop.sync(git('new'));
    const cutAt = Date.now();
    await waitUntil('some times to pass', async () => Date.now() > cutAt + 2000);
    cut.remove();
    expect((await shop.sync(git(next))).writes).toContain('delete-schedule');
    await expectEachTimeOnce();
  });

  test('when jitter puts one off until after the start, and the backfill is late', async (context) => {
    // Its workflows close, so that Temporal would let a time's ID be used again.
    const workflow = { type: 'report', taskQueue: 'reports', timeouts: { run: '1s' } };
    const { proxy, namespace, shop, git, expectEachTimeOnce } = await setUp(context, { jitter: '1s', workflow });
    async function untilOneIsPutOff() {
      const now = Math.ceil(Date.now() / 1000);
      const { startTime } = await temporal.connection.workflowService.listScheduleMatchingTimes({
        namespace,
        scheduleId: 'new',
        startTime: { seconds: now },
        endTime: { seconds: now + 60 },
      });
      const { seconds } = startTime.find(({ nanos }) => nanos > 600_000_000);
      await sleep(Number(seconds) * 1000 + 10 - Date.now());
    }
    const isStart = ({ method, request }) =>
      method === 'UpdateSchedule' && /^Started/.test(request.schedule.state.notes);
    const start = proxy.inject({ on: isStart, fault: untilOneIsPutOff });
    const backfill = proxy.inject({ on: 'PatchSchedule', fault: () => sleep(2500) });
    await shop.sync(git('new'));
    expect((await shop.sweep()).reasons).toEqual(['schedule-in-sync']);
    expect([start.hits, backfill.hits]).toEqual([1, 1]);
    await expectEachTimeOnce();
    // Without an update after the backfill, `overlap: Skip` would lose the next time.
    const writes = proxy.writes().filter(({ request }) => request.scheduleId === 'new');
    expect(writes.slice(-2).map(({ method }) => method)).toEqual(['PatchSchedule', 'UpdateSchedule']);
  });
});
