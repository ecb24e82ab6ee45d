import { describe, expect, test } from 'vitest';
import { describeProblem } from '../../../src/core/problem.js';
import { shortest } from '../../../src/kinds/schedule/plan/month-end.js';
import { nextTimes, showNextTimes } from '../../../src/kinds/schedule/plan/times.js';
import { errorsOf, object, read, sync } from '../../manifests/package/package.js';

const ours = (kind, name, spec) => object('temporal-gitops.dev/v1alpha1', kind, name, { spec });
const workflow = { type: 'report', taskQueue: 'orders' };
const readWith = (spec, options = {}, ...more) =>
  read([sync(), ours('TemporalSchedule', 'report', { workflow, ...spec }), ...more], options);
const scheduleFrom = (spec, options = {}) => readWith(spec, options).intent.schedules[0];
const errorsFor = (spec) => errorsOf(() => readWith(spec));
const warningsFor = (spec) => readWith(spec).warnings.map(describeProblem);
/** A Saturday, in a leap year. */
const NOW = Date.UTC(2028, 0, 1);
const timesOf = (spec) => showNextTimes(scheduleFrom(spec), NOW).map((time) => time.slice(5, 16));

test.for([
  [{ cron: '0 4 * * *' }, ['01-01T04:00', '01-02T04:00', '01-03T04:00']],
  [{ cron: '0 4 1 * *\n30 5 2 * *\n' }, ['01-01T04:00', '01-02T05:30', '02-01T04:00']],
  [{ cron: '0 4 ? * SAT-SUN' }, ['01-01T04:00', '01-02T04:00', '01-08T04:00']],
  [{ cron: '0 9 L * *' }, ['01-31T09:00', '02-29T09:00', '03-31T09:00']],
  [{ cron: '0 9 L 2 *' }, ['02-29T09:00', '02-28T09:00', '02-28T09:00']],
  [{ cron: '0 9 * * FRIL' }, ['01-28T09:00', '02-25T09:00', '03-31T09:00']],
  [{ cron: '0 9 8-14 * MON' }, ['01-10T09:00', '02-14T09:00', '03-13T09:00']],
  [{ cron: '@every 90 minutes' }, ['01-01T01:30', '01-01T03:00', '01-01T04:30']],
  [{ calendars: [{ dayOfWeek: 'Mon, Fri', hour: 9 }] }, ['01-03T09:00', '01-07T09:00', '01-10T09:00']],
  [{ calendars: [{ minute: '0 30', hour: '1 - 2' }] }, ['01-01T01:00', '01-01T01:30', '01-01T02:00']],
  [{ calendars: { dayOfMonth: 'L', month: '4-6' } }, ['04-30T00:00', '05-31T00:00', '06-30T00:00']],
  [
    { cron: '30 4 * * *', timeZone: 'Asia/Tokyo', exclude: ['2028-01-02', '2028-01-04T00:00:00Z', '* * 5 1 *'] },
    ['01-03T04:30', '01-06T04:30', '01-07T04:30'],
  ],
  [{ intervals: [{ every: '30s' }], exclude: '* * * * SAT,SUN' }, ['01-03T00:00', '01-03T00:00', '01-03T00:01']],
])('%j fires as it reads, with no warning', ([spec, times]) => {
  expect([timesOf(spec), warningsFor(spec)]).toEqual([times, []]);
});

test('L is the last day of every month that Temporal has, and is written back as L', () => {
  const { cron } = scheduleFrom({ cron: ['0 0 L * *', '0 0 31 1 *'] });
  const lastDays = Array.from({ length: 101 * 12 }, (_, month) => Date.UTC(2000, month + 1, 0));
  expect(nextTimes({ cron }, Date.UTC(2000, 0), 2000)).toEqual(lastDays);
  expect(shortest(cron)).toEqual(['0 0 31 1 *', '0 0 L * *']);
});

test.for([
  ['0 9 * * MON#2', /cron\[0\]: has #2.*every week.*write 8-14 as the day of the month/],
  ['*/90 * * * *', /cron\[0\]: has a step of 90 minutes.*every hour.*spec.intervals/],
  ['0 0/36 * * *', /step of 36 hours.*every day/],
])('%s is an error, and keeps its times in a commit that a release has deployed', ([cron, pattern]) => {
  expect(errorsFor({ cron })).toEqual([expect.stringMatching(pattern)]);
  expect(scheduleFrom({ cron }, { isPast: true }).cron).toEqual([cron]);
});

test.for([
  [{ cron: '0 0 2 ? * 2 *' }, /cron\[0\]: has a day of month/],
  [{ cron: '0 9 * * 6L' }, /cron\[0\]: has a day of week/],
  [{ calendars: [{ hour: 24 }] }, /calendars\[0\]: has an hour/],
  [{ calendars: [{ hour: 9 }], cron: 'TZ=Asia/Tokyo 0 4 * * *' }, /Name the zone once/],
  [{ cron: '@daily', exclude: ['2030-02-30'] }, /exclude\[0\]: is neither a date/],
  [{ cron: '@daily', exclude: ['01/02/2030'] }, /exclude\[0\]: is neither a date/],
  [{ cron: '@weekly', exclude: ['* * * * SUN'] }, /exclude: leaves no time/],
  [{ cron: '@daily', endAt: '2030-01-31' }, /endAt: is a date alone/],
  [{ cron: '@daily', startAt: '2030-02-30 09:00' }, /startAt: is not a time/],
])('%j is one error', ([spec, pattern]) => expect(errorsFor(spec)).toEqual([expect.stringMatching(pattern)]));

test.for([
  [{ cron: '*/45 * * * *' }, /step of 45 minutes.*uneven/],
  [{ cron: '0 4 */2 * *' }, /step of 2 days.*uneven/],
  [{ cron: '0 2 * * *', timeZone: 'Europe/Berlin' }, /cron\[0\]: has the time 02:00, which Temporal skips/],
  [{ cron: '30 1 * * SUN', timeZone: 'America/New_York' }, /01:30, which Temporal fires twice/],
  [{ cron: '@daily', timeZone: 'America/Santiago' }, /00:00, which Temporal skips/],
  [{ intervals: [{ every: '24h', offset: '9h' }], timeZone: 'America/New_York' }, /intervals\[0\]: .*counts in UTC/],
  [{ cron: '@every 1h', timeZone: 'Asia/Kolkata' }, /cron\[0\]: .*counts in UTC/],
  [{ cron: '0 4 * * *', exclude: '0 0 25 12 *' }, /exclude\[0\]: excludes only times of day/],
])('%j gets one warning', ([spec, pattern]) => expect(warningsFor(spec)).toEqual([expect.stringMatching(pattern)]));

test.for([
  { cron: ['0 4 * * *', '0 2 * * MON-FRI', '0 2 1 * *', '*/15 * * * *', '0 */2 * * *'], timeZone: 'Europe/Berlin' },
  { cron: ['0 2 * * *', '0 9 * * 1 #2 in the runbook'], timeZone: 'Asia/Tokyo' },
  { intervals: [{ every: '1h' }, { every: '7h' }], timeZone: 'Europe/Berlin' },
])('%j gets none', (spec) => expect(warningsFor(spec)).toEqual([]));

test.for([
  ['2030-01-31 09:30:00Z', '09:30'],
  ['2030-01-31 09:30 UTC', '09:30'],
  ['2030-01-31 9:30:00.5 +0200', '07:30'],
  ['2030-01-31t09:30:00-03', '12:30'],
  ['2030-01-31 09:30', '14:30'],
  ['2030-01-31', '05:00'],
])('the time %s in New York is %s in UTC', ([startAt, time]) => {
  const schedule = scheduleFrom({ cron: '0 4 * * *', timeZone: 'America/New_York', startAt });
  expect(schedule.startAt).toBe(Date.parse(`2030-01-31T${time}:00Z`));
});

test.for([
  ['utc', 'UTC'],
  ['cet', 'CET'],
  ['Europe/BERLIN', 'Europe/Berlin'],
  ['america/new york', 'America/New_York'],
  ['asia/kolkata', 'Asia/Kolkata'],
  ['us/eastern', 'US/Eastern'],
])('the zone %s is %s', ([typed, zone]) => {
  const specs = [{ cron: '0 4 * * *', timeZone: typed }, { cron: `TZ=${typed.replace(' ', '_')} 0 4 * * *` }];
  expect(specs.map((spec) => scheduleFrom(spec).timeZone)).toEqual([zone, zone]);
});

describe('a search attribute whose type the package declares', () => {
  const errorsOfValue = (type: string, value: unknown) => {
    const spec = { cron: '@daily', workflow: { ...workflow, searchAttributes: { A: value } } };
    return errorsOf(() => readWith(spec, {}, ours('TemporalNamespace', 'shop', { searchAttributes: { A: type } })));
  };
  test.for([
    ['Keyword', '42', 42],
    ['KeywordList', ['a'], ['a', 1]],
    ['Int', 1, 1.5],
    ['Double', 1, '1'],
    ['Bool', false, 'no'],
    ['Datetime', '2030-01-31T09:30:00Z', '2030-01-31'],
  ])('as %s takes %j, and not %j', ([type, good, bad]) => {
    expect(errorsOfValue(type, good)).toEqual([]);
    expect(errorsOfValue(type, bad)).toEqual([
      expect.stringContaining(`searchAttributes.A: does not fit the type ${type}`),
    ]);
  });
});
