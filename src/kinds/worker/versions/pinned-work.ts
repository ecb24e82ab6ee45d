import { DAY, HOUR, MINUTE } from '../../../core/duration.js';
import type { Finding } from '../../../core/finding.js';
import { count, isOrAre } from '../../../core/words.js';
import { serverNow } from '../deployment/clock.js';
import type { Version } from '../deployment/facts.js';
import { goodBuilds } from '../deployment/history.js';
import type { WorkerState } from '../deployment/state.js';
import { moveHint } from '../moves/plan/needed-versions.js';
import type { AboutVersion } from '../report-fields.js';
import type { WorkerTypes } from '../types.js';
import { pinnedWork } from './probe-runs.js';

export const WARN_DRAINING_AFTER = 14 * DAY;

/** A reason to keep a version. */
export interface Need extends Finding<WorkerTypes['reason']>, AboutVersion {
  /** No pinned workflow was counted, but Temporal has not yet said that the version is drained. */
  readonly awaitsDrainage?: boolean;
}

/** In its largest unit, so that a message does not change with every pass. */
function describeAge(age: number): string {
  const [unit, noun] = age >= 2 * DAY ? [DAY, 'day'] : age >= 2 * HOUR ? [HOUR, 'hour'] : [MINUTE, 'minute'];
  return age < MINUTE ? 'less than a minute' : count(Math.floor(age / unit), noun);
}

/** What holds a draining version. A count that cannot be read only leaves the item without it. */
export function drainingItem(state: WorkerState, version: Version, isWanted: boolean): Need | undefined {
  const { context, ref, worker, history } = state;
  const { buildId, createdAt = 0, deactivatedAt } = version;
  const counted = pinnedWork(state, buildId);
  if (counted.state !== 'known' || counted.value === 0) {
    if (isWanted) return undefined;
    const pinnedWorkflows = counted.state === 'known' ? 0 : undefined;
    const message =
      'It gets no new work. The countdown to its deletion starts once Temporal confirms that no running workflow is pinned to it.';
    return { reason: 'draining', message, pinnedWorkflows, awaitsDrainage: true };
  }
  const pinnedWorkflows = counted.value;
  const oldest = context.look({ type: 'oldest', ...ref, buildId, after: createdAt });
  const now = serverNow(context, ref);
  const age =
    oldest.state === 'known' && oldest.value !== undefined
      ? `, and the oldest is ${describeAge(now - oldest.value)} old`
      : '';
  const { warnDrainingAfter = WARN_DRAINING_AFTER } = worker.sunset;
  const draining = now - (deactivatedAt ?? now);
  const isLong = warnDrainingAfter > 0 && draining > warnDrainingAfter;
  const wasBad = !goodBuilds(history).includes(version);
  const lead = isLong ? `It has been draining for ${describeAge(draining)}` : 'It is kept';
  const message = `${lead}, because ${count(pinnedWorkflows, 'running workflow')} ${isOrAre(pinnedWorkflows)} pinned to it${age}.${isLong || wasBad ? moveHint(state, buildId) : ''}`;
  return { reason: isLong ? 'draining-long' : 'draining', message, pinnedWorkflows };
}
