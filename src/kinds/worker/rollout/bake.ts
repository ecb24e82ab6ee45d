// The analysis of a build after its promotion.

import { formatTime, MINUTE } from '../../../core/duration.js';
import { analyse, timeBefore, unlessPromotedPast } from '../analysis/analyse.js';
import { askIdleRuns } from '../analysis/ask-idle-runs.js';
import type { Analysis } from '../analysis/schema.js';
import { hasPassed } from '../deployment/clock.js';
import { epochOf } from '../deployment/notes.js';
import type { Probation } from '../deployment/probation.js';
import { commandFor, type WorkerState } from '../deployment/state.js';
import type { Item } from '../types.js';
import { PASS, type Verdict } from './checks/check.js';
import { LOOK_EVERY, pulseOf, whyBehind } from './dead.js';
import type { Rollout } from './policy.js';

/** A bake with something against it goes on for as long again, and at least until a killed worker would show as dead. */
const LEAST_OVERTIME = 3 * MINUTE;

export interface Bake {
  readonly state: WorkerState;
  readonly rollout: Rollout;
  /** Current. */
  readonly buildId: string;
  readonly probation: Probation;
  readonly pausedBy: string | undefined;
  /** `promote` has ended its waits. */
  readonly isPromoted: boolean;
}

export function bakeEnd({ deployment }: WorkerState, { analysis }: Rollout): number {
  return epochOf(deployment) + (analysis?.bake ?? 0);
}

export function latestBakeEnd(state: WorkerState, rollout: Rollout): number {
  return bakeEnd(state, rollout) + Math.max(rollout.analysis?.bake ?? 0, LEAST_OVERTIME);
}

/** It passes only on a look that is taken after its time is up. Too little traffic does not hold it. */
export function judgeBake(bake: Bake): Verdict {
  const { state, rollout, buildId, probation, isPromoted } = bake;
  if (!rollout.analysis?.bake) return PASS;
  const { cause, wait, silent } = pulseOf(state, buildId, probation.previous);
  if (cause !== undefined) return { is: 'reject', why: `it went down as Current, and ${cause}`, silent };
  if (wait && !isPromoted) return { is: 'wait', item: wait, silent };
  return { ...judgeWork(bake, rollout.analysis), silent };
}

function judgeWork({ state, rollout, buildId, probation, pausedBy, isPromoted }: Bake, analysis: Analysis): Verdict {
  const { steps } = rollout;
  const { previous, idleSince } = probation;
  const since = epochOf(state.deployment);
  const before = timeBefore(idleSince ?? since, steps);
  const builds = { candidate: buildId, current: previous };
  const run = () => analyse(state, { ...builds, since, before, percentage: 100, isFirst: false }, analysis);
  const analysed = unlessPromotedPast(isPromoted, run);
  if (!analysed) return PASS;
  const { words, rejection } = analysed;
  const summary = { analysis: analysed.summary };
  if (rejection) return { is: 'reject', why: `as Current ${rejection}. There were ${words}`, summary };
  const hold = (item: Item): Verdict => ({
    is: 'wait',
    item: { ...item, message: `${item.message} There have been ${words}.`, recheckAfter: LOOK_EVERY },
    summary,
  });
  const asking = isPromoted ? undefined : askIdleRuns(state, builds, analysis, since);
  if (asking) return { is: 'wait', item: asking, summary };
  if (pausedBy !== undefined) {
    const message = `${pausedBy} paused the bake of ${buildId}, which is still judged. To let it end, run ${commandFor(state, 'resume')}.`;
    return hold({ reason: 'paused', message });
  }
  if (isPromoted) return { ...PASS, summary };
  const until = bakeEnd(state, rollout);
  const lead = `${buildId} is Current, and is compared with ${previous}`;
  if (!hasPassed(state, until))
    return hold({ reason: 'baking', message: `${lead} until ${formatTime(until)}.`, until });
  if (analysed.isUnread) return hold({ reason: 'baking', message: `${lead} until a Job has read its metrics.` });
  const against = analysed.against ?? whyBehind(state, buildId);
  const last = latestBakeEnd(state, rollout);
  if (against === undefined || hasPassed(state, last)) return { ...PASS, summary };
  return hold({ reason: 'baking', message: `${lead} until ${formatTime(last)} at the latest, because ${against}.` });
}
