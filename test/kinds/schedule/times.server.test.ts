import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeSchedule, setFields } from '../../../src/kinds/schedule/backend/messages.js';
import { ALL_FIELDS, changedFields } from '../../../src/kinds/schedule/plan/changes.js';
import { nextTimes } from '../../../src/kinds/schedule/plan/times.js';
import { startTemporal } from '../../support/temporal.js';

const HOUR = 3_600_000;
/** Days on which the clocks change: in both directions, at midnight too, and by half an hour. */
const CHANGES = {
  'Europe/Berlin': ['2027-03-28', '2027-10-31'],
  'Europe/London': ['2027-03-28', '2027-10-31'],
  'America/New_York': ['2027-03-14', '2027-11-07'],
  'America/Havana': ['2027-03-14', '2027-11-07'],
  'Australia/Lord_Howe': ['2027-04-04', '2027-10-03'],
};
const cron = fc
  .tuple(
    fc.constantFrom('0', '30', '*/20', '10-50/25', '59'),
    fc.constantFrom('*', '0', '1', '2', '1-3', '0,2,23', '*/2'),
    fc.constantFrom('*', '*', '*', '1-7,28-31', '*/2'),
    fc.constantFrom('*', '*', 'mar-november'),
    fc.constantFrom('*', '*', 'SUN', '5-7', 'mo-sat'),
  )
  .map((fields) => fields.join(' '));
const timing = fc.record({
  timeZone: fc.constantFrom(...Object.keys(CHANGES)),
  cron: fc.array(cron, { minLength: 1, maxLength: 2 }),
  intervals: fc.constantFrom([], [], [{ every: 5 * HOUR, offset: HOUR / 4 }]),
});

test('our next times are the server’s across changes of summer time, and its normal form is no drift', async ({
  onTestFinished,
}) => {
  const temporal = await startTemporal();
  onTestFinished(() => temporal.stop());
  const ns = await temporal.namespace();
  let compared = 0;
  for (const [index, spec] of fc.sample(timing, { seed: 15, numRuns: 60 }).entries()) {
    const settings = { ...spec, paused: true, workflow: { type: 'Nightly', taskQueue: 'none', id: 'nightly' } };
    const ref = { namespace: ns.name, scheduleId: `s${index}` };
    await ns.service.createSchedule({
      ...ref,
      requestId: ref.scheduleId,
      schedule: setFields({}, settings, ALL_FIELDS),
    });
    expect(changedFields(settings, decodeSchedule(await ns.service.describeSchedule(ref)))).toEqual([]);
    for (const day of CHANGES[spec.timeZone]) {
      const [from, to] = [Date.parse(day) - 36 * HOUR, Date.parse(day) + 48 * HOUR];
      const span = { startTime: { seconds: from / 1000 }, endTime: { seconds: to / 1000 } };
      const { startTime } = await ns.service.listScheduleMatchingTimes({ ...ref, ...span });
      const theirs = startTime.map(({ seconds }) => Number(seconds) * 1000);
      expect(nextTimes({ ...spec, endAt: to }, from, 1000), `${JSON.stringify(spec)} on ${day}`).toEqual(theirs);
      compared += theirs.length;
    }
  }
  expect(compared).toBeGreaterThan(1000);
});
