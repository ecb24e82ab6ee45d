import type { Row } from '../../core/kind.js';
import { memoized } from '../../core/memo.js';
import type { AllTypes, Context, Intent, Kind } from '../../kinds/index.js';
import { perKind, tableOf } from '../../kinds/registry.js';

/** A row with its kind. */
export interface KindRow extends Row<AllTypes> {
  readonly kind: Kind;
}

/** Each loop looks up its own row again and again, so an intent's specs are keyed once. */
const specsIn = memoized((intent: Intent) =>
  perKind((kind) => new Map(intent[kind.name]?.map((spec) => [kind.key(spec, intent), spec]))),
);

function rowAt({ intent, ledger }: Context, kind: Kind, key: string): KindRow {
  return { kind, key, spec: specsIn(intent)[kind.name].get(key), entry: tableOf(ledger, kind.name)[key] };
}

/** Pairs Git with the ledger: the rows in Git, then those that left it, then the `discovered` keys. */
export function pairRows(context: Context, kind: Kind, discovered: readonly string[] = []): KindRow[] {
  const keys = [
    ...specsIn(context.intent)[kind.name].keys(),
    ...Object.keys(tableOf(context.ledger, kind.name)).sort(),
    ...discovered,
  ];
  return [...new Set(keys)].map((key) => rowAt(context, kind, key));
}

/** Every row of these kinds, with what was noted while servers were searched for more. */
export function rowsOf(context: Context, kinds: readonly Kind[]) {
  // A command is about one row in Git, and does not wait for a server's lists.
  const found = kinds.map((kind) => (context.command ? undefined : kind.discover?.(context)));
  const rows = kinds.flatMap((kind, index) => pairRows(context, kind, found[index]?.keys));
  return { rows, notes: found.flatMap((one) => one?.notes ?? []) };
}

export function findRow(context: Context, kind: Kind, key: string): KindRow | undefined {
  const row = rowAt(context, kind, key);
  return row.spec || row.entry || kind.discover?.(context).keys.includes(key) ? row : undefined;
}

export function isLeaving({ teardown }: Context, { spec }: Row<AllTypes>): boolean {
  return teardown || spec === undefined;
}

/** Without their ledger entries. */
export function rowsInGit(intent: Intent, kind: Kind): KindRow[] {
  return [...specsIn(intent)[kind.name]].map(([key, spec]) => ({ kind, key, spec }));
}

export function idOf({ kind, key }: KindRow): string {
  return `${kind.name} ${key}`;
}
