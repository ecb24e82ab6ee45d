import { readFileSync } from 'node:fs';
import { NativeConnection, Worker } from '@temporalio/worker';
import { describe, test } from 'vitest';
import { toPayload } from '../../../src/clients/temporal/payloads.js';
import { scheduleBackend } from '../../../src/kinds/schedule/backend/index.js';
import { cli } from '../../support/cli.js';
import { ORDERS } from '../../support/package.js';
import { waitUntil } from '../../support/temporal.js';
import { workerFiles } from '../../support/worker/build.js';
import '../../support/worker/create.js';
import { did, later, nightly, setUp, startSchedulers, workflow } from './package.js';

const schedulers = await startSchedulers();

const US = 'temporal-gitops/shop/shop';
const OWNER = 'temporal-gitops.dev/owner';
const sealed = (value) => ({
  metadata: { encoding: Buffer.from('binary/encrypted') },
  data: Buffer.from(JSON.stringify(value)),
});
const asJson = (message) => JSON.parse(JSON.stringify(message));

/** A worker whose codec refuses every payload that is not sealed. */
async function startStrictWorker(context, ns) {
  const codec = {
    encode: async (payloads) => payloads.map(({ data }) => ({ ...sealed(null), ...(data && { data }) })),
    decode: async (payloads) =>
      payloads.map(({ metadata, data }) => {
        if (Buffer.from(metadata.encoding).toString() !== 'binary/encrypted') throw new Error('It is not sealed.');
        return { metadata: { encoding: Buffer.from('json/plain') }, data };
      }),
  };
  const connection = await NativeConnection.connect({ address: ns.address });
  const worker = await Worker.create({
    connection,
    namespace: ns.name,
    taskQueue: ORDERS,
    workflowBundle: {
      code: `globalThis.VERSIONED=false;globalThis.FAULT=undefined;${readFileSync((await workerFiles()).bundle, 'utf8')}`,
    },
    activities: { served: async () => ({}) },
    dataConverter: { payloadCodecs: [codec] },
    debugMode: true,
    maxCachedWorkflows: 0,
  });
  const done = worker.run().finally(() => connection.close());
  context.onTestFinished(() => {
    worker.shutdown();
    return done;
  });
}

describe.concurrent.each(schedulers)('%s', (_, temporal) => {
  async function withBackend(context) {
    const made = await setUp(temporal, context);
    const { ns } = made;
    const backend = scheduleBackend({ temporal: { call: (_, send) => send({ workflowService: ns.service }) } });
    const scope = { connection: 'default', namespace: ns.name };
    const live = async () => (await backend.read({ type: 'schedule', ...scope, name: 'nightly' })).value;
    const create = (start, request = {}, spec = { cronString: ['0 2 * * * 2090'] }) => {
      const startWorkflow = {
        workflowId: 'nightly',
        workflowType: { name: workflow.type },
        taskQueue: { name: ORDERS },
        ...start,
      };
      const schedule = { spec, action: { startWorkflow } };
      return ns.service.createSchedule({
        namespace: ns.name,
        scheduleId: 'nightly',
        requestId: 'r',
        schedule,
        ...request,
      });
    };
    async function mark(marks, paused?: true) {
      const { id, conflictToken } = await live();
      await backend.write({ type: 'mark-schedule', ...scope, name: 'nightly', id, conflictToken, marks, paused });
    }
    const list = async () => (await backend.read({ type: 'schedule-list', ...scope })).value;
    return { ...made, live, create, mark, list };
  }
  const diff = async (base, head) => JSON.parse((await cli(['diff', base, head, '-o', 'json'])).stdout).effects;

  test('refuses another team’s job, and calls its overwrite irreversible', async (context) => {
    const { expect } = context;
    const { repo, proxy, create, read } = await withBackend(context);
    await create({ workflowType: { name: 'payroll' }, taskQueue: { name: 'hr' } });
    const base = repo.commit({}).path;
    expect(await repo.commit({ nightly }).run()).toMatchObject({ code: 1, reasons: ['taken'], health: 'Degraded' });
    expect(await diff(base, repo.path)).toMatchObject([
      { level: 'error', message: expect.stringMatching(/starts payroll on hr.*temporal-gitops.dev\/adopt: "true"/) },
    ]);
    expect(proxy.writes()).toEqual([]);

    repo.commit({ nightly: { ...nightly, annotations: { 'temporal-gitops.dev/adopt': 'true' } } });
    expect((await diff(base, repo.path))[0]).toMatchObject({
      reason: 'schedule-adopt',
      irreversible: true,
      message: expect.stringContaining('overwrites a Schedule that starts payroll on hr'),
    });
    expect(await repo.run()).toMatchObject(did('mark', 'update'));
    expect((await read()).action.startWorkflow.workflowType.name).toBe('report');
  });

  test('keeps what the manifest lacks through adoption and updates, until Git states it', async (context) => {
    const { expect } = context;
    const { repo, create, read, live } = await withBackend(context);
    await create({
      input: { payloads: [sealed('salaries')] },
      memo: { fields: { secret: sealed('x'), plain: toPayload('y') } },
      header: { fields: { tenant: sealed('t') } },
      userMetadata: { summary: sealed('s') },
      retryPolicy: { maximumAttempts: 3 },
      workflowRunTimeout: { seconds: 60 },
    });
    const start = async () => asJson((await read()).action.startWorkflow);
    const before = await start();
    expect(await repo.commit({ nightly }).run()).toMatchObject({ ...did('mark', 'update'), reasons: ['in-sync'] });
    expect(await start()).toEqual(before);
    expect((await live()).irreplaceable).toMatch(/^it has an encoded workflow.input, a workflow.retry .*headers/);

    const more = { memo: { team: 'shop' }, timeouts: { task: '20s' }, retry: { maximumAttempts: 3 } };
    expect(await repo.commit({ nightly: { ...later, workflow: { ...workflow, ...more } } }).run()).toMatchObject(
      did('update'),
    );
    expect(await start()).toMatchObject({ ...before, memo: { fields: { ...before.memo.fields, team: {} } } });
    expect(await repo.commit({ nightly }).run()).toMatchObject({ ...did('update'), reasons: ['in-sync'] });
    expect(await start()).toEqual({ ...before, retryPolicy: undefined });

    const base = repo.path;
    repo.commit({ nightly: { ...nightly, workflow: { ...workflow, input: [] } } });
    expect((await diff(base, repo.path))[0]).toMatchObject({ reason: 'schedule-update', irreversible: true });
    expect(await repo.run()).toMatchObject(did('update'));
    expect((await start()).input?.payloads).toBeUndefined();
  });

  test('keeps its time zone and policies, and is not adopted with an end that Git lacks', async (context) => {
    const { expect } = context;
    const { repo, proxy, create, live, handle } = await withBackend(context);
    const endTime = { seconds: Date.parse('2095-01-01') / 1000 };
    await create(
      {},
      {},
      { cronString: ['0 2 * * * 2090'], timezoneName: 'Asia/Tokyo', jitter: { seconds: 60 }, endTime },
    );
    await handle.update((one) => ({ ...one, policies: { overlap: 'BUFFER_ONE', pauseOnFailure: true } }));
    await waitUntil('the update', async () => (await live()).settings.pauseOnFailure);
    const bare = { cron: ['0 3 * * * 2090'], workflow };
    expect(await repo.commit({ nightly: bare }).run()).toMatchObject({ code: 1, reasons: ['taken'] });
    expect(proxy.writes()).toEqual([]);

    const ending = { ...bare, endAt: '2095-01-01T00:00:00Z' };
    expect(await repo.commit({ nightly: ending }).run()).toMatchObject({
      ...did('mark', 'update'),
      reasons: ['in-sync'],
    });
    const kept = { timeZone: 'Asia/Tokyo', jitter: 60_000, overlap: 'BufferOne', pauseOnFailure: true };
    expect(await live()).toMatchObject({ settings: kept, irreplaceable: expect.stringContaining('an overlap') });

    const base = repo.path;
    const { schedules } = JSON.parse((await cli(['plan', base, '-o', 'json'])).stdout);
    expect(schedules).toMatchObject([{ timeZone: 'Asia/Tokyo' }]);
    repo.commit({ nightly: { ...ending, timeZone: 'UTC' } });
    expect((await diff(base, repo.path))[0]).toMatchObject({ reason: 'schedule-update', irreversible: true });
    await repo.run();
    expect((await live()).settings).toMatchObject({ ...kept, timeZone: 'UTC' });
  });

  test('goes on working for a worker whose codec refuses plain payloads', async (context) => {
    const { expect } = context;
    const { ns, repo, proxy, create, handle } = await withBackend(context);
    await startStrictWorker(context, ns);
    await create({ workflowType: { name: 'pinnedShort' }, input: { payloads: [sealed(1)] } });
    const often = { intervals: [{ every: '2s' }], workflow: { ...workflow, type: 'pinnedShort' } };
    expect(await repo.commit({ nightly: often, second: nightly }).run()).toMatchObject({ code: 0 });
    await waitUntil(
      'a run to complete',
      async () => (await ns.client.workflow.count('ExecutionStatus = "Completed"')).count,
    );
    await handle.pause();
    expect(JSON.stringify(proxy.writes().map(({ request }) => request))).not.toContain('"memo"');
  });

  test.for([
    ['adopted', { memo: { fields: { [OWNER]: toPayload(US) } } }, {}],
    ['created', {}, { memo: { fields: { [OWNER]: toPayload(US) } } }],
  ])('takes up one that version 0.1 %s, with no mark left in its workflow', async ([, start, request], context) => {
    const { expect } = context;
    const { repo, create, read, live } = await withBackend(context);
    await create(start, request);
    expect(await repo.commit({ nightly: { cron: ['0 2 * * * 2090'], workflow } }).run()).toMatchObject({
      ...did('mark'),
      reasons: ['in-sync'],
    });
    expect((await read()).action.startWorkflow.memo).toBeNull();
    expect(await live()).toMatchObject({ marks: { owner: US }, irreplaceable: undefined });
  });

  test('lists long marks, and changes nothing else with them', async (context) => {
    const { expect } = context;
    const { create, read, live, mark, list, handle } = await withBackend(context);
    const holidays = Array.from({ length: 12 }, (_, day) => ({ month: '1', dayOfMonth: `${day + 1}`, hour: '*' }));
    await create({ workflowRunTimeout: { seconds: 60 } }, {}, { cronString: ['0 0 * * *'], excludeCalendar: holidays });
    const [before, times] = [asJson(await read()), (await handle.describe()).info.nextActionTimes];
    const marks = { owner: 'é "'.repeat(85), claim: 'c'.repeat(255), holder: 'h'.repeat(255), rest: 'r'.repeat(200) };
    await mark({ gone: 'soon' });
    await mark(marks);
    const after = asJson(await read());
    after.spec.excludeStructuredCalendar = after.spec.excludeStructuredCalendar.filter(({ comment }) => !comment);
    expect(after).toEqual(before);
    expect((await live()).kept).toEqual(['exclude', 'workflow.timeouts.run']);
    await waitUntil('the list', async () => (await list())[0]?.marks.rest);
    expect(await list()).toEqual([{ name: 'nightly', workflowType: 'report', marks }]);

    await handle.update((schedule) => schedule);
    expect((await live()).marks).toEqual(marks);
    expect((await handle.describe()).info.nextActionTimes).toEqual(times);
  });

  test('pauses with its marks, keeps a person’s pause, and notices a stale token', async (context) => {
    const { expect } = context;
    const { ns, repo, read, live, mark, handle } = await withBackend(context);
    await repo.commit({ nightly: { ...nightly, workflow: { ...workflow, input: [1], retry: {} } } }).run();
    const { marks } = await live();
    await mark({ ...marks, left: 'today' }, true);
    expect(await live()).toMatchObject({ isPausedByUs: true, irreplaceable: undefined });
    await mark(marks);
    await handle.unpause();
    expect(await repo.run()).toMatchObject({ ...did(), reasons: ['in-sync'] });
    await handle.pause('incident');
    await mark(marks, true);
    expect((await read()).state).toMatchObject({ paused: true, notes: 'incident' });
    expect((await live()).irreplaceable).toBe('it has a pause that Git did not make');

    const racing = {
      describeSchedule: (request) => ns.service.describeSchedule(request),
      updateSchedule: (request) => handle.unpause().then(() => ns.service.updateSchedule(request)),
    };
    const backend = scheduleBackend({ temporal: { call: (_, send) => send({ workflowService: racing }) } });
    const action = { ...(await live()), type: 'mark-schedule', namespace: ns.name, name: 'nightly', marks: {} };
    await expect(backend.write(action)).rejects.toThrow(/did not apply|conflict token/);
  });
});
