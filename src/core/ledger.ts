import * as z from 'zod';
import type { KindTypes } from './kind-types.js';
import { searchSchema } from './leftovers.js';
import type { ProofOf } from './proof.js';

/** What is needed to clean up after Git no longer describes something, and the decisions that outlive a pass. */
export type LedgerOf<T extends KindTypes> = CommonLedger & Record<T['name'], Record<string, T['entry']>>;

const text = z.string();

const ownerSchema = z.object({
  namespace: text,
  name: text,
  identity: text.optional(),
  /** Where it is in its repository, if the ledger is a file. */
  source: text.optional(),
  /** A hash of the names that it declared. */
  contents: text.optional(),
});

const teardownSchema = z.object({
  /** When it last ran. */
  since: z.number(),
  /** The UID of the intent's ConfigMap: an Application made anew is not torn down. */
  installation: text.optional(),
  isFinished: z.literal(true).optional(),
});

/** The fields that belong to no kind. */
export const commonLedgerSchema = z.object({
  /** The package that last used it. Version 0.1.0 did not store this. */
  package: ownerSchema.optional(),
  /**
   * Tells this installation of the package from any other that has its identity, in twelve hex digits. A file is given
   * one once. A ConfigMap's comes from its UID, so a copy has another.
   */
  installation: text.regex(/^[0-9a-f]{12}$/).optional(),
  /** The Argo CD Application or Flux Kustomization whose Jobs wrote the entries. */
  application: text.optional(),
  /** When a person last ran a command. A pass that is waiting looks at everything again when it changes. */
  commandAt: z.number().optional(),
  teardown: teardownSchema.optional(),
  /** The search for what left Git without this ledger's knowing. */
  search: searchSchema.optional(),
});

export type CommonLedger = z.infer<typeof commonLedgerSchema>;
export type Teardown = z.infer<typeof teardownSchema>;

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
