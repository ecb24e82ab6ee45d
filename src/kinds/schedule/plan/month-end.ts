// Temporal has no "last day of the month", so that takes an expression for each length that a month can have.
import { calendarsOf, formatCron, range } from './cron.js';

const MONTHS = [
  { days: 31, months: [1, 3, 5, 7, 8, 10, 12] },
  { days: 30, months: [4, 6, 9, 11] },
  { days: 29, months: [2], years: range(2000, 2096, 4) },
  { days: 28, months: [2], years: range(2001, 2100, 1).filter((year) => year % 4 !== 0 || year === 2100) },
];

/** The times of an expression that are in the last `count` days of a month. */
export function atMonthEnd(expression: string, count: number): string[] {
  return calendarsOf([expression]).flatMap((calendar) =>
    MONTHS.flatMap(({ days, months, years }) => {
      const month = months.filter((one) => calendar.month.includes(one));
      const year = years?.filter((one) => calendar.year.length === 0 || calendar.year.includes(one));
      if (month.length === 0 || year?.length === 0) return [];
      return formatCron({
        ...calendar,
        dayOfMonth: range(days - count + 1, days, 1),
        month,
        year: year ?? calendar.year,
      });
    }),
  );
}

/** Expressions in their normal form, with `L` for each four that make up every month's last day. */
export function shortest(expressions: readonly string[] = []): string[] {
  const calendars = calendarsOf(expressions);
  const found = new Set(calendars.map(formatCron));
  for (const calendar of calendars.filter(({ dayOfMonth }) => dayOfMonth.join() === '31')) {
    const whole = formatCron({ ...calendar, month: range(1, 12, 1) });
    const parts = atMonthEnd(whole, 1);
    if (!parts.every((part) => found.has(part))) continue;
    for (const part of parts) found.delete(part);
    found.add(whole.replace(/ 31 \*( \S+( \S+)?)$/, ' L *$1'));
  }
  return [...found];
}
