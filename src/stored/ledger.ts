import * as z from 'zod';
import type { KindName } from '../core/kind.js';
import type { Ledger, LedgerEdit } from '../core/ledger.js';
import { tableOf } from '../core/ledger.js';
import { InputError } from '../core/problem.js';
import { KINDS, kindNamed, perKind } from '../kinds/registry.js';

const NEWEST_FORMAT = 2;

const ledgerSchema = z.object({
  format: z.literal([1, NEWEST_FORMAT]),
  installation: z
    .string()
    .regex(/^[0-9a-f]{12}$/)
    .optional(),
  application: z.string().optional(),
  commandAt: z.number().optional(),
  teardown: z.object({ since: z.number(), installation: z.string().optional() }).optional(),
  ...perKind(({ stored }) => {
    const table = z.record(z.string(), stored.entry);
    return stored.inEveryLedger ? table : table.optional();
  }),
});

export const EMPTY_LEDGER = withTables({ format: 1 }, () => ({}));

/** Leaves out an empty table that the first release did not have, so that its ledgers are stored as they were. */
function withTables(ledger: Partial<Ledger>, tableFor: (name: KindName) => object): Ledger {
  const next: Record<string, unknown> = { ...ledger };
  for (const { name, stored } of KINDS) {
    const table = tableFor(name);
    if (stored.inEveryLedger || Object.keys(table).length > 0) next[name] = table;
    else delete next[name];
  }
  return next as Ledger;
}

export function applyEdits(ledger: Ledger, edits: readonly LedgerEdit[]): Ledger {
  const tables = perKind(({ name }): Record<string, unknown> => ({ ...ledger[name] }));
  for (const edit of edits) {
    if (edit.entry === undefined) delete tables[edit.table][edit.key];
    else tables[edit.table][edit.key] = entryAfter(ledger, edit);
  }
  return withTables(ledger, (name) => tables[name]);
}

/** The entry as an edit leaves it, with the fields that a later release stored and this one does not know. */
export function entryAfter(ledger: Ledger, { table, key, entry }: LedgerEdit): unknown {
  return withUnknownFields(kindNamed(table).stored.entry, tableOf(ledger, table)[key], entry);
}

function withUnknownFields(schema: z.core.$ZodType, stored: unknown, next: unknown): unknown {
  if (typeof stored !== 'object' || !stored || !next) return next;
  if (schema instanceof z.ZodOptional) return withUnknownFields(schema.unwrap(), stored, next);
  if (!(schema instanceof z.ZodObject)) return next;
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
function formatOf(ledger: Ledger): Ledger['format'] {
  const isGuarded = KINDS.some(({ name, stored }) =>
    Object.values(tableOf(ledger, name)).some((entry) => stored.isGuard?.(entry)),
  );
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
  if (parsed.success) return { ...EMPTY_LEDGER, ...(value as Ledger) };
  const format = z.object({ format: z.number() }).safeParse(value).data?.format;
  if (format !== undefined && format > NEWEST_FORMAT) {
    const message = `The ledger has format ${format}, and this release reads only up to ${NEWEST_FORMAT}.`;
    throw new InputError({ file: where, field: 'format', message, mend: 'Use the release that wrote it.' });
  }
  const field = parsed.error.issues[0]?.path.join('.');
  throw new InputError({ file: where, field, message: 'The ledger is damaged.', mend });
}
