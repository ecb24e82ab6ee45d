import type { Item } from '../types.js';
import type { WorkerState } from './state.js';

/** Where a controller or another installation moves the traffic, Git's build is still on its way until it is Current. */
export function whileOthersRoute({ worker, target, deployment }: WorkerState, item: Item): Item {
  if (worker.routing || target === undefined || target === deployment.current || item.buildId !== target) return item;
  const router = worker.follower ? 'another installation' : 'the controller';
  return { ...item, health: 'Progressing', message: `${item.message} It waits for ${router} to make it Current.` };
}
