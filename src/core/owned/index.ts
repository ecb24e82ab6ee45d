import type { Context } from '../context.js';
import type { KindName } from '../kind.js';
import type { LedgerEdit } from '../ledger.js';
import type { Blocker, Leaver } from '../neighbours.js';
import { isSomeoneElses, policyOf } from '../ownership.js';
import { planDeclared } from './declared.js';
import { planRemoval } from './removal.js';
import type { OwnedDecision, OwnedEntry, OwnedKind, OwnedLive, OwnedSpec } from './types.js';
import { isKnown, wasNeverClaimed } from './types.js';

/** What Git and the ledger each have under one key. At least one has something. */
interface OwnedRow<Spec, Entry> {
  readonly key: string;
  readonly spec?: Spec | undefined;
  readonly entry?: Entry | undefined;
}

/** What Git says now, over what the ledger remembers. */
export function currentEntry<Spec extends OwnedSpec, Live extends OwnedLive, Entry extends OwnedEntry>(
  kind: OwnedKind<Spec, Live, Entry>,
  { intent, teardown }: Context,
  { spec, entry }: OwnedRow<Spec, Entry>,
): Entry {
  if (!spec) return entry as Entry;
  const declared = { ...entry, ...kind.entryOf(spec, intent) };
  return teardown ? declared : { ...declared, missingSince: undefined, assumed: undefined };
}

/** Creates, adopts, updates, retains or deletes one object. `entry` comes from `currentEntry`. */
export function planOwned<Spec extends OwnedSpec, Live extends OwnedLive, Entry extends OwnedEntry>(
  kind: OwnedKind<Spec, Live, Entry>,
  context: Context,
  spec: Spec | undefined,
  entry: Entry,
  isDeleted = false,
): OwnedDecision<Live, Entry> {
  if (spec && !context.teardown) return planDeclared(kind, context, spec, entry);
  const decision = planRemoval(kind, context, entry, isDeleted);
  return { ...decision, forget: decision.forget || !(decision.entry.identity ?? decision.entry.creation) };
}

export function editsOf(
  table: KindName,
  { key, entry: stored }: OwnedRow<unknown, OwnedEntry>,
  { entry, forget, gone }: OwnedDecision<unknown, OwnedEntry>,
): LedgerEdit[] {
  if (forget) return stored ? [{ table, key, proof: gone }] : [];
  return [{ table, key, entry } as LedgerEdit];
}

/** It goes with its namespace, whose server may never answer for it again. So our delete of that forgets it. */
export function ownedLeaver(
  table: KindName,
  noun: string,
  { key, entry }: OwnedRow<unknown, OwnedEntry>,
): Leaver | undefined {
  if (!entry) return undefined;
  const { name, server, connection = '', temporalNamespace } = entry;
  const namespaceDeleted = { table, key };
  return {
    label: `${noun} ${name}`,
    server,
    connection,
    temporalNamespace,
    namespaceDeleted,
    inUseUntil: () => undefined,
  };
}

/** What this package will do with the object under a ledger key. `live` makes that exact, where it is at hand. */
export function fatesOf<Spec extends OwnedSpec, Live extends OwnedLive, Entry extends OwnedEntry>(
  kind: OwnedKind<Spec, Live, Entry>,
  context: Context,
): (key: string, live?: Live) => Blocker['fate'] {
  const { intent, teardown } = context;
  const specs = new Map(kind.specs(intent).map((spec) => [kind.keyOf(kind.entryOf(spec, intent)), spec]));
  return (key, live) => {
    const [spec, entry] = [specs.get(key), kind.entries(context)[key]];
    if (!spec && !entry) return 'not-ours';
    if (live && isSomeoneElses(entry ?? {}, live, intent.identity)) return 'not-ours';
    if (!entry || (spec && !teardown)) return 'stays';
    if (live && !entry.assumed && (!isKnown(entry, live) || wasNeverClaimed(entry, live))) return 'not-ours';
    return policyOf(currentEntry(kind, context, { key, spec, entry })) === 'retain' ? 'stays' : 'goes';
  };
}
