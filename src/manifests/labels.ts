// What our annotations on the resources of a package are called, and what they say of a resource.
import { GROUP } from '../core/labels.js';
import type { ObjectRef } from '../core/problem.js';

/** On every per-version copy. Annotations, because a label cannot hold these values whole. */
export const COPY_ANNOTATION = {
  server: `${GROUP}/server`,
  temporalNamespace: `${GROUP}/temporal-namespace`,
  deploymentName: `${GROUP}/deployment-name`,
  buildId: `${GROUP}/build-id`,
  /** The name of the object that it was copied from. */
  source: `${GROUP}/source`,
} as const;

export const API_VERSION = `${GROUP}/v1alpha1`;

/** Annotations in packages. An in-place render commits them, so they never change. */
export const MARK = {
  /** The user's: the worker that a Deployment or a controller's resource belongs to. */
  worker: `${GROUP}/worker`,
  /** We made it local-config, and undo that when the reason goes. */
  template: `${GROUP}/template`,
  /** On the Jobs and all that is emitted for them. */
  emitted: `${GROUP}/emitted`,
  /** On what pods may need: the `TemporalSync` that keeps it from being pruned, and whose cleanup deletes it later, or `*`. */
  keptFor: `${GROUP}/kept-for`,
  /** The rollout strategy that a controller's resource had before we made it `Manual`. */
  formerStrategy: `${GROUP}/former-strategy`,
} as const;

/** The value of `MARK.keptFor` on what stays for good, as when the user keeps it too. It may name something that does not. */
export const FOR_GOOD = '*';

/** On the Deployments and pods of every version, whether we or the controller made them. */
export const BUILD_LABEL = 'temporal.io/build-id';

export const HOOK = 'argocd.argoproj.io/hook';

export const HELM_HOOK = 'helm.sh/hook';

export const WAVE = 'argocd.argoproj.io/sync-wave';

export const PREPARE_WAVE = -1;

interface Annotated extends ObjectRef {
  readonly annotations: Readonly<Record<string, string>>;
}

export function isCopy({ annotations }: Annotated): boolean {
  return COPY_ANNOTATION.source in annotations;
}

export function isEmitted({ annotations }: Annotated): boolean {
  return MARK.emitted in annotations;
}

export function isForGood({ annotations }: Annotated): boolean {
  return annotations[MARK.keptFor] === FOR_GOOD;
}

/** Its name, and those it had before kustomize's prefixes: a transformer runs before references follow a rename. */
export function namesOf({ name, annotations }: Annotated): string[] {
  return [name, ...(annotations['internal.config.kubernetes.io/previousNames']?.split(',') ?? [])];
}
