import { about } from '../deployment/about.js';
export const RETIREMENT_REASONS = about('cleanup', {
  'hand-back': [
    'change',
    'The manager identity is unset, and nothing is retired. Either someone ran `detach`, or the worker left Git and the package never routed it.',
  ],
  'awaiting-unversioned': [
    'wait',
    '`detach --unversioned` changes nothing until an unversioned worker polls each task queue.',
    'Start the unversioned workers.',
    { awaits: 'startup', timesOutAs: 'detach-refused' },
  ],
  'to-unversioned': ['change', '`detach --unversioned` sends new work to the unversioned workers.'],
  'detach-refused': [
    'fail',
    '`detach` left the Worker Deployment as it is, because it is missing or another’s, or because work would have no worker.',
    'Do as the message says, and run it again.',
  ],
  detached: ['keep', '`detach` has handed the Worker Deployment back, or found nothing of ours on it.'],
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
    { level: 'warning' },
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
    { level: 'warning' },
  ],
  'retire-quiet': [
    'wait',
    'The worker left Git, but its Current version keeps serving until its task queues have had no new work for `sunset.scaledownDelay`.',
    'If the removal was a mistake, revert it. Otherwise wait.',
    { level: 'warning' },
  ],
  'retire-fed': [
    'wait',
    'The worker left Git, but its Current version keeps serving. An unpaused Schedule or a Nexus endpoint sends work to its task queues, or those could not be listed.',
    'Pause or delete what the message names. Or declare the worker again with the queue in `rollout.retiredQueues`, sync, and then remove the worker.',
    { level: 'warning' },
  ],
  'retire-undone': [
    'change',
    'New work arrived for a worker that left Git, or that came back with a build which cannot take traffic yet. So its last Current version becomes Current again.',
    'Stop whatever starts that work, or declare the worker again.',
    { level: 'warning' },
  ],
  'retire-polled': [
    'wait',
    'The worker left Git, but its Current version keeps serving until the workers that run outside this package have stopped polling.',
    'Stop those workers.',
  ],
  'retire-routing': ['change', 'The worker left Git, so traffic is taken off it.'],
  'retire-draining': ['wait', 'The worker left Git, and its retirement ends once all its versions have been deleted.'],
  'retire-resource': ['delete', 'The worker left Git and is drained, so its worker controller resource is deleted.'],
  'retire-deployment': ['delete', 'The worker left Git and has no versions left, so its Worker Deployment is deleted.'],
  retired: ['keep', 'The worker left Git, and nothing is left of it.', undefined, { notRetiring: true }],
});
