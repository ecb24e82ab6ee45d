export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS = { d: DAY, h: HOUR, m: MINUTE, s: SECOND, ms: 1 } as const;
/** A capital `M` is not among them, because it may mean months. */
const SPELLINGS = [
  [/^ns$/, 1e-6],
  [/^[uµμ]s$/, 1e-3],
  [/^ms$/, 1],
  [/^(s|secs?|seconds?)$/i, SECOND],
  [/^m$/, MINUTE],
  [/^(mins?|minutes?)$/i, MINUTE],
  [/^(h|hrs?|hours?)$/i, HOUR],
  [/^(d|days?)$/i, DAY],
  [/^(w|weeks?)$/i, 7 * DAY],
] as const;
const TERM = /(\d+(?:\.\d*)?|\.\d+) ?(\p{L}+) ?/guy;
/** Go's own bound, which also keeps every sum of a time and a duration a valid date. */
const LONGEST = 2 ** 63 / 1e6;

/** A Go duration, or one with days, weeks, words or spaces, in whole milliseconds. Undefined if malformed, negative or too long. */
export function parseDuration(text: string): number | undefined {
  const body = text.replace(/^\+/, '');
  if (body === '0') return 0;
  let total = 0;
  let length = 0;
  for (const [term, amount, unit = ''] of body.matchAll(TERM)) {
    total += Number(amount) * (SPELLINGS.find(([spelling]) => spelling.test(unit))?.[1] ?? Number.NaN);
    length += term.length;
  }
  return length > 0 && length === body.length && total <= LONGEST ? Math.round(total) : undefined;
}

/** The one spelling of a duration, such as `1d2h30m`. */
export function formatDuration(milliseconds: number): string {
  let rest = Math.max(0, Math.round(milliseconds));
  let text = '';
  for (const unit of ['d', 'h', 'm', 's', 'ms'] as const) {
    if (rest >= UNITS[unit]) text += `${Math.floor(rest / UNITS[unit])}${unit}`;
    rest %= UNITS[unit];
  }
  return text || '0s';
}

/** RFC 3339, in UTC, to the second. */
export function formatTime(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}

/** How one clock stands to another that is `lead` ahead of it. */
export function describeLead(lead: number): string {
  return `${formatDuration(Math.round(Math.abs(lead) / SECOND) * SECOND)} ${lead > 0 ? 'behind' : 'ahead of'}`;
}
