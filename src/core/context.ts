import { isNamed } from './cloud.js';
import type { AnswerOf, Fact, ReadOf, ReadType, Scope } from './facts.js';
import type { Finding } from './finding.js';
import type { CommonIntent, IntentOf } from './intent.js';
import type { KindTypes } from './kind-types.js';
import type { LedgerOf } from './ledger.js';
import type { Blocker, DeclaredNamespace, Destination, Home, LeaverOf, Obstacle, Resident } from './neighbours.js';
import type { Phase } from './plan.js';
import type { ProofOf } from './proof.js';

/** What the planner knows about the pass itself. */
export interface CircumstancesOf<T extends KindTypes> {
  /** Which installation of the package this is. Unset if there is no ledger to tell. */
  readonly installation?: string | undefined;
  /** The commit that the intent was rendered from. Only a hook knows it. */
  readonly commit?: string | undefined;
  /** Whether the cluster can be read. */
  readonly cluster: boolean;
  /** False for a Job rendered from another intent than the live one: it acts on nothing that left Git. */
  readonly removals: boolean;
  /** Everything counts as having left Git, with no delays. */
  readonly teardown: boolean;
  /** The plan is for `apply`, whose report leaves out forecasts about what it does not change. */
  readonly applying: boolean;
  /** The phase of that `apply`, and when it began. */
  readonly pass?: { readonly phase: Phase; readonly began: number } | undefined;
  /** The plan is the watcher's, which looks at a few rows very often. So it asks for nothing about the whole package. */
  readonly watching?: boolean | undefined;
  /** Takes the place of what Git says, for the rows that are planned. */
  readonly command?: T['command'] | undefined;
  /** Whether this pass has tried a write and given it up. */
  hasFailed(action: T['action']): boolean;
}

export interface ContextOf<T extends KindTypes> extends CircumstancesOf<T> {
  readonly intent: IntentOf<T>;
  readonly ledger: LedgerOf<T>;
  readonly now: number;
  /** The row's loop is writing, and repeats its reads after each write. So it asks for no more than it needs. */
  readonly writing: boolean;
  /** Whether the plan has so far looked at a fact that is unread, and so will be made again. */
  hasUnread(): boolean;
  /** What is leaving Git, of every kind. */
  leavers(): LeaverOf<T>[];
  /** What is in Git and needs a namespace, of every kind. */
  residents(): Resident[];
  /** The first thing that any kind has against sending work to a destination. */
  obstacleTo(destination: Destination, isNew: boolean): Obstacle | undefined;
  blockersOf(namespace: Home & { readonly isCloud: boolean }): Blocker[];
  /** The proof that nothing of another package's uses a namespace. `has` words the objection if something does. */
  noOthersIn(namespace: Scope, has: (what: string) => Finding<T['reason']>): ProofOf<T>;
  /** Gives a fact. One that is `unread` is fetched before the next plan, so ask for all that is needed at once. */
  look<K extends ReadType<T>>(read: { readonly type: K } & ReadOf<T, K>): Fact<AnswerOf<T, K>>;
}

/** The part of a context that is the same for every kind. */
export type CommonContext = Pick<ContextOf<KindTypes>, 'intent' | 'now' | 'installation'>;

export function addressOf(intent: CommonIntent, connection: string): string {
  return intent.connections.find(({ name }) => name === connection)?.hostPort ?? connection;
}

/** The package's declaration of a Temporal namespace, unless it marks the namespace absent. */
export function declaredNamespace<N extends DeclaredNamespace>(
  intent: { readonly namespaces: readonly N[] },
  name: string,
): N | undefined {
  return intent.namespaces.find((one) => isNamed(one, name) && !one.absentId);
}

/** The connection that now has an address. The one that had it may have been renamed. */
export function connectionAt({ connections }: CommonIntent, address: string | undefined, name: string | undefined) {
  const there = connections.filter(({ hostPort }) => hostPort === address);
  return (there.find((one) => one.name === name) ?? there[0])?.name;
}
