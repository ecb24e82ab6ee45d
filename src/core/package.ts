import type { CommonIntent, IntentOf } from './intent.js';
import type { KindTypes } from './kind-types.js';
import { COPY_ANNOTATION, GROUP } from './labels.js';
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

export const HOOK = 'argocd.argoproj.io/hook';
export const WAVE = 'argocd.argoproj.io/sync-wave';
export const PREPARE_WAVE = -1;

interface Annotated extends ObjectRef {
  readonly annotations: Readonly<Record<string, string>>;
}

/** A package as read: its intent, and all else that a render needs. `R` is krm's `Resource`. */
export type PackageOf<T extends KindTypes, R> = CommonPackage<R> & T['package'] & { readonly intent: IntentOf<T> };

export interface CommonPackage<R> {
  readonly intent: CommonIntent;
  readonly warnings: readonly Problem[];
  /** As given, with the output of any earlier render. */
  readonly resources: readonly R[];
  readonly sync: R;
  /** The intent as its ConfigMap holds it. */
  readonly stored: { readonly text: string; readonly digest: string };
  readonly jobs: JobSettings;
  readonly find: Find<R>;
}

/** The resource of a kind that a reference in the `TemporalSync`'s Kubernetes namespace means. */
export type Find<R> = (kind: string, name: unknown) => R | undefined;

export interface JobSettings {
  readonly image?: string | undefined;
  readonly engine: 'argocd' | 'plain';
  readonly schedule: string;
  readonly commit?: string | undefined;
  readonly patches: readonly { readonly op: string; readonly path: string }[];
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
