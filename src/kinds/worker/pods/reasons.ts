import { about } from '../deployment/about.js';
export const POD_REASONS = {
  ...about('cleanup', {
    terminating: ['wait', 'Kubernetes is still deleting one of the worker’s objects.'],
    'remove-scaler': [
      'change',
      'The version’s autoscaler is deleted, because its pods are about to be stopped, or to be set to `sunset.drainingReplicas`.',
    ],
    'remove-attachment': [
      'change',
      'An autoscaler or a PodDisruptionBudget was removed from Git while the build stayed the same, so the one that was made for that build is deleted.',
    ],
    'scale-draining': ['change', 'A version that gets no new work is scaled to `sunset.drainingReplicas`.'],
    'keep-awake': [
      'change',
      'The version’s ScaledObject is kept from scaling it to zero, because a rollout, a move or waiting work needs a pod.',
    ],
    'allow-sleep': ['change', 'The version’s ScaledObject may scale it to zero again.'],
    'scale-down': ['change', 'The version’s pods are stopped, because no work needs them.'],
    'delete-copy': [
      'delete',
      'Temporal no longer has the version, so its Deployment and its other Kubernetes objects are deleted.',
      undefined,
      { irreversible: false },
    ],
  }),
  ...about('setup', {
    'needs-migrate': [
      'fail',
      'The sync would remove a running unversioned Deployment before the first version can do its work.',
      'Set `migrate: true` for the worker until its first version is Current. This stops a sync even with `dryRun`.',
      { stopsDryRun: true },
    ],
  }),
  ...about('deploy', {
    'restore-replica': ['change', 'Pods are started for a version that is still needed and has none.'],
    'scale-current': [
      'change',
      'Current is scaled with the `replicas` in Git, because the build in Git does not serve yet.',
    ],
    'scale-up': [
      'change',
      'The new build is scaled up to as many pods as the Current version has, before it takes traffic.',
    ],
  }),
};
