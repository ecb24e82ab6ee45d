// When a Schedule fires, worked out here so that a plan can show it before the server has the Schedule.
import { DAY, HOUR, MINUTE, SECOND } from '../../../core/duration.js';
import { type Settings, USUAL } from '../types.js';
import { type Calendar, calendarsOf, LAST_YEAR } from './cron.js';
import { type Zone, zoneNamed } from './zone.js';

export type Timing = Pick<Settings, 'cron' | 'intervals' | 'exclude' | 'timeZone' | 'startAt' | 'endAt'>;

const END_OF_TIME = Date.UTC(LAST_YEAR + 1, 0, 1);
/** Exclusions can hide any number of times in a row, and a plan must end. */
const MOST_EXCLUDED = 2000;

/** Up to `wanted` times after `after`, without jitter. Undefined if its zone is not known here, or its exclusions hide too many. */
export function nextTimes(timing: Timing, after: number, wanted: number): number[] | undefined {
  const zone = zoneNamed(timing.timeZone ?? USUAL.timeZone);
  if (!zone) return undefined;
  const [calendars, excluded] = [calendarsOf(timing.cron), calendarsOf(timing.exclude)];
  const last = Math.min(timing.endAt ?? END_OF_TIME, END_OF_TIME - SECOND);
  const times: number[] = [];
  let time = floorTo(SECOND, Math.max(after, (timing.startAt ?? 0) - SECOND));
  for (let tries = 0; times.length < wanted; tries++) {
    if (tries >= wanted + MOST_EXCLUDED) return times.length > 0 ? times : undefined;
    const from = time;
    time = Math.min(
      ...calendars.map((calendar) => nextOnCalendar(calendar, zone, from)),
      ...(timing.intervals ?? []).map(({ every, offset = 0 }) => floorTo(every, from - offset) + every + offset),
    );
    if (time > last) break;
    const hiding = excluded.find((calendar) => matchesWall(calendar, zone.wallAt(time)));
    if (!hiding) times.push(time);
    else if (hiding.minute.length === 60 && hiding.second.length === 60)
      time += HOUR - SECOND - (zone.wallAt(time) % HOUR);
  }
  return times;
}

/** Its next three times, in its own zone. */
export function showNextTimes(timing: Timing, now: number): string[] | undefined {
  const zone = zoneNamed(timing.timeZone ?? USUAL.timeZone);
  return zone && nextTimes(timing, now, 3)?.map(zone.format);
}

/** With no end and no years, a Schedule that fires at all goes on firing. */
export function canEnd({ endAt, cron }: Timing): boolean {
  return endAt !== undefined || calendarsOf(cron).some(({ year }) => year.length > 0);
}

export function firesAfter(timing: Timing, after: number): boolean {
  return nextTimes(timing, after, 1)?.length !== 0;
}

function floorTo(unit: number, time: number): number {
  return Math.floor(time / unit) * unit;
}

function matchesDate({ year, month, dayOfMonth }: Calendar, wall: number): boolean {
  const date = new Date(wall);
  return (
    month.includes(date.getUTCMonth() + 1) &&
    dayOfMonth.includes(date.getUTCDate()) &&
    (year.length === 0 || year.includes(date.getUTCFullYear()))
  );
}

function matchesWeekday({ dayOfWeek }: Calendar, wall: number): boolean {
  return dayOfWeek.includes(new Date(wall).getUTCDay());
}

function matchesHour(calendar: Calendar, wall: number): boolean {
  const hour = (floorTo(HOUR, wall) % DAY) / HOUR;
  return calendar.hour.includes(hour) && matchesDate(calendar, wall) && matchesWeekday(calendar, wall);
}

function matchesWall(calendar: Calendar, wall: number): boolean {
  return matchesHour(calendar, wall) && firstWithinHour(calendar, wall % HOUR) === wall % HOUR;
}

/** The next day of this month that can match, or else the first of the next month that can, or of next year. */
function dayAfter({ month, dayOfMonth }: Calendar, day: number): number {
  const date = new Date(day);
  const [thisYear, thisMonth, today] = [date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate()];
  const nextMonth = Date.UTC(thisYear, (month.find((one) => one > thisMonth + 1) ?? 13) - 1);
  const later = month.includes(thisMonth + 1) ? dayOfMonth.find((one) => one > today) : undefined;
  return later === undefined ? nextMonth : Math.min(nextMonth, day + (later - today) * DAY);
}

/** The first match at or after some milliseconds into an hour. */
function firstWithinHour({ minute, second }: Calendar, from: number): number | undefined {
  for (const start of minute.map((value) => value * MINUTE)) {
    const found = second.find((value) => start + value * SECOND >= from);
    if (found !== undefined) return start + found * SECOND;
  }
  return undefined;
}

/**
 * Temporal searches by the clock on the wall. It skips a time that the clocks jump over. When they go back, it runs
 * through an hour once more if that hour matches and the next one starts over an hour later.
 */
function nextOnCalendar(calendar: Calendar, zone: Zone, after: number): number {
  const wall = zone.wallAt(after);
  const hour = floorTo(HOUR, wall);
  const at = (start: number, within: number | undefined) => {
    const time = within === undefined ? undefined : zone.timeOf(start + within);
    return time !== undefined && floorTo(HOUR, zone.wallAt(time)) === start ? time : undefined;
  };
  const first = firstWithinHour(calendar, 0);
  if (matchesHour(calendar, wall)) {
    const isRepeat = floorTo(HOUR, zone.wallAt(after - HOUR)) === hour;
    const later = at(hour, firstWithinHour(calendar, wall - hour + SECOND));
    if (later !== undefined) return later + (isRepeat ? HOUR : 0);
    const again = !isRepeat && zone.timeOf(hour + HOUR) - zone.timeOf(hour) > HOUR ? at(hour, first) : undefined;
    if (again !== undefined) return again + HOUR;
  }
  for (let day = floorTo(DAY, wall); day < END_OF_TIME; day = dayAfter(calendar, day)) {
    if (!matchesDate(calendar, day)) continue;
    // Temporal takes a later day's weekday from its midnight. Where the clocks skip midnight, that can be the day before.
    let weekdayOf = day <= wall ? day : zone.wallAt(zone.timeOf(day));
    for (const start of calendar.hour.map((value) => day + value * HOUR).filter((one) => one > hour)) {
      if (!matchesWeekday(calendar, weekdayOf)) break;
      const time = at(start, first);
      if (time !== undefined) return time;
      weekdayOf = day;
    }
  }
  return Number.POSITIVE_INFINITY;
}
