import type { KindTypes } from './kind-types.js';
import type { Search } from './leftovers.js';
import type { ProofOf } from './proof.js';

/** What is needed to clean up after Git no longer describes something, and the decisions that outlive a pass. */
export type LedgerOf<T extends KindTypes> = CommonLedger & Record<T['name'], Record<string, T['entry']>>;

/** The fields that belong to no kind. */
export interface CommonLedger {
  /** Version 0.1.0 did not store it. */
  package?: LedgerOwner | undefined;
  /**
   * Tells this installation of the package from any other that has its identity, in twelve hex digits. A file is given
   * one once. A ConfigMap's comes from its UID, so a copy has another.
   */
  installation?: string | undefined;
  /** The Argo CD Application or Flux Kustomization whose Jobs wrote the entries. */
  application?: string | undefined;
  /** When a person last ran a command. A pass that is waiting looks at everything again when it changes. */
  commandAt?: number | undefined;
  teardown?: Teardown | undefined;
  /** The search for what left Git before this ledger began. */
  search?: Search | undefined;
}

/** The package that last used a ledger. */
export interface LedgerOwner {
  readonly namespace: string;
  readonly name: string;
  readonly identity?: string | undefined;
  /** Where it is in its repository, if the ledger is a file. */
  readonly source?: string | undefined;
  /** A hash of the names that it declared. */
  readonly contents?: string | undefined;
}

export interface Teardown {
  /** When it last ran. */
  readonly since: number;
  /** The UID of the intent's ConfigMap: an Application made anew is not torn down. */
  readonly installation?: string | undefined;
  readonly isFinished?: true | undefined;
}

/** Sets one entry or, with no `entry`, removes it. One that is removed because its subject is gone has a `proof`. */
export interface LedgerEditOf<T extends KindTypes> {
  readonly table: T['name'];
  readonly key: string;
  readonly entry?: T['entry'];
  readonly proof?: ProofOf<T> | undefined;
}

/** A ledger that no pass has written yet holds nothing, so a preview or a dry run plans it as a newcomer. */
export function installationOf(ledger: CommonLedger): string {
  return ledger.installation ?? 'new';
}

export function ledgerKey(server: string, temporalNamespace: string, name = ''): string {
  return [server, temporalNamespace, name].join('|');
}

/** The teardown of the intent whose ConfigMap has this UID. One that ran with no such ConfigMap does not bind a later one. */
export function standingTeardown({ teardown }: CommonLedger, intentUid: string | undefined): Teardown | undefined {
  return intentUid === undefined || teardown?.installation === intentUid ? teardown : undefined;
}
