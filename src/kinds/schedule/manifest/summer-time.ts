// What a zone's changes of the clocks do to a Schedule. A render must not depend on the day, so the years are fixed.
import { DAY, formatTime, HOUR, MINUTE, SECOND } from '../../../core/duration.js';
import { memoized } from '../../../core/memo.js';
import { calendarsOf } from '../plan/cron.js';
import { nextTimes, type Timing } from '../plan/times.js';
import { type Zone, zoneNamed } from '../plan/zone.js';
import type { Words } from './expression.js';

/** Enough years for a change to fall on each date that it can. */
const [FIRST, LAST] = [Date.UTC(2027, 0), Date.UTC(2039, 0)];
const STRIDE = 2 ** 11 * 15 * MINUTE;

const offsetAt = (zone: Zone, time: number) => zone.wallAt(time) - time;

const changesIn = memoized((zone: Zone) => {
  const changes: { at: number; before: number; after: number }[] = [];
  for (let start = FIRST; start < LAST; start += STRIDE) {
    const [before, after] = [offsetAt(zone, start), offsetAt(zone, start + STRIDE)];
    if (before === after) continue;
    let at = start + STRIDE;
    for (let step = STRIDE / 2; step >= 15 * MINUTE; step /= 2) if (offsetAt(zone, at - step) === after) at -= step;
    changes.push({ at, before, after });
  }
  return changes;
});

/** Whether a change of the clocks drops or doubles one of its firings. To a job that runs every hour or two, that is nothing. */
export function clockChangeDoubt(timing: Timing): Words | undefined {
  const zone = zoneNamed(timing.timeZone ?? 'UTC');
  if (!zone || calendarsOf(timing.cron).some(({ hour }) => hour.length >= 12)) return undefined;
  const { timeZone, cron, exclude, startAt = 0, endAt = LAST } = timing;
  const between = (from: number, to: number, inZone?: string) =>
    nextTimes({ cron, exclude, timeZone: inZone, endAt: to - SECOND }, from - SECOND, 120) ?? [];
  for (const { at, before, after } of changesIn(zone).filter(({ at }) => startAt <= at && at <= endAt)) {
    const [wall] = between(at + Math.min(before, after), at + Math.max(before, after));
    if (wall === undefined) continue;
    const firings = between(at - 3 * HOUR, at + 3 * HOUR, timeZone).filter((time) => zone.wallAt(time) === wall);
    if (firings.length === 1) continue;
    const what = firings.length === 0 ? 'skips when the clocks go forward' : 'fires twice when the clocks go back';
    return [
      `has the time ${formatTime(wall).slice(11, 16)}, which Temporal ${what} in ${timeZone}.`,
      'Choose another hour, such as 04:00, or use UTC.',
    ];
  }
  return undefined;
}

/** Whether an interval that looks like a time of day, or of the hour, comes at another one on the zone's clocks. */
export function isOffTheClock(every: number, timeZone = 'UTC'): boolean {
  const zone = zoneNamed(timeZone);
  if (!zone || (DAY % every !== 0 && every % DAY !== 0)) return false;
  return [offsetAt(zone, FIRST), ...changesIn(zone).map(({ after }) => after)].some((offset) => offset % every !== 0);
}
