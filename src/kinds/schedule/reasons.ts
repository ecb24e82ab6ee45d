import type { Reason } from '../../core/reason.js';
import { about } from '../../core/reason.js';
import { senderReasons } from '../owned/reasons.js';

export const SCHEDULE_REASONS = {
  ...senderReasons('schedule', 'Schedule', 'schedules.maxDeletes'),
  ...about('deploy', {
    'schedule-hand-over': [
      'change',
      'The Schedule has been renamed, so the old one is paused just before the new one starts. The new one then fires the times that passed in between.',
    ],
    'schedule-succeeding': [
      'wait',
      'The Schedule stays paused while one that has left Git still does its job, so that the job is not done twice.',
      'Let the sync finish, or see the items of the one that the message names.',
    ],
    'schedule-ended': [
      'keep',
      'The Schedule’s last time has passed, or it has used up a limit on its actions. Temporal removes such a Schedule after a while, and it is not created again.',
      'Take it out of Git or, if its times have passed, give it a later `endAt`.',
      { level: 'warning' },
    ],
    'schedule-unpolled': [
      'keep',
      'No worker polls the Schedule’s task queue, and either work waits there or no worker is known to have served it. The health is Progressing for five minutes, and then Degraded.',
      'Correct `workflow.taskQueue`, or start a worker on that queue.',
      { level: 'warning', health: 'Degraded', harmsWork: true },
    ],
    'schedule-stuck': [
      'keep',
      'The Schedule’s overlap policy holds it behind a workflow that cannot go on, so it starts no other.',
      'Give that workflow a worker that can run it, or terminate it with the command in the message.',
      { level: 'warning', health: 'Degraded', harmsWork: true },
    ],
    'schedule-unchecked': [
      'keep',
      'The Schedule’s task queue or open workflow could not be read, so it is not known whether its work gets done.',
      'See the error in the message.',
      { level: 'warning', health: 'Progressing' },
    ],
    'schedule-double': [
      'fail',
      'The Schedule is not created, because one of another package in the same Kubernetes namespace starts the same work at the same times. A kustomize prefix that renames the `TemporalSync` causes this.',
      'Take the other one over under its own ID, or pause or delete it.',
    ],
    'schedule-never-fires': [
      'fail',
      'The Schedule does not exist, and all its times are in the past.',
      'Correct its times, or take it out of Git.',
    ],
  }),
} satisfies Record<string, Reason>;
