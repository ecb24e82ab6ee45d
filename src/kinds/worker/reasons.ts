import { about, type Reason } from '../../core/reason.js';
import { MOVE_REASONS } from './moves/reasons.js';

const warning = { level: 'warning' } as const;
const suspended = { health: 'Suspended' } as const;

export const WORKER_REASONS = {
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
    'unknown-state': [
      'keep',
      'Temporal’s answers about the version contradict each other or cannot be understood, so it is kept to be safe.',
      'If it lasts, describe the version with the `temporal` CLI.',
      warning,
    ],
    missing: [
      'wait',
      'Temporal answered NOT_FOUND, which it sometimes does for things that exist. Unless temporal-gitops deleted it, something counts as gone only after two such answers two minutes apart, and once no workflow runs on it.',
      'If it lasts, describe it with the `temporal` CLI, and end any workflows that the message counts.',
      warning,
    ],
    'unknown-deployment': [
      'wait',
      'Temporal shows no Worker Deployment with an external worker’s `deploymentName`. The message lists the nearest names.',
      'Correct `deploymentName`. If the name is right, start the workers: Temporal creates the Worker Deployment when one first polls.',
      warning,
    ],
    'ghost-version': [
      'keep',
      'The Worker Deployment lists the version, but Temporal has lost the version’s own record. It still counts towards the version cap.',
      'Temporal up to 1.31 cannot delete it. Upgrade the server and delete it with the `temporal` CLI, or raise the cap.',
      warning,
    ],
    'still-routed': [
      'keep',
      'A task queue still sends new work to a version that is no longer Current or Ramping.',
      'Describe the queue with the `temporal` CLI. If the queue is no longer used, list it in `rollout.retiredQueues`.',
      warning,
    ],
    'current-unpolled': [
      'fail',
      'Tasks are waiting for the Current version, and none of its workers polls.',
      'Start its workers, or roll back. A sync only warns of this, because the commit that it syncs may be the fix.',
      { health: 'Degraded' },
    ],
    'draining-long': [
      'keep',
      'The version has been draining for longer than `sunset.warnDrainingAfter`.',
      'Run `workflows` to see which workflows are pinned to it. Let them end, or move them to another build with `moves`.',
      { ...warning, inScan: 'stuck' },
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
      warning,
    ],
    'suspend-refused': [
      'keep',
      'The build is listed under `suspend`, but its pods keep running, because it takes new work or is about to.',
      'Route traffic to another build first.',
      warning,
    ],
    'pinned-work': [
      'keep',
      'The version is kept, because running workflows are pinned to it.',
      'Let them end, or move them to another build with `moves`.',
    ],
    backlog: [
      'keep',
      'The version is kept, because tasks are waiting for it.',
      'Run a worker of that build until they are done.',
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
      { inScan: 'waiting', irreversible: true },
    ],
    'inactive-delay': [
      'wait',
      'The version never took traffic. It is deleted once `sunset.inactiveDelay` has passed.',
      undefined,
      { inScan: 'waiting', irreversible: true },
    ],
    pollers: [
      'wait',
      'The version is due to be deleted, but Temporal still lists workers that poll for it. Temporal forgets a worker five minutes after it stops.',
      undefined,
      { inScan: 'polled', irreversible: true },
    ],
    'pollers-overdue': [
      'wait',
      'The version has been due to be deleted for over an hour, but its workers still poll.',
      'Stop the workers of that build.',
      { inScan: 'overdue', ...warning, irreversible: true },
    ],
    terminating: ['wait', 'Kubernetes is still deleting one of the worker’s objects.'],
    'remove-scaler': [
      'change',
      'The version’s autoscaler is deleted, because it would restart the pods that are about to be stopped.',
    ],
    'remove-attachment': [
      'change',
      'An autoscaler or a PodDisruptionBudget was removed from Git while the build stayed the same, so the one that was made for that build is deleted.',
    ],
    'scale-down': ['change', 'The version’s pods are stopped, because no work needs them.'],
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
    'delete-copy': [
      'delete',
      'Temporal no longer has the version, so its Deployment and its other Kubernetes objects are deleted.',
      undefined,
      { irreversible: false },
    ],
    'low-headroom': [
      'wait',
      'The Worker Deployment is near its version cap, and too few versions are safe to delete.',
      'End or move the workflows that are pinned to old versions, or raise `sunset.maxVersions` and the server’s limit.',
      warning,
    ],
    'cleanup-held': [
      'wait',
      'Nothing is deleted or moved, because the Worker Deployment is someone else’s for now, or an emergency rollback is in force. The message says whose.',
      'List that identity in `actAs` or `takeOverFrom`. After an emergency rollback, run `release`.',
      warning,
    ],
    unreadable: [
      'fail',
      'Something that the decision depends on could not be read, so nothing is changed.',
      'Fix the error that the message quotes. The next sweep tries again.',
      { inScan: 'unreadable', unread: true },
    ],
    record: [
      'change',
      'Something that must outlive the ledger is written to a version’s metadata in Temporal: which installation holds the worker, where a build came from, or that it was abandoned.',
      undefined,
      { allowsCleanup: true },
    ],
    'identity-shared': [
      'fail',
      'Two live installations of the package declare the worker under one identity. Only the one that holds it changes anything in Temporal.',
      'If two clusters run the same worker, set `follower: true` for it in all but one. Otherwise give each its own `spec.identity` and `deploymentName`.',
      { health: 'Degraded' },
    ],
    'hand-back': [
      'change',
      'The worker left Git, and the package never routed its Worker Deployment. So the manager identity is unset, and nothing is retired.',
    ],
    'removal-deferred': [
      'wait',
      'The worker left Git, but nothing is removed yet: the sync is still in its `prepare` phase, or this run is for another commit than the one in the cluster.',
      'Let the sync finish.',
    ],
    'connection-gone': [
      'fail',
      'The worker cannot be retired, because its connection was removed from Git together with it.',
      'Declare a connection with that `hostPort` until the worker is retired. If that server is gone for good, remove the worker’s entry from the ledger ConfigMap.',
      { concern: 'removal' },
    ],
    'resource-left-behind': [
      'wait',
      'The worker is still in Git, but the worker controller’s resource that used to run it is not.',
      'Once the resource’s versions have drained, remove its finalizer and then delete it. The finalizer would delete every version of the worker.',
      warning,
    ],
    retained: [
      'keep',
      'The worker is left as it is, because it left Git with `deletionPolicy: retain`, or belongs to another package or installation, or to people who route it by hand.',
      undefined,
      { leftBehind: true, notRetiring: true },
    ],
    'orphan-recent': [
      'wait',
      'The Worker Deployment matches a rule under `orphans`, but is not retired yet, because it changed more recently than the rule’s `after`.',
    ],
    'orphan-claimed': [
      'keep',
      'The Worker Deployment matches a rule under `orphans`, but is kept, because a resource in the cluster still uses it or the cluster could not be checked.',
      undefined,
      { notRetiring: true },
    ],
    'retire-busy': [
      'wait',
      'The worker left Git, but its Current version keeps serving. Either work still needs it, or a worker that may replace it has no Current version yet.',
      'Let the work end, or start workers that take over its task queues. If the message names another worker, finish that worker’s first rollout.',
      warning,
    ],
    'retire-quiet': [
      'wait',
      'The worker left Git, but its Current version keeps serving until its task queues have had no new work for `sunset.scaledownDelay`.',
      'If the removal was a mistake, revert it. Otherwise wait.',
      warning,
    ],
    'retire-fed': [
      'wait',
      'The worker left Git, but its Current version keeps serving. An unpaused Schedule or a Nexus endpoint sends work to its task queues, or those could not be listed.',
      'Pause or delete what the message names. Or declare the worker again with the queue in `rollout.retiredQueues`, sync, and then remove the worker.',
      warning,
    ],
    'retire-undone': [
      'change',
      'New work arrived for a worker that left Git, or that came back with a build which cannot take traffic yet. So its last Current version becomes Current again.',
      'Stop whatever starts that work, or declare the worker again.',
      warning,
    ],
    'retire-polled': [
      'wait',
      'The worker left Git, but its Current version keeps serving until the workers that run outside this package have stopped polling.',
      'Stop those workers.',
    ],
    'retire-routing': ['change', 'The worker left Git, so traffic is taken off it.'],
    'retire-draining': [
      'wait',
      'The worker left Git, and its retirement ends once all its versions have been deleted.',
    ],
    'retire-resource': ['delete', 'The worker left Git and is drained, so its worker controller resource is deleted.'],
    'retire-deployment': [
      'delete',
      'The worker left Git and has no versions left, so its Worker Deployment is deleted.',
    ],
    retired: ['keep', 'The worker left Git, and nothing is left of it.', undefined, { notRetiring: true }],
  }),
  ...MOVE_REASONS,
  ...about('setup', {
    'unknown-namespace': [
      'fail',
      'The worker’s Temporal namespace does not exist. The `prepare` hook only warns of this, because a Job in the same sync may create the namespace, unless the worker already runs in another namespace.',
      'Correct `temporalNamespace`, or declare the namespace.',
      { mayPass: true },
    ],
    'server-too-old': [
      'keep',
      'The server is older than Temporal 1.29, so versions cannot be pruned or routed.',
      'Upgrade the server.',
      { ...warning, inScan: 'server' },
    ],
    'cap-full': [
      'fail',
      'The Worker Deployment already has `sunset.maxVersions` versions, none of which can be deleted, so the new build does not fit.',
      'Free one of the versions that the message lists, or raise `sunset.maxVersions` and the server’s limit. To free one with `moves`, commit the move first, without the new build.',
    ],
    'needs-migrate': [
      'fail',
      'The sync would remove a running unversioned Deployment before the first version can do its work.',
      'Set `migrate: true` for the worker until its first version is Current. This stops a sync even with `dryRun`.',
      { stopsDryRun: true },
    ],
  }),
  ...about('rollout', {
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
    'claim-manager': [
      'change',
      'The package’s identity becomes the Worker Deployment’s manager identity, so that no other client changes its routing.',
      undefined,
      { allowsCleanup: true },
    ],
    manual: ['keep', 'The strategy is `Manual`, so temporal-gitops moves no traffic.', undefined, suspended],
    'restore-replica': ['change', 'Pods are started for a version that is still needed and has none.'],
    'scale-up': [
      'change',
      'The new build is scaled up to as many pods as the Current version has, before it takes traffic.',
    ],
    'target-paused': [
      'wait',
      'Git sets the new build’s replicas to 0, so it takes no traffic, and any ramp to it is cleared.',
      undefined,
      { ...suspended, stopsRollout: true },
    ],
    'awaiting-target': [
      'wait',
      'Traffic waits, because the new build’s pods are not Ready, or its workers do not poll every task queue yet.',
      'If it lasts, read the new pods’ logs. If the build drops a queue on purpose, list the queue in `rollout.retiredQueues`.',
      { awaits: 'target' },
    ],
    'target-timeout': [
      'fail',
      'The new build was not ready for traffic within `hookTimeout`.',
      'Read the new pods’ logs. If they come up later, the sweep continues the rollout.',
      { timedOut: true },
    ],
    'clear-ramp': ['change', 'A ramp is cleared, because its build is rejected or Git no longer asks for it.'],
    'start-probe': ['change', 'The workflow of a gate or a check is started on the new build.'],
    'probe-running': [
      'wait',
      'The rollout waits for the workflow of a gate or a check to complete.',
      undefined,
      { awaits: 'probe' },
    ],
    rejected: [
      'fail',
      'The build takes no traffic, because a gate, a check or the analysis failed, or someone ran `abort`.',
      'Commit another build, or revert. To try the same build again, raise `rollout.attempt`.',
      { rejection: true, stopsRollout: true, health: 'Degraded' },
    ],
    ramp: ['change', 'The new build takes the share of new work that the next step gives it.'],
    pausing: [
      'wait',
      'The rollout waits for the present step’s `pauseDuration` to pass.',
      undefined,
      { awaits: 'ramp' },
    ],
    'lower-ramp': [
      'change',
      'The ramp is lowered, because it is above the highest step in Git, or above a step that the build is not recorded to have passed.',
    ],
    analysis: ['keep', 'The message gives the figures that the analysis has gathered in the present step.'],
    'analysis-inconclusive': [
      'wait',
      'The step’s pause is over, but the analysis does not have enough evidence to pass or reject the build.',
      'Wait for more traffic, or run `promote`. For a worker with little traffic, set `inconclusive: proceed`.',
      { ...warning, awaits: 'ramp' },
    ],
    'awaiting-approval': [
      'wait',
      'The rollout waits for a person to approve the present step.',
      'Run `promote` or `abort`, or set `rollout.approved` to the build ID in Git.',
      { ...suspended, awaits: 'ramp' },
    ],
    paused: [
      'wait',
      'Someone ran `pause`, so the ramp stays where it is.',
      'Run `resume`, `promote` or `abort`.',
      { ...suspended, awaits: 'ramp' },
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
      warning,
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
  }),
} satisfies Record<string, Reason>;

export function workerReason({ reason = '' }: { readonly reason?: string | undefined }): Reason | undefined {
  return (WORKER_REASONS as Partial<Record<string, Reason>>)[reason];
}
