import type { Reason } from './reason.js';

type Row = readonly [Reason['verdict'], meaning: string, todo?: string | undefined, more?: Partial<Reason>];

function about<K extends string>(concern: Reason['concern'], rows: Record<K, Row>): Record<K, Reason> {
  const entries = Object.entries<Row>(rows).map(([code, [verdict, meaning, todo, more]]) => [
    code,
    { verdict, concern, meaning, ...(todo && { todo }), ...more },
  ]);
  return Object.fromEntries(entries);
}

const warning = { level: 'warning' } as const;

export const WORKER_REASONS = {
  ...about('cleanup', {
    current: ['keep', 'The version is Current.'],
    ramping: ['keep', 'The version takes a share of new work.'],
    target: ['keep', 'The version is, or may be, the build in Git.'],
    draining: ['keep', 'Temporal has not yet seen the last workflow pinned to it end.'],
    'unknown-state': [
      'keep',
      'Its state is unrecognised or contradictory.',
      'If it lasts, look at it with the `temporal` CLI.',
      warning,
    ],
    'pinned-work': ['keep', 'Running workflows are pinned to it.', 'Let them end, or move them to another version.'],
    backlog: ['keep', 'Tasks are waiting for it.', 'Run a worker of that build until they are done.'],
    'kept-recent': ['keep', 'It is among the `keep` most recently Current.'],
    follower: ['keep', 'Another installation deletes this worker’s records.'],
    'sunset-delay': ['wait', 'It is drained, and its delays have not passed.'],
    'inactive-delay': ['wait', 'It never took traffic, and `inactiveDelay` has not passed.'],
    pollers: ['wait', 'Temporal still lists pollers for it. It remembers them for five minutes.'],
    'pollers-overdue': [
      'wait',
      'Pollers have held up its delete for over an hour.',
      'Stop the workers of that build.',
      warning,
    ],
    terminating: ['wait', 'Kubernetes is still deleting one of its objects.'],
    'remove-scaler': ['change', 'Its autoscaler is removed, so that it can go to zero.'],
    'scale-down': ['change', 'Its pods are no longer needed.'],
    'delete-drained': ['delete', 'It is drained, and its delays have passed.'],
    'delete-inactive': ['delete', 'It never took traffic, and `inactiveDelay` has passed.'],
    'delete-for-headroom': ['delete', 'It is safe, and goes early because the deployment is near its cap.'],
    'delete-copy': ['delete', 'Its record is gone, so its Kubernetes objects follow.'],
    'low-headroom': [
      'wait',
      'The deployment is near its cap, and too few versions are safe to delete.',
      'End the work that holds old versions, or raise the cap.',
      warning,
    ],
    'cleanup-held': [
      'wait',
      'Another manager identity holds the deployment.',
      'Add it to `actAs` or `takeOverFrom`, or run `release`.',
      warning,
    ],
    unreadable: [
      'fail',
      'Something that the decision needs could not be read, so nothing is changed.',
      'See the error in the message.',
    ],
    'removal-deferred': [
      'wait',
      'It left Git, but this Job was rendered from another commit than the live intent.',
      'Let the sync finish.',
    ],
    'connection-gone': [
      'fail',
      'It left Git together with its connection.',
      'Declare a connection with that `hostPort` until it is retired.',
    ],
    retained: ['keep', 'It left Git with `deletionPolicy: retain`, or now belongs to another package.'],
    'orphan-recent': ['wait', 'It matches `orphans`, but its routing changed within `after`.'],
    'orphan-claimed': ['keep', 'It matches `orphans`, but the cluster names it or could not be asked.'],
    'retire-busy': [
      'wait',
      'It left Git, but work still needs its Current version.',
      'Let the work end, or start workers that take over its queues.',
    ],
    'retire-polled': ['wait', 'It left Git, but workers that we do not run still poll.', 'Stop those workers.'],
    'retire-routing': ['change', 'It left Git, so traffic is taken off it.'],
    'retire-draining': ['wait', 'It left Git, and goes once its versions have.'],
    'retire-resource': ['delete', 'It left Git and is drained, so its controller resource is deleted.'],
    'retire-deployment': ['delete', 'It left Git and has no versions, so the Worker Deployment is deleted.'],
    retired: ['keep', 'Nothing is left of it.'],
  }),
  ...about('setup', {
    'unknown-namespace': [
      'fail',
      'The worker’s Temporal namespace does not exist.',
      'Correct `temporalNamespace`, or declare the namespace.',
    ],
    'cap-full': [
      'fail',
      'The new build does not fit under `maxVersions`.',
      'Free one of the slots that the message names, or raise the cap here and on the server.',
    ],
    'needs-migrate': [
      'fail',
      'The first version would replace a running unversioned Deployment.',
      'Set `migrate: true` until the first version is Current.',
    ],
  }),
  ...about('rollout', {
    'rollout-unreadable': [
      'fail',
      'Something that the rollout needs could not be read, so no traffic moves.',
      'See the error in the message.',
    ],
    'rollout-held': [
      'fail',
      'Another manager identity holds the deployment, and Git asks for other routing.',
      'Add it to `actAs` or `takeOverFrom`, or run `release`.',
    ],
    'claim-manager': ['change', 'We become the deployment’s manager.'],
    manual: ['keep', 'The strategy is `Manual`, so traffic is yours to move.'],
    'restore-replica': ['change', 'The version is needed, and has no pods.'],
    'scale-up': ['change', 'The target grows to Current’s size before it takes traffic.'],
    'target-paused': ['wait', 'Git sets the target’s replicas to 0, so it takes no traffic.'],
    'awaiting-target': [
      'wait',
      'The target’s pods are not Ready, or it does not poll every queue yet.',
      'If it lasts, read the new pods’ logs. List a queue that was dropped on purpose in `retiredQueues`.',
      { awaits: 'target' },
    ],
    'target-timeout': [
      'fail',
      'The target did not poll within `hookTimeout`.',
      'Read the new pods’ logs. The sweep carries on if they come up.',
    ],
    'clear-ramp': ['change', 'A ramp that Git no longer asks for is cleared.'],
    'start-probe': ['change', 'A gate or check is started.'],
    'probe-running': ['wait', 'A gate or check is running.', undefined, { awaits: 'probe' }],
    rejected: [
      'fail',
      'A gate or check failed, so the build takes no traffic.',
      'Commit another build, revert, or raise `rollout.attempt`.',
    ],
    ramp: ['change', 'The target takes the next step’s share of new work.'],
    pausing: ['wait', 'A step’s pause has not passed.', undefined, { awaits: 'ramp' }],
    promote: ['change', 'The target becomes Current.'],
    rollback: ['change', 'Traffic goes back to an earlier version.'],
    propagating: ['wait', 'A queue has not yet followed the routing change.', undefined, { awaits: 'settling' }],
    'reclaim-queues': ['change', 'Current is set again, to take back a queue that routes elsewhere.'],
    'routing-stuck': [
      'fail',
      'A queue has not followed the routing change for a minute.',
      'Describe the queue with the `temporal` CLI, and look at the server.',
    ],
    'queue-shared': [
      'keep',
      'One of Current’s queues routes to another deployment.',
      'Poll each queue from one deployment only.',
      warning,
    ],
    'emergency-hold': ['change', '`rollback` holds the deployment, or `release` hands it back.'],
    'no-fallback': [
      'fail',
      '`rollback` found no earlier version that can serve.',
      'Start workers of an earlier build, or revert in Git.',
    ],
    'not-held': ['keep', '`release` found no emergency hold.'],
  }),
} satisfies Record<string, Reason>;
