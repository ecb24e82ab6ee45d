import { createHash } from 'node:crypto';

export const GROUP = 'temporal-gitops.dev';

/** Labels, annotations, tags and the like. */
export type Strings = Readonly<Record<string, string>>;

/** Stored on objects in users' clusters: these keys never change. */
export const LABEL = {
  /** The ownership label: the `TemporalSync`'s name. A Job touches no object without it. */
  sync: `${GROUP}/sync`,
  /** On the Jobs of `engine: plain`: the digest of the intent that they were rendered with. */
  digest: `${GROUP}/digest`,
} as const;

/** On every per-version copy. Annotations, because a label cannot hold these values whole. */
export const COPY_ANNOTATION = {
  server: `${GROUP}/server`,
  temporalNamespace: `${GROUP}/temporal-namespace`,
  deploymentName: `${GROUP}/deployment-name`,
  buildId: `${GROUP}/build-id`,
  /** The name of the object that it was copied from. */
  source: `${GROUP}/source`,
} as const;

/** Where a Job's Secrets are mounted, each as `<directory>/<Secret name>/<key>`. */
export const CREDENTIALS_VARIABLE = 'TEMPORAL_GITOPS_CREDENTIALS';

/** The commit that a hook Job was rendered from. It is set on no ordinary resource, which would change with every commit. */
export const COMMIT_VARIABLE = 'TEMPORAL_GITOPS_COMMIT';

/** Set on a sweep's Job under Argo CD. A pass that fails then says so in its report, and not with its exit code. */
export const REPORT_ONLY_VARIABLE = 'TEMPORAL_GITOPS_REPORT_FAILURE_ONLY';

/** On the status ConfigMap, where Argo CD's health check reads them. */
export const HEALTH_ANNOTATION = { status: `${GROUP}/health`, message: `${GROUP}/health-message` } as const;

/** The exit code with which the teardown hook asks Kubernetes for another try, when Argo CD will not make one. */
export const TRY_AGAIN_CODE = 75;

/** The Cloud Ops API. */
export const CLOUD_ADDRESS = 'saas-api.tmprl.cloud:443';

/** The key of the intent in its ConfigMap. */
export const INTENT_KEY = 'intent.json';

export function shortHash(text: string, length: number): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

/** `stem` and `suffix` within `limit` characters. A stem that must be cut ends in its hash, so two never meet. */
export function fitName(stem: string, suffix: string, limit: number): string {
  if (stem.length + suffix.length <= limit) return stem + suffix;
  const hash = shortHash(stem, 8);
  const head = stem.slice(0, Math.max(0, limit - suffix.length - hash.length - 1)).replace(/[^a-z0-9]+$/i, '');
  return `${head ? `${head}-` : ''}${hash}${suffix}`;
}

export type Part =
  'intent' | 'ledger' | 'status' | 'history' | 'lease' | 'jobs' | 'prepare' | 'sync' | 'sweep' | 'teardown' | 'guard';

/** The name of an object that belongs to a `TemporalSync`. 52 is the limit for a CronJob, and leaves a Job room for a hash. */
export function partName(sync: string, part: Part): string {
  return fitName(sync, `-temporal-${part}`, 52);
}

/** Letters, marks, numbers, punctuation, symbols and spaces, but no quote, backslash or replacement character. */
const COUNTABLE = /^(?:(?!["'\\\ufffd])[\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}]){1,255}$/u;

/**
 * Whether a visibility query carries the name whole. With any other name, such as one that holds a line feed, a count
 * can be 0 while workflows run, and so can the server's own drainage check. SQL stores hold 255 characters.
 */
export function isCountable(name: string): boolean {
  return COUNTABLE.test(name);
}

export const NAMESPACE_ANNOTATION = {
  policy: `${GROUP}/deletion-policy`,
  cloudPolicy: 'cloud.temporal.io/deletion-policy',
  managed: `${GROUP}/managed`,
  connection: `${GROUP}/connection`,
  deleteRunningWorkflows: `${GROUP}/delete-running-workflows`,
  takeOverFrom: `${GROUP}/take-over-from`,
  absent: `${GROUP}/absent`,
  id: `${GROUP}/id`,
} as const;

/** Whether a worker's `temporalNamespace` means this namespace. In Cloud that is `<name>.<account>`. */
export function isNamed(
  namespace: { readonly name: string; readonly backend: string },
  temporalNamespace: string,
): boolean {
  return namespace.name === (namespace.backend === 'cloud' ? temporalNamespace.split('.')[0] : temporalNamespace);
}

/** The text itself if a label can hold it, else something like it that ends in its hash. */
export function labelValue(text: string): string {
  if (/^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i.test(text)) return text;
  const readable = text
    .replace(/[^\w.-]+/g, '-')
    .replace(/^[-._]+/, '')
    .slice(0, 54);
  return `${readable}${readable && '-'}${shortHash(text, 8)}`;
}

export const DEPLOYMENT_LABEL = 'temporal.io/deployment-name';

/** The value of `DEPLOYMENT_LABEL` on a deployment's copies. It is part of their selectors, so it never changes. */
export function deploymentLabel(kubernetesNamespace: string, deploymentName: string): string {
  const prefix = `${kubernetesNamespace}/`;
  return labelValue(deploymentName.slice(deploymentName.startsWith(prefix) ? prefix.length : 0));
}
