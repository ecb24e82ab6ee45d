// The times at which a Schedule does not fire.
import { calendarsOf, FIELDS, formatCron } from '../plan/cron.js';
import { firesAfter, type Timing } from '../plan/times.js';
import { fieldsIn, inTemporalsTerms, type Words } from './expression.js';

/** kustomize adds the midnight to a date that has no quotes. */
const DATE = /^(\d{4})-(\d\d)-(\d\d)(?:T00:00:00Z)?$/;

/** A date, or an expression, as expressions in their normal form. Undefined if it is neither, or never comes. */
export function readExclusion(line: string): string[] | undefined {
  const text = line.trim().replace(/\s+/g, ' ');
  const [, year, month, day] = DATE.exec(text) ?? [];
  const meant = inTemporalsTerms(year ? `* * ${day} ${month} * ${year}` : text);
  if (typeof meant === 'string' || !firesAfter({ cron: meant }, 0)) return undefined;
  // Temporal would exclude only the first second of each minute.
  const hasSeconds = text.replace(/ ?#.*/, '').split(' ').length === 7;
  const second = Array.from({ length: 60 }, (_, index) => index);
  return calendarsOf(meant).map((calendar) => formatCron(hasSeconds ? calendar : { ...calendar, second }));
}

/** The reverse, for an expression in its normal form. */
export function writeExclusion(expression: string): string {
  const [, day = '', month = '', year] = /^\* \* \* (\d+) (\d+) \* (\d+)$/.exec(expression) ?? [];
  if (year) return `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
  const [second, ...rest] = fieldsIn(expression);
  return (second !== '*' ? [second, ...rest] : rest.at(-1) === '*' ? rest.slice(0, -1) : rest).join(' ');
}

/** `0 0 25 12 *` is easily taken for the whole day. */
export function idleExclusionDoubt({ cron, intervals }: Timing, excluded: readonly string[]): Words | undefined {
  const meets = calendarsOf(excluded).some((exclusion) =>
    calendarsOf(cron).some((calendar) =>
      (['second', 'minute', 'hour'] as const).every((name) =>
        calendar[name].some((one) => exclusion[name].includes(one)),
      ),
    ),
  );
  return meets || intervals
    ? undefined
    : [
        'excludes only times of day at which the Schedule never fires.',
        'For whole days, write * as its minute and its hour.',
      ];
}

/** The server would search up to its last year for a time to fire. */
export function excludesAll({ cron, intervals, exclude }: Timing): boolean {
  const calendars = calendarsOf(intervals ? ['* * * * * * *'] : cron);
  return calendars.every((calendar) =>
    calendarsOf(exclude).some((exclusion) =>
      FIELDS.every(
        ({ name }) =>
          exclusion[name].length === 0 ||
          (calendar[name].length > 0 && calendar[name].every((one) => exclusion[name].includes(one))),
      ),
    ),
  );
}
