import { HOUR, SECOND } from '../../core/duration.js';
import type { Package } from '../../kinds/index.js';
import { type Mapping, setAt, valueAt } from '../krm/index.js';
import { applyPod, podLabels } from './job-pod.js';

/** By default, a pod on a node that has failed is replaced only after five minutes. */
const NODE_FAILURES = ['not-ready', 'unreachable'].map((taint) => ({
  key: `node.kubernetes.io/${taint}`,
  operator: 'Exists',
  effect: 'NoExecute',
  tolerationSeconds: 0,
}));

/**
 * It states no `replicas`, so no engine sees drift or a conflict in what the passes do to its scale. Nor does it name
 * the intent's digest, so a commit does not restart it.
 */
export function watcherOf(pkg: Package, metadata: Mapping) {
  const template = applyPod(pkg, 'watcher', ['--watch']);
  const matchLabels = podLabels(pkg, 'watcher');
  // The user's patches are written for Jobs, and Kubernetes would refuse some of them in a Deployment.
  for (const [key, value] of Object.entries(matchLabels)) setAt(template, ['metadata', 'labels', key], value);
  for (const field of ['restartPolicy', 'activeDeadlineSeconds']) setAt(template, ['spec', field], undefined);
  const tolerations = valueAt(template, ['spec', 'tolerations']);
  setAt(template, ['spec', 'tolerations'], [...(Array.isArray(tolerations) ? tolerations : []), ...NODE_FAILURES]);
  // A pod that is scaled away in mid-rollout watches on for up to this long. Any other ends at once.
  setAt(template, ['spec', 'terminationGracePeriodSeconds'], HOUR / SECOND);
  // With `minReadySeconds`, a container that exits as soon as it has started never counts as up.
  const spec = { minReadySeconds: 3, revisionHistoryLimit: 0, selector: { matchLabels }, template };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec };
}
