import { about } from '../deployment/about.js';
export const ROLLOUT_REASONS = about('deploy', {
  'rollout-unreadable': [
    'fail',
    'Something that the rollout depends on could not be read, so no traffic moves.',
    'Fix the error that the message quotes. The next sweep tries again.',
    { unread: true },
  ],
  'rollout-held': [
    'fail',
    'Traffic cannot move to the build in Git, because the Worker Deployment has another manager identity, another installation holds it, or an emergency rollback is in force.',
    'List that identity in `actAs` or `takeOverFrom`. After an emergency rollback, run `release`.',
    { stopsRollout: true },
  ],
  manual: [
    'keep',
    'The strategy is `Manual`, so temporal-gitops moves no traffic.',
    undefined,
    { health: 'Suspended' },
  ],
  'target-paused': [
    'wait',
    'Git sets the new build’s replicas to 0, so it takes no traffic, and any ramp to it is cleared.',
    undefined,
    { health: 'Suspended', stopsRollout: true },
  ],
  'awaiting-target': [
    'wait',
    'Traffic waits, because the new build’s pods are not Ready, or its workers do not poll every task queue yet.',
    'If it lasts, read the new pods’ logs. If the build drops a queue on purpose, list the queue in `rollout.retiredQueues`.',
    { awaits: 'startup', timesOutAs: 'target-timeout' },
  ],
  'target-timeout': [
    'fail',
    'The new build was not ready for traffic within `hookTimeout`.',
    'Read the new pods’ logs. If they come up later, the sweep continues the rollout.',
  ],
  'clear-ramp': ['change', 'A ramp is cleared, because its build is rejected or Git no longer asks for it.'],
  'start-probe': ['change', 'The workflow of a gate or a check is started on the new build.'],
  'probe-running': [
    'wait',
    'The rollout waits for the workflow of a gate or a check to complete.',
    undefined,
    { awaits: 'result' },
  ],
  rejected: [
    'fail',
    'The build takes no traffic, because a gate, a check or the analysis failed, or someone ran `abort`.',
    'Commit another build, or revert. To try the same build again, raise `rollout.attempt`.',
    { rejection: true, askedBy: 'abort', stopsRollout: true, health: 'Degraded' },
  ],
  ramp: ['change', 'The new build takes the share of new work that the next step gives it.'],
  pausing: [
    'wait',
    'The rollout waits for the present step’s `pauseDuration` to pass.',
    undefined,
    { awaits: 'pause' },
  ],
  'lower-ramp': [
    'change',
    'The ramp is lowered, because it is above the highest step in Git, or above a step that the build is not recorded to have passed.',
  ],
  'awaiting-approval': [
    'wait',
    'The rollout waits for a person to approve the present step.',
    'Run `promote` or `abort`, or set `rollout.approved` to the build ID in Git.',
    { health: 'Suspended', awaits: 'pause' },
  ],
  paused: [
    'wait',
    'Someone ran `pause`, so the ramp stays where it is.',
    'Run `resume`, `promote` or `abort`.',
    { health: 'Suspended', awaits: 'pause' },
  ],
  promote: ['change', 'The new build becomes the Current version.'],
  rollback: ['change', 'Traffic goes back to an earlier version.'],
  propagating: [
    'wait',
    'The routing has changed, and a task queue has not followed yet. That usually takes seconds.',
    undefined,
    { awaits: 'settling' },
  ],
  'reclaim-queues': [
    'change',
    'The Current version is set again, to take back a task queue that sends its work elsewhere.',
  ],
  'routing-stuck': [
    'fail',
    'A task queue has still not followed a routing change after a minute.',
    'Describe the queue with the `temporal` CLI, and check the server’s logs.',
  ],
  'queue-shared': [
    'keep',
    'The Current version polls a task queue whose new work goes to another Worker Deployment.',
    'Poll each task queue from one Worker Deployment only.',
    { level: 'warning' },
  ],
  'record-stop': [
    'change',
    'A rejection, a pause or the end of a pause is written to the version’s metadata in Temporal, where it outlives the ledger. If the worker has no version yet, one is created first.',
  ],
  'awaiting-takeover': [
    'wait',
    'Traffic waits, because another installation of the package held the worker last, and may still be alive.',
    'Wait until the time in the message. If the other cluster is gone, list the package’s own identity in `takeOverFrom` to take over at once.',
  ],
  'release-refused': [
    'fail',
    '`release` did nothing, because the cluster has not synced the fix, and traffic would go back to the build that it still names.',
    'Sync the commit with the fix first, or give `--force`.',
  ],
  'emergency-hold': ['change', '`rollback` takes the routing away from Git, or `release` gives it back.'],
  'no-fallback': [
    'fail',
    '`rollback` found no earlier version that can take the traffic.',
    'Start workers of an earlier build, name a build with `--to`, or revert in Git.',
  ],
  'not-held': ['keep', '`release` found no emergency rollback to end.'],
});
