// Which object a ledger entry is about, and whose that object is.

import type { ContextOf } from '../../core/context.js';
import { type Fact, whyUnread } from '../../core/facts.js';
import type { Progress } from '../../core/operation.js';
import type { DeletionPolicy } from '../../core/ownership.js';
import type { OwnedEntry, OwnedKind, Shape, Sighting } from './types.js';

export type Seen<T extends Shape> = Extract<Sighting<T>, { state: 'live' }>;

export function find<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  entry: T['entry'],
  progress: Progress,
  isLeaving: boolean,
): Sighting<T> {
  if (kind.find) return kind.find(context, entry, progress, isLeaving);
  const read = kind.readOf(context, entry);
  if (!read) return { state: 'unconnected' };
  const fact = context.look(read) as Fact<T['live']>;
  if (fact.state === 'known') return { state: 'live', live: fact.value };
  if (fact.state !== 'absent') return { state: 'failed', error: whyUnread(fact), isUnread: fact.state === 'unread' };
  const isDeleted =
    progress.state === 'ended' && progress.type.startsWith('delete-') && progress.result.state === 'fulfilled';
  return { state: 'missing', because: isDeleted ? 'deleted' : undefined };
}

function isOurCreation({ creation }: OwnedEntry, seen: Seen<Shape>): boolean {
  return seen.isOurCreation ?? (creation !== undefined && creation === seen.live.marks.creation);
}

/** Whether the live object is the one that the entry is about. */
export function isKnown(entry: OwnedEntry, seen: Seen<Shape>): boolean {
  return entry.identity?.id === seen.live.id || isOurCreation(entry, seen);
}

/** The entry, now about the live object. Nothing that was known of an earlier namesake carries over. */
export function identify<T extends Shape>(kind: OwnedKind<T>, entry: T['entry'], seen: Seen<T>): T['entry'] {
  const { live } = seen;
  if (entry.identity?.id === live.id) return { ...entry, creation: undefined };
  const identity = { id: live.id, acquired: isOurCreation(entry, seen) ? 'created' : 'adopted' } as const;
  const unknown = { ...entry, identity, creation: undefined, markDeniedAt: undefined, grace: undefined };
  const fresh = tied(unknown, { owner: entry.assumed && entry.owner });
  return kind.identify?.(fresh, live) ?? fresh;
}

/** The entry, with how this package is tied to the object. Each tie replaces the whole of the one before. */
export function tied<Entry extends OwnedEntry>(
  entry: Entry,
  { owner, borrowedFrom, taken, claimed }: Partial<OwnedEntry>,
): Entry {
  return { ...entry, owner, borrowedFrom, taken, claimed };
}

/** Whether the entry records neither an object nor an attempt to create one. */
export function isBlank({ identity, creation, operation }: OwnedEntry): boolean {
  return !identity && !creation && !operation;
}

/** What leaving Git does, by the ledger. Unset while it is not known whether we created it. */
export function policyOf({ policy, identity, borrowedFrom }: OwnedEntry): DeletionPolicy | undefined {
  if (borrowedFrom !== undefined) return 'retain';
  return policy ?? (identity && (identity.acquired === 'created' ? 'delete' : 'retain'));
}
