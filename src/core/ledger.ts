import type { EntryOf, KindName } from './kind.js';
import type { Proof } from './proof.js';

/** What is needed to clean up after Git no longer describes something, and the decisions that outlive a pass. */
export type Ledger = {
  /** Tells this installation of the package from any other that has its identity. Twelve hex digits, given once. */
  installation?: string | undefined;
  /** The Argo CD Application or Flux Kustomization whose Jobs wrote the entries. */
  application?: string | undefined;
  /** When a person last ran a command. A pass that is waiting looks at everything again when it changes. */
  commandAt?: number | undefined;
  /** `installation` is the UID of the intent's ConfigMap: an Application made anew is not torn down. */
  teardown?: { since: number; installation?: string | undefined } | undefined;
} & { [N in KindName]: Record<string, EntryOf<N>> };

export function tableOf<N extends KindName>(ledger: Ledger, name: N): Readonly<Record<string, EntryOf<N>>> {
  return ledger[name] as Record<string, EntryOf<N>>;
}

/** Sets one entry or, with no `entry`, removes it. One that is removed because its subject is gone has a `proof`. */
export type LedgerEdit = {
  [N in KindName]: {
    readonly table: N;
    readonly key: string;
    readonly entry?: EntryOf<N>;
    readonly proof?: Proof | undefined;
  };
}[KindName];

/** A ledger that no pass has written yet holds nothing, so it plans as a newcomer. */
export function installationOf(ledger: Ledger): string {
  return ledger.installation ?? 'new';
}

export function ledgerKey(server: string, temporalNamespace: string, name = ''): string {
  return [server, temporalNamespace, name].join('|');
}

/**
 * Whether a teardown has begun for this installation, which is the UID of the intent's ConfigMap where there is one.
 * A teardown that was run with no such ConfigMap does not apply to one that is created later.
 */
export function isTearingDown({ teardown }: Ledger, installation: string | undefined): boolean {
  if (!teardown) return false;
  return installation === undefined || teardown.installation === installation;
}
