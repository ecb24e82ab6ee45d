// What the kinds ask of each other. Each asks through its `Context`, so that none needs to know another's name.
import type { Fact, Scope } from './facts.js';
import type { UnprovenOf } from './item.js';
import type { KindRef } from './kind-ref.js';
import type { KindTypes } from './kind-types.js';
import type { LedgerEditOf } from './ledger.js';

/** A Temporal namespace. One in Temporal Cloud may be known without a connection to it. */
export interface Home {
  readonly connection?: Scope['connection'] | undefined;
  readonly namespace: string;
}

/** What the kinds that live in a namespace know of its declaration. */
export interface DeclaredNamespace {
  readonly name: string;
  readonly backend: 'self-hosted' | 'cloud';
  readonly connection?: string | undefined;
  readonly absentId?: string | undefined;
  readonly spec?: { readonly searchAttributes?: Readonly<Record<string, string>> | undefined } | undefined;
}

/** The namespaces' list in the intent, as a kind that depends on them sees it. */
export interface Namespaces {
  readonly namespaces: readonly DeclaredNamespace[];
}

/** Something in Git that needs its Temporal namespace to stay. */
export interface Resident extends Home {
  /** Such as `Schedule nightly`. */
  readonly label: string;
  /** The task queue on which it starts workflows, with a type and an input that no rollback changes. */
  readonly startsOn?: string | undefined;
}

/** Something that is leaving Git, and that the delete of its Temporal namespace must allow for. */
export interface LeaverOf<T extends KindTypes> {
  /** Such as `Schedule nightly`. */
  readonly label: string;
  readonly server: string;
  readonly connection: string;
  readonly temporalNamespace: string;
  /** A Kubernetes resource whose finalizer needs the namespace. */
  readonly resource?: HeldResource<T> | undefined;
  /** Records that we deleted its namespace. It edits the leaver's own table, so the kind that asked only passes it on. */
  readonly namespaceDeleted: LedgerEditOf<T>;
  /** Until when a revert would still find it in use. Undefined once that has passed. */
  inUseUntil(): number | undefined;
}

interface HeldResource<T extends KindTypes> extends KindRef {
  /** How it stands in the cluster, with the step that deletes it. */
  look(): Fact<{
    readonly ours: boolean;
    readonly terminating: boolean;
    readonly deletion: Pick<UnprovenOf<T>, 'action' | 'removes'>;
  }>;
}

/** A task queue to which something is about to send work. */
export interface Destination extends Home {
  readonly queue: string;
  readonly queueType: 'workflow' | 'nexus';
}

/** Why work must not be sent to a destination yet. */
export interface Obstacle {
  /**
   * `unknown-namespace`: nothing will create the namespace. `namespace`: it is still to be created.
   * `coming`: what will serve the queue is on its way. `settling`: Temporal is still spreading the news of a change.
   * `unserved`: nothing can serve it.
   */
  readonly type: 'unknown-namespace' | 'namespace' | 'coming' | 'settling' | 'unserved';
  /** What must come true, as a clause that can follow "once". */
  readonly condition: string;
}

/** Something on the server that stands in the way of a namespace's delete. */
export interface Blocker {
  /** Its kind's `type`, and what a message calls that. */
  readonly type: string;
  readonly noun: string;
  readonly name: string;
  /**
   * `goes`: this package is about to delete it. `moves`: Git points it at another namespace.
   * `idled`: this package has paused it until its own delete, so it may go with the namespace.
   * `stays`: it is this package's, but in Git or retained.
   */
  readonly fate: 'goes' | 'idled' | 'moves' | 'stays' | 'not-ours';
  /** The server would delete it along with the namespace, so `delete-running-workflows` lets the delete go on. */
  readonly isWaivable: boolean;
}
