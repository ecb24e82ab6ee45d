import type { ContextOf } from './context.js';
import type { ReadOf, Scope } from './facts.js';
import type { Finding } from './finding.js';
import type { IntentOf } from './intent.js';
import type { KindTypes } from './kind-types.js';
import type { MarkFinder } from './marked.js';
import type { Blocker, Destination, Home, LeaverOf, Obstacle, Resident } from './neighbours.js';
import type { NextStepOf, SubjectPlanOf } from './plan.js';
import type { ProofOf } from './proof.js';
import type { Reason } from './reason.js';

/** What Git and the ledger each have under one key. A row that was discovered on a server has neither. */
export interface Row<T extends KindTypes> {
  readonly key: string;
  readonly spec?: T['spec'] | undefined;
  readonly entry?: T['entry'] | undefined;
}

/** How the engine treats one type of read. */
export interface ReadRules<T extends KindTypes> {
  /** Many rows ask it, so they share one answer. Other answers are dropped when their row's loop ends. */
  readonly shared?: true;
  /** Other reads are chosen from its answer, so it is fetched first. */
  readonly leading?: true;
  /** Whether it is read again before a write. It is by default, and always if the write's proof has it. */
  isRepeated?(next: NextStepOf<T> | undefined, read: ReadOf<T>): boolean;
}

/** The pure half of a kind, which makes every decision about it. `kinds/kind.ts` has the whole contract. */
export interface KindPlanner<T extends KindTypes> {
  readonly name: T['name'];
  /** These are created before it, and deleted after it. */
  readonly dependsOn: readonly string[];
  readonly reasons: Readonly<Record<T['reason'], Reason>>;
  key(spec: T['spec'], intent: IntentOf<T>): string;
  /** What the ledger would hold had the intent been synced. It lets a diff show removals, and is never acted on. */
  entryFromBase(spec: T['spec'], base: IntentOf<T>): T['entry'] | undefined;
  /** Finds keys that neither Git nor the ledger need have. */
  discover?(context: ContextOf<T>): {
    readonly keys: readonly string[];
    readonly notes: readonly Finding<T['reason']>[];
  };
  /** Lets a new ledger find what an earlier one had. */
  readonly marks?: MarkFinder<T>;
  /** Undefined if another row answers for this one. */
  plan(context: ContextOf<T>, row: Row<T>): SubjectPlanOf<T> | undefined;
  readonly pass?: PassRules<T>;
  readonly neighbours?: Neighbours<T>;
}

/** Where a pass treats a kind's rows otherwise than usual. */
interface PassRules<T extends KindTypes> {
  /** Other kinds live inside it. So a pass sets it up before them, and comes back to it once they are done. */
  readonly isContainer?: true;
  /** A row that is kept with a warning has not been torn down. Without this, it counts as left behind on purpose. */
  readonly warningsHoldTeardown?: true;
  /** Chooses and orders the rows in Git that a pass runs. A kind without this takes no part in a command. */
  choose?(rows: readonly Row<T>[], context: ContextOf<T>): Row<T>[];
  /** The row's plan goes by other rows of its kind, so it is planned again after their writes. */
  isLinked?(spec: T['spec']): boolean;
  /** Limits how many of its rows are handled side by side, because each holds its own reads in memory. */
  readonly rowsAtOnce?: number;
  /** Its rows write one at a time, and not side by side. */
  readonly writesInTurn?: true;
  /** For a kind whose rows cannot always wait for the next sweep. */
  readonly watch?: {
    /** Whether that can happen under this intent. If it cannot for any kind, the package has no watcher. */
    isPossible(intent: IntentOf<T>): boolean;
    /** Whether the row needs watching now. Its plan keeps that in the ledger, which is how the watcher finds it. */
    isDue(entry: T['entry']): boolean;
  };
  /** What a plan cannot show of it without the cluster, if anything. */
  withoutCluster?(intent: IntentOf<T>): string | undefined;
}

/** Its answers to what the other kinds ask of their `Context`. */
interface Neighbours<T extends KindTypes> {
  asLeaver?(context: ContextOf<T>, row: Row<T>): LeaverOf<T> | undefined;
  asResident?(spec: T['spec']): Resident;
  /** Why its rows in Git cannot take work at a destination yet. `isNew`: the sender is still to be created. */
  obstacleTo?(context: ContextOf<T>, destination: Destination, isNew: boolean): Obstacle | undefined;
  /** What the server has of this kind that would stop a namespace's delete, as far as that can be read. */
  blockersOf?(context: ContextOf<T>, namespace: Home & { readonly isCloud: boolean }): Blocker[];
  /** The proof that nothing of this kind, of another package's, uses a namespace. */
  noOthersIn?(context: ContextOf<T>, namespace: Scope, has: (what: string) => Finding<T['reason']>): ProofOf<T>;
}
