import type { CommonIntent, IntentOf } from '../../core/intent.js';
import type { KindTypes } from '../../core/kind-types.js';
import type { Problem } from '../../core/problem.js';
import type { Resource } from '../krm/resource.js';

/** A package as read: its intent, and all else that a render needs. */
export type PackageOf<T extends KindTypes> = CommonPackage & T['package'] & { readonly intent: IntentOf<T> };

export interface CommonPackage {
  readonly intent: CommonIntent;
  readonly warnings: readonly Problem[];
  /** As given, with the output of any earlier render. */
  readonly resources: readonly Resource[];
  readonly sync: Resource;
  /** The intent as its ConfigMap holds it. */
  readonly stored: { readonly text: string; readonly digest: string };
  readonly jobs: JobSettings;
  readonly find: Find;
}

/** The resource of a kind that a reference in the `TemporalSync`'s Kubernetes namespace means. */
export type Find = (kind: string, name: unknown) => Resource | undefined;

interface JobSettings {
  readonly image?: string | undefined;
  readonly engine: 'argocd' | 'plain';
  readonly schedule: string;
  readonly commit?: string | undefined;
  /** Whether the render's output may be committed among the user's own manifests. */
  readonly mayBeInPlace?: boolean;
  readonly patches: readonly { readonly op: string; readonly path: string }[];
}
