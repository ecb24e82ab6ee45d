// Pairs what Git and the ledger have of one kind, which a row needs to know of the others.

import type { ContextOf } from '../../core/context.js';
import type { IntentOf } from '../../core/intent.js';
import type { CommonLedger } from '../../core/ledger.js';
import { memoized } from '../../core/memo.js';
import { find, isKnown } from './identity.js';
import type { OwnedKind, Shape } from './types.js';

/** What Git and the ledger each have under one key. At least one has something. */
export interface OwnedRow<T extends Shape> {
  readonly key: string;
  readonly spec?: T['owned'] | undefined;
  readonly entry?: T['entry'] | undefined;
}

/** Every row asks about the others, so a kind's specs are keyed once for an intent, and paired once with each ledger. */
const keyed = memoized(<T extends Shape>(kind: OwnedKind<T>) =>
  memoized((intent: IntentOf<T>) => {
    const specs = new Map(kind.specs(intent).map((spec) => [kind.keyOf(kind.entryOf(spec, intent)), spec]));
    const absent = [...specs].filter(([, spec]) => spec.absentId !== undefined);
    return memoized((_: CommonLedger, context: ContextOf<T>) => {
      const rows = Object.entries(kind.entries(context)).map(([key, entry]) => ({ key, entry }));
      return { specs, absent, outOfGit: rows.filter(({ key }) => !specs.has(key)) };
    });
  }),
);

/** Git's `specs` by key, those that it marks `absent`, and the rows that only the ledger has. */
export function survey<T extends Shape>(kind: OwnedKind<T>, context: ContextOf<T>) {
  return keyed(kind)(context.intent)(context.ledger, context);
}

/** Whether they have one name on any servers, because two addresses may be one server. */
export function areNamesakes<T extends Shape>({ keyOf }: OwnedKind<T>, one: T['entry'], other: T['entry']): boolean {
  return keyOf({ ...one, server: other.server }) === keyOf(other);
}

/** Whether Git declares the entry's object at another address of the same server. */
function isSameObject<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  spec: T['owned'],
  former: T['entry'],
) {
  if (spec.name !== former.name) return false;
  const declared = kind.entryOf(spec, context.intent);
  if (!areNamesakes(kind, declared, former)) return false;
  const there = { ...kind.entries(context)[kind.keyOf(declared)], ...declared };
  const seen = find(kind, context, there, { state: 'idle' }, false);
  if (seen.state !== 'live') return false;
  return former.assumed ? connectionName(former) === connectionName(declared) : isKnown(former, seen);
}

/** A diff has no IDs to go by, so it takes a connection that kept its name for the same server. */
function connectionName(entry: object): unknown {
  const { connection } = entry as { connection?: string | { name: string } };
  return typeof connection === 'object' ? connection.name : connection;
}

export function isDeclaredElsewhere<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  entry: T['entry'],
): boolean {
  return kind.specs(context.intent).some((spec) => isSameObject(kind, context, spec, entry));
}

/** What Git says now, over what the ledger remembers. After a change of `hostPort` that is under the keys in `replaces`. */
export function currentEntry<T extends Shape>(kind: OwnedKind<T>, context: ContextOf<T>, { spec, entry }: OwnedRow<T>) {
  if (!spec) return { entry: entry as T['entry'], replaces: [] };
  const former = survey(kind, context).outOfGit.filter((row) => isSameObject(kind, context, spec, row.entry));
  // One NOT_FOUND at a new address leaves an entry that has seen nothing, which must not hide the one that has.
  const stored = entry?.identity ? entry : (former[0]?.entry ?? entry);
  const current: T['entry'] = { ...stored, ...kind.entryOf(spec, context.intent) };
  return { entry: current, replaces: former.map(({ key }) => key) };
}
