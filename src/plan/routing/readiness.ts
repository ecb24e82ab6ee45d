import type { VersionQueue } from '../../model/facts.js';
import type { Item } from '../../model/item.js';
import {
  describeQueues,
  isSameQueue,
  nameQueues,
  pollersOf,
  queuesInUse,
  queuesOf,
  queuesOfListed,
  routesElsewhere,
} from '../evidence.js';
import { podsBeforeTraffic } from '../pods.js';
import { anyRecent } from '../server-time.js';
import { servingBuild, type View, versionOf } from '../view.js';

interface Readiness {
  /** Set while the build must take no traffic: what it waits for, or the step that gets it there. */
  readonly blocker?: Item | undefined;
  /** A queue of Current's that the build does not poll was excused. */
  readonly excused: boolean;
  /** Unversioned workers poll one of its queues. */
  readonly unversioned: boolean;
}

interface Demand {
  /** An earlier build is known not to poll what was added since, so that others still poll such a queue does not matter. */
  readonly goingBack: boolean;
  /** Whether its pods must have reached Current's size. */
  readonly fullSize: boolean;
}

/** Whether a build can serve. The server would route to one whose workers died minutes ago. */
export function readinessOf(view: View, buildId: string, { goingBack, fullSize }: Demand): Readiness {
  const serving = servingBuild(view);
  const [own = []] = queuesOf(view, versionOf(view, buildId) ? [buildId] : []);
  // Without Current's queues, nothing shows what the build has to poll.
  const inherited = serving === undefined ? [] : queuesOfListed(view, serving);
  const isOwn = (queue: VersionQueue) => own.some((other) => isSameQueue(queue, other));
  const all = describeQueues(view, [
    ...inherited,
    ...own.filter((queue) => !inherited.some((other) => isSameQueue(queue, other))),
  ]);

  const unpolled = all.filter((queue) => !anyRecent(view, pollersOf(view, queue, buildId)));
  const retired = view.worker.routing?.rollout.retiredQueues ?? [];
  const wanted = unpolled.filter(
    (queue) => !retired.includes(queue.queue) && (isOwn(queue) || !routesElsewhere(view, queue)),
  );
  const alive = own.length > 0 && unpolled.length < all.length;
  // A queue is idle only if nothing polls it either: else its new worker may just be slower to start than the others.
  const quiet = wanted.filter(
    (queue) => alive && ((goingBack && !isOwn(queue)) || (queue.addRate === 0 && !anyRecent(view, queue.pollers))),
  );
  const inUse = queuesInUse(view, quiet);
  const missing = wanted.filter((queue) => !quiet.includes(queue) || inUse.includes(queue));

  const pods = podsBeforeTraffic(view, buildId, fullSize);
  const silent =
    missing.length > 0
      ? `it has no recent poller on ${nameQueues(missing)}`
      : 'it has no recent poller on any task queue';
  const gaps = [...pods.gaps, ...(missing.length > 0 || !alive ? [silent] : [])];
  const hint =
    alive && missing.some((queue) => !isOwn(queue))
      ? ' List a queue that it drops on purpose in rollout.retiredQueues.'
      : '';
  const waiting: Item = {
    reason: 'awaiting-target',
    message: `Traffic waits for ${buildId}: ${gaps.join('; ')}.${hint}`,
  };
  return {
    blocker: pods.scaleUp ?? (gaps.length > 0 ? waiting : undefined),
    excused: unpolled.length > 0,
    unversioned: all.some((queue) => isOwn(queue) && anyRecent(view, pollersOf(view, queue, undefined))),
  };
}
