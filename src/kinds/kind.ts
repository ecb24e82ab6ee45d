import type * as z from 'zod';
import type { Api } from '../clients/kubernetes/api.js';
import type { SyncRef } from '../clients/kubernetes/kinds.js';
import type { Connections } from '../clients/temporal/connections.js';
import type { EffectOf } from '../core/effect.js';
import type { ReadOf, ReadType } from '../core/facts.js';
import type { Weakening } from '../core/guard.js';
import type { CommonIntent, InputRef, IntentOf } from '../core/intent.js';
import type { KindPlanner, ReadRules } from '../core/kind.js';
import type { KindTypes } from '../core/kind-types.js';
import type { Strings } from '../core/labels.js';
import type { Backend } from '../core/ports.js';
import type { ReportedOf } from '../core/report.js';
import type { Changes } from '../manifests/edits/marks.js';
import type { Path, Resource } from '../manifests/krm/index.js';
import type { PackageConnections } from '../manifests/sync/connections.js';
import type { Context } from '../manifests/sync/context.js';
import type { PackageOf } from '../manifests/sync/package.js';
import type { Details, Evidence, WritePlace } from './report.js';

/** Everything that the rest of the product knows of one kind of thing in Temporal. */
export interface KindOf<T extends KindTypes> extends KindPlanner<T> {
  readonly type: T['type'];
  readonly manifest: KindManifest<T>;
  readonly stored: KindStorage<T>;
  readonly report: KindReport<T>;
  readonly diff?: KindDiff<T>;
  readonly render?: KindRender<T>;
  /** The reads that its backend answers. */
  readonly reads: { readonly [K in ReadType<T>]?: ReadRules<T> };
  /** Answers the reads that are in no kind's `reads`, and makes the writes that name an `object`. One kind at most has it. */
  readonly inCluster?: {
    rulesOf(read: ReadOf<T>): ReadRules<T>;
    backend(client: ClusterClient): Promise<Backend<ReadOf<T>, T['action']>>;
  };
  /** Imports the backend on demand, so that an offline render never loads gRPC. */
  backend(clients: Clients): Promise<Backend<ReadOf<T>, T['action']>>;
}

export interface ClusterClient {
  readonly sync: SyncRef;
  readonly api: Api;
  /** For writes. It outlasts `api` by a moment when the pass is stopped. */
  readonly records: Api;
}

export interface Clients {
  readonly temporal: Connections;
  /** The clock that the planner is given. */
  now(): number;
  /** The text of one key of a ConfigMap or Secret. Unset if there is no cluster. */
  readonly readInput?: ((ref: InputRef) => Promise<string>) | undefined;
  /** No other address that a manifest names may be called. */
  readonly onlyTemporal?: boolean | undefined;
}

/** `Fields` are those that the kind adds to the `TemporalSync`'s spec. */
export interface PackageReading<Fields = unknown> extends Context {
  readonly spec: Context['spec'] & Fields;
  /** Every resource, with those that are local-config. */
  readonly resources: readonly Resource[];
  readonly connections: PackageConnections;
}

export interface KindManifest<T extends KindTypes> {
  /** The resource kinds that it adds to our own API group. */
  readonly resourceKinds?: readonly string[];
  /** The schemas of those resources, by kind, for the JSON Schemas and the reference page. */
  readonly schemas?: Readonly<Record<string, z.ZodType>>;
  /** The fields that it adds to the `TemporalSync`'s spec. */
  readonly syncFields?: z.ZodRawShape;
  /** Gives its fields of the intent and of the package. `earlier` has those of the kinds that it depends on. */
  fromGit(
    reading: PackageReading,
    earlier: Partial<T['intent']>,
  ): { readonly intent: Partial<T['intent']> } & Partial<T['package']>;
  /** What the Jobs need for it. A pod waits for the Secrets of these connections, and for those that are `required`. */
  credentials(intent: IntentOf<T>): {
    readonly connections: readonly (string | undefined)[];
    readonly secrets?: readonly { readonly name: string; readonly required: boolean }[];
  };
}

/** For a kind that changes what is applied to the cluster. */
export interface KindRender<T extends KindTypes> {
  /** Adds its edits to `changes`, and gives what turns the edited resources into the output. */
  edit(pkg: PackageOf<T>, changes: Changes): (resources: readonly Resource[]) => Resource[];
  /** The resources that must be applied before the sync hook runs. */
  workloads(pkg: PackageOf<T>): Resource[];
  /** Whether a resource of its output is applied with the sync hook, because its health must not keep that from running. */
  goesWithHook(resource: Resource, pkg: PackageOf<T>): boolean;
}

export interface StoredIntent {
  /** Throws if what is stored does not fit the schema. */
  parse<T>(schema: z.ZodType<T>): T;
  damaged(path: Path): Error;
  /** The fields that belong to no kind. */
  readonly common: Pick<CommonIntent, 'namespace' | 'connections'>;
}

export interface KindStorage<T extends KindTypes> {
  /**
   * The waits that follow a removal start at `leftAt`, or at a field whose name ends in `Since`. A teardown that is
   * called off starts them anew.
   */
  readonly entry: z.ZodType<T['entry']>;
  /** Whether an entry still stands for something once a teardown has run. By default every one does. */
  outlastsTeardown?(entry: T['entry']): boolean;
  /** Whether an entry that has no `leftAt` shows in some other way that Git lacks the thing. */
  isOutOfGit?(entry: T['entry']): boolean;
  /** Replaces its fields of the intent with their stored form, where that differs. */
  encode?(intent: IntentOf<T>): object;
  decode(stored: StoredIntent): Partial<T['intent']>;
}

/** How a row stands, for the text and Markdown reports. */
export interface Description {
  /** Where it lives. */
  readonly title: string;
  /** What Temporal calls it, where that is not its name in Git. */
  readonly temporalName?: string | undefined;
  readonly facts: readonly string[];
  /** For a row that holds things of which the server allows only so many. */
  readonly room?:
    | { readonly text: string; readonly used: number; readonly cap?: number | undefined; readonly isLow: boolean }
    | undefined;
}

/** One row on both sides of a diff. */
export interface Comparison<T extends KindTypes> {
  readonly row: ReportedOf<T>;
  readonly earlier: ReportedOf<T> | undefined;
  readonly head: IntentOf<T>;
  readonly base: IntentOf<T> | undefined;
  /** The whole packages, for what a manifest has and the intent does not. */
  readonly headPackage: PackageOf<T>;
  readonly basePackage: PackageOf<T> | undefined;
}

/** One thing that Git declares on both sides of a diff. */
export interface SpecChange<T extends KindTypes> {
  readonly before: T['spec'];
  readonly after: T['spec'];
  readonly base: IntentOf<T>;
  readonly head: IntentOf<T>;
  /** The whole packages, for what a manifest has and the intent does not. */
  readonly basePackage: PackageOf<T>;
  readonly headPackage: PackageOf<T>;
}

/** One thing as Git declares it, with no server asked. Its names and places agree with those of its row. */
export interface Declaration {
  readonly name: string;
  readonly server: string;
  readonly temporalNamespace?: string | undefined;
  /** What Temporal calls it, where that is not `name`. */
  readonly temporalName?: string | undefined;
  /** What taking it out of Git does, as a whole sentence such as `It is deleted, with every workflow history in it.` */
  readonly removal: string;
  /** Whether that may delete something. */
  readonly removalDeletes: boolean;
}

export type NewGauge = (
  name: string,
  help: string,
  labelNames: readonly string[],
) => {
  set(labels: Strings, value: number): void;
  inc(labels: Strings, by?: number): void;
};

export interface KindReport<T extends KindTypes> {
  /** What its section holds, and the schema of a row's summary. */
  readonly section: string;
  readonly schema: z.ZodObject;
  keyOf(summary: T['summary']): string;
  nameOf(summary: T['summary']): string;
  /** How the record of a write names the row, and the part of it that the item is about. */
  placeOf(summary: T['summary'], item?: Details): WritePlace;
  /** The figures that a row is judged by or, with `action`, those that a write of that type rests on. */
  evidenceOf?(summary: T['summary'], action?: string): Evidence;
  describe(row: ReportedOf<T>): Description;
  /** Adds its gauges to the metrics. It names them even if it has no rows, for the reference page. */
  measure?(rows: readonly ReportedOf<T>[], gauge: NewGauge): void;
  /** Lets `diff --offline` and Argo CD's own diff show what leaves Git. */
  declaration(spec: T['spec'], intent: IntentOf<T>): Declaration;
}

/** What `diff` says of a kind, beyond the items of its plan and what leaves Git. */
export interface KindDiff<T extends KindTypes> {
  /** Adds to the effects of a row's items whatever else a reviewer needs. */
  effects?(comparison: Comparison<T>, ofItems: EffectOf<T>[]): EffectOf<T>[];
  /** The guards of one thing that a change weakens. Each becomes an effect and a warning. */
  weakened?(change: SpecChange<T>): Weakening[];
  /** What something new in Git is compared with: itself, without the permissions that reach what exists already. */
  withoutPermissions?(spec: T['spec']): T['spec'];
  /** The weakened guards among its settings that apply to the whole package, such as a limit on deletes. */
  weakenedInPackage?(base: IntentOf<T>, head: IntentOf<T>): Weakening[];
  /** What a change is expected to do, for a diff that has no plan to show. */
  offlineEffects?(change: SpecChange<T>): EffectOf<T>[];
  /** What such a diff says of one that is new in Git, as whole sentences. */
  describeNew?(spec: T['spec']): string[];
  /** What a person must do about one when the whole `TemporalSync` leaves Git, and no teardown follows. */
  leftBehind?(
    spec: T['spec'],
    intent: IntentOf<T>,
  ): { readonly headline: string; readonly message: string } | undefined;
  /** Its room under a cap of the server's. A diff shows that if it is low, or if the change touches the row. */
  headroom?(row: ReportedOf<T>): { readonly text: string; readonly isLow: boolean } | undefined;
}
