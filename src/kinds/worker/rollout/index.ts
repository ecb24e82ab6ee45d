import { catchMissingFact } from '../../../core/require-fact.js';
import { abandonedRecords } from '../deployment/history.js';
import type { Rejection } from '../deployment/note-schema.js';
import { rampEpochOf } from '../deployment/notes.js';
import type { Decision, WorkerState } from '../deployment/state.js';
import type { Routing } from '../types.js';
import { type Advance, standingOf } from './advance.js';
import { inGroup } from './group.js';
import { planProbation, withProbation } from './probation.js';
import { recordsOf } from './records.js';
import { manual, rolloutUnreadable, route, whileTerminating } from './route.js';
import { setbacksOf } from './setbacks.js';
import { mayWatch } from './standing-by.js';
import { recordStops, type Stops } from './stops.js';
import type { RolloutSummary } from './summary.js';

export type Routed = Decision & { readonly summary?: RolloutSummary | undefined };
type Traffic = Routed & { readonly stops?: Stops | undefined };

/** What brings routing nearer to Git, and then what to record. A Current that is on probation comes before both. */
export function planRouting(state: WorkerState): Routed {
  const { routing, follower } = state.worker;
  const isRouted = routing !== undefined && !follower;
  const traffic = isRouted ? planTraffic(state, routing) : { items: whileTerminating(state) };
  // No write of a revert waits for an analysis, but Current is still judged while a slow one is in a step.
  const isInStep = state.deployment.ramp !== undefined && !traffic.items.some(({ action }) => action);
  const isJudged = isRouted && (traffic.summary?.move?.kind !== 'rollback' || isInStep);
  const probation = isJudged ? planProbation(state, routing) : undefined;
  const isOfTarget = state.target === state.deployment.current;
  const { stops: ofCurrent, ...after } = probation ?? { items: [] };
  const rejections: Rejection[] = ofCurrent?.rejection && !isOfTarget ? [ofCurrent.rejection] : [];
  const recorded = recordStops(state, (isOfTarget ? ofCurrent : traffic.stops) ?? {}, rejections);
  const items = [...after.items, ...traffic.items];
  // Or reads that fail now and then would start the wait for dead workers again each time.
  const unjudged = items.some(({ reason }) => reason === 'rollout-unreadable') ? state.entry?.silent : undefined;
  return {
    // Once Current has gone back, only the note keeps a new ledger from promoting the build again.
    items: ofCurrent?.rejection ? [...recorded.items, ...items] : [...items, ...recorded.items],
    memory: {
      ...traffic.memory,
      ...(isOfTarget && after.memory),
      silent: traffic.memory?.silent ?? after.memory?.silent ?? unjudged,
      ...recorded.memory,
    },
    summary: {
      ...after.summary,
      ...traffic.summary,
      watched: traffic.summary?.watched ?? after.summary?.watched,
    },
  };
}

function planTraffic(state: WorkerState, routing: Routing): Traffic {
  const { target, deployment, entry } = state;
  const { strategy, attempt } = routing.rollout;
  if (strategy === 'Manual')
    return {
      items: target !== undefined && target === deployment.current ? whileTerminating(state) : [manual(target)],
    };

  const { stops, position } = standingOf(state, routing);
  const alone = () => route(state, routing, position, stops);
  const { items, rejected, passed, silent, isGrouped, summary } = catchMissingFact<Advance>(
    () => (position ? withProbation(position, inGroup(position, stops, alone)) : alone()),
    (message) => ({ items: [rolloutUnreadable(message)] }),
  );
  if (target === undefined) return { items };
  const { transition, pausedBy } = position ?? {};
  const epoch = rampEpochOf(deployment);
  const records = position && recordsOf(entry, target, attempt, position.isRamping);
  const hasPassedMore = passed !== undefined && passed > (records?.passed?.percentage ?? 0);
  const isRejected = rejected !== undefined || (transition?.kind === 'rollout' && stops.rejection !== undefined);
  const isUnderWay =
    position && (position.isRamping || (!isRejected && (isGrouped || setbacksOf(position).length > 0)));
  return {
    items: items.map((item) => ({ buildId: target, ...item })),
    memory: {
      passed: hasPassedMore ? { buildId: target, attempt, epoch, percentage: passed } : records?.passed,
      steering: records?.steering,
      silent,
      rollback: transition?.kind === 'rollback' ? target : undefined,
      abandoned: abandonedRecords(state.history, rejected === undefined ? undefined : target),
    },
    summary: position && {
      move: transition,
      watched: (isUnderWay && mayWatch(state)) || undefined,
      ...summary,
      steering: { pausedBy, isRejected, revision: stops.revision, epoch },
    },
    stops: rejected === undefined ? stops : { ...stops, rejection: { buildId: target, attempt, why: rejected } },
  };
}
