import { ownedReasons } from '../../core/owned/reasons.js';
import type { Reason } from '../../core/reason.js';
import { about } from '../../core/reason.js';

export const SCHEDULE_REASONS = {
  ...ownedReasons('schedule', 'Schedule', 'schedules.maxDeletes'),
  ...about('rollout', {
    'schedule-ended': [
      'keep',
      'The Schedule’s last time has passed, or it has used up a limit on its actions. Temporal removes such a Schedule after a while, and it is not created again.',
      'Take it out of Git or, if its times have passed, give it a later `endAt`.',
      { level: 'warning' },
    ],
    'schedule-never-fires': [
      'fail',
      'The Schedule does not exist, and all its times are in the past.',
      'Correct its times, or take it out of Git.',
    ],
  }),
} satisfies Record<string, Reason>;
