import * as z from 'zod';
import { namespaceEntrySchema } from '../kinds/namespace/entry.js';
import { InputError } from './problem.js';
import type { Proof } from './proof.js';

const NEWEST_FORMAT = 2;

const kindRef = { apiVersion: z.string(), kind: z.string(), name: z.string() };
const time = z.number();

/** What is needed to retire a worker once Git no longer describes it, and the decisions that outlive a pass. */
const workerEntrySchema = z.object({
  key: z.string(),
  server: z.string(),
  /** Earlier addresses of the same server, which older copies still name. */
  formerServers: z.array(z.string()).readonly().optional(),
  /** `TemporalSync`s that are gone from the cluster, and whose copies of this worker we took over. */
  formerSyncs: z.array(z.string()).readonly().optional(),
  connection: z.string(),
  temporalNamespace: z.string(),
  deploymentName: z.string(),
  /** The Worker Deployment's creation time. It tells a new address of one server from another server. */
  createdAt: time.optional(),
  sunset: z.object({ scaledownDelay: z.number(), deleteDelay: z.number(), inactiveDelay: z.number() }),
  keep: z.number().optional(),
  retiredQueues: z.array(z.string()).readonly().optional(),
  actAs: z.array(z.string()).readonly(),
  takeOverFrom: z.array(z.string()).readonly(),
  follower: z.boolean(),
  deletionPolicy: z.enum(['delete', 'retain']),
  /** It has, or may have, copies in the cluster. */
  copies: z.literal(true).optional(),
  resource: z.object({ ...kindRef, connection: z.object(kindRef) }).optional(),
  /** Found by an `orphans` rule, and retired only while one still matches. */
  orphanSince: time.optional(),
  /** When a pass first found that it had left Git. */
  leftAt: time.optional(),
  /** Since when every pass has found the queues of a removed worker's Current idle. */
  quietSince: time.optional(),
  pollerlessSince: time.optional(),
  /** The Current that we unset with no other workers to take its queues. New work makes it Current again. */
  formerCurrent: z.string().optional(),
  /** The builds of a removed worker that Temporal has listed, so that one which drops out of the list is noticed. */
  builds: z.array(z.string()).readonly().optional(),
  /** When Temporal first answered NOT_FOUND for the Worker Deployment. */
  missingSince: time.optional(),
  /** We deleted its Temporal namespace, after which its server may no longer answer for it at all. */
  namespaceDeleted: z.literal(true).optional(),
  /** Current and the Ramping build as last seen. Unset while a change of ours is due. */
  routing: z.object({ current: z.string().optional(), ramping: z.string().optional() }).optional(),
  /** When routing was last found changed under our identity by someone else. */
  identitySharedAt: time.optional(),
  /** Builds that were rolled back from, or rejected. A record lapses when its build becomes Current again. */
  abandoned: z
    .array(z.object({ buildId: z.string(), lastCurrentAt: time.optional() }))
    .readonly()
    .optional(),
  /** The build that traffic is being rolled back to. */
  rollback: z.string().optional(),
  rejected: z
    .array(z.object({ buildId: z.string(), attempt: z.number(), why: z.string() }))
    .readonly()
    .optional(),
  /** Builds with copies whose record we are deleting, so that the copies need not wait for `inactiveDelay`. */
  condemned: z.array(z.string()).readonly().optional(),
  /** Builds that we know of but Temporal does not list, and when that was first seen. */
  unregistered: z
    .array(z.object({ buildId: z.string(), since: time }))
    .readonly()
    .optional(),
});

const ledgerSchema = z.object({
  format: z.literal([1, NEWEST_FORMAT]),
  /** The Argo CD Application or Flux Kustomization whose Jobs wrote the entries. */
  application: z.string().optional(),
  /** `installation` is the UID of the intent's ConfigMap: an Application made anew is not torn down. */
  teardown: z.object({ since: time, installation: z.string().optional() }).optional(),
  workers: z.record(z.string(), workerEntrySchema),
  namespaces: z.record(z.string(), namespaceEntrySchema),
});

export type WorkerEntry = z.infer<typeof workerEntrySchema>;
export type Ledger = z.infer<typeof ledgerSchema>;

export const EMPTY_LEDGER: Ledger = { format: 1, workers: {}, namespaces: {} };

/** Sets one entry or, with no `entry`, removes it. One that is removed because its subject is gone has a `proof`. */
export type LedgerEdit = {
  [T in 'workers' | 'namespaces']: {
    readonly table: T;
    readonly key: string;
    readonly entry?: Ledger[T][string];
    readonly proof?: Proof | undefined;
  };
}['workers' | 'namespaces'];

export function ledgerKey(server: string, temporalNamespace: string, name = ''): string {
  return [server, temporalNamespace, name].join('|');
}

export function applyEdits(ledger: Ledger, edits: readonly LedgerEdit[]): Ledger {
  const next = { ...ledger, workers: { ...ledger.workers }, namespaces: { ...ledger.namespaces } };
  for (const edit of edits) {
    const entries: Record<string, unknown> = next[edit.table];
    if (edit.entry === undefined) delete entries[edit.key];
    else entries[edit.key] = entryAfter(ledger, edit);
  }
  return next;
}

/** The entry as an edit leaves it, with the fields that a later release stored and this one does not know. */
export function entryAfter(ledger: Ledger, { table, key, entry }: LedgerEdit): unknown {
  return withUnknownFields(ledgerSchema.shape[table].valueType, ledger[table][key], entry);
}

function withUnknownFields(schema: z.core.$ZodType, stored: unknown, next: unknown): unknown {
  if (schema instanceof z.ZodOptional) return withUnknownFields(schema.unwrap(), stored, next);
  if (!(schema instanceof z.ZodObject) || !stored || !next) return next;
  const merged: Record<string, unknown> = { ...next };
  for (const [field, value] of Object.entries(stored)) {
    const isKnown = Object.hasOwn(schema.shape, field);
    merged[field] = isKnown ? withUnknownFields(schema.shape[field], value, merged[field]) : value;
  }
  return merged;
}

/**
 * Format 2 is written only while the ledger holds a guard that a reader of format 1 would drop in silence, so that
 * such a reader stops. At all other times, Jobs on an earlier image can share the ledger.
 */
function formatOf({ workers, namespaces }: Ledger): Ledger['format'] {
  const isGuarded =
    Object.values(workers).some((entry) => entry.leftAt !== undefined && (entry.quietSince ?? entry.missingSince)) ||
    Object.values(namespaces).some((entry) => entry.borrowedFrom ?? entry.missingSince);
  return isGuarded ? 2 : 1;
}

export function encodeLedger(ledger: Ledger): string {
  return `${JSON.stringify({ ...ledger, format: formatOf(ledger) })}\n`;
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
  // The parsed copy lacks the fields that the schema does not know, and those must be kept.
  if (parsed.success) return value as Ledger;
  const format = z.object({ format: z.number() }).safeParse(value).data?.format;
  if (format !== undefined && format > NEWEST_FORMAT) {
    const message = `The ledger has format ${format}, and this release reads only up to ${NEWEST_FORMAT}.`;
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
