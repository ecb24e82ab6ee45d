// The only list of kinds, and their types joined. A new kind is a folder beside this file, and is named here.
// What is marked internal leads to the clients' and parsers' types, so the library's declarations leave it out.
import type { CircumstancesOf, ContextOf } from '../core/context.js';
import type { EffectOf } from '../core/effect.js';
import type { AnswerOf, Fact, ReadOf, ReadType } from '../core/facts.js';
import type { IntentOf } from '../core/intent.js';
import type { ItemOf } from '../core/item.js';
import type { KindTypes } from '../core/kind-types.js';
import type { CommonLedger, LedgerEditOf } from '../core/ledger.js';
import type { NextStepOf, PlanOf, SubjectPlanOf } from '../core/plan.js';
import type { Backend, ClusterBackend, Store } from '../core/ports.js';
import type { ProofOf } from '../core/proof.js';
import type { ReportItemOf } from '../core/report.js';
import type { PackageOf } from '../manifests/sync/package.js';
import type { KindOf } from './kind.js';
import type { NamespaceFields, NamespaceTypes } from './namespace/types.js';
import type { EndpointFields, EndpointTypes } from './nexus-endpoint/types.js';
import type { CommonReport, Details } from './report.js';
import type { ScheduleFields, ScheduleTypes } from './schedule/types.js';
import type { WorkerReason } from './worker/deployment/about.js';
import type { WorkerFields, WorkerTypes } from './worker/types.js';

/** @internal */
export { namespaces } from './namespace/index.js';
/** @internal */
export { nexusEndpoints } from './nexus-endpoint/index.js';
/** @internal */
export { schedules } from './schedule/index.js';
/** @internal */
export { workers } from './worker/index.js';

export type EachKind = NamespaceTypes | EndpointTypes | ScheduleTypes | WorkerTypes;

/** The types of any one of them, in a package that has them all. */
export interface AllTypes extends KindTypes {
  readonly name: EachKind['name'];
  readonly type: EachKind['type'];
  readonly spec: EachKind['spec'];
  readonly entry: EachKind['entry'];
  readonly summary: EachKind['summary'];
  readonly action: EachKind['action'];
  readonly reason: EachKind['reason'];
  readonly intent: NamespaceFields & EndpointFields & ScheduleFields & WorkerFields;
  readonly reads: NamespaceTypes['reads'] & EndpointTypes['reads'] & ScheduleTypes['reads'] & WorkerTypes['reads'];
  readonly package: WorkerTypes['package'];
  readonly command: WorkerTypes['command'];
}

/** @internal */
export type Kind = KindOf<AllTypes>;
export type KindName = AllTypes['name'];
export type Intent = IntentOf<AllTypes>;
/** @internal */
export type Package = PackageOf<AllTypes>;
export type Circumstances = CircumstancesOf<AllTypes>;
export type Context = ContextOf<AllTypes>;
export type Read<K extends ReadType<AllTypes> = ReadType<AllTypes>> = ReadOf<AllTypes, K>;
export type FactOf<K extends ReadType<AllTypes>> = Fact<AnswerOf<AllTypes, K>>;
export type Action = AllTypes['action'];
export type Item = ItemOf<AllTypes> & Details;
export type ReasonCode = Item['reason'];
export type AnyReason = WorkerReason & { readonly timesOutAs?: ReasonCode };
export type Proof = ProofOf<AllTypes>;
export type SubjectPlan = SubjectPlanOf<AllTypes>;
export type NextStep = NextStepOf<AllTypes>;
export type Plan = PlanOf<AllTypes>;
export type Effect = EffectOf<AllTypes> & Details;

export type Ledger = CommonLedger & { [T in EachKind as T['name']]: Record<string, T['entry']> };
export type LedgerEdit = LedgerEditOf<AllTypes>;
export type LedgerStore = Store<Ledger>;

export type ReportItem = ReportItemOf<AllTypes> & Details;
export type ActionRecord = CommonReport['actions'][number] &
  Pick<ReportItem, 'reason'> & { readonly action: Action['type'] };
export type Reported = AllTypes['summary'] & { readonly items: readonly ReportItem[] };
type Sections = { readonly [T in EachKind as T['name']]: readonly (T['summary'] & Pick<Reported, 'items'>)[] };

export interface Report extends CommonReport, Sections {
  readonly notes: readonly ReportItem[];
  readonly actions: readonly ActionRecord[];
}

/** Everything that a pass reads and writes, apart from its own records. */
export interface World extends Readonly<Record<KindName, Backend<Read, Action>>> {
  readonly cluster?: ClusterBackend | undefined;
}
