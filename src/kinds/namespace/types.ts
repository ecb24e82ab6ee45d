import type { Destructive } from '../../core/action.js';
import type { ContextOf } from '../../core/context.js';
import type { EffectOf } from '../../core/effect.js';
import type { ReadOf, ReadType, Scope } from '../../core/facts.js';
import type { IntentOf } from '../../core/intent.js';
import type { ItemOf } from '../../core/item.js';
import type { KindTypes } from '../../core/kind-types.js';
import type { Strings } from '../../core/labels.js';
import type { LedgerEditOf } from '../../core/ledger.js';
import type { Home, LeaverOf } from '../../core/neighbours.js';
import type { OperationResult } from '../../core/operation.js';
import { idleEvidence, type ProofOf, type ShowsIdle } from '../../core/proof.js';
import type { NamespaceEntry } from './entry.js';
import type { NAMESPACE_REASONS } from './reasons.js';
import type { CloudSpec, NamespaceIntent, OurNamespace, SearchAttributes, SelfHostedSpec } from './spec.js';
import type { NamespaceState, NamespaceSummary } from './summary.js';

export interface NamespaceTypes extends KindTypes {
  readonly name: 'namespaces';
  readonly type: 'namespace';
  readonly spec: NamespaceIntent;
  readonly entry: NamespaceEntry;
  readonly summary: NamespaceSummary;
  readonly intent: NamespaceFields;
  readonly reads: NamespaceReads;
  readonly action: NamespaceAction;
  readonly reason: keyof typeof NAMESPACE_REASONS;
  readonly owned: OurNamespace;
  readonly live: Live & { readonly id: string };
}

export interface NamespaceFields {
  readonly namespaces: readonly NamespaceIntent[];
  readonly namespaceDeletion: { readonly maxDeletes: number; readonly deleteAfter?: number | undefined };
}

export type Intent = IntentOf<NamespaceTypes>;
export type Context = ContextOf<NamespaceTypes>;
export type Item = ItemOf<NamespaceTypes>;
export type Proof = ProofOf<NamespaceTypes>;
export type Effect = EffectOf<NamespaceTypes>;
export type LedgerEdit = LedgerEditOf<NamespaceTypes>;
export type Leaver = LeaverOf<NamespaceTypes>;
export type Read<K extends ReadType<NamespaceTypes> = ReadType<NamespaceTypes>> = ReadOf<NamespaceTypes, K>;
export const showsIdle: ShowsIdle<NamespaceTypes> = idleEvidence;

/** The address at which it is managed. Empty for an operator's namespace that no connection leads to. */
export function serverOf(namespace: NamespaceIntent, intent: Pick<Intent, 'connections' | 'cloud'>): string {
  if (namespace.backend === 'cloud') return intent.cloud?.hostPort ?? '';
  return intent.connections.find(({ name }) => name === namespace.connection)?.hostPort ?? '';
}

export interface LiveNamespace {
  /** What clients call it: in Cloud, `<name>.<account>`. */
  readonly fullName: string;
  /** The UUID, or Cloud's creation time to the second. */
  readonly id?: string | undefined;
  readonly state: NamespaceState;
  readonly marks: Strings;
  /** This process tried to write the marks, and its credentials may not. */
  readonly markDenied?: boolean | undefined;
}

export interface LiveSelfHosted extends LiveNamespace {
  readonly spec: Omit<SelfHostedSpec, 'searchAttributes'>;
}

export interface LiveCloud extends LiveNamespace {
  readonly resourceVersion: string;
  readonly operationId?: string | undefined;
  readonly spec: Omit<CloudSpec, 'searchAttributes'>;
  /** Name to type. */
  readonly searchAttributes: Strings;
}

export type Live =
  | ({ readonly backend: 'self-hosted'; readonly connection: string } & LiveSelfHosted)
  | ({ readonly backend: 'cloud' } & LiveCloud);

/** Cloud answered PERMISSION_DENIED, which it may do whether or not the namespace exists. */
export interface Hidden {
  readonly denied: string;
}

export interface NamespaceWork {
  readonly runningWorkflows: number;
  readonly schedules: number;
}

export interface NamespaceReads {
  namespace: { ask: Scope; gives: LiveSelfHosted };
  /** The names of all on the same server, or with no `connection` in the same Cloud account. `namespace` chooses the credentials. */
  'namespace-list': { ask: Home; gives: readonly string[] };
  /** Search attributes, name to type. */
  'namespace-attributes': { ask: Scope; gives: Strings };
  'namespace-work': { ask: Scope; gives: NamespaceWork };
  /** When a workflow or a standalone activity last started or closed. Unset if the server remembers none. */
  'namespace-history': { ask: Scope; gives: { readonly latest?: number | undefined } };
  /** Open standalone activities, which no count of workflows includes. */
  'namespace-activities': { ask: Scope; gives: number };
  /** By name, or by `<name>.<account>`. */
  'cloud-namespace': { ask: { readonly namespace: string }; gives: LiveCloud | Hidden };
  'cloud-namespace-operation': {
    ask: { readonly namespace: string; readonly operationId: string };
    gives: OperationResult;
  };
}

export type SelfHostedAction = Scope &
  /** `marks` are keys of `data`. An empty value clears one. */
  (
    | { readonly type: 'create-namespace'; readonly spec: SelfHostedSpec; readonly marks: Strings }
    | { readonly type: 'mark-namespace'; readonly marks: Strings }
    | { readonly type: 'update-namespace'; readonly spec: LiveSelfHosted['spec'] }
    | { readonly type: 'add-namespace-attributes'; readonly searchAttributes: SearchAttributes }
    | ({ readonly type: 'delete-namespace'; readonly id: string } & Destructive)
  );

/** `namespace` is the name in a create, else `<name>.<account>`. The plan gives each its `operationId` last. */
export type CloudAction = { readonly namespace: string; readonly operationId?: string } & (
  | { readonly type: 'create-cloud-namespace'; readonly spec: CloudSpec }
  /** `marks` are tags. An empty value removes one. */
  | { readonly type: 'mark-cloud-namespace'; readonly marks: Strings }
  /** `spec` holds only what changes. */
  | { readonly type: 'update-cloud-namespace'; readonly resourceVersion: string; readonly spec: CloudSpec }
  | { readonly type: 'tag-cloud-namespace'; readonly set: Strings; readonly remove: readonly string[] }
  | ({ readonly type: 'delete-cloud-namespace'; readonly resourceVersion: string } & Destructive)
);

export type NamespaceAction = SelfHostedAction | CloudAction;
