import { ORDERS, Repo } from '../../../support/package.js';
import { proxyFor } from '../../../support/proxy.js';
import { waitUntil } from '../../../support/wait.js';
import { startWorker } from '../../../support/worker.js';

export const SET_OVERRIDE = 'UpdateWorkflowExecutionOptions';

/** Where no version has to drain. With many workers, the harness's short timers would keep the server busy. */
export const NO_DRAINING = {
  'matching.PollerHistoryTTL': undefined,
  'matching.longPollExpirationInterval': undefined,
  'matching.wv.VersionDrainageStatusVisibilityGracePeriod': '1h',
};

/** The build that a run's override names, if it has one. */
export async function overrideOf(handle) {
  const { versioningInfo } = (await handle.describe()).raw.workflowExecutionInfo;
  return versioningInfo?.versioningOverride?.pinned?.version?.buildId;
}

/** Waits until Temporal's lists show this many running workflows on a build. */
export function listedOn(ns, deployment: string, buildId: string, runs: number) {
  const query = `TemporalWorkerDeploymentVersion = '${deployment}:${buildId}' AND ExecutionStatus = 'Running'`;
  const isListed = async () => (await ns.client.workflow.count(query)).count === runs;
  return waitUntil(`${runs} runs on ${buildId}`, isListed, { timeout: 240_000, interval: 500 });
}

/** Real workers of v1 and v2, each with the fault given for it, and a package that reaches them through a proxy. */
export async function openShop(temporal, context, faults: { v1?: string; v2?: string } = {}) {
  const ns = await temporal.namespace();
  const proxy = await proxyFor(context, ns.address);
  const repo = new Repo({ name: ns.name, address: proxy.address });
  const start = (buildId: string) => startWorker(ns, { deployment: ORDERS, buildId, env: { FAULT: faults[buildId] } });
  const workers = {};
  context.onTestFinished(() => Promise.all(Object.values(workers).map((worker) => worker.stop())));
  for (const buildId of ['v1', 'v2']) workers[buildId] = await start(buildId);
  await ns.setCurrent(ORDERS, 'v1');

  const pendingTask = async (handle) => (await handle.describe()).raw.pendingWorkflowTask;
  const idle = (handle) =>
    waitUntil(`${handle.workflowId} to be idle`, async () => {
      const { pendingWorkflowTask, pendingActivities } = (await handle.describe()).raw;
      return !pendingWorkflowTask && pendingActivities.length === 0;
    });
  const setOptions = ({ workflowId }, workflowExecutionOptions: object, path: string) =>
    ns.service.updateWorkflowExecutionOptions({
      namespace: ns.name,
      workflowExecution: { workflowId },
      identity: 'a person',
      workflowExecutionOptions,
      updateMask: { paths: [path] },
    });

  return {
    ns,
    proxy,
    repo,
    workers,
    start,
    idle,
    setOptions,
    listed: (buildId: string, runs: number) => listedOn(ns, ORDERS, buildId, runs),

    /** Starts a journey on Current, and waits until it is idle. */
    async begin(workflowId: string, { fragile = false, ...options } = {}) {
      const all = { workflowId, taskQueue: ORDERS, args: [{ fragile }], ...options };
      const handle = await ns.client.workflow.start('journey', all);
      await idle(handle);
      return handle;
    },

    /** Sets an override as a person would. Temporal refuses it until the queue knows of a new version. */
    pin(handle, buildId: string) {
      const pinned = { behavior: 1, version: { deploymentName: ORDERS, buildId } };
      const send = () => setOptions(handle, { versioningOverride: { pinned } }, 'versioning_override');
      return waitUntil(`a pin to ${buildId}`, send);
    },

    /** Makes v2 Current, and commits a move to it. v1 must hold this many runs. */
    async commitMove(runs: number, rule = {}, worker = {}) {
      await ns.setCurrent(ORDERS, 'v2');
      await listedOn(ns, ORDERS, 'v1', runs);
      repo.commit({ orders: { buildId: 'v2', moves: [{ from: 'v1', to: 'current', ...rule }], ...worker } });
    },

    /** Sweeps, as the clock would, until `done` says so of a pass. Gives that pass. */
    sweepUntil(what: string, done: (pass) => unknown) {
      const step = async () => {
        const pass = await repo.sweep();
        return (await done(pass)) ? pass : undefined;
      };
      return waitUntil(what, step, { timeout: 200_000, interval: 1000 });
    },

    async step(handle, step: string) {
      await handle.signal('step', step);
      await idle(handle);
    },

    /** Gives the run a step that its build fails, and waits until the task has reached an attempt. */
    async breakTask(handle, attempt: number) {
      await handle.signal('step', 'work');
      await waitUntil(`attempt ${attempt}`, async () => (await pendingTask(handle))?.attempt >= attempt);
    },

    /** Acts as a worker that fails each pending task three times, and then holds it. */
    async holdFailingTasks(buildId: string, runs: number) {
      const deploymentOptions = { deploymentName: ORDERS, buildId, workerVersioningMode: 2 };
      const worker = { namespace: ns.name, identity: 'stuck', deploymentOptions };
      for (let held = 0; held < runs; ) {
        const poll = () => ns.service.pollWorkflowTaskQueue({ ...worker, taskQueue: { name: ORDERS } });
        const { taskToken, attempt } = await ns.client.withDeadline(Date.now() + 70_000, poll);
        if (attempt > 3) held++;
        else if (taskToken.length > 0) await ns.service.respondWorkflowTaskFailed({ ...worker, taskToken });
      }
    },

    /** Ends a journey, and says which build ran its last activity. */
    async finish(handle) {
      await handle.signal('step', 'finish');
      return (await handle.result()).buildId;
    },

    /** How often a run was pinned by a move. */
    async timesPinned(handle) {
      const identities = (await handle.fetchHistory()).events.map(
        (event) => event.workflowExecutionOptionsUpdatedEventAttributes?.identity,
      );
      return identities.filter((identity) => identity?.startsWith('temporal-gitops-move?')).length;
    },
  };
}
