import { rmSync } from 'node:fs';
import { afterAll, describe, type TestContext, test } from 'vitest';
import { workerBackend } from '../../../../src/kinds/worker/backend.js';
import { fleet, steps } from '../../../engine/fleet.js';
import { cli, skewed, tempDir } from '../../../support/cli.js';
import { ORDERS, Repo, TAKE_OVER } from '../../../support/package.js';
import { freePort, start, waitForServer } from '../../../support/process.js';
import { findProgram, missing } from '../../../support/programs.js';
import { startProxy } from '../../../support/proxy.js';
import { startTemporal, type TestNamespace, waitUntil } from '../../../support/temporal.js';

// What each source sees on the real servers. The rules that judge it are in the tables beside this file.

process.env.HEARTBEATS = '1';
const temporal = await startTemporal({
  dynamicConfig: { 'matching.PollerHistoryTTL': undefined, 'matching.longPollExpirationInterval': '20s' },
});
afterAll(() => temporal.stop());

const numbered = (prefix: string, length: number) => Array.from({ length }, (_, index) => `${prefix}-${index}`);
const analysisOf = ({ report }) => report.workers[0].analysis;
const worker = (buildId: string, percentage: number, analysis = {}, pause = '1h') => ({
  orders: { buildId, ...TAKE_OVER, rollout: { ...steps(pause, percentage), analysis } },
});

/** A package whose calls to Temporal can be counted. */
async function proxied(ns: TestNamespace, { onTestFinished }: TestContext) {
  const proxy = await startProxy(ns.address);
  onTestFinished(() => proxy.stop());
  const queries = () => proxy.calls.filter(({ method }) => method === 'QueryWorkflow').length;
  return { proxy, queries, repo: new Repo({ name: ns.name, address: proxy.address }) };
}

async function serve(ns: TestNamespace, buildId: string, taskQueueType = 1) {
  await ns.setCurrent(ORDERS, buildId);
  await routed(ns, taskQueueType, (info) => info?.currentDeploymentVersion?.buildId === buildId);
}

async function ramp(ns: TestNamespace, buildId: string, percentage: number, taskQueueType = 1) {
  await ns.setManager(ORDERS, 'temporal-gitops/shop/shop');
  await ns.setRamping(ORDERS, buildId, percentage);
  await routed(ns, taskQueueType, (info) => info?.rampingVersionPercentage === percentage);
}

function routed(ns: TestNamespace, taskQueueType: number, isThere) {
  const request = { namespace: ns.name, taskQueue: { name: ORDERS }, taskQueueType };
  return waitUntil('the routing to reach the queue', async () =>
    isThere((await ns.service.describeTaskQueue(request)).versioningInfo),
  );
}

function counted(ns: TestNamespace, query: string, least: number) {
  return waitUntil(`${least} runs with ${query}`, async () => (await ns.client.workflow.count(query)).count >= least);
}

async function openIdle(ns: TestNamespace, buildId: string, workflowIds: string[]) {
  for (const workflowId of workflowIds)
    await ns.client.workflow.start('autoUpgradeIdle', { workflowId, taskQueue: ORDERS });
  await counted(ns, `TemporalWorkerDeploymentVersion = '${ORDERS}:${buildId}'`, workflowIds.length);
}

/** Sweeps until a pass has the item. */
const sweepUntil = (repo: Repo, reason: string) =>
  waitUntil(reason, async () => (await repo.sweep()).item(reason), { interval: 1000 });

describe.concurrent('replay', () => {
  test('one idle run that the new build cannot replay rejects it, and its history does not grow', async (context) => {
    const { expect } = context;
    const { ns, start } = await fleet(temporal, context);
    await Promise.all([start('v1'), start('v2', { env: { FAULT: 'changed' } })]);
    await serve(ns, 'v1');
    await openIdle(ns, 'v1', ['idle']);
    const lengthOf = async () => (await ns.client.workflow.getHandle('idle').describe()).historyLength;
    const before = await lengthOf();
    const { repo, queries } = await proxied(ns, context);
    await repo.commit(worker('v2', 100)).plan();
    expect(queries()).toBe(0);

    const { item, report } = await repo.sweep('--wait', '--timeout', '2m');
    expect(item('rejected').message).toContain('it could not replay 1 earlier run that Current can');
    expect(item('rejected').message).toContain('(such as idle)');
    expect(JSON.stringify(report)).not.toContain('TMPRL1100');
    expect(await ns.routing(ORDERS)).toMatchObject({ current: 'v1', ramping: undefined });
    expect([await lengthOf(), queries()]).toEqual([before, 2]);
  });

  test('a run that Current cannot replay either rejects nothing, idle or woken, with the ledger lost', async (context) => {
    const { expect } = context;
    const { ns, start } = await fleet(temporal, context);
    const changed = { env: { FAULT: 'changed' } };
    await Promise.all([start('v0'), start('v1', changed), start('v2', changed)]);
    await serve(ns, 'v0');
    await openIdle(ns, 'v0', ['broken']);
    await serve(ns, 'v1');
    await openIdle(ns, 'v1', ['sound']);
    const { repo, queries } = await proxied(ns, context);
    repo.commit(worker('v2', 100));
    await waitUntil('the runs to be asked', async () => analysisOf(await repo.sweep())?.candidate.replayedRuns === 1);

    rmSync(repo.ledger);
    await ns.client.workflow.getHandle('broken').signal('wake');
    const analysis = await waitUntil('its task to fail', async () => {
      const analysis = analysisOf(await repo.sweep());
      return analysis.candidate.failingTasks === 1 && analysis;
    });
    expect(analysis).toMatchObject({
      verdict: 'inconclusive',
      candidate: { replayedRuns: 1, replayErrors: 0 },
      current: { replayedRuns: 1, replayErrors: 1 },
    });
    // Both were asked before the ramp, and the sound one once more, however many passes looked.
    expect(queries()).toBe(3);
  });

  test('one woken run whose task fails rejects the build, under a ramp that was set by hand', async (context) => {
    const { ns, repo, start } = await fleet(temporal, context);
    await Promise.all([start('v1'), start('v2', { env: { FAULT: 'changed' } })]);
    await serve(ns, 'v1');
    await openIdle(ns, 'v1', ['woken']);
    await ramp(ns, 'v2', 100);
    await ns.client.workflow.getHandle('woken').signal('wake');
    const { message } = await sweepUntil(repo.commit(worker('v2', 100)), 'rejected');
    context.expect(message).toContain('it could not replay 1 earlier run that Current can');
  });
});

describe.concurrent('a build that runs only activities', () => {
  /** Its callers are unversioned, and on another queue. */
  async function setUp(context: TestContext, FAULT?: string) {
    const { ns, start } = await fleet(temporal, context);
    const [v2] = await Promise.all([
      start('v2', { env: { ACTIVITIES_ONLY: '1', FAULT } }),
      start('v1', { env: { ACTIVITIES_ONLY: '1' } }),
      start(undefined, { taskQueue: 'callers' }),
    ]);
    await serve(ns, 'v1', 2);
    const options = { taskQueue: 'callers', args: [{ queue: ORDERS, takes: 0 }] };
    const call = (workflowIds: string[]) =>
      Promise.all(workflowIds.map((workflowId) => ns.client.workflow.start('pinnedOrder', { ...options, workflowId })));
    return { ns, v2, call, ...(await proxied(ns, context)) };
  }

  test('is rejected by its callers’ pending activities, on a server with no heartbeats', async (context) => {
    const { ns, call, repo, proxy } = await setUp(context, 'activity');
    proxy.inject({ on: 'ListWorkers', fault: { code: 12, message: 'unknown method' }, times: Infinity });
    const base = repo.commit(worker('v1', 50)).path;
    const blind = await repo.commit(worker('v2', 50)).plan();
    context.expect(blind.item('analysis-blind').message).toContain('Temporal has no heartbeats of its workers');
    const { stdout } = await cli(['diff', base, repo.path]);
    context.expect(stdout).toContain('50% for 1h → Current, but its analysis will see nothing in Temporal');
    context.expect(stdout).not.toContain('with analysis');

    await ramp(ns, 'v2', 50, 2);
    await call(numbered('order', 24));
    const { message } = await sweepUntil(repo, 'rejected');
    context.expect(message).toContain('at 50% its activities failed more often than Current’s');
    context
      .expect(message)
      .toMatch(/\d+ activities on v2, \d+ failing.* \(such as order-.*; \d+ activities on v1, none failing/);
  });

  test('passes on its callers’ histories or on its heartbeats alone, and shows its queue’s backlog', async (context) => {
    const { expect } = context;
    const { ns, v2, call, repo, proxy } = await setUp(context);
    await call(['early']);
    await counted(ns, "ExecutionStatus = 'Completed'", 1);
    expect((await repo.commit(worker('v2', 50, { minSamples: 3 })).plan()).item('analysis-blind')).toBeUndefined();
    await ramp(ns, 'v2', 50, 2);
    expect(analysisOf(await repo.plan())).toMatchObject({ verdict: 'inconclusive', candidate: { activities: 0 } });
    await call(numbered('order', 12));
    await counted(ns, "ExecutionStatus = 'Completed'", 13);

    const noBeats = proxy.inject({
      on: 'ListWorkers',
      fault: { code: 12, message: 'unknown method' },
      times: Infinity,
    });
    const { verdict, candidate, current } = analysisOf(await repo.plan());
    expect([verdict, candidate.activities + current.activities]).toEqual(['passing', 12]);
    noBeats.remove();

    proxy.rewrite('ListWorkflowExecutions', (answer) => {
      answer.executions = [];
    });
    // The workers beat every second, so a plan must fall just after a call.
    let index = 0;
    await waitUntil('the heartbeats to show enough', async () => {
      const [pass] = await Promise.all([repo.plan(), call(numbered(`late-${index++}`, 4))]);
      return analysisOf(pass).verdict === 'passing';
    });

    await v2.stop();
    await call(numbered('order', 12));
    // A plan would stop at the workers that have gone, so the source is asked by itself.
    const { read } = workerBackend({
      temporal: { call: (_, send) => send({ workflowService: ns.service }) },
      now: Date.now,
    });
    const step = { namespace: ns.name, deployment: ORDERS, buildId: 'v2', current: 'v1', since: 1, minSamples: 1 };
    const ask = { type: 'samples', ...step, queues: [], activityQueues: [ORDERS], ignoredTypes: [] };
    const { fleets, calls } = await waitUntil('a backlog, and Current’s calls', async () => {
      const { activities } = (await read(ask)).value;
      return activities.fleets.candidate.backlogAge > 0 && activities.calls.current.length > 0 && activities;
    });
    // The backlog is v2's alone, but Temporal shows it for both.
    expect(fleets.current.backlogAge).toBeGreaterThan(0);
    expect(calls.current.filter(({ state, waited }) => state === 'done' && !(waited >= 0))).toEqual([]);
    expect(fleets.current.beats).toMatchObject([{ isFull: false, total: { failed: 0 } }]);
    expect(fleets.current.beats[0].total.done).toBeGreaterThanOrEqual(current.activities);
  });
});

describe.skipIf(missing('prometheus'))('a real Prometheus', () => {
  test('holds a step or rejects a build, and takes its ID as text', async ({ expect, onTestFinished }) => {
    const address = `127.0.0.1:${await freePort()}`;
    const cwd = tempDir({ 'prometheus.yml': '{}' });
    const server = start(findProgram('prometheus'), [`--web.listen-address=${address}`], { cwd });
    onTestFinished(() => void server.kill('SIGKILL'));
    const ns = await temporal.namespace();
    const buildId = 'v2`+(.*)$&';
    await ns.history(ORDERS, ['v1']);
    await ns.register(ORDERS, buildId);
    await ramp(ns, buildId, 50);
    await waitForServer(
      'Prometheus',
      server,
      async () => (await fetch(`http://${address}/-/ready`).catch(() => {}))?.ok,
    );

    const repo = new Repo(ns);
    const sweep = (query: string, lead = 0) => {
      const metrics = [{ name: 'declines', prometheus: `http://${address}`, query, max: 5 }];
      repo.commit(worker(buildId, 50, { metrics, inconclusive: 'proceed' }));
      return repo.run(['apply'], [], skewed(lead));
    };
    expect((await sweep('sum(rate(declines{')).item('rollout-unreadable').message).toMatch(
      /declines: .* HTTP 400: .*parse error/,
    );
    const empty = analysisOf(await sweep('sum(declines{build=~`$BUILD_ID`}) or vector(0) / 0'));
    expect([empty.candidate.metrics, empty.current.metrics]).toEqual([{}, {}]);

    // It has a series only for the label that it is given, which makes 9 for the new build and 1 for Current.
    const labelled = (value: number, text: string) => `label_replace(vector(${value}), "build", ${text}, "", "")`;
    const query = `(${labelled(1, '"v1"')} and absent(none{build='$BUILD_ID'})) or (${labelled(9, '"v2`+(.*)$$&"')} and absent(none{build=\`$BUILD_ID\`}))`;
    const once = await sweep(query);
    // Only `apply` calls an address that a manifest names.
    const served = async () =>
      (await (await fetch(`http://${address}/metrics`)).text()).match(
        /^prometheus_http_requests_total.*query_range.*$/gm,
      );
    const before = await served();
    for (const pass of [await repo.plan(), await repo.run(['resume', 'orders'])])
      expect(analysisOf(pass).candidate.metrics).toBeUndefined();
    expect(await served()).toEqual(before);
    expect(analysisOf(once)).toMatchObject({
      verdict: 'inconclusive',
      candidate: { metrics: { declines: 9 } },
      current: { metrics: { declines: 1 } },
    });
    expect((await sweep(query, 61_000)).item('rejected').message).toContain(
      'the metric declines was out of bounds (max 5) for a minute',
    );
  });
});
