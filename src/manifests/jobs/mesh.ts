import type { Strings } from '../../core/labels.js';
import type { JobOptions } from '../sync/jobs-schema.js';

type PodMarks = Partial<Record<'labels' | 'annotations', Strings>>;

/** What each value of `spec.jobs.mesh` puts on a pod. A mesh ignores the keys of the others. */
export const MESH_MARKS: Readonly<Record<NonNullable<JobOptions['mesh']>, PodMarks>> = {
  'no-sidecar': {
    labels: { 'sidecar.istio.io/inject': 'false', 'kuma.io/sidecar-injection': 'disabled' },
    annotations: { 'linkerd.io/inject': 'disabled', 'consul.hashicorp.com/connect-inject': 'false' },
  },
  'native-sidecar': {
    annotations: {
      'sidecar.istio.io/nativeSidecar': 'true',
      // Which of these three names Linkerd reads depends on its release.
      'config.alpha.linkerd.io/proxy-enable-native-sidecar': 'true',
      'config.beta.linkerd.io/proxy-enable-native-sidecar': 'true',
      'config.linkerd.io/proxy-enable-native-sidecar': 'true',
    },
  },
};
