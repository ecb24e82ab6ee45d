import { describe, test } from 'vitest';
import { areExclusionsFromGit, marksOf } from '../../../src/kinds/schedule/backend/marks.js';
import { cli } from '../../support/cli.js';
import { ORDERS } from '../../support/package.js';
import { isWrite } from '../../support/proxy.js';
import { waitUntil } from '../../support/temporal.js';
import { did, later, nightly, packageAt, setUp, startSchedulers, workflow } from './package.js';

const schedulers = await startSchedulers();

const everything = {
  cron: ['*/15 2 * JAN-MAR MON-FRI # winter', '0 0 * * 7', '@monthly', '@every 90m/5m'],
  intervals: [{ every: '12h', offset: '1h' }],
  timeZone: 'Europe/Berlin',
  jitter: '30s',
  startAt: nightly.startAt,
  endAt: '2091-01-01T00:00:00Z',
  overlap: 'BufferOne',
  catchupWindow: '1h',
  pauseOnFailure: true,
  paused: true,
  workflow: {
    ...workflow,
    id: 'report',
    input: [{ b: 1, a: ['é', null] }, 'text'],
    timeouts: { execution: '2h', run: '1h', task: '20s' },
    retry: {
      initialInterval: '2s',
      backoffCoefficient: 1.5,
      maximumInterval: '1m',
      maximumAttempts: 3,
      nonRetryableErrorTypes: ['Fatal'],
    },
    memo: { team: 'shop' },
    searchAttributes: { Customer: 'acme' },
  },
};

describe.concurrent.each(schedulers)('%s', (scheduler, temporal) => {
  test('creates and updates every field, and the server’s normal form is no drift', async (context) => {
    const { expect } = context;
    const { ns, repo, read, handle } = await setUp(temporal, context);
    await temporal.connection.operatorService.addSearchAttributes({
      namespace: ns.name,
      searchAttributes: { Customer: 2 },
    });
    await waitUntil('the search attribute', () => ns.client.workflow.count('Customer = "acme"'));
    expect(await repo.commit({ nightly: everything }).run()).toMatchObject(did('create'));
    const { spec, policies, state, action } = await handle.describe();
    expect(spec).toMatchObject({ timezone: 'Europe/Berlin', jitter: 30_000, endAt: new Date(everything.endAt) });
    expect([spec.calendars.length, spec.intervals.length, state.paused]).toEqual([3, 2, true]);
    expect(policies).toEqual({ overlap: 'BUFFER_ONE', catchupWindow: 3_600_000, pauseOnFailure: true });
    expect(action).toMatchObject({
      args: everything.workflow.input,
      memo: { team: 'shop' },
      workflowTaskTimeout: 20_000,
      retry: { maximumAttempts: 3 },
    });
    expect(await repo.run()).toMatchObject({ ...did(), reasons: ['in-sync'] });
    // Only the default scheduler is a workflow.
    const asWorkflow = ns.client.workflow.getHandle('temporal-sys-scheduler:nightly');
    expect(
      await asWorkflow
        .describe()
        .then(({ type }) => type, String)
        .then((type) => type === 'temporal-sys-scheduler-workflow'),
    ).toBe(scheduler === 'the default scheduler');

    expect(await repo.commit({ nightly }).run()).toMatchObject({ ...did('update'), reasons: ['in-sync'] });
    expect(await read()).toMatchObject({
      spec: { interval: [] },
      state: { paused: false },
      action: { startWorkflow: { input: null } },
    });
    expect(await repo.commit({ nightly: everything }).run()).toMatchObject({ ...did('update'), reasons: ['in-sync'] });
  });

  test('fires on the month’s last day but not on excluded dates, which are Git’s once it states them', async (context) => {
    const { expect } = context;
    const { repo, read, editByHand, handle } = await setUp(temporal, context);
    const monthly = { ...nightly, cron: '0 9 L * *' };
    const days = async () =>
      (await handle.describe()).info.nextActionTimes.slice(0, 2).map((time) => time.toISOString().slice(5, 10));
    const commit = (spec) => repo.commit({ nightly: spec }).run();
    expect(await commit({ ...monthly, exclude: ['2090-01-31'] })).toMatchObject(did('create'));
    expect(await days()).toEqual(['02-28', '03-31']);
    expect(await commit(monthly)).toMatchObject(did('update'));
    expect(await days()).toEqual(['01-31', '02-28']);

    await editByHand(({ spec }) => spec.excludeCalendar.push({ month: '2', hour: '9' }));
    await waitUntil('the edit', async () => (await days())[1] === '03-31');
    expect(await repo.run()).toMatchObject(did());
    expect(await commit({ ...monthly, exclude: ['0 0 9 * 2 * *'] })).toMatchObject({
      ...did('update'),
      reasons: ['in-sync'],
    });
    const { spec } = await read();
    expect([marksOf(spec, undefined).marks.creation, areExclusionsFromGit(spec)]).toEqual([expect.any(String), true]);
  });

  test('waits until the server knows a new search attribute, but not for one that does not exist', async (context) => {
    const { expect } = context;
    const { ns, repo, proxy } = await setUp(temporal, context);
    await temporal.connection.operatorService.addSearchAttributes({
      namespace: ns.name,
      searchAttributes: { Shop: 2 },
    });
    const commit = (searchAttributes) =>
      repo.commit({ nightly: { ...nightly, workflow: { ...nightly.workflow, searchAttributes } } }).run();
    const refuse = (on: string, message: string) => proxy.inject({ on, fault: { code: 3, message } });
    refuse('CreateSchedule', `Namespace ${ns.name} has no mapping defined for search attribute Shop`);
    expect(await commit({ Shop: 'a' })).toMatchObject(did('create'));
    refuse('UpdateSchedule', 'search attribute Shop is not defined');
    expect(await commit({ Shop: 'b' })).toMatchObject(did('update'));
    proxy.reset();
    expect(await commit({ Shpo: 'b' })).toMatchObject({ code: 1 });
    expect(proxy.writes().map(({ method }) => method)).toEqual(['UpdateSchedule']);
  });

  test('puts a hand edit back, and keeps a person’s pause and the fields that Git cannot declare', async (context) => {
    const { expect } = context;
    const { repo, read, hour, editByHand, handle } = await setUp(temporal, context);
    await repo.commit({ nightly }).run();
    await editByHand(({ spec, action, state }) => {
      spec.structuredCalendar[0].hour = [{ start: 7 }];
      spec.excludeStructuredCalendar = [
        ...spec.excludeStructuredCalendar,
        { ...spec.structuredCalendar[0], comment: 'holiday' },
      ];
      action.startWorkflow.priority = { priorityKey: 2 };
      Object.assign(state, { limitedActions: true, remainingActions: 2 });
    });
    // If the scheduler gets both in one task, it applies the pause first, and the edit undoes it.
    expect(await hour()).toBe(7);
    await handle.pause('incident');
    const next = [expect.any(String), expect.any(String)];
    const updated = await repo.run();
    expect(updated).toMatchObject(did('update'));
    expect(updated.schedules[0].next).toBeUndefined();
    expect(await repo.run('plan')).toMatchObject({ schedules: [{ next }] });
    expect(await hour()).toBe(2);
    expect(await read()).toMatchObject({
      spec: { excludeStructuredCalendar: expect.arrayContaining([expect.objectContaining({ comment: 'holiday' })]) },
      action: { startWorkflow: { priority: { priorityKey: 2 } } },
      state: { paused: true, notes: 'incident', limitedActions: true },
    });
    await handle.delete();
    expect(await repo.run()).toMatchObject({ ...did(), reasons: ['ended'] });
  });

  test('updates again after a pause made its token stale', async (context) => {
    const { expect } = context;
    const { repo, proxy, read, hour, handle } = await setUp(temporal, context);
    await repo.commit({ nightly }).run();
    proxy.inject({ on: 'UpdateSchedule', fault: () => handle.pause('incident') });
    expect(await repo.commit({ nightly: later }).run()).toMatchObject({ code: 0, reasons: ['in-sync'] });
    expect(proxy.writes().map(({ method }) => method)).toEqual(['CreateSchedule', 'UpdateSchedule', 'UpdateSchedule']);
    expect([await hour(), (await read()).state]).toMatchObject([3, { paused: true, notes: 'incident' }]);
  });

  test('adopts a Schedule, keeps other packages off it, and retains it', async (context) => {
    const { expect } = context;
    const { repo, place, hour, createByHand } = await setUp(temporal, context);
    await createByHand();
    expect(await repo.commit({ nightly }).run()).toMatchObject({
      ...did('mark', 'update'),
      schedules: [{ acquired: 'adopted', policy: 'retain' }],
    });
    const other = packageAt(place, 'other');
    const annotations = { 'temporal-gitops.dev/deletion-policy': 'delete' };
    expect(await other.commit({ nightly: { ...later, annotations } }).run()).toMatchObject({
      code: 1,
      actions: [],
      reasons: ['taken'],
    });
    expect(await other.commit({}).run()).toMatchObject(did());
    expect(await repo.commit({}).run()).toMatchObject(did());
    expect([await hour(), repo.remembered()]).toEqual([2, []]);
  });

  test('deletes, creates again, and leaves a namesake that someone else made', async (context) => {
    const { expect } = context;
    const { repo, hour, createByHand, handle } = await setUp(temporal, context);
    await repo.commit({ nightly }).run();
    expect(await repo.commit({}).run()).toMatchObject(did('delete'));
    expect(await hour()).toBeUndefined();
    expect(await repo.commit({ nightly }).run()).toMatchObject(did('create'));
    expect(await hour()).toBe(2);
    await handle.delete();
    await createByHand();
    expect(await repo.commit({}).run()).toMatchObject(did());
    expect([await hour(), repo.remembered()]).toEqual([9, []]);
  });

  test.for(['after', 'before'])('finishes after being killed %s each write', async (when, context) => {
    const { expect } = context;
    const { repo, proxy, hour } = await setUp(temporal, context);
    for (const [schedules, write, expected] of [
      [{ nightly }, 'create', 2],
      [{ nightly: later }, 'update', 3],
      [{}, 'delete', undefined],
    ]) {
      const pass = repo.commit(schedules).spawn();
      proxy.inject({ on: isWrite, when, fault: () => pass.kill('SIGKILL').then(() => 'cut') });
      expect((await pass.done).code).toBe(137);
      expect(await repo.run()).toMatchObject(when === 'before' ? did(write) : did());
      expect(await hour()).toBe(expected);
    }
    repo.ageReading();
    expect(await repo.run()).toMatchObject(did());
    expect(repo.remembered()).toEqual([]);
  });

  test('writes nothing in a dry run, or beyond maxDeletes', async (context) => {
    const { expect } = context;
    const { repo, proxy } = await setUp(temporal, context);
    await repo.commit({ nightly, second: nightly }).run();
    proxy.reset();
    const dry = await repo.commit({ nightly: later, third: nightly }, { dryRun: true }).run();
    expect(dry.reasons.sort()).toEqual(['create', 'delete', 'update']);
    expect(await repo.commit({}, { schedules: { maxDeletes: 1 } }).run()).toMatchObject({
      code: 1,
      reasons: ['too-many', 'too-many'],
    });
    expect(proxy.writes()).toEqual([]);
    expect(await repo.commit({}, { schedules: { maxDeletes: 2 } }).run()).toMatchObject(did('delete', 'delete'));
  });

  test('holds a new Schedule, and a new workflow type, until the build in Git is Current', async (context) => {
    const { expect } = context;
    const { ns, repo, read } = await setUp(temporal, context);
    const type = async () => (await read())?.action.startWorkflow.workflowType.name;
    for (const [buildId, before, after] of [
      ['v1', undefined, 'report'],
      ['v2', 'report', 'audit'],
    ]) {
      repo.commit({ nightly: { ...nightly, workflow: { ...workflow, type: after } } }, {}, { orders: { buildId } });
      expect(await repo.run()).toMatchObject({ reasons: ['waiting'] });
      expect(await type()).toBe(before);
      context.onTestFinished((await ns.poll(ORDERS, buildId)).stop);
      await waitUntil(`the type ${after}`, async () => (await repo.run()) && (await type()) === after, {
        timeout: 90_000,
      });
      expect((await ns.routing(ORDERS)).current).toBe(buildId);
    }
  });

  test('shows the next times before and after, in plan and in diff', async (context) => {
    const { expect } = context;
    const { repo, proxy } = await setUp(temporal, context);
    await repo.commit({ nightly }).run();
    const base = repo.path;
    repo.commit({ nightly: { ...later, timeZone: 'Asia/Kolkata' } });
    const nextBefore = [1, 2, 3].map((day) => `2090-01-0${day}T02:00:00Z`);
    const next = [2, 3, 4].map((day) => `2090-01-0${day}T03:00:00+05:30`);
    expect(await repo.run('plan')).toMatchObject({ reasons: ['update'], schedules: [{ nextBefore, next }] });
    const { stdout, stderr } = await cli(['diff', base, repo.path, '-o', 'json']);
    const message = expect.stringContaining(
      `${nextBefore.join(', ')}. Next times after it, in Asia/Kolkata: ${next.join(', ')}.`,
    );
    expect(
      JSON.parse(stdout).effects.filter(({ cause }) => cause === 'change'),
      stderr,
    ).toMatchObject([{ cause: 'change', message }]);
    expect(proxy.writes()).toHaveLength(1);
  });
});
