import { DAY, HOUR } from '../../../core/duration.js';
import type { Context } from '../../../manifests/sync/context.js';
import type { Entry } from '../manifest/policy.js';
import type { WorkerManifest } from '../manifest/schema.js';
import type { Sunset } from './policy.js';
/** Fills in the defaults of a `sunset`. That of `keep` depends on the sort of worker. */
export function fillSunset(sunset: NonNullable<WorkerManifest['sunset']>, keep: number): Sunset {
  const maxVersions = sunset.maxVersions ?? 100;
  return {
    scaledownDelay: sunset.scaledownDelay ?? HOUR,
    deleteDelay: sunset.deleteDelay ?? DAY,
    inactiveDelay: sunset.inactiveDelay ?? DAY,
    keep: sunset.keep ?? keep,
    maxVersions,
    headroom: sunset.headroom ?? Math.min(5, maxVersions - 1),
    drainingReplicas: sunset.drainingReplicas,
    warnDrainingAfter: sunset.warnDrainingAfter,
  };
}

export function sunsetOf({ problems }: Context, { fields, at }: Entry, keep: number): Sunset {
  const sunset = fillSunset(fields.sunset ?? {}, keep);
  if (sunset.headroom >= sunset.maxVersions) {
    const mend = `Make it less than ${sunset.maxVersions}.`;
    problems.push(at(['sunset', 'headroom'], 'leaves no room for any version under maxVersions.', mend));
  }
  return sunset;
}
