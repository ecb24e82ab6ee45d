import type { Action } from './action.js';
import { isNamed } from './cloud.js';
import type { FactOf, Read, Reads } from './facts.js';
import type { Intent } from './intent.js';
import type { Ledger } from './ledger.js';
import type { Blocker, Destination, Home, Leaver, Obstacle, Resident } from './neighbours.js';

/** What the planner knows about the pass itself. */
export interface Circumstances {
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
  /** Whether this pass has tried a write and given it up. */
  hasFailed(action: Action): boolean;
}

export interface Context extends Circumstances {
  readonly intent: Intent;
  readonly ledger: Ledger;
  readonly now: number;
  /** The row's loop is writing, and repeats its reads after each write. So it asks for no more than it needs. */
  readonly writing: boolean;
  /** What is leaving Git, of every kind. */
  leavers(): Leaver[];
  /** What is in Git and needs a namespace, of every kind. */
  residents(): Resident[];
  /** The first thing that any kind has against sending work to a destination. */
  obstacleTo(destination: Destination, isNew: boolean): Obstacle | undefined;
  blockersOf(namespace: Home & { readonly isCloud: boolean }): Blocker[];
  /** Gives a fact. One that is `unread` is fetched before the next plan, so ask for all that is needed at once. */
  look<T extends keyof Reads>(read: { readonly type: T } & Read<T>): FactOf<T>;
}

export function addressOf(intent: Intent, connection: string): string {
  return intent.connections.find(({ name }) => name === connection)?.hostPort ?? connection;
}

/** The package's declaration of a Temporal namespace, unless it marks the namespace absent. */
export function declaredNamespace(intent: Intent, name: string): Intent['namespaces'][number] | undefined {
  return intent.namespaces.find((one) => isNamed(one, name) && !('absentId' in one && one.absentId));
}
