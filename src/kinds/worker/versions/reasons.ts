import { about } from '../deployment/about.js';
export const VERSION_REASONS = {
  ...about('cleanup', {
    current: ['keep', 'The version is Current, so new work goes to it.'],
    ramping: ['keep', 'The version is Ramping, so a share of new work goes to it.'],
    target: [
      'keep',
      'The version is the build in Git, or may be. A version that a move or an emergency rollback needs is kept for this reason too.',
    ],
    draining: [
      'keep',
      'The version gets no new work, but Temporal has not yet seen the last workflow that is pinned to it end.',
    ],
    'draining-long': [
      'keep',
      'The version has been draining for longer than `sunset.warnDrainingAfter`.',
      'Run `workflows` to see which workflows are pinned to it. Let them end, or move them to another build with `moves`.',
      { level: 'warning' },
    ],
    stranded: [
      'fail',
      'Work waits for a version other than Current, and none of its workers is alive. A managed version with pinned workflows and no Deployment counts even while they sleep.',
      'Do what the message says. If the version has no Deployment, run `restore` and commit what it writes. A sync only warns of this, because the commit that it syncs may be the fix. Temporal counts the task of a terminated workflow as waiting for about ten minutes more.',
      { health: 'Degraded', harmsWork: true },
    ],
    'end-probe': [
      'change',
      'A gate or a check that still runs on a build that Git has left is terminated, so that it keeps no pods. It starts anew if Git returns to that build.',
    ],
    'activities-running': [
      'keep',
      'The version’s pods keep running, because a worker’s last heartbeat, or a workflow that was moved off the version, shows an activity in progress there.',
    ],
    suspend: ['change', 'The build is listed under `suspend`, so its pods are stopped.'],
    suspended: [
      'keep',
      'The build is listed under `suspend`, so its pods stay stopped and the workflows that are pinned to it make no progress.',
      'Move those workflows to another build with `moves`, or end them.',
      { level: 'warning' },
    ],
    'suspend-refused': [
      'keep',
      'The build is listed under `suspend`, but its pods keep running, because it takes new work or is about to.',
      'Route traffic to another build first.',
      { level: 'warning' },
    ],
    'kept-recent': [
      'keep',
      'The version is kept for a rollback, because it is among the last `sunset.keep` versions that were Current.',
    ],
    follower: [
      'keep',
      'The worker has `follower: true`, so another installation deletes its versions from Temporal.',
      undefined,
      { notRetiring: true },
    ],
    'sunset-delay': [
      'wait',
      'The version is drained. It is deleted once `sunset.scaledownDelay` and then `sunset.deleteDelay` have passed.',
      undefined,
      { irreversible: true },
    ],
    'inactive-delay': [
      'wait',
      'The version never took traffic. It is deleted once `sunset.inactiveDelay` has passed.',
      undefined,
      { irreversible: true },
    ],
    pollers: [
      'wait',
      'The version is due to be deleted, but Temporal still lists workers that poll for it. Temporal forgets a worker five minutes after it stops.',
      undefined,
      { irreversible: true },
    ],
    'pollers-overdue': [
      'wait',
      'The version has been due to be deleted for over an hour, but its workers still poll.',
      'Stop the workers of that build.',
      { level: 'warning', irreversible: true },
    ],
    'delete-drained': [
      'delete',
      'The version is deleted from Temporal, because it is drained and its sunset delays have passed.',
    ],
    'delete-inactive': [
      'delete',
      'The version is deleted from Temporal, because it never took traffic and `sunset.inactiveDelay` has passed.',
    ],
    'delete-for-headroom': [
      'delete',
      'No work needs the version, and it is deleted early because the Worker Deployment is near its version cap.',
    ],
    'low-headroom': [
      'wait',
      'The Worker Deployment is near its version cap, and too few versions are safe to delete.',
      'End or move the workflows that are pinned to old versions, or raise `sunset.maxVersions` and the server’s limit.',
      { level: 'warning' },
    ],
  }),
  ...about('setup', {
    'cap-full': [
      'fail',
      'The Worker Deployment already has `sunset.maxVersions` versions, none of which can be deleted, so the new build does not fit.',
      'Free one of the versions that the message lists, or raise `sunset.maxVersions` and the server’s limit. To free one with `moves`, commit the move first, without the new build.',
    ],
  }),
};
