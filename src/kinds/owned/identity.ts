// Which object a ledger entry is about, and whose that object is.

import type { CommonContext, ContextOf } from '../../core/context.js';
import { DAY } from '../../core/duration.js';
import { type Fact, whyUnread } from '../../core/facts.js';
import { matchesGlob } from '../../core/glob.js';
import type { ItemOf } from '../../core/item.js';
import type { Progress } from '../../core/operation.js';
import type { DeletionPolicy } from '../../core/ownership.js';
import { isHeldByUs } from '../../core/tenure.js';
import { decodeMarks, encodeMarks, isSameMarks, type Marks } from './marks.js';
import {
  type Found,
  type OwnedEntry,
  type OwnedKind,
  type OwnedLive,
  ownedItem,
  type Shape,
  type Sighting,
} from './types.js';

const RETRY_MARK_AFTER = DAY;

type Seen<T extends Shape> = Extract<Sighting<T>, { state: 'live' }>;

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
  const forgotten = {
    creation: undefined,
    borrowedFrom: undefined,
    taken: undefined,
    claimed: undefined,
    markDeniedAt: undefined,
    grace: undefined,
  };
  const fresh = { ...entry, ...forgotten, identity, owner: entry.assumed && entry.owner };
  return kind.identify?.(fresh, live) ?? fresh;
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

/** An object's marks, as this package sees them. */
export interface Ownership {
  readonly marks: Marks;
  /** This package's identity, as a mark. */
  readonly ours: string;
  /** The ledger has it as this package's own, and not as borrowed or claimed. */
  readonly isRecorded: boolean;
  /** The other package that it belongs to. */
  readonly other: string | undefined;
  /** Whether Git takes it over from the package with this mark. */
  takesFrom(mark: string | undefined): boolean;
}

export function ownershipOf<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  { entry, live }: Found<T>,
  takeOverFrom?: string,
): Ownership {
  const marks = decodeMarks(live.marks);
  const ours = kind.markOf?.(entry, context.intent.identity) ?? context.intent.identity;
  const isRecorded =
    entry.borrowedFrom === undefined && (entry.owner !== undefined || entry.identity?.acquired === 'created');
  const takesFrom = (mark = '') =>
    takeOverFrom !== undefined && (kind.matchesMark?.(entry, takeOverFrom, mark) ?? matchesGlob(takeOverFrom, mark));
  // A mark that this installation wrote under an earlier `identity` is still its own.
  const wasOurs = isRecorded && marks.owner === entry.owner && isHeldByUs(context, marks.tenure, true);
  // An edit by hand can drop the marks with which we took it over. A package that took it back would have written its own.
  const isMarkLost = isRecorded && live.isFirstMark === true;
  const named = (live.isFirstMark ? undefined : marks.owner) ?? entry.borrowedFrom ?? marks.owner;
  const other = named === ours || wasOurs || isMarkLost || takesFrom(named) ? undefined : named;
  return { marks, ours, isRecorded, other, takesFrom };
}

/** The entry, with whether the server lets us write marks. A refusal is tried again after a day. */
export function noteDenial<Entry extends OwnedEntry>(
  { now }: CommonContext,
  entry: Entry,
  { markDenied }: OwnedLive,
): Entry {
  const isRecent = entry.markDeniedAt !== undefined && now < entry.markDeniedAt + RETRY_MARK_AFTER;
  return isRecent ? entry : { ...entry, markDeniedAt: markDenied ? now : undefined };
}

/** The item with the write that gives the object these marks. Undefined if it has them, or cannot be given them. */
export function marking<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  { entry, live }: Found<T>,
  marks: Marks,
  item: ItemOf<T>,
  isIdled = false,
): ItemOf<T> | undefined {
  const [wanted, read] = [encodeMarks(marks), kind.readOf(context, entry)];
  const isDone = isSameMarks(wanted, live.marks) && !live.isFirstMark && !(isIdled && kind.isWorking?.(live));
  if (!read || isDone || entry.markDeniedAt !== undefined) return undefined;
  const action = kind.mark(read, live, wanted, isIdled);
  return action && { ...item, action };
}

/** Whether the object could be given these marks, which are not the ones that it has. */
export function canMark<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  found: Found<T>,
  marks: Marks,
): boolean {
  return marking(kind, context, found, marks, ownedItem(kind, 'mark', '')) !== undefined;
}
