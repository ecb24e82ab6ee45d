import type { Item } from '../model/item.js';
import { describeQueues, type LiveQueue, nameQueues, pollersOf, queuesOf } from './evidence.js';
import { needPresent } from './needs.js';
import { copiesOf } from './pods.js';
import { isRetiredQueue } from './proofs.js';
import { isHandedOver } from './quiet-queues.js';
import { readinessOf } from './routing/readiness.js';
import { anyRecent } from './server-time.js';
import { routingWrite, servingBuild, type View } from './view.js';

/** Makes a removed worker's last Current serve again, if work has arrived that nothing else takes and its pods still exist. */
export function planLateWork(view: View): Item | undefined {
  const { context, entry, authority } = view;
  const buildId = entry?.formerCurrent;
  if (buildId === undefined || context.teardown || authority.heldBy || servingBuild(view) !== undefined)
    return undefined;
  if (view.found !== 'deployment') return undefined;
  const [own = []] = queuesOf(view, [buildId]);
  const queues = describeQueues(view, own);
  if (queues.some((queue) => isHandedOver(view, queue))) return undefined;
  const hasPods =
    copiesOf(view, buildId, 'pods').some(({ terminating }) => !terminating) ||
    queues.some((queue) => anyRecent(view, pollersOf(view, queue, buildId)));
  const waiting = hasPods
    ? queuesWithWork(
        view,
        queues.filter((queue) => !isRetiredQueue(view, queue)),
      )
    : [];
  if (waiting.length === 0) return undefined;

  const why = `It left Git, but new work waits on ${nameQueues(waiting)}`;
  const { blocker, excused } = readinessOf(view, buildId, { goingBack: true, fullSize: false });
  if (blocker?.action) return { ...blocker, buildId, concern: 'cleanup' };
  if (blocker) return { reason: 'retire-busy', message: `${why}. ${blocker.message}`, buildId };
  const action = { type: 'set-current', ...routingWrite(view), buildId, ignoreMissingQueues: excused } as const;
  return { reason: 'retire-undone', message: `${why}, so ${buildId} becomes Current again.`, buildId, action };
}

/** With no Current, new tasks wait for unversioned workers, so they are in the queue's backlog and not in the version's. */
function queuesWithWork({ context, ref: { connection, namespace } }: View, queues: readonly LiveQueue[]): LiveQueue[] {
  return queues
    .map((one) => {
      const { queue, queueType, backlog } = one;
      return queueType === 'workflow'
        ? { one, own: 0, fact: context.look({ type: 'unpinned', connection, namespace, queue }) }
        : { one, own: backlog, fact: context.look({ type: 'backlog', connection, namespace, queue, queueType }) };
    })
    .filter(({ one, own, fact }) => needPresent(fact, `the work on ${one.queue}`) > own)
    .map(({ one }) => one);
}
