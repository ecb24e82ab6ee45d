import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../src/core/duration.js';
import { isCron } from '../../../src/manifests/sync/cron.js';
import { read, sync } from './package.js';

test.for([
  [undefined, 5 * MINUTE],
  ['* * * * *', MINUTE],
  ['*/7 * * * *', 7 * MINUTE],
  ['0,5 * * * *', 55 * MINUTE],
  ['40/10 * * * *', 50 * MINUTE],
  ['*/5 9-17 * * *', 15 * HOUR + 5 * MINUTE],
  ['*/5 9-17 * * MON-fri', 2 * DAY + 15 * HOUR + 5 * MINUTE],
  ['0 0 13 * fri', 7 * DAY],
  ['0 0 31 * ?', 61 * DAY],
  ['0 0 29 feb *', 1461 * DAY],
  ['0 0 30 2 *', 10_227 * DAY],
  ['@hourly', HOUR],
  ['@monthly', 31 * DAY],
  ['@every 1h30m', 90 * MINUTE],
  ['@every 10s', MINUTE],
])('the sweeps of %s are at most %i ms apart', ([schedule, gap]) => {
  expect(read([sync({ schedule })]).intent.sweepInterval).toBe(gap);
});

test.for(['', '* * * *', '* * * * * *', '60 * * * *', '5-1 * * * *', '*/0 * * * *', '1,,2 * * * *', 'constructor'])(
  '"%s" is no schedule',
  (schedule) => expect(isCron(schedule)).toBe(false),
);
