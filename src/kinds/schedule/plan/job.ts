// What it is for two Schedules to do the same job, whatever they are called.
import { canonicalJson } from '../../../core/canonical.js';
import { shortHash } from '../../../core/hash.js';
import { memoized } from '../../../core/memo.js';
import type { Field, LiveSchedule, Settings } from '../types.js';
import { changedFields, wantedOf } from './changes.js';

/** Each of many Schedules may be compared with each of many others. */
const jobOfWorkflow = memoized(({ type, taskQueue, input = [] }: Settings['workflow']) =>
  canonicalJson([type, taskQueue, input]),
);

/** Text that is equal for Schedules that start the same work. */
export const jobOf = ({ workflow }: Settings) => jobOfWorkflow(workflow);

export const jobHashOf = (settings: Settings) => shortHash(jobOf(settings), 8);

const TIMES: readonly Field[] = ['cron', 'intervals', 'timeZone'];

export function isSameJobAndTimes(schedule: Settings, live: LiveSchedule): boolean {
  if (jobOf(schedule) !== jobOf(live.settings)) return false;
  return !changedFields(wantedOf(schedule, live), live).some((field) => TIMES.includes(field));
}
