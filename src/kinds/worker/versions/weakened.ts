import { formatDuration } from '../../../core/duration.js';
import { lowered, raised, type Weakening, weakenedIf } from '../../../core/guard.js';
import { WARN_DRAINING_AFTER } from './pinned-work.js';
import type { Sunset } from './policy.js';
export function weakenedSunset(prefix: string, before: Sunset, after: Sunset): Weakening[] {
  const delay = (field: 'scaledownDelay' | 'deleteDelay' | 'inactiveDelay', risk: string) =>
    lowered(`${prefix}.${field}`, [before[field], after[field]], risk, formatDuration);
  const early = 'It takes fewer versions before old ones are deleted early to make room under the cap.';
  const [warned = WARN_DRAINING_AFTER, warns = WARN_DRAINING_AFTER] = [before, after].map(
    (sunset) => sunset.warnDrainingAfter,
  );
  return [
    ...delay('scaledownDelay', 'A drained version loses its pods sooner, which can cut a long activity short.'),
    ...delay('deleteDelay', 'A drained version is deleted sooner.'),
    ...delay('inactiveDelay', 'A version that never took traffic is deleted sooner.'),
    ...lowered(`${prefix}.keep`, [before.keep, after.keep], 'Fewer old versions are kept for a rollback.'),
    ...lowered(`${prefix}.maxVersions`, [before.maxVersions, after.maxVersions], early),
    ...raised(`${prefix}.headroom`, [before.headroom, after.headroom], early),
    // Zero turns the warning off.
    ...weakenedIf(
      warned > 0 && (warns === 0 || warns > warned),
      `${prefix}.warnDrainingAfter`,
      [warned, warns],
      `A version that does not finish draining is ${warns === 0 ? 'never reported' : 'reported later'}.`,
      formatDuration,
    ),
  ];
}
