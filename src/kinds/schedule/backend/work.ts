// The reads that show whether the work that a Schedule starts gets done.

import proto from '@temporalio/proto';
import type { Connections } from '../../../clients/temporal/connections.js';
import { factOf } from '../../../clients/temporal/errors.js';
import { millis } from '../../../clients/temporal/time.js';
import { type Fact, known } from '../../../core/facts.js';
import type { OpenRun, QueueState, Read } from '../types.js';

const { PendingActivityState, PendingWorkflowTaskState, TaskQueueType } = proto.temporal.api.enums.v1;
const QUEUE_TYPES = {
  workflow: TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
  activity: TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
};

export async function readQueue(connections: Connections, read: Read<'schedule-queue'>): Promise<QueueState> {
  const { namespace, queue } = read;
  const request = {
    namespace,
    taskQueue: { name: queue },
    taskQueueType: QUEUE_TYPES[read.queueType],
    reportStats: true,
  };
  const { pollers, versioningInfo, stats } = await connections.call(
    read,
    (to) => to.workflowService.describeTaskQueue(request),
    'queues',
  );
  const isPolled = pollers.length > 0;
  const hasCompleted = async () => {
    const query = `TaskQueue = ${JSON.stringify(queue)} AND ExecutionStatus = "Completed"`;
    const { executions } = await connections.call(
      read,
      (to) => to.workflowService.listWorkflowExecutions({ namespace, query, pageSize: 1 }),
      'visibility',
    );
    return executions.length > 0;
  };
  return {
    isPolled,
    hasServed: isPolled || Boolean(versioningInfo?.currentDeploymentVersion?.buildId) || (await hasCompleted()),
    backlogAge: Number(stats?.approximateBacklogCount ?? 0) > 0 ? millis(stats?.approximateBacklogAge) : undefined,
  };
}

export async function readRun(connections: Connections, read: Read<'schedule-run'>): Promise<Fact<OpenRun>> {
  // With no run ID, because the Schedule also waits for the run's retries and continuations.
  const request = { namespace: read.namespace, execution: { workflowId: read.workflowId } };
  const fact = await factOf(() =>
    connections.call(read, (to) => to.workflowService.describeWorkflowExecution(request)),
  );
  if (fact.state !== 'known') return fact;
  const { workflowExecutionInfo: info, pendingWorkflowTask: task, pendingActivities } = fact.value;
  if (millis(info?.closeTime) !== undefined) return { state: 'absent' };
  const queue = info?.taskQueue ?? '';
  const tasks = [
    ...(task?.state === PendingWorkflowTaskState.PENDING_WORKFLOW_TASK_STATE_SCHEDULED
      ? [{ queue, queueType: 'workflow' as const, since: millis(task.scheduledTime) }]
      : []),
    ...pendingActivities
      .filter(({ state }) => state === PendingActivityState.PENDING_ACTIVITY_STATE_SCHEDULED)
      .map(({ activityOptions, scheduledTime, nextAttemptScheduleTime }) => ({
        queue: activityOptions?.taskQueue?.name || queue,
        queueType: 'activity' as const,
        since: millis(nextAttemptScheduleTime) ?? millis(scheduledTime),
      })),
  ];
  const waits = tasks.flatMap(({ since, ...place }) => (since === undefined ? [] : { ...place, since }));
  return known({ queue, failedTasks: (task?.attempt || 1) - 1, waits });
}
