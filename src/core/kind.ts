import type { Context } from './context.js';
import type { Read } from './facts.js';
import type { Intent } from './intent.js';
import type { Item } from './item.js';
import type { MarkFinder } from './leftovers.js';
import type { Blocker, Destination, Home, Leaver, Obstacle, Resident } from './neighbours.js';
import type { NextStep, SubjectPlan } from './plan.js';
import type { Reason } from './reason.js';

/** Each kind adds a field here from its `types.ts`, with its `type`, `entry`, `summary`, `action` and `reason`. */
// biome-ignore lint/suspicious/noEmptyInterface: the kinds fill it.
export interface KindTypes {}

export type KindName = keyof KindTypes;
export type SpecOf<N extends KindName> = NonNullable<Intent[N]>[number];
export type EntryOf<N extends KindName> = KindTypes[N]['entry'];
export type SummaryOf<N extends KindName> = KindTypes[N]['summary'];

/** What Git and the ledger each have under one key. A row that was discovered on a server has neither. */
export interface Row<N extends KindName = KindName> {
  readonly key: string;
  readonly spec?: SpecOf<N> | undefined;
  readonly entry?: EntryOf<N> | undefined;
}

/** How the engine treats one type of read. */
export interface ReadRules {
  /** Many rows ask it, so they share one answer. Other answers are dropped when their row's loop ends. */
  readonly shared?: true;
  /** Other reads are chosen from its answer, so it is fetched first. */
  readonly leading?: true;
  /** Whether it is read again before a write. It is by default, and always if the write's proof has it. */
  isRepeated?(next: NextStep | undefined, read: Read): boolean;
}

/** The pure half of a kind, which makes every decision about it. `kinds/kind.ts` has the whole contract. */
export interface KindPlanner<N extends KindName = KindName> {
  /** Its list in the intent, its table in the ledger, and its section of a report. */
  readonly name: N;
  /** These are created before it, and deleted after it. */
  readonly dependsOn: readonly KindName[];
  /** Other kinds live inside it. So a pass sets it up before them, and comes back to it once they are done. */
  readonly isContainer?: true;
  readonly reasons: Readonly<Record<KindTypes[N]['reason'], Reason>>;
  /** A row that is kept with a warning has not been torn down. Without this, it counts as left behind on purpose. */
  readonly warningsHoldTeardown?: true;
  key(spec: SpecOf<N>, intent: Intent): string;
  /** What the ledger would hold had the intent been synced. It lets a diff show removals, and is never acted on. */
  entryFromBase(spec: SpecOf<N>, base: Intent): EntryOf<N> | undefined;
  /** Finds keys that neither Git nor the ledger need have. */
  discover?(context: Context): { readonly keys: readonly string[]; readonly notes: readonly Item[] };
  /** Lets a new ledger find what an earlier one had. */
  readonly marks?: MarkFinder<SpecOf<N>>;
  /** Chooses and orders the rows in Git that a pass runs. A kind without this takes no part in an emergency. */
  choose?(rows: readonly Row<N>[], context: Context): Row<N>[];
  /** Undefined if another row answers for this one. */
  plan(context: Context, row: Row<N>): SubjectPlan<N> | undefined;
  asLeaver?(context: Context, row: Row<N>): Leaver | undefined;
  asResident?(spec: SpecOf<N>): Resident;
  /** Why its rows in Git cannot take work at a destination yet. `isNew`: the sender is still to be created. */
  obstacleTo?(context: Context, destination: Destination, isNew: boolean): Obstacle | undefined;
  /** What the server has of this kind that would stop a namespace's delete, as far as that can be read. */
  blockersOf?(context: Context, namespace: Home & { readonly isCloud: boolean }): Blocker[];
}
