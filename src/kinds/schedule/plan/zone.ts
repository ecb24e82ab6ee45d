// A wall time here is what a zone's clocks show, as the milliseconds at which clocks in UTC show the same.
import { formatTime, HOUR, MINUTE, SECOND } from '../../../core/duration.js';

export interface Zone {
  wallAt(time: number): number;
  /** Of a wall time that comes twice, this gives the one that Temporal takes: the first west of Greenwich, else the second. */
  timeOf(wall: number): number;
  /** RFC 3339, with the zone's offset. */
  format(time: number): string;
}

const MOST_REMEMBERED = 1000;

/** Making a formatter takes far longer than using it. */
const zones = new Map<string, Zone | undefined>();

/** Undefined if this machine does not know the zone. */
export function zoneNamed(name: string): Zone | undefined {
  if (!zones.has(name)) {
    try {
      zones.set(name, zoneWith(name === 'UTC' ? () => 0 : offsetsIn(name)));
    } catch {
      zones.set(name, undefined);
    }
  }
  return zones.get(name);
}

function offsetsIn(timeZone: string): (time: number) => number {
  const formatter = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  // Asking the formatter is slow, and each plan of a Schedule asks about the same times again.
  const offsets = new Map<number, number>();
  return (time) => {
    const offset = offsets.get(time) ?? offsetIn(formatter.format(time));
    if (offsets.size >= MOST_REMEMBERED) offsets.clear();
    offsets.set(time, offset);
    return offset;
  };
}

function offsetIn(formatted: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT([-+\u2212])(\d+):(\d+)(?::(\d+))?/.exec(formatted) ?? [];
  return (sign === '+' ? 1 : -1) * (Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds) * SECOND);
}

function zoneWith(offsetAt: (time: number) => number): Zone {
  return {
    wallAt: (time) => time + offsetAt(time),
    timeOf: (wall) => wall - offsetAt(wall - offsetAt(wall)),
    format(time) {
      const offset = offsetAt(time);
      if (offset === 0) return formatTime(time);
      return `${formatTime(time + offset).slice(0, -1)}${offset > 0 ? '+' : '-'}${formatTime(Math.abs(offset)).slice(11, 16)}`;
    },
  };
}
