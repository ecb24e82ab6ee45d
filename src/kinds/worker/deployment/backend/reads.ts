import type { Connections, RateClass, Services } from '../../../../clients/temporal/connections.js';
import { countRunning, countUnpinned, lastClosed, pinnedCounter } from '../../../../clients/temporal/counts.js';
import { factOf } from '../../../../clients/temporal/errors.js';
import { endpointFeeds, scheduleFeeds } from '../../../../clients/temporal/feeds.js';
import { pagesOf } from '../../../../clients/temporal/pages.js';
import { ServerClock, SYSTEM_QUEUE } from '../../../../clients/temporal/server-clock.js';
import type { Fact, Scope } from '../../../../core/facts.js';
import type { Backend } from '../../../../core/ports.js';
import { sampler } from '../../analysis/backend/samples.js';
import type { Mover } from '../../moves/backend/moves.js';
import { isMoveRead } from '../../moves/reads.js';
import { readFailure } from '../../rollout/backend/failure.js';
import type { Read } from '../../types.js';
import { busySlots } from '../../versions/backend/heartbeats.js';
import type { MoveReads, Queue, QueueRef, WorkerReads } from '../facts.js';
import { backlogOf, deploymentOf, drainedAtOf, QUEUE_TYPES, queueOf, runOf, versionQueuesOf } from './decode.js';
import { notesOf, versionDescriber } from './describe-version.js';
import { oldestStart } from './pinned-runs.js';

type Answered = Exclude<keyof WorkerReads, 'clock' | keyof MoveReads>;

export async function listDeployments(connections: Connections, scope: Scope): Promise<string[]> {
  const pages = pagesOf((nextPageToken) => {
    const request = { namespace: scope.namespace, nextPageToken };
    return connections.call(scope, (to) => to.workflowService.listWorkerDeployments(request), 'visibility');
  });
  // A name can come twice, on two pages.
  const names = new Set<string>();
  for await (const page of pages) for (const { name } of page.workerDeployments) if (name) names.add(name);
  return [...names].sort();
}

function pollTimes({ pollers }: Queue): number[] {
  return pollers.map(({ lastSeenAt }) => lastSeenAt);
}

/** `now` is the clock that the planner is given. */
export function workerReader(
  connections: Connections,
  now: () => number,
  mover: Mover,
): Backend<Read<keyof WorkerReads>>['read'] {
  const countPinned = pinnedCounter(connections);
  const sample = sampler(connections);
  const describeVersion = versionDescriber(connections);
  const clock = new ServerClock(now);

  function describeQueue(read: Scope & QueueRef, reportStats = false) {
    const taskQueueType = QUEUE_TYPES.indexOf(read.queueType);
    const request = { namespace: read.namespace, taskQueue: { name: read.queue }, taskQueueType, reportStats };
    return connections.call(read, ({ workflowService }) => workflowService.describeTaskQueue(request));
  }

  async function readClock(scope: Scope): Promise<Fact<number>> {
    const fact = await factOf(() => describeQueue({ ...scope, ...SYSTEM_QUEUE }).then(queueOf));
    if (fact.state === 'known') clock.sawSystemPollers(scope, pollTimes(fact.value));
    return clock.lead(scope);
  }

  async function answer(read: Read<Answered>): Promise<WorkerReads[Answered]['gives']> {
    const { namespace } = read;
    const call = <T>(send: (service: Services['workflowService']) => Promise<T>, rateClass?: RateClass) =>
      connections.call(read, ({ workflowService }) => send(workflowService), rateClass);
    switch (read.type) {
      case 'deployments':
        return listDeployments(connections, read);
      case 'deployment': {
        const request = { namespace, deploymentName: read.deployment };
        const deployment = deploymentOf(
          await call((service) => service.describeWorkerDeployment(request), 'deployments'),
        );
        clock.saw(read, [deployment.currentChangedAt, deployment.rampChangedAt]);
        return deployment;
      }
      case 'version':
        return describeVersion(read, true).then(versionQueuesOf);
      case 'notes':
        return describeVersion(read).then(notesOf);
      case 'drainage':
        return { drainedAt: drainedAtOf((await describeVersion(read)).workerDeploymentVersionInfo?.drainageInfo) };
      case 'queue': {
        const queue = queueOf(await describeQueue(read));
        clock.saw(read, pollTimes(queue));
        return queue;
      }
      case 'backlog':
        return describeQueue(read, true).then(backlogOf);
      case 'pinned':
        return countPinned(read);
      case 'samples':
        return sample(read);
      case 'oldest':
        return oldestStart(connections, read);
      case 'busy-slots':
        return Math.max(...(await Promise.all([busySlots(connections, read), mover.search.leftBehind(read)])));
      case 'unpinned':
        return countUnpinned(connections, read, read.queue);
      case 'running':
        return countRunning(connections, read);
      case 'last-closed':
        return lastClosed(connections, read);
      case 'schedules':
        return scheduleFeeds(connections, read);
      case 'nexus-endpoints':
        return endpointFeeds(connections, read);
      case 'server-version':
        return (await call((service) => service.getSystemInfo({}))).serverVersion;
      case 'failure':
        return readFailure(connections, read);
      case 'workflow': {
        const request = { namespace, execution: { workflowId: read.workflowId } };
        return call((service) => service.describeWorkflowExecution(request)).then(runOf);
      }
    }
  }

  return (read) =>
    read.type === 'clock'
      ? readClock(read)
      : factOf<unknown>(() => (isMoveRead(read) ? mover.read(read) : answer(read)));
}
