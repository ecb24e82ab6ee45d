// A group steps together. Nothing about it is stored: each member looks at the others, so a commit that mends one frees all.
import { catchMissingFact } from '../../../core/require-fact.js';
import { listed } from '../../../core/words.js';
import { probationOf } from '../deployment/probation.js';
import { servingBuild } from '../deployment/state.js';
import { workerReason } from '../reasons.js';
import type { Item } from '../types.js';
import { type Advance, shift } from './advance.js';
import { type Position, takes } from './checks/check.js';
import { clearRamp } from './clear-ramp.js';
import { LOOK_EVERY } from './dead.js';
import { type Mate, matesOf, whyMateIsOut } from './mates.js';
import { rolloutUnreadable, route } from './route.js';
import { isDown } from './setbacks.js';
import { mayWatch } from './standing-by.js';
import type { Stops } from './stops.js';

/** What a member does, given what it would do `alone`. */
export function inGroup(position: Position, stops: Stops, alone: () => Advance): Advance {
  const { state, transition, rollout } = position;
  if (rollout.group === undefined || transition.kind === 'rollback' || stops.rejection || !mayWatch(state))
    return alone();
  const { mates, unread } = matesOf(state);
  // A mate that cannot be read must not keep this build from being judged.
  const [out] = mates.flatMap((mate) =>
    catchMissingFact(
      () => backOutFor(position, mate) ?? [],
      () => [],
    ),
  );
  if (out) return out;
  const own = alone();
  const others = mates.filter((mate) => mate.position ?? mate.state.target === undefined);
  const grouped = { ...own, isGrouped: others.length > 0 || undefined };
  const [item, ...notes] = own.items;
  if (!item || !own.ready) return grouped;
  const held = unread ? rolloutUnreadable(unread) : inStep(position, item, own.ready.isFirst, others);
  return { ...grouped, items: [held, ...notes] };
}

export function groupRejected(buildId: string, why: string): Item {
  const message = `${buildId} is backed out, because ${why}. It goes on by itself once Git mends that.`;
  return { reason: 'group-rejected', message, buildId };
}

function backOutFor({ state, target, isRamping }: Position, mate: Mate): Advance | undefined {
  const { position, state: theirs } = mate;
  const clearing = (why: string) =>
    isRamping || (state.deployment.ramp && !state.authority.heldBy) ? [clearRamp(state, why)] : [];
  const isInRelease = position !== undefined || (theirs.target === theirs.deployment.current && probationOf(theirs));
  const why = isInRelease && theirs.target !== undefined ? whyMateIsOut(state, mate, theirs.target) : undefined;
  if (why !== undefined) return { items: [...clearing(why), groupRejected(target, why)] };
  if (!isRamping || !position || !isDown(position)) return undefined;
  return { items: clearing(`worker ${mate.key} is down, and its group starts again together`), isGrouped: true };
}

/** How far a mate lets the group go, as the index of a step. One past the last is Current. */
function reachOf({ key, state, routing, stops, position }: Mate) {
  const { ready, items } = route(state, routing, position, stops);
  const isSuspended = items.some((item) => (item.health ?? workerReason(item)?.health) === 'Suspended');
  const next = ready?.isFirst ? routing.rollout.steps.length : position?.next;
  return { key, isSuspended, reach: (ready ? next : position && earnedStep(position)) ?? -1 };
}

/** A ramp that was set by hand may be above a step that it has not passed. */
function earnedStep({ transition, reached, unproven }: Position): number {
  return unproven ? Math.min(reached, transition.steps.indexOf(unproven)) : reached;
}

/** The member's own next write if the others are as far, else a smaller one, or a wait. */
function inStep(position: Position, item: Item, isFirst: boolean, others: readonly Mate[]): Item {
  const { target, rollout, reached, isRamping } = position;
  const wanted = isFirst ? rollout.steps.length : position.next;
  // A first build could not be backed out, so it becomes Current last.
  const reaches = others.map((mate) => ({
    ...reachOf(mate),
    goesFirst: isFirst && servingBuild(mate.state) !== undefined,
  }));
  const behind = reaches.filter(({ reach, goesFirst }) => reach < wanted || goesFirst);
  if (behind.length === 0) return item;
  const limit = Math.min(...behind.map(({ reach }) => reach));
  if (!isFirst && limit > reached) return shift({ ...position, next: limit }).item;
  if (isFirst && limit >= 0 && !isRamping && item.action?.type === 'set-current') {
    const message = `${target} is the first build, so it takes all new work by a ramp until the group ${rollout.group} has passed.`;
    return { reason: 'ramp', message, action: { ...item.action, type: 'set-ramp', percentage: 100 } };
  }
  const names = listed(behind.map(({ key }) => key));
  return {
    reason: 'awaiting-group',
    message: `${isRamping ? `${takes(position)}, and` : target} waits for the rest of the group ${rollout.group}: ${names}.`,
    health: behind.some(({ isSuspended }) => isSuspended) ? 'Suspended' : undefined,
    recheckAfter: LOOK_EVERY,
  };
}
