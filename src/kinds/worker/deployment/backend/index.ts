import type { Connections } from '../../../../clients/temporal/connections.js';
import { factOf } from '../../../../clients/temporal/errors.js';
import { pagesOf } from '../../../../clients/temporal/pages.js';
import { type ServerClock, SYSTEM_QUEUE } from '../../../../clients/temporal/server-clock.js';
import type { Fact, Scope } from '../../../../core/facts.js';
import type { DeploymentAction, DeploymentReads, Queue, QueueRef } from '../facts.js';
import { countRunning, countUnpinned, pinnedCounter } from './counts.js';
import { deploymentOf, QUEUE_TYPES, queueOf, versionQueuesOf } from './decode.js';
import { notesOf, type VersionDescriber } from './describe-version.js';
import type { BackendPart } from './part.js';
import { routingRequest } from './routing.js';
import { createVersion, writeNotes } from './write-notes.js';
export function deploymentBackend(
  temporal: Connections,
  clock: ServerClock,
  describeVersion: VersionDescriber,
): BackendPart<Omit<DeploymentReads, 'clock'>, DeploymentAction> {
  return {
    reads: {
      deployments: (read) => listDeployments(temporal, read),
      async deployment(read) {
        const request = { namespace: read.namespace, deploymentName: read.deployment };
        const deployment = deploymentOf(
          await temporal.call(read, (to) => to.workflowService.describeWorkerDeployment(request), 'deployments'),
        );
        clock.saw(read, [deployment.currentChangedAt, deployment.rampChangedAt]);
        return deployment;
      },
      version: (read) => describeVersion(read, true).then(versionQueuesOf),
      notes: (read) => describeVersion(read).then(notesOf),
      async queue(read) {
        const queue = queueOf(await describeQueue(temporal, read));
        clock.saw(read, pollTimes(queue));
        return queue;
      },
      pinned: pinnedCounter(temporal),
      unpinned: (read) => countUnpinned(temporal, read, read.queue),
      running: (read) => countRunning(temporal, read),
      'server-version': async (read) =>
        (await temporal.call(read, (to) => to.workflowService.getSystemInfo({}))).serverVersion,
    },
    writes: {
      'create-version': (action) => createVersion(temporal, action),
      'write-notes': (action) => writeNotes(temporal, action),
      'set-manager'(action) {
        const request = { ...routingRequest(action), managerIdentity: action.manager };
        return temporal.call(action, (to) => to.workflowService.setWorkerDeploymentManager(request));
      },
    },
  };
}

export async function readClock(temporal: Connections, clock: ServerClock, scope: Scope): Promise<Fact<number>> {
  const fact = await factOf(() => describeQueue(temporal, { ...scope, ...SYSTEM_QUEUE }).then(queueOf));
  if (fact.state === 'known') clock.sawSystemPollers(scope, pollTimes(fact.value));
  return clock.lead(scope);
}

export function describeQueue(temporal: Connections, read: Scope & QueueRef, reportStats = false) {
  const taskQueueType = QUEUE_TYPES.indexOf(read.queueType);
  const request = { namespace: read.namespace, taskQueue: { name: read.queue }, taskQueueType, reportStats };
  return temporal.call(read, (to) => to.workflowService.describeTaskQueue(request), 'queues');
}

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
