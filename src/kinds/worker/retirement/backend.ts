import { status } from '@grpc/grpc-js';
import type { Connections } from '../../../clients/temporal/connections.js';
import { literal } from '../../../clients/temporal/counts.js';
import { hasCode, unlessGone } from '../../../clients/temporal/errors.js';
import { cloudEndpointsWith, endpointsTo, schedulePages } from '../../../clients/temporal/feeds.js';
import { millis } from '../../../clients/temporal/time.js';
import type { Scope } from '../../../core/facts.js';
import { required } from '../deployment/backend/decode.js';
import { describeQueue } from '../deployment/backend/index.js';
import type { BackendPart } from '../deployment/backend/part.js';
import { setCurrent } from '../deployment/backend/routing.js';
import type { Feed, RetirementAction, RetirementReads } from './facts.js';
export function retirementBackend(temporal: Connections): BackendPart<RetirementReads, RetirementAction> {
  return {
    reads: {
      'last-closed': (read) => lastClosed(temporal, read),
      async backlog(read) {
        const { stats } = await describeQueue(temporal, read, true);
        return Number(required(stats, 'the backlog of the task queue').approximateBacklogCount ?? 0);
      },
      schedules: (read) => scheduleFeeds(temporal, read),
      'nexus-endpoints': (read) => endpointFeeds(temporal, read),
    },
    writes: {
      'unset-current': (action) => setCurrent(temporal, action, { buildId: '' }),
      'park-current': (action) =>
        setCurrent(temporal, action, { buildId: action.buildId, ignoreMissingTaskQueues: true, allowNoPollers: true }),
      'delete-deployment'(action) {
        const request = { namespace: action.namespace, identity: action.identity, deploymentName: action.deployment };
        return temporal.call(action, (to) => to.workflowService.deleteWorkerDeployment(request)).catch(unlessGone);
      },
    },
  };
}

/** Every visibility store lists closed workflows by their close time, latest first. */
async function lastClosed(connections: Connections, read: Scope & { readonly queue: string }): Promise<number> {
  const query = `TaskQueue = ${literal(read.queue)} AND ExecutionStatus != 'Running'`;
  const request = { namespace: read.namespace, query, pageSize: 1 };
  const page = await connections.call(read, (to) => to.workflowService.listWorkflowExecutions(request), 'visibility');
  return millis(page.executions[0]?.closeTime) ?? 0;
}

/** The unpaused Schedules. The list lags and names no queue, so each one is described. */
async function scheduleFeeds(connections: Connections, scope: Scope): Promise<Feed[]> {
  async function feedOf(scheduleId: string): Promise<Feed[]> {
    const request = { namespace: scope.namespace, scheduleId };
    const { schedule } = await connections.call(scope, (to) => to.workflowService.describeSchedule(request));
    const queue = schedule?.action?.startWorkflow?.taskQueue?.name;
    return queue && !schedule.state?.paused ? [{ name: scheduleId, queue }] : [];
  }
  const feeds: Feed[] = [];
  for await (const { schedules } of schedulePages(connections, scope)) {
    feeds.push(...(await Promise.all(schedules.map(({ scheduleId }) => feedOf(scheduleId ?? '')))).flat());
  }
  return feeds;
}

/** A server lists its endpoints only to a system admin. Cloud lists them only through its own API. */
async function endpointFeeds(connections: Connections, scope: Scope): Promise<Feed[] | 'denied'> {
  const unlessDenied = (error: unknown) => {
    if (!hasCode(error, status.PERMISSION_DENIED, status.UNIMPLEMENTED)) throw error;
  };
  const own = await endpointsTo(connections, scope).catch(unlessDenied);
  if (own) return own.map(({ spec }) => ({ name: spec?.name ?? '', queue: spec?.target?.worker?.taskQueue ?? '' }));
  const { namespace } = scope;
  if (!connections.hasCloud || !namespace.includes('.')) return 'denied';
  const inCloud = await cloudEndpointsWith(connections, namespace, { targetNamespaceId: namespace }).catch(
    unlessDenied,
  );
  if (!inCloud) return 'denied';
  return inCloud.flatMap(({ spec }) => {
    const target = spec?.targetSpec?.workerTargetSpec;
    return target?.namespaceId === namespace ? { name: spec?.name ?? '', queue: target.taskQueue ?? '' } : [];
  });
}
