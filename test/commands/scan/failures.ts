// Makes runs fail with bare calls, which cost far less than an SDK worker.
import { type TestNamespace, waitUntil } from '../../support/temporal.js';

const [VERSIONED, PINNED, SCHEDULE_ACTIVITY] = [2, 1, 1];
const HOUR = { seconds: 3600 as never };

function pollerOf(ns: TestNamespace, deploymentName: string, buildId: string, queue = deploymentName) {
  const deploymentOptions = { deploymentName, buildId, workerVersioningMode: VERSIONED };
  return { namespace: ns.name, identity: 'test', taskQueue: { name: queue, kind: 1 }, deploymentOptions };
}

function take<T extends { taskToken: Uint8Array }>(ns: TestNamespace, poll: () => Promise<T>): Promise<T> {
  return waitUntil('a task', async () => {
    const task = await ns.client.withDeadline(Date.now() + 70_000, poll);
    return task.taskToken.length > 0 ? task : undefined;
  });
}

/** Fails the one workflow task that waits for a build. */
export async function failTask(ns: TestNamespace, deployment: string, buildId: string) {
  const poller = pollerOf(ns, deployment, buildId);
  const { taskToken } = await take(ns, () => ns.service.pollWorkflowTaskQueue(poller));
  await ns.service.respondWorkflowTaskFailed({ ...poller, taskToken, failure: { message: 'It throws.' } });
}

/** Starts a run of type `Bill` on a queue that nothing else uses, and fails the first attempt of its activity. */
export async function failActivity(ns: TestNamespace, deployment: string, buildId: string, taskQueue: string) {
  const poller = pollerOf(ns, deployment, buildId, taskQueue);
  const [handle, { taskToken }] = await Promise.all([
    ns.startPinned(deployment, buildId, { taskQueue, workflowType: 'Bill', workflowTaskTimeout: '2m' }),
    take(ns, () => ns.service.pollWorkflowTaskQueue(poller)),
  ]);
  const scheduleActivityTaskCommandAttributes = {
    activityId: '1',
    activityType: { name: 'charge' },
    taskQueue: poller.taskQueue,
    startToCloseTimeout: HOUR,
  };
  const commands = [{ commandType: SCHEDULE_ACTIVITY, scheduleActivityTaskCommandAttributes }];
  await ns.service.respondWorkflowTaskCompleted({ ...poller, taskToken, commands, versioningBehavior: PINNED });
  const activity = await take(ns, () => ns.service.pollActivityTaskQueue(poller));
  const failure = { message: 'It throws.', applicationFailureInfo: {} };
  await ns.service.respondActivityTaskFailed({ ...poller, taskToken: activity.taskToken, failure });
  return handle;
}
