// Pairs what Git and the ledger have of one kind, which a row needs to know of the others.

import type { ContextOf } from '../../core/context.js';
import type { CommonIntent, IntentOf } from '../../core/intent.js';
import type { CommonLedger } from '../../core/ledger.js';
import { find, isKnown } from './identity.js';
import type { OwnedKind, Shape } from './types.js';

/** What Git and the ledger each have under one key. At least one has something. */
export interface OwnedRow<T extends Shape> {
  readonly key: string;
  readonly spec?: T['owned'] | undefined;
  readonly entry?: T['entry'] | undefined;
}

/** Every row asks about the others, so an intent's specs are keyed once. */
const keyed = new WeakMap<CommonIntent, Map<string, unknown>>();

export function specsByKey<T extends Shape>(kind: OwnedKind<T>, intent: IntentOf<T>): ReadonlyMap<string, T['owned']> {
  const ofIntent = keyed.get(intent) ?? new Map<string, unknown>();
  keyed.set(intent, ofIntent);
  if (!ofIntent.has(kind.type))
    ofIntent.set(kind.type, new Map(kind.specs(intent).map((spec) => [kind.keyOf(kind.entryOf(spec, intent)), spec])));
  return ofIntent.get(kind.type) as ReadonlyMap<string, T['owned']>;
}

interface Survey<T extends Shape> {
  readonly intent: IntentOf<T>;
  /** The rows that the ledger has and Git does not. */
  readonly outOfGit: readonly { readonly key: string; readonly entry: T['entry'] }[];
  readonly absent: readonly [key: string, spec: T['owned']][];
}

/** Likewise, each state of the ledger is paired with Git once. */
const surveys = new WeakMap<CommonLedger, Map<string, unknown>>();

export function survey<T extends Shape>(kind: OwnedKind<T>, context: ContextOf<T>): Survey<T> {
  const { intent, ledger } = context;
  const ofLedger = surveys.get(ledger) ?? new Map<string, unknown>();
  const known = ofLedger.get(kind.type) as Survey<T> | undefined;
  if (known?.intent === intent) return known;
  const specs = specsByKey(kind, intent);
  const outOfGit = Object.entries(kind.entries(context)).flatMap(([key, entry]) =>
    specs.has(key) ? [] : { key, entry },
  );
  const made = { intent, outOfGit, absent: [...specs].filter(([, spec]) => spec.absentId !== undefined) };
  surveys.set(ledger, ofLedger.set(kind.type, made));
  return made;
}

/** The same for namesakes on any server, because two addresses may be one server. */
export function nameKeyOf<T extends Shape>(kind: OwnedKind<T>, entry: T['entry']): string {
  return kind.keyOf({ ...entry, server: '' });
}

/** Whether Git declares the entry's object at another address of the same server. */
function isSameObject<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  spec: T['owned'],
  former: T['entry'],
) {
  if (spec.name !== former.name) return false;
  const { intent } = context;
  const declared = kind.entryOf(spec, intent);
  if (nameKeyOf(kind, declared) !== nameKeyOf(kind, former)) return false;
  const seen = find(
    kind,
    context,
    { ...kind.entries(context)[kind.keyOf(declared)], ...declared },
    { state: 'idle' },
    false,
  );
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
