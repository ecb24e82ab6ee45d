import { about } from './about.js';
export const DEPLOYMENT_REASONS = {
  ...about('cleanup', {
    'unknown-state': [
      'keep',
      'Temporal’s answers about the version contradict each other or cannot be understood, so it is kept to be safe.',
      'If it lasts, describe the version with the `temporal` CLI.',
      { level: 'warning' },
    ],
    missing: [
      'wait',
      'Temporal answered NOT_FOUND, which it sometimes does for things that exist. Unless temporal-gitops deleted it, something counts as gone only after two such answers two minutes apart, and once no workflow runs on it.',
      'If it lasts, describe it with the `temporal` CLI, and end any workflows that the message counts.',
      { level: 'warning' },
    ],
    'unknown-deployment': [
      'wait',
      'Temporal shows no Worker Deployment with an external worker’s `deploymentName`. The message lists the nearest names.',
      'Correct `deploymentName`. If the name is right, start the workers: Temporal creates the Worker Deployment when one first polls.',
      { level: 'warning' },
    ],
    'ghost-version': [
      'keep',
      'The Worker Deployment lists the version, but Temporal has lost the version’s own record. It still counts towards the version cap.',
      'Temporal up to 1.31 cannot delete it. Upgrade the server and delete it with the `temporal` CLI, or raise the cap.',
      { level: 'warning' },
    ],
    'still-routed': [
      'keep',
      'A task queue still sends new work to a version that is no longer Current or Ramping.',
      'Describe the queue with the `temporal` CLI. If the queue is no longer used, list it in `rollout.retiredQueues`.',
      { level: 'warning' },
    ],
    'current-unpolled': [
      'fail',
      'Tasks are waiting for the Current version, and none of its workers polls, or its pods keep crashing.',
      'Start its workers, or roll back. If it has no Deployment, run `restore`. A sync only warns of this, because the commit that it syncs may be the fix.',
      { health: 'Degraded', harmsWork: true },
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
    'cleanup-held': [
      'wait',
      'Nothing is deleted or moved, because the Worker Deployment is someone else’s for now, or an emergency rollback is in force. The message says whose.',
      'List that identity in `actAs` or `takeOverFrom`. After an emergency rollback, run `release`.',
      { level: 'warning' },
    ],
    unreadable: [
      'fail',
      'Something that the decision depends on could not be read, so nothing is changed.',
      'Fix the error that the message quotes. The next sweep tries again.',
      { unread: true },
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
  }),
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
      { level: 'warning' },
    ],
  }),
  ...about('deploy', {
    'claim-manager': [
      'change',
      'The package’s identity becomes the Worker Deployment’s manager identity, so that no other client changes its routing.',
      undefined,
      { allowsCleanup: true },
    ],
  }),
};
