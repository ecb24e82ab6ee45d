// What a rendered Job and the `apply` that runs in it agree on. The two may come from different releases.

import { shortHash } from './hash.js';

/** The key of the intent in its ConfigMap. */
export const INTENT_KEY = 'intent.json';

/** Where a Job's Secrets are mounted, each as `<directory>/<Secret name>/<key>`. */
export const CREDENTIALS_VARIABLE = 'TEMPORAL_GITOPS_CREDENTIALS';

/** The folder of that directory with the Job's ServiceAccount tokens. No Secret can have this name. */
export const TOKENS_FOLDER = '_tokens';

export const tokenFileOf = (audience: string) => shortHash(audience, 16);

/** The commit that a hook Job was rendered from. It is set on no ordinary resource, which would change with every commit. */
export const COMMIT_VARIABLE = 'TEMPORAL_GITOPS_COMMIT';

/** Set on a sweep's Job under Argo CD. A pass that fails then says so in its report, and not with its exit code. */
export const REPORT_ONLY_VARIABLE = 'TEMPORAL_GITOPS_REPORT_FAILURE_ONLY';

/** The exit code with which the teardown hook asks Kubernetes for another try, when Argo CD will not make one. */
export const TRY_AGAIN_CODE = 75;

/** Argo CD's actions on the sweep's CronJob. Each creates a Job that runs one command. */
export type ActionName =
  `temporal-${'promote' | 'promote-full' | 'pause' | 'resume' | 'abort' | 'rollback' | 'release' | 'release-force'}`;
