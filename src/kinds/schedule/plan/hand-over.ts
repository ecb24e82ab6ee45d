// Temporal cannot rename a Schedule, and a pass can die between any two writes. So that a job never fires under both names,
// the new Schedule is created paused, then the old one is paused, and only then does the new one start.
import { addressOf } from '../../../core/context.js';
import { shortHash } from '../../../core/hash.js';
import { lookAt } from '../../owned/operation.js';
import { otherUsers } from '../../owned/removal.js';
import { isDeclaredElsewhere, survey } from '../../owned/rows.js';
import type { OwnedKind } from '../../owned/types.js';
import { judge, type Verdict } from '../../owned/verdict.js';
import type { Context, Field, Item, LiveSchedule, Schedule, ScheduleTypes, Settings } from '../types.js';
import { changedFields, wantedOf } from './changes.js';
import { jobOf } from './twins.js';

type Owned = OwnedKind<ScheduleTypes>;

export const jobHashOf = (settings: Settings) => shortHash(jobOf(settings), 8);

export function isSameJobAndTimes(schedule: Schedule, live: LiveSchedule): boolean {
  const isTime = (field: Field) => field === 'cron' || field === 'intervals' || field === 'timeZone';
  return jobOf(schedule) === jobOf(live.settings) && !changedFields(wantedOf(schedule, live), live).some(isTime);
}

/** Its times may have changed with its name. But where Git has the job more than once, only the times say which is which. */
function succeeds(owned: Owned, { intent }: Context, schedule: Schedule, old: LiveSchedule): boolean {
  const hasJob = (one: Schedule) =>
    one.temporalNamespace === schedule.temporalNamespace && jobOf(one) === jobOf(old.settings);
  return isSameJobAndTimes(schedule, old) || (hasJob(schedule) && owned.specs(intent).filter(hasJob).length === 1);
}

/** Those that have left Git, are or may be to be deleted, and do or may do this Schedule's job. */
export function predecessorsOf(owned: Owned, context: Context, schedule: Schedule): Verdict<ScheduleTypes>[] {
  const [server, job] = [addressOf(context.intent, schedule.connection), jobHashOf(schedule)];
  return survey(owned, context).outOfGit.flatMap(({ entry }): Verdict<ScheduleTypes>[] => {
    const isNear = entry.server === server && entry.temporalNamespace === schedule.temporalNamespace;
    if (!isNear || (entry.job ?? job) !== job || isDeclaredElsewhere(owned, context, entry)) return [];
    const look = lookAt(owned, context, entry, true);
    const { sighting } = look;
    if (sighting.state === 'missing') return [];
    if (sighting.state === 'live' && !succeeds(owned, context, schedule, sighting.live)) return [];
    const verdict = judge(owned, context, undefined, look);
    return ('live' in verdict ? otherUsers(verdict) === undefined : verdict.mayGo) ? [verdict] : [];
  });
}

/** What comes before the new Schedule starts: the pause of an old one, or the wait until this pass may make that. */
export function stopping(
  owned: Owned,
  context: Context,
  schedule: Schedule,
  predecessors: readonly Verdict<ScheduleTypes>[],
): Item | undefined {
  // Schedules that differ only in their names take one each, since writes to the same one would conflict.
  const isAlike = (one: Schedule) =>
    one.temporalNamespace === schedule.temporalNamespace &&
    predecessors.some((old) => 'live' in old && isSameJobAndTimes(one, old.live));
  const alike = predecessors.length > 1 ? owned.specs(context.intent).filter(isAlike) : [];
  const own = predecessors.filter((_, index) => !alike.includes(schedule) || alike[index % alike.length] === schedule);
  const old = own.find((one) => !('live' in one && one.live.settings.paused));
  if (!old) return undefined;
  const waiting: Item = {
    reason: 'schedule-succeeding',
    message: `Schedule ${schedule.name} stays paused until ${old.entry.name}, which has left Git and does the same job, can be stopped.`,
  };
  if (!context.removals) return waiting;
  // Its own row comes later in the pass. If that took it over and deleted it, nothing would fire until the next pass.
  if (!('live' in old)) return old.items.find(({ action }) => action) ?? waiting;
  const message = `Pauses Schedule ${old.entry.name}, which has left Git, so that ${schedule.name} can take over its job.`;
  return old.marking({}, { reason: 'schedule-hand-over', message }, true) ?? waiting;
}
