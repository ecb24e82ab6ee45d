import type { Read, Scope, WorkerReads } from '../model/facts.js';
import type { WorkerBackend } from '../model/ports.js';
import type { Connections, Lane, Services } from './connections.js';
import { countUnpinned, pinnedCounter } from './counts.js';
import { deploymentOf, QUEUE_TYPES, queueOf, runOf, versionQueuesOf } from './decode.js';
import { factOf } from './errors.js';

async function listDeployments(connections: Connections, scope: Scope): Promise<string[]> {
  // A name can come twice, on two pages.
  const names = new Set<string>();
  let nextPageToken: Uint8Array = new Uint8Array();
  do {
    const request = { namespace: scope.namespace, nextPageToken };
    const page = await connections.call(scope, (to) => to.workflowService.listWorkerDeployments(request), 'visibility');
    for (const { name } of page.workerDeployments) if (name) names.add(name);
    nextPageToken = page.nextPageToken;
  } while (nextPageToken.length > 0);
  return [...names].sort();
}

export function workerReader(connections: Connections): WorkerBackend['read'] {
  const countPinned = pinnedCounter(connections);

  function answer(read: Read<keyof WorkerReads>): Promise<WorkerReads[keyof WorkerReads]['gives']> {
    const { namespace } = read;
    const call = <T>(send: (service: Services['workflowService']) => Promise<T>, lane?: Lane) =>
      connections.call(read, ({ workflowService }) => send(workflowService), lane);
    switch (read.type) {
      case 'deployments':
        return listDeployments(connections, read);
      case 'deployment': {
        const request = { namespace, deploymentName: read.deployment };
        return call((service) => service.describeWorkerDeployment(request), 'deployments').then(deploymentOf);
      }
      case 'version': {
        const deploymentVersion = { deploymentName: read.deployment, buildId: read.buildId };
        const request = { namespace, deploymentVersion, reportTaskQueueStats: true };
        return call((service) => service.describeWorkerDeploymentVersion(request), 'deployments').then(versionQueuesOf);
      }
      case 'queue': {
        const request = {
          namespace,
          taskQueue: { name: read.queue },
          taskQueueType: QUEUE_TYPES.indexOf(read.queueType),
        };
        return call((service) => service.describeTaskQueue(request)).then(queueOf);
      }
      case 'pinned':
        return countPinned(read);
      case 'unpinned':
        return countUnpinned(connections, read, read.queue);
      case 'workflow': {
        const request = { namespace, execution: { workflowId: read.workflowId } };
        return call((service) => service.describeWorkflowExecution(request)).then(runOf);
      }
    }
  }

  return (read) => factOf(() => answer(read));
}
