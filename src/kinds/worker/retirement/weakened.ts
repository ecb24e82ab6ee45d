import { formatDuration } from '../../../core/duration.js';
import { lowered, UNSET, type Weakening, widened } from '../../../core/guard.js';
import type { Intent, OrphanRule } from '../types.js';
import { weakenedSunset } from '../versions/weakened.js';
export const ACTS_AS = 'The Jobs may change and delete versions that those identities manage.';

export function weakenedOrphans(base: Intent, head: Intent): Weakening[] {
  const placeOf = ({ connection, temporalNamespace, match }: OrphanRule) =>
    JSON.stringify([connection, temporalNamespace, match]);
  return head.orphans.flatMap((after) => {
    const before = base.orphans.find((rule) => placeOf(rule) === placeOf(after));
    const field = `orphans[${after.match} in ${after.temporalNamespace}]`;
    if (!before) {
      const risk = 'Worker Deployments that match, and that Git does not declare, are retired and deleted.';
      return [{ field, before: UNSET, after: `after ${formatDuration(after.after)}`, risk }];
    }
    const sooner = 'A Worker Deployment that Git does not declare is retired sooner.';
    return [
      ...lowered(`${field}.after`, [before.after, after.after], sooner, formatDuration),
      ...widened(`${field}.actAs`, [before.actAs, after.actAs], ACTS_AS),
      ...weakenedSunset(`${field}: defaults.sunset`, before.sunset, after.sunset),
    ];
  });
}
