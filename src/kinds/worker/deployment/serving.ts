import { count } from '../../../core/words.js';
import type { Item } from '../types.js';
import { anyRecent } from './clock.js';
import {
  describeQueues,
  isRetiredQueue,
  nameQueues,
  pollersOf,
  queuesOf,
  routesElsewhere,
  totalBacklog,
} from './queues.js';
import { servingBuild, type WorkerState } from './state.js';

/** Says so if Current has no pollers on a queue where its work waits. A worker that is only pruned is not ours to judge. */
export function checkServing(state: WorkerState): Item[] {
  const { worker } = state;
  const buildId = servingBuild(state);
  if (buildId === undefined || (worker.buildId === undefined && !worker.resource)) return [];
  const [queues = []] = queuesOf(state, [buildId]);
  const waiting = queues.filter((queue) => queue.backlog > 0 && !isRetiredQueue(state, queue));
  const unserved = describeQueues(state, waiting).filter(
    (queue) => !routesElsewhere(state, queue) && !anyRecent(state, pollersOf(state, queue, buildId)),
  );
  if (unserved.length === 0) return [];
  const tasks = count(totalBacklog(unserved), 'task');
  const message = `${buildId} is Current, but none of its workers polls ${nameQueues(unserved)}, where the backlog is ${tasks}. Start its workers, or roll back.`;
  return [{ reason: 'current-unpolled', message, buildId }];
}

/** Where a controller or another installation moves the traffic, Git's build is still on its way until it is Current. */
export function whileOthersRoute({ worker, target, deployment }: WorkerState, item: Item): Item {
  if (worker.routing || target === undefined || target === deployment.current || item.buildId !== target) return item;
  const router = worker.follower ? 'another installation' : 'the controller';
  return { ...item, health: 'Progressing', message: `${item.message} It waits for ${router} to make it Current.` };
}
