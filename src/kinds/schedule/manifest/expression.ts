// One cron expression in a manifest: the other dialects that it may be in, and the ways in which it can mislead.
import { type Calendar, calendarsOf, FIELDS, parseCron } from '../plan/cron.js';
import { atMonthEnd } from '../plan/month-end.js';

export type Words = readonly [message: string, mend: string];

/** All seven fields, from the seconds on. A shorthand such as `@daily` has none. */
export function fieldsIn(text: string): string[] {
  const fields = text.replace(/#.*/s, '').trim().split(/\s+/);
  if (fields.length < 5 || fields.length > 7) return [];
  return fields.length === 7 ? fields : ['0', ...fields, '*'].slice(0, 7);
}

/** The expressions that say it to Temporal, or what is wrong with it. One that Temporal takes stays as it is. */
export function inTemporalsTerms(text: string): string[] | string {
  const fault = parseCron(text);
  if (typeof fault !== 'string') return [text];
  const fields = fieldsIn(text);
  // Quartz and AWS have `?` too, but with more fields, and they number the weekdays from another day.
  const any = /^(\S+ ){4}\S+( ?#.*)?$/.test(text) ? '?' : '*';
  const [second, minute, hour, day = '', month, weekday = '', year] = fields.map((one) => (one === any ? '*' : one));
  if (year === undefined) return fault;
  const [, lastWeekday] = (day === '*' && /^([a-z]{3})L$/i.exec(weekday)) || [];
  const lastDays = lastWeekday ? 7 : /^L$/i.test(day) ? 1 : 0;
  const weekdays = lastWeekday ?? weekday.replace(/-sun(day)?\b/gi, '-7');
  const plain = [second, minute, hour, lastDays ? '*' : day, month, weekdays, year].join(' ');
  const calendar = parseCron(plain);
  if (typeof calendar === 'string') return calendar;
  return lastDays ? atMonthEnd(plain, lastDays) : [plain];
}

const STEPS = [
  { unit: 'seconds', size: 60, within: 'minute' },
  { unit: 'minutes', size: 60, within: 'hour' },
  { unit: 'hours', size: 24, within: 'day' },
  { unit: 'days', size: 31, within: 'month' },
  { unit: 'months', size: 12, within: 'year' },
  { unit: 'days', size: 7, within: 'week' },
] as const;

const stepsIn = (text: string) =>
  fieldsIn(text).flatMap((field, index) => {
    const [step, rule] = [Number(/^(?:\*|\d+)\/(\d+)$/.exec(field)?.[1]), STEPS[index]];
    return rule && step > 1 ? { ...rule, step } : [];
  });

/** Temporal takes these, and fires at times that nobody would write so. */
export function misreadingOf(text: string): Words | undefined {
  const [, nth] = /^[^#]*[^\s#*]#([1-5])(?!\w)/.exec(text) ?? [];
  if (nth !== undefined) {
    const days = `${7 * Number(nth) - 6}-${Math.min(31, 7 * Number(nth))}`;
    return [
      `has #${nth}, which Temporal takes for a comment, so it would fire every week.`,
      `Remove #${nth}, and write ${days} as the day of the month.`,
    ];
  }
  const long = stepsIn(text).find(({ step, size }) => step > size);
  return (
    long && [
      `has a step of ${long.step} ${long.unit}, but the count starts anew each ${long.within}, so it would fire every ${long.within}.`,
      'Use spec.intervals, such as [{every: 90m}].',
    ]
  );
}

/** What may be meant, but often is not. */
export function doubtsAbout(text: string): Words[] {
  const [calendar] = calendarsOf([text]);
  const uneven = stepsIn(text).find(({ step, size }) => step < size && size % step !== 0);
  const doubts: (Words | false | undefined)[] = [
    calendar &&
      limitsBothDays(calendar) && [
        'limits both the day of the month and the day of the week. Unlike cron, Temporal fires only when both match.',
        'To fire when either matches, write two expressions.',
      ],
    /^([^\s#@]+ ){5}\* ?(#.*)?$/.test(text) && [
      'has six fields. Temporal reads the first as minutes, not seconds, and the last as years.',
      'Remove the last field or, to start with seconds, add a seventh: "*".',
    ],
    uneven && [
      `has a step of ${uneven.step} ${uneven.unit}, but the count starts anew each ${uneven.within}, so the gaps are uneven.`,
      'For even gaps use spec.intervals. To keep these times, list the values.',
    ],
  ];
  return doubts.filter((doubt) => doubt !== false && doubt !== undefined);
}

/** A weekday within one week of the month is how "the second Monday" is written. */
function limitsBothDays({ dayOfMonth, dayOfWeek }: Calendar): boolean {
  const [first = 0] = dayOfMonth;
  const isOneWeek =
    first % 7 === 1 &&
    dayOfMonth.length === Math.min(7, 32 - first) &&
    dayOfMonth.at(-1) === first + dayOfMonth.length - 1;
  return dayOfMonth.length < 31 && dayOfWeek.length < 7 && !isOneWeek;
}

/** The expression of a calendar in Temporal's own terms, with Temporal's defaults. */
export function expressionOf(calendar: Partial<Record<keyof Calendar, string | number | undefined>>): string {
  // A space alone between two values makes a list of them, and must not join their digits.
  const tidy = (text: string) => text.trim().replace(/\s*([,/-])\s*|\s+/g, (_, sign = ',') => sign);
  return FIELDS.map(({ name }, index) => tidy(`${calendar[name] ?? (index < 3 ? 0 : '*')}`)).join(' ');
}
