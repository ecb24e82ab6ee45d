import * as z from 'zod';
import { canonicalJson } from '../core/canonical.js';
import { commonLedgerSchema } from '../core/ledger.js';
import { InputError } from '../core/problem.js';
import type { Ledger, LedgerEdit } from '../kinds/index.js';
import { KINDS, perKind, tableOf } from '../kinds/registry.js';
import { FORMAT, FORMATS, refuseNewer } from './format.js';

const ledgerSchema = z.object({
  format: z.literal(FORMATS),
  ...commonLedgerSchema.shape,
  ...perKind(({ name, stored }) => {
    const table = z.record(z.string(), stored.entry);
    // Formats 1 and 2 left the other tables out while they were empty. Without these two, the file is no whole ledger.
    return name === 'workers' || name === 'namespaces' ? table : table.default({});
  }),
});

const editSchema = z.union(
  KINDS.map(({ name, stored }) =>
    z.object({ table: z.literal(name), key: z.string(), entry: stored.entry.optional() }),
  ),
);

export const EMPTY_LEDGER: Ledger = perKind(() => ({}));

export function applyEdits(ledger: Ledger, edits: readonly LedgerEdit[]): Ledger {
  const tables = perKind(({ name }): Record<string, unknown> => ({ ...ledger[name] }));
  for (const { table, key, entry } of edits) {
    if (entry === undefined) delete tables[table][key];
    else tables[table][key] = entry;
  }
  return { ...ledger, ...tables } as Ledger;
}

/** The edits that turn one ledger into another, or undefined if more than their entries differ. */
export function editsBetween(before: Ledger, after: Ledger): LedgerEdit[] | undefined {
  if (!isStoredAlike({ ...before, ...EMPTY_LEDGER }, { ...after, ...EMPTY_LEDGER })) return undefined;
  return KINDS.flatMap(({ name: table }) => {
    const [was, is] = [tableOf(before, table), tableOf(after, table)];
    const changed = Object.keys({ ...was, ...is }).filter((key) => !isStoredAlike(was[key], is[key]));
    return changed.map((key) => ({ table, key, entry: is[key] }) as LedgerEdit);
  });
}

/** Equal as JSON, in which unset fields and the order of fields do not count. */
export function isStoredAlike(one: unknown, other: unknown): boolean {
  return one === other || canonicalJson(one ?? null) === canonicalJson(other ?? null);
}

export function encodeLedger(ledger: Ledger): string {
  return `${JSON.stringify({ ...ledger, format: FORMAT })}\n`;
}

/** `where` names the file or ConfigMap in an error. `edits` has the JSON of each edit that was stored beside the text, and where. */
export function decodeLedger(
  text: string,
  where: string,
  edits: readonly (readonly [json: string, where: string])[] = [],
): Ledger {
  const mend = 'Restore it, or delete it: without it nothing that already left Git is cleaned up.';
  function parse<T>(schema: z.ZodType<T>, json: string, where: string): T {
    let value: unknown;
    try {
      value = JSON.parse(json);
    } catch {
      throw new InputError({ file: where, message: 'The ledger is not JSON.', mend });
    }
    refuseNewer('The ledger', value, where);
    const parsed = schema.safeParse(value);
    if (parsed.success) return parsed.data;
    const field = parsed.error.issues[0]?.path.join('.');
    throw new InputError({ file: where, field, message: 'The ledger is damaged.', mend });
  }
  const { format: _, ...ledger } = parse(ledgerSchema, text, where);
  return applyEdits(
    ledger as Ledger,
    edits.map((edit) => parse(editSchema, ...edit) as LedgerEdit),
  );
}
