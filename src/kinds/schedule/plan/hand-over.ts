// Temporal cannot rename a Schedule, and a pass can die between any two writes. So that a job never fires under both names,
// the new Schedule is created paused, then the old one is paused, and only then does the new one start. So that no
// time is skipped either, the new one is then backfilled from where the old one stopped.
import { addressOf } from '../../../core/context.js';
import { MINUTE } from '../../../core/duration.js';
import { lookAt } from '../../owned/operation.js';
import { otherUsers } from '../../owned/removal.js';
import { isDeclaredElsewhere, survey } from '../../owned/rows.js';
import type { OwnedKind } from '../../owned/types.js';
import { judge, type Verdict } from '../../owned/verdict.js';
import type { Context, Gap, Item, LiveSchedule, Schedule, ScheduleEntry, ScheduleTypes } from '../types.js';
import { isSameJobAndTimes, jobHashOf, jobOf } from './job.js';
import { nextTimes } from './times.js';

type Owned = OwnedKind<ScheduleTypes>;

/** A busy server starts a workflow a little late, and a pause drops a start that is still to be made. */
const LATENESS = MINUTE;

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
  const pause = old.marking({}, { reason: 'schedule-hand-over', message }, true);
  return pause?.action?.type === 'mark-schedule'
    ? { ...pause, action: { ...pause.action, isHandOver: true } }
    : waiting;
}

/** Both names of a job, and any earlier ones. */
function namesOf(live: LiveSchedule, predecessors: readonly Verdict<ScheduleTypes>[]): LiveSchedule[] {
  return [live, ...predecessors.flatMap((old) => ('live' in old ? old.live : []))];
}

/**
 * A Schedule that starts can still fire a time since its last update that its jitter has put off until now. So one with jitter
 * is updated once more if the old name has fired since then.
 */
export function mayRepeat(live: LiveSchedule, predecessors: readonly Verdict<ScheduleTypes>[]): boolean {
  const hasFiredSince = ({ firedAt = 0 }: LiveSchedule) => firedAt > live.changedAt;
  return Boolean(live.isInHandOver && live.settings.jitter) && namesOf(live, predecessors).some(hasFiredSince);
}

/** The times that neither name has fired since there were two. It goes by the server's clock alone. */
export function gapOf(live: LiveSchedule, predecessors: readonly Verdict<ScheduleTypes>[]): Gap | undefined {
  const names = namesOf(live, predecessors);
  if (!live.isInHandOver || names.length === 1) return undefined;
  // Jitter puts a time off, but never as far as the next one. A backfill takes only what is then due.
  const jitter = Math.max(...names.map(({ settings }) => settings.jitter ?? 0));
  const [next = Number.POSITIVE_INFINITY] = nextTimes(live.settings, live.changedAt, 1) ?? [];
  const created = names.map(({ createdAt }) => createdAt);
  const earliest = Math.max(Math.min(...created), Math.max(...created) - jitter - LATENESS);
  return {
    from: Math.max(earliest, ...names.map(({ firedAt = 0 }) => firedAt)) + 1,
    until: Math.min(live.changedAt + jitter, next - 1),
  };
}

/** Only the old name knows where the job stopped, so it stays until the new one has started. */
export function waitingForSuccessor(
  owned: Owned,
  context: Context,
  entry: ScheduleEntry,
  old: LiveSchedule,
): Item | undefined {
  if (context.teardown || !old.isInHandOver) return undefined;
  const successor = owned.specs(context.intent).find((schedule) => {
    const { connection, temporalNamespace: namespace, name, paused } = schedule;
    if (paused || namespace !== entry.temporalNamespace || !succeeds(owned, context, schedule, old)) return false;
    const fact = context.look({ type: 'schedule', connection, namespace, name });
    return fact.state === 'known' ? fact.value.isInHandOver : fact.state !== 'absent';
  });
  if (!successor) return undefined;
  const message = `Schedule ${entry.name} left Git, but stays until ${successor.name} has taken over its job.`;
  return { reason: 'schedule-replacing', message };
}
