import * as z from 'zod';
import type { Ledger, LedgerEdit } from '../core/ledger.js';
import { searchSchema } from '../core/leftovers.js';
import { InputError } from '../core/problem.js';
import { perKind } from '../kinds/registry.js';
import { FORMAT, FORMATS, refuseNewer } from './format.js';

const ledgerSchema = z.object({
  format: z.literal(FORMATS),
  package: z
    .object({
      namespace: z.string(),
      name: z.string(),
      identity: z.string().optional(),
      source: z.string().optional(),
      contents: z.string().optional(),
    })
    .optional(),
  installation: z
    .string()
    .regex(/^[0-9a-f]{12}$/)
    .optional(),
  application: z.string().optional(),
  commandAt: z.number().optional(),
  teardown: z
    .object({ since: z.number(), installation: z.string().optional(), isFinished: z.literal(true).optional() })
    .optional(),
  search: searchSchema.optional(),
  ...perKind(({ name, stored }) => {
    const table = z.record(z.string(), stored.entry);
    // Formats 1 and 2 left the other tables out while they were empty. Without these two, the file is no whole ledger.
    return name === 'workers' || name === 'namespaces' ? table : table.default({});
  }),
});

export const EMPTY_LEDGER: Ledger = perKind(() => ({}));

export function applyEdits(ledger: Ledger, edits: readonly LedgerEdit[]): Ledger {
  const tables = perKind(({ name }): Record<string, unknown> => ({ ...ledger[name] }));
  for (const { table, key, entry } of edits) {
    if (entry === undefined) delete tables[table][key];
    else tables[table][key] = entry;
  }
  return { ...ledger, ...tables } as Ledger;
}

export function encodeLedger(ledger: Ledger): string {
  return `${JSON.stringify({ ...ledger, format: FORMAT })}\n`;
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
  refuseNewer('The ledger', value, where);
  const parsed = ledgerSchema.safeParse(value);
  if (parsed.success) {
    const { format: _, ...ledger } = parsed.data;
    return ledger as Ledger;
  }
  const field = parsed.error.issues[0]?.path.join('.');
  throw new InputError({ file: where, field, message: 'The ledger is damaged.', mend });
}
