import { afterAll, describe, type TestContext, test, vi } from 'vitest';
import { fleet, steps } from '../../engine/fleet.js';
import { startOrders } from '../../support/orders.js';
import { ORDERS, Repo, TAKE_OVER } from '../../support/package.js';
import { startProxy } from '../../support/proxy.js';
import { atFullSize, IS_FULL_SIZE } from '../../support/size.js';
import { startTemporal, type TestNamespace, waitUntil } from '../../support/temporal.js';
import type { Fault } from '../../support/worker/workflows.js';

const temporal = await startTemporal({
  dynamicConfig: {
    'system.numConsecutiveWorkflowTaskProblemsToTriggerSearchAttribute': 2,
    // Nothing is deleted here, and the server's own timers cost less and forget no worker on a busy machine.
    'matching.PollerHistoryTTL': undefined,
    'matching.longPollExpirationInterval': '20s',
  },
});
afterAll(() => temporal.stop());

// Each test starts workflows at a steady rate. With more at once, a busy machine falls behind and never catches up.
vi.setConfig({ maxConcurrency: 3 });

const WAIT = ['--wait', '--timeout', '8m'];
const numbered = (prefix: string, length: number) => Array.from({ length }, (_, index) => `${prefix}-${index}`);

/** A namespace in which v2 has the given fault. With a `current` of null, unversioned workers serve. */
async function setUp(context: TestContext, fault?: Fault, current: string | null = 'v1') {
  const { ns, repo, start } = await fleet(temporal, context);
  await Promise.all([start(current ?? undefined), start('v2', { env: { FAULT: fault } })]);
  if (current) await ns.setCurrent(ORDERS, current);
  await waitUntil('the queue to be served', async () => {
    const { pollers, versioningInfo } = await describeQueue(ns);
    if (current) return versioningInfo?.currentDeploymentVersion?.buildId === current;
    return pollers.some(({ deploymentOptions }) => !deploymentOptions?.buildId);
  });

  /** Starts an order twice a second until the test ends. */
  function stream(workflowType: string, options = {}) {
    context.onTestFinished(startOrders(ns, ORDERS, { workflowType, interval: 500, options }).stop);
  }

  return { ns, repo, start, stream };
}

function commit(repo: Repo, pauseDuration: string, analysis = {}, more = {}) {
  return repo.commit({
    orders: { buildId: 'v2', ...TAKE_OVER, rollout: { ...steps(pauseDuration, 50), analysis, ...more } },
  });
}

/** Puts v2 in a first step of an hour, which only a rejection ends. It spares the cost of a pass. */
async function ramp(ns: TestNamespace, repo: Repo) {
  commit(repo, '1h', {}, steps('1h', 50, 75));
  await ns.setManager(ORDERS, 'temporal-gitops/shop/shop');
  await ns.setRamping(ORDERS, 'v2', 50);
  await waitUntil(
    'the ramp to reach the queue',
    async () => (await describeQueue(ns)).versioningInfo?.rampingVersionPercentage === 50,
  );
}

function describeQueue(ns: TestNamespace) {
  return ns.service.describeTaskQueue({ namespace: ns.name, taskQueue: { name: ORDERS }, taskQueueType: 1 });
}

function counted(ns: TestNamespace, query: string, least: number) {
  return waitUntil(`${least} runs with ${query}`, async () => (await ns.client.workflow.count(query)).count >= least, {
    timeout: 200_000,
    interval: 1000,
  });
}

async function inBatches(names: string[], act: (name: string) => Promise<unknown>) {
  for (let start = 0; start < names.length; start += 15) await Promise.all(names.slice(start, start + 15).map(act));
}

/** Starts idle auto-upgrade runs, and waits until each has completed a task. */
async function open(ns: TestNamespace, workflowIds: string[]) {
  await inBatches(workflowIds, (workflowId) =>
    ns.client.workflow.start('autoUpgradeIdle', { workflowId, taskQueue: ORDERS }),
  );
  await counted(ns, 'TemporalWorkerDeployment IS NOT NULL', workflowIds.length);
}

/** Gives each run a task, for which its worker must replay it. */
function wake(ns: TestNamespace, workflowIds: string[]) {
  return inBatches(workflowIds, (workflowId) => ns.client.workflow.getHandle(workflowId).signal('wake'));
}

const analysisOf = ({ report }) => report.workers[0].analysis;

const WORDS = {
  failedWorkflows: 'failed or timed out',
  failingTasks: 'with a failing workflow task',
};

const FAILS_MORE = 'it failed more often than Current';
const CANNOT_REPLAY = 'it could not replay';

/** Stays in the step until v2 is rejected, with failures of the given kind. */
async function expectRejection(
  { expect }: TestContext,
  ns: TestNamespace,
  repo: Repo,
  kind: keyof typeof WORDS,
  cause = FAILS_MORE,
) {
  const { current } = await ns.routing(ORDERS);
  const pass = await repo.sweep(...WAIT);
  expect(pass.actions).toEqual(['clear-ramp v2']);
  expect(pass.code).toBe(1);
  expect(pass.report.health.status).toBe('Degraded');
  const { message } = pass.item('rejected');
  expect(message).toContain(`v2 is rejected: at 50% ${cause}`);
  const examples = String.raw`\(such as \S+-\d+, \S+-\d+, \S+-\d+\)`;
  const ofCurrent = String.raw`\d+ runs on ${current ?? 'unversioned workers'}`;
  expect(message).toMatch(new RegExp(String.raw`\d+ runs on v2, .*\d+ ${WORDS[kind]}.* ${examples}; ${ofCurrent}`));
  expect(await ns.routing(ORDERS)).toMatchObject({ current, ramping: undefined });
}

describe.concurrent('an analysis', () => {
  test.runIf(IS_FULL_SIZE)(
    'finds replay errors among too many runs to describe, and never passes if the server cannot report them',
    async (context) => {
      const { expect } = context;
      const { ns, stream } = await setUp(context, 'changed');
      const proxy = await startProxy(ns.address);
      context.onTestFinished(() => proxy.stop());
      const repo = new Repo({ name: ns.name, address: proxy.address });
      const woken = numbered('woken', 30);
      await open(ns, [...woken, ...numbered('idle', 105)]);
      await ramp(ns, repo);
      stream('pinnedOrder');
      await counted(ns, `TemporalWorkerDeploymentVersion = '${ORDERS}:v2' AND ExecutionStatus = 'Completed'`, 3);

      const hidden = proxy.rewrite('DescribeNamespace', ({ namespaceInfo }) => {
        namespaceInfo.capabilities.reportedProblemsSearchAttribute = false;
      });
      proxy.calls.length = 0;
      const blind = await commit(repo, '1s', { minSamples: 3 }).plan();
      expect(blind.actions).toEqual([]);
      expect(analysisOf(blind)).toMatchObject({
        verdict: 'inconclusive',
        unseen: [expect.stringMatching(/^replay errors .* TemporalReportedProblems/)],
      });
      const described = proxy.calls.filter(({ method }) => method === 'DescribeWorkflowExecution');
      expect(described.filter(({ request }) => /^(idle|woken)/.test(request.execution.workflowId))).toHaveLength(100);
      hidden.remove();

      // The sample misses the runs that fail, as it would among many thousands.
      proxy.rewrite('ListWorkflowExecutions', (answer, { request }) => {
        if (String(request.query).includes('TemporalReportedProblems')) return;
        answer.executions = answer.executions.filter(({ execution }) => !woken.includes(execution.workflowId));
      });
      await wake(ns, woken);
      await expectRejection(context, ns, commit(repo, '1h'), 'failingTasks', CANNOT_REPLAY);
    },
  );

  const FAULTS = [
    ['throws in a first task', 'first-task'],
    ['throws in a later task', 'later-task'],
    ['cannot replay its own runs', 'unrepeatable'],
  ] as const;

  for (const [index, [what, fault]] of FAULTS.entries()) {
    const [one, other] = index % 2 ? ['autoUpgradeOrder', 'pinnedOrder'] : ['pinnedOrder', 'autoUpgradeOrder'];
    test.for([one, ...atFullSize(other)])(`of %s rejects a build that ${what}`, async (workflowType, context) => {
      const { ns, repo, stream } = await setUp(context, fault);
      await ramp(ns, repo);
      stream(workflowType);
      await expectRejection(context, ns, repo, 'failingTasks');
    });
  }

  test.for([['an earlier build', 'v0'], ...atFullSize(['Current', 'v1'])])(
    'rejects a build that cannot replay the auto-upgrade runs of %s',
    async ([, first], context) => {
      const { ns, repo, start, stream } = await setUp(context, 'changed', first);
      const earlier = numbered('earlier', 30);
      await open(ns, earlier);
      if (first !== 'v1') {
        await start('v1');
        await ns.setCurrent(ORDERS, 'v1');
      }
      await ramp(ns, repo);
      stream('autoUpgradeOrder');
      await wake(ns, earlier);
      // Only of its own runs is it known at once that Current can replay them.
      await expectRejection(context, ns, repo, 'failingTasks', first === 'v1' ? CANNOT_REPLAY : FAILS_MORE);
    },
  );

  test('rejects a first version beside unversioned workers, whose runs time out in their first task', async (context) => {
    const { ns, repo, stream } = await setUp(context, 'first-task', null);
    await ramp(ns, repo);
    stream('pinnedOrder', { workflowExecutionTimeout: '8s' });
    await counted(ns, "ExecutionStatus = 'TimedOut'", 5);
    await expectRejection(context, ns, repo, 'failedWorkflows');
  });

  test('passes a good first version beside unversioned workers', async (context) => {
    const { repo, stream } = await setUp(context, undefined, null);
    stream('autoUpgradeOrder');
    const pass = await commit(repo, '1s', { minSamples: 5 }).sync(...WAIT);
    context.expect(pass.actions).toEqual(['set-manager', 'set-ramp v2', 'set-current v2']);
  });

  test('is inconclusive with no traffic but our own gates and checks, and goes on only if Git says so', async (context) => {
    const { expect } = context;
    const { ns, repo } = await setUp(context);
    const probes = { gate: { workflowType: 'gate' }, check: { workflowType: 'check' } };
    const inconclusive = (pass) => pass.item('analysis-inconclusive') && pass;
    commit(repo, '1s', { minSamples: 1 }, probes);
    const idle = await waitUntil('the pause to pass', async () => inconclusive(await repo.sync()), { interval: 1000 });
    // A build with no runs is judged by its activities for as long as its queue shows some, such as the gate's.
    const tooFew = 'v2 has (finished 0 of the 1 run|been seen to finish 0 of the 1 activity) that a step needs';
    expect(idle.item('analysis-inconclusive').message).toMatch(new RegExp(tooFew));
    expect(idle.report.health.status).toBe('Progressing');
    expect(await ns.routing(ORDERS)).toMatchObject({ current: 'v1', percentage: 50 });

    // The check runs during the step, and does not count as its traffic.
    commit(repo, '1s', { minSamples: 1, inconclusive: 'proceed' }, probes);
    const checking = await repo.sweep();
    expect(checking.actions[0]).toBe('start-workflow v2');
    await counted(ns, "WorkflowType = 'check' AND ExecutionStatus = 'Completed'", 1);
    const passes = [checking, await repo.sweep(...WAIT)];
    const promotion = passes.flatMap(({ report }) => report.actions).find(({ action }) => action === 'set-current');
    expect(promotion.message).toMatch(new RegExp(`The analysis was inconclusive, because ${tooFew}`));
    expect((await ns.routing(ORDERS)).current).toBe('v2');
  });

  test('leaves out ignored types, and counts a workflow that is retried once', async (context) => {
    const { expect } = context;
    const { ns, repo } = await setUp(context, 'workflow');
    await ramp(ns, repo);
    const versioningOverride = { pinnedTo: { deploymentName: ORDERS, buildId: 'v2' } };
    const retry = { maximumAttempts: 3, initialInterval: '10ms' };
    const options = { taskQueue: ORDERS, versioningOverride };
    await ns.client.workflow.start('pinnedOrder', { ...options, workflowId: 'retried', retry });
    await ns.client.workflow.start('pinnedShort', { ...options, workflowId: 'good' });
    await counted(ns, "ExecutionStatus = 'Failed'", 3);
    await counted(ns, "ExecutionStatus = 'Completed'", 1);
    expect(analysisOf(await commit(repo, '1s', { minSamples: 1 }).plan())).toMatchObject({
      verdict: 'inconclusive',
      candidate: { runs: 2, failedWorkflows: 1 },
      workflowIds: ['retried'],
    });
    const ignoring = await commit(repo, '1s', { minSamples: 1, ignoreWorkflowTypes: ['pinnedOrder'] }).plan();
    expect(analysisOf(ignoring)).toMatchObject({ verdict: 'passing', candidate: { runs: 1, failedWorkflows: 0 } });
  });

  test('of several workers at once stays within 10 visibility calls a second', async ({ expect, onTestFinished }) => {
    const ns = await temporal.namespace();
    const proxy = await startProxy(ns.address);
    onTestFinished(() => proxy.stop());
    const keys = numbered('worker', 3);
    await inBatches(keys, async (key) => {
      await ns.history(`shop/${key}`, ['v1']);
      await ns.register(`shop/${key}`, 'v2');
      await ns.setRamping(`shop/${key}`, 'v2', 50);
    });
    const times: number[] = [];
    let first: number;
    proxy.inject({
      on: /./,
      times: Number.POSITIVE_INFINITY,
      fault: ({ method }) => {
        first ??= performance.now();
        if (/^(List|Count)/.test(method)) times.push(performance.now() - first);
      },
    });
    const worker = { buildId: 'v2', rollout: { ...steps('1h', 50), analysis: {} } };
    const repo = new Repo({ name: ns.name, address: proxy.address });
    const { report } = await repo.commit(Object.fromEntries(keys.map((key) => [key, worker]))).plan();
    expect(report.workers.map(({ analysis }) => analysis.verdict)).toEqual(keys.map(() => 'inconclusive'));
    expect(times.length).toBeGreaterThanOrEqual(2 * keys.length);
    // Each call is measured from the start of the pass, because a busy machine can delay calls and then bunch them.
    expect(times.filter((time, index) => index >= 10 * Math.max(1, time / 1000))).toEqual([]);
  });
});
