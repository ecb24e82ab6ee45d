import * as z from 'zod';
import { namespaceEntrySchema } from './namespace-entry.js';
import { InputError } from './problem.js';

const LEDGER_FORMAT = 1;

const kindRef = { apiVersion: z.string(), kind: z.string(), name: z.string() };
const time = z.number();

/** What is needed to retire a worker once Git no longer describes it, and the decisions that outlive a pass. */
const workerEntrySchema = z.object({
  key: z.string(),
  server: z.string(),
  /** Earlier addresses of the same server, which older copies still name. */
  formerServers: z.array(z.string()).readonly().optional(),
  connection: z.string(),
  temporalNamespace: z.string(),
  deploymentName: z.string(),
  /** The Worker Deployment's creation time. It tells a new address of one server from another server. */
  createdAt: time.optional(),
  sunset: z.object({ scaledownDelay: z.number(), deleteDelay: z.number(), inactiveDelay: z.number() }),
  actAs: z.array(z.string()).readonly(),
  takeOverFrom: z.array(z.string()).readonly(),
  follower: z.boolean(),
  deletionPolicy: z.enum(['delete', 'retain']),
  /** It has, or may have, copies in the cluster. */
  copies: z.literal(true).optional(),
  resource: z.object({ ...kindRef, connection: z.object(kindRef) }).optional(),
  /** Found by an `orphans` rule, and retired only while one still matches. */
  orphanSince: time.optional(),
  pollerlessSince: time.optional(),
  /** The build that traffic is being rolled back to. */
  rollback: z.string().optional(),
  rejected: z
    .array(z.object({ buildId: z.string(), attempt: z.number(), why: z.string() }))
    .readonly()
    .optional(),
  /** Builds with copies whose record we are deleting, so that the copies follow it at once. */
  condemned: z.array(z.string()).readonly().optional(),
  /** Builds with copies but no record, and when that was first seen. */
  unregistered: z
    .array(z.object({ buildId: z.string(), since: time }))
    .readonly()
    .optional(),
});

const ledgerSchema = z.object({
  format: z.literal(LEDGER_FORMAT),
  /** The Argo CD Application or Flux Kustomization whose Jobs wrote the entries. */
  application: z.string().optional(),
  /** `installation` is the UID of the intent's ConfigMap: an Application made anew is not torn down. */
  teardown: z.object({ since: time, installation: z.string().optional() }).optional(),
  workers: z.record(z.string(), workerEntrySchema),
  namespaces: z.record(z.string(), namespaceEntrySchema),
});

export type WorkerEntry = z.infer<typeof workerEntrySchema>;
export type Ledger = z.infer<typeof ledgerSchema>;

export const EMPTY_LEDGER: Ledger = { format: LEDGER_FORMAT, workers: {}, namespaces: {} };

/** Sets one entry or, with no `entry`, removes it. */
export type LedgerEdit = {
  [T in 'workers' | 'namespaces']: { readonly table: T; readonly key: string; readonly entry?: Ledger[T][string] };
}['workers' | 'namespaces'];

export function ledgerKey(server: string, temporalNamespace: string, name = ''): string {
  return [server, temporalNamespace, name].join('|');
}

export function applyEdits(ledger: Ledger, edits: readonly LedgerEdit[]): Ledger {
  const next = { ...ledger, workers: { ...ledger.workers }, namespaces: { ...ledger.namespaces } };
  for (const { table, key, entry } of edits) {
    const entries: Record<string, unknown> = next[table];
    if (entry === undefined) delete entries[key];
    else entries[key] = entry;
  }
  return next;
}

export function encodeLedger(ledger: Ledger): string {
  return `${JSON.stringify(ledger)}\n`;
}

/** `where` names the file or ConfigMap in an error. */
export function decodeLedger(text: string, where: string): Ledger {
  const mend = 'Restore it, or delete it: without it nothing that already left Git is cleaned up.';
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new InputError({ file: where, message: 'The ledger is not JSON.', mend });
  }
  const parsed = ledgerSchema.safeParse(value);
  if (parsed.success) return parsed.data;
  const format = z.object({ format: z.number() }).safeParse(value).data?.format;
  if (format !== undefined && format > LEDGER_FORMAT) {
    const message = `The ledger has format ${format}, and this release reads only ${LEDGER_FORMAT}.`;
    throw new InputError({ file: where, field: 'format', message, mend: 'Use the release that wrote it.' });
  }
  const field = parsed.error.issues[0]?.path.join('.');
  throw new InputError({ file: where, field, message: 'The ledger is damaged.', mend });
}

/** Whether a teardown has begun for this installation, which is the UID of the intent's ConfigMap where there is one. */
export function isTearingDown({ teardown }: Ledger, installation: string | undefined): boolean {
  if (!teardown) return false;
  return installation === undefined || teardown.installation === undefined || teardown.installation === installation;
}
