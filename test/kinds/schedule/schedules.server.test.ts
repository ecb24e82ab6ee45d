import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, test } from 'vitest';
import { cli, spawnCli, tempDir } from '../../support/cli.js';
import { ORDERS, temporalSync, withAgedReading } from '../../support/package.js';
import { writeFiles } from '../../support/paths.js';
import { isWrite, proxyFor } from '../../support/proxy.js';
import { atFullSize } from '../../support/size.js';
import { startTemporal, waitUntil } from '../../support/temporal.js';

const CHASM = { 'history.enableChasm': true, 'history.enableCHASMSchedulerCreation': true };
const [usual, chasm] = await Promise.all([startTemporal(), startTemporal({ dynamicConfig: CHASM })]);
afterAll(() => Promise.all([usual.stop(), chasm.stop()]));

const workflow = { type: 'report', taskQueue: ORDERS };
/** Its times are far ahead, so it never fires during a test. */
const nightly = { cron: ['0 2 * * *'], startAt: '2090-01-01T00:00:00Z', workflow };
const later = { ...nightly, cron: ['0 3 * * *'] };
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

/** A package that changes commit by commit, and reaches Temporal at `address`. */
function packageAt(place, name = 'shop') {
  const home = tempDir();
  const ledger = join(home, 'ledger.json');
  const args = (...command) => [...command, repo.path, '--ledger', ledger, '-o', 'json'];
  const repo = {
    path: '',
    commit(schedules, spec = {}, workers = {}) {
      const sync = { ...temporalSync(place, workers, spec), metadata: { name, namespace: 'shop' } };
      const resources = Object.entries(schedules).map(([name, { annotations, ...spec }]) => ({
        apiVersion: sync.apiVersion,
        kind: 'TemporalSchedule',
        metadata: { name, annotations },
        spec,
      }));
      repo.path = tempDir({ 'all.yaml': [sync, ...resources].map((one) => JSON.stringify(one)).join('\n---\n') });
      return repo;
    },
    /** `actions` has the writes, and `reasons` the codes of the Schedules' items. */
    async run(command = 'apply') {
      const { code, stdout, stderr } = await cli(args(command));
      if (!stdout) throw new Error(`No report, exit ${code}: ${stderr}`);
      const { schedules = [], actions } = JSON.parse(stdout);
      const reasons = schedules.flatMap(({ items }) => items.map(({ reason }) => reason.replace('schedule-', '')));
      return { code, schedules, reasons, actions: actions.map(({ action }) => action.replace('-schedule', '')) };
    },
    spawn: () => spawnCli(args('apply')),
    ageReading: () => writeFiles(home, { 'ledger.json': withAgedReading(readFileSync(ledger, 'utf8')) }),
    remembered: () => Object.keys(JSON.parse(readFileSync(ledger, 'utf8')).schedules ?? {}),
  };
  return repo;
}

describe.concurrent.each([
  ['the default scheduler', usual],
  ['the CHASM scheduler', chasm],
])('%s', (_, temporal) => {
  async function setUp(context) {
    const ns = await temporal.namespace();
    const proxy = await proxyFor(context, ns.address);
    const place = { name: ns.name, address: proxy.address };
    const ref = { namespace: ns.name, scheduleId: 'nightly' };
    const read = () =>
      ns.service.describeSchedule(ref).then(
        ({ schedule }) => schedule,
        (error) => (error.code === 5 ? undefined : Promise.reject(error)),
      );
    const hour = async () => (await read())?.spec.structuredCalendar[0].hour[0].start;
    const createByHand = () =>
      ns.client.schedule.create({
        scheduleId: 'nightly',
        spec: { cronExpressions: ['0 9 * * *'], startAt: new Date(nightly.startAt) },
        action: { type: 'startWorkflow', workflowType: workflow.type, taskQueue: ORDERS },
      });
    async function editByHand(edit) {
      const schedule = await read();
      edit(schedule);
      await ns.service.updateSchedule({ ...ref, schedule, requestId: crypto.randomUUID() });
    }
    const handle = ns.client.schedule.getHandle('nightly');
    return { ns, proxy, place, repo: packageAt(place), read, hour, createByHand, editByHand, handle };
  }
  const did = (...actions) => ({ code: 0, actions });

  test('creates and updates every field, and the server’s normal form is no drift', async (context) => {
    const { expect } = context;
    const { ns, repo, read, handle } = await setUp(context);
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
    const scheduler = ns.client.workflow.getHandle('temporal-sys-scheduler:nightly');
    expect(
      await scheduler
        .describe()
        .then(({ type }) => type, String)
        .then((type) => type === 'temporal-sys-scheduler-workflow'),
    ).toBe(temporal === usual);

    expect(await repo.commit({ nightly }).run()).toMatchObject({ ...did('update'), reasons: ['in-sync'] });
    expect(await read()).toMatchObject({
      spec: { interval: [] },
      state: { paused: false },
      action: { startWorkflow: { input: null } },
    });
    expect(await repo.commit({ nightly: everything }).run()).toMatchObject({ ...did('update'), reasons: ['in-sync'] });
  });

  test('puts a hand edit back, and keeps a person’s pause and the fields that Git cannot declare', async (context) => {
    const { expect } = context;
    const { repo, read, hour, editByHand, handle } = await setUp(context);
    await repo.commit({ nightly }).run();
    await editByHand(({ spec, action, state }) => {
      spec.structuredCalendar[0].hour = [{ start: 7 }];
      spec.excludeStructuredCalendar = [{ ...spec.structuredCalendar[0], comment: 'holiday' }];
      action.startWorkflow.priority = { priorityKey: 2 };
      Object.assign(state, { limitedActions: true, remainingActions: 2 });
    });
    await handle.pause('incident');
    const next = [expect.any(String), expect.any(String)];
    const updated = await repo.run();
    expect(updated).toMatchObject(did('update'));
    expect(updated.schedules[0].next).toBeUndefined();
    expect(await repo.run('plan')).toMatchObject({ schedules: [{ next }] });
    expect(await hour()).toBe(2);
    expect(await read()).toMatchObject({
      spec: { excludeStructuredCalendar: [{ comment: 'holiday' }] },
      action: { startWorkflow: { priority: { priorityKey: 2 } } },
      state: { paused: true, notes: 'incident', limitedActions: true },
    });
    await handle.delete();
    expect(await repo.run()).toMatchObject({ ...did(), reasons: ['ended'] });
  });

  test('updates again after a pause made its token stale', async (context) => {
    const { expect } = context;
    const { repo, proxy, read, hour, handle } = await setUp(context);
    await repo.commit({ nightly }).run();
    proxy.inject({ on: 'UpdateSchedule', fault: () => handle.pause('incident') });
    expect(await repo.commit({ nightly: later }).run()).toMatchObject({ code: 0, reasons: ['in-sync'] });
    expect(proxy.writes().map(({ method }) => method)).toEqual(['CreateSchedule', 'UpdateSchedule', 'UpdateSchedule']);
    expect([await hour(), (await read()).state]).toMatchObject([3, { paused: true, notes: 'incident' }]);
  });

  test('adopts a Schedule, keeps other packages off it, and retains it', async (context) => {
    const { expect } = context;
    const { repo, place, hour, createByHand } = await setUp(context);
    await createByHand();
    expect(await repo.commit({ nightly }).run()).toMatchObject({
      ...did('update'),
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
    const { repo, hour, createByHand, handle } = await setUp(context);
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

  test.for(['after', ...atFullSize('before')])('finishes after being killed %s each write', async (when, context) => {
    const { expect } = context;
    const { repo, proxy, hour } = await setUp(context);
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
    const { repo, proxy } = await setUp(context);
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
    const { ns, repo, read } = await setUp(context);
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
    const { repo, proxy } = await setUp(context);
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
    expect(JSON.parse(stdout).effects, stderr).toMatchObject([{ cause: 'change', message }]);
    expect(proxy.writes()).toHaveLength(1);
  });
});
