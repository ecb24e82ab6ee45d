// A CronJob's schedule, as Kubernetes reads it.
import { DAY, HOUR, MINUTE, SECOND } from '../../core/duration.js';

const FIELDS = [
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12, 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ')],
  [0, 6, 'sun mon tue wed thu fri sat'.split(' ')],
] as const;

const SHORTHANDS: Readonly<Record<string, string>> = {
  '@yearly': '0 0 1 1 *',
  '@annually': '0 0 1 1 *',
  '@monthly': '0 0 1 * *',
  '@weekly': '0 0 * * 0',
  '@daily': '0 0 * * *',
  '@midnight': '0 0 * * *',
  '@hourly': '0 * * * *',
};
const EVERY = /^@every (\d+[hms])+$/;
const UNITS: Readonly<Record<string, number>> = { h: HOUR, m: MINUTE, s: SECOND };
/** Dates fall on the same weekdays every 28 years. Counting from a fixed day keeps a render the same on every date. */
const CYCLE = { start: Date.UTC(2001, 0, 1), days: 28 * 365.25 };

interface Field {
  /** In rising order. */
  readonly values: readonly number[];
  /** It has a `*` or `?` with no step. */
  readonly isAny: boolean;
}

function valuesOf(term: string, [least, most, names]: (typeof FIELDS)[number]): number[] {
  const match = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/(0*[1-9]\d*))?$/.exec(term);
  if (!match) return [];
  const [, first, last, step] = match;
  const number = (word: string) => (names?.includes(word) ? names.indexOf(word) + least : Number(word));
  const from = first === undefined ? least : number(first);
  const to = last !== undefined ? number(last) : first === undefined || step ? most : from;
  if (!(least <= from && from <= to && to <= most)) return [];
  return Array.from({ length: to - from + 1 }, (_, index) => from + index).filter(
    (value) => (value - from) % Number(step ?? 1) === 0,
  );
}

/** Undefined if the schedule does not have five valid fields. */
function fieldsOf(schedule: string): [Field, Field, Field, Field, Field] | undefined {
  const texts = (Object.hasOwn(SHORTHANDS, schedule) ? `${SHORTHANDS[schedule]}` : schedule).trim().split(/\s+/);
  const fields = FIELDS.flatMap((range, index): Field[] => {
    const terms = (texts[index] ?? '').toLowerCase().split(',');
    const lists = terms.map((term) => valuesOf(term, range));
    if (lists.some((list) => list.length === 0)) return [];
    const values = [...new Set(lists.flat())].sort((a, b) => a - b);
    return [{ values, isAny: terms.some((term) => /^[*?](\/0*1)?$/.test(term)) }];
  });
  const isWhole = texts.length === FIELDS.length && fields.length === FIELDS.length;
  return isWhole ? (fields as [Field, Field, Field, Field, Field]) : undefined;
}

export function isCron(schedule: string): boolean {
  return EVERY.test(schedule) || fieldsOf(schedule) !== undefined;
}

function widestStep(rising: readonly number[]): number {
  return rising.reduce((widest, value, index) => Math.max(widest, value - (rising[index - 1] ?? value)), 0);
}

/** The longest time between two firings. It is a minute at least, because a Job takes time to start. */
export function longestGap(schedule: string): number {
  const fields = fieldsOf(schedule);
  if (!fields) {
    const parts = [...schedule.matchAll(/(\d+)([hms])/g)].map(([, n, unit = '']) => Number(n) * (UNITS[unit] ?? 0));
    const every = parts.reduce((sum, part) => sum + part, 0);
    return Math.min(Math.max(MINUTE, every), CYCLE.days * DAY);
  }
  const [minutes, hours, ...dates] = fields;
  const times = hours.values.flatMap((hour) => minutes.values.map((minute) => hour * HOUR + minute * MINUTE));
  const overnight = mostDaysApart(...dates) * DAY - Math.max(...times) + Math.min(...times);
  return Math.max(widestStep(times), overnight);
}

/** For dates that never come, such as 30 February, it is the whole cycle. */
function mostDaysApart(dates: Field, months: Field, weekdays: Field): number {
  if (dates.isAny && months.isAny && weekdays.isAny) return 1;
  const days = Array.from({ length: CYCLE.days }, (_, day) => day).filter((day) => {
    const date = new Date(CYCLE.start + day * DAY);
    const matches = [dates.values.includes(date.getUTCDate()), weekdays.values.includes(date.getUTCDay())];
    // Where both are restricted, either is enough.
    const isDay = dates.isAny || weekdays.isAny ? matches.every(Boolean) : matches.some(Boolean);
    return isDay && months.values.includes(date.getUTCMonth() + 1);
  });
  return days[0] === undefined ? CYCLE.days : widestStep([...days, days[0] + CYCLE.days]);
}
