// The keys of our labels and annotations.

export const GROUP = 'temporal-gitops.dev';
/** The API group of Temporal Cloud's operator. */
export const CLOUD_GROUP = 'cloud.temporal.io';

/** Labels, annotations, tags and the like. */
export type Strings = Readonly<Record<string, string>>;

/** Stored on objects in users' clusters: these keys never change. */
export const LABEL = {
  /** The ownership label: the `TemporalSync`'s name. A Job touches no object without it. */
  sync: `${GROUP}/sync`,
  /** On the Jobs of `engine: plain`: the digest of the intent that they were rendered with. */
  digest: `${GROUP}/digest`,
} as const;

/** On the status ConfigMap, where Argo CD's health check reads them. */
export const HEALTH_ANNOTATION = {
  status: `${GROUP}/health`,
  message: `${GROUP}/health-message`,
  /** When a Healthy report is too old, in seconds since the epoch. Argo CD's Lua cannot parse a date. */
  expires: `${GROUP}/health-expires`,
} as const;

/** What users write on a namespace's manifest. Schedules and Nexus endpoints take some of them too. */
export const NAMESPACE_ANNOTATION = {
  policy: `${GROUP}/deletion-policy`,
  cloudPolicy: `${CLOUD_GROUP}/deletion-policy`,
  managed: `${GROUP}/managed`,
  connection: `${GROUP}/connection`,
  deleteRunningWorkflows: `${GROUP}/delete-running-workflows`,
  takeOverFrom: `${GROUP}/take-over-from`,
  absent: `${GROUP}/absent`,
  id: `${GROUP}/id`,
} as const;
