import type { Connection, Intent, Worker } from './intent.js';
import { COPY_ANNOTATION, GROUP } from './names.js';
import type { ObjectRef, Problem } from './problem.js';

export const API_VERSION = `${GROUP}/v1alpha1`;

/** Annotations in packages. An in-place render commits them, so they never change. */
export const MARK = {
  /** The user's: the worker that a Deployment or a controller's resource belongs to. */
  worker: `${GROUP}/worker`,
  /** We made it local-config, and undo that when the reason goes. */
  template: `${GROUP}/template`,
  /** On the Jobs and all that is emitted for them. */
  emitted: `${GROUP}/emitted`,
  /** The rollout strategy that a controller's resource had before we made it `Manual`. */
  formerStrategy: `${GROUP}/former-strategy`,
} as const;

export const WAVE = 'argocd.argoproj.io/sync-wave';
export const PREPARE_WAVE = -1;

/** What every versioned pod is told. */
export const WORKER_VARIABLES = [
  'TEMPORAL_ADDRESS',
  'TEMPORAL_NAMESPACE',
  'TEMPORAL_DEPLOYMENT_NAME',
  'TEMPORAL_WORKER_BUILD_ID',
] as const;

/** What a versioned pod is told besides, by what its connection has. */
export function credentialVariables({ tls, mutualTLSSecretRef, apiKeySecretRef }: Connection) {
  const needed = [
    ['TEMPORAL_TLS', tls ?? mutualTLSSecretRef ?? apiKeySecretRef],
    ['TEMPORAL_TLS_SERVER_NAME', tls?.serverName],
    ['TEMPORAL_TLS_SERVER_CA_CERT_PATH', tls?.caSecretRef],
    ['TEMPORAL_TLS_CLIENT_CERT_PATH', mutualTLSSecretRef],
    ['TEMPORAL_TLS_CLIENT_KEY_PATH', mutualTLSSecretRef],
    ['TEMPORAL_API_KEY', apiKeySecretRef],
  ] as const;
  return needed.filter(([, reason]) => reason !== undefined).map(([name]) => name);
}

interface Annotated extends ObjectRef {
  readonly annotations: Readonly<Record<string, string>>;
}

/** A package as read: its intent, and all else that a render needs. `R` is krm's `Resource`. */
export interface Package<R> {
  readonly intent: Intent;
  readonly warnings: readonly Problem[];
  /** As given, with the output of any earlier render. */
  readonly resources: readonly R[];
  readonly sync: R;
  /** The intent as its ConfigMap holds it. */
  readonly stored: { readonly text: string; readonly digest: string };
  readonly jobs: JobSettings;
  readonly managed: readonly ManagedWorker<R>[];
  readonly controllers: readonly ControllerWorker<R>[];
  /** Templates that something else uses too, and that are therefore applied beside their copies. */
  readonly shared: ReadonlySet<R>;
  readonly find: Find<R>;
}

/** The resource of a kind that a reference in the `TemporalSync`'s Kubernetes namespace means. */
export type Find<R> = (kind: string, name: unknown) => R | undefined;

export interface JobSettings {
  readonly image?: string | undefined;
  readonly engine: 'argocd' | 'plain';
  readonly schedule: string;
  readonly patches: readonly { readonly op: string; readonly path: string }[];
}

export interface ManagedWorker<R> {
  readonly worker: Worker;
  readonly buildId: string;
  readonly connection: Connection;
  readonly deployments: readonly Template<R>[];
  readonly budgets: readonly R[];
}

export interface Template<R> {
  readonly deployment: R;
  readonly scalers: readonly R[];
  /** Each place in the pod template that names a ConfigMap of the package. */
  readonly configMaps: readonly { readonly path: readonly (string | number)[]; readonly configMap: R }[];
  /** What its copy states. */
  readonly replicas?: number | undefined;
}

export interface ControllerWorker<R> {
  readonly worker: Worker;
  readonly resource: R;
  /** Unset if it is not in the package. */
  readonly connection?: R | undefined;
}

export function isCopy({ annotations }: Annotated): boolean {
  return COPY_ANNOTATION.source in annotations;
}

export function isEmitted({ annotations }: Annotated): boolean {
  return MARK.emitted in annotations;
}

/** Its name, and those it had before kustomize's prefixes: a transformer runs before references follow a rename. */
export function namesOf({ name, annotations }: Annotated): string[] {
  return [name, ...(annotations['internal.config.kubernetes.io/previousNames']?.split(',') ?? [])];
}
