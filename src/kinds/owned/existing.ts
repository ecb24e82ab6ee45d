// An object that exists on its server: whose it is, and how its marks are written.
import type { ContextOf } from '../../core/context.js';
import { DAY } from '../../core/duration.js';
import { matchesGlob } from '../../core/glob.js';
import type { ItemOf } from '../../core/item.js';
import { isHeldByUs } from '../../core/tenure.js';
import { identify, type Seen } from './identity.js';
import { decodeMarks, encodeMarks, isSameMarks, type Marks } from './marks.js';
import { type OwnedKind, type Shape, wordsFor } from './types.js';

const RETRY_MARK_AFTER = DAY;

export type Existing<T extends Shape> = ReturnType<typeof examine<T>>;

export function examine<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  stored: T['entry'],
  seen: Seen<T>,
  takeOverFrom?: string,
) {
  const [{ now, intent }, { live }] = [context, seen];
  const known = identify(kind, stored, seen);
  const isDenied = known.markDeniedAt !== undefined && now < known.markDeniedAt + RETRY_MARK_AFTER;
  const entry: T['entry'] = isDenied ? known : { ...known, markDeniedAt: live.markDenied ? now : undefined };
  const marks = decodeMarks(live.marks);
  const ours = kind.markOf?.(entry, intent.identity) ?? intent.identity;
  const isRecorded =
    entry.borrowedFrom === undefined && (entry.owner !== undefined || entry.identity?.acquired === 'created');
  const takesFrom = (mark = '') =>
    takeOverFrom !== undefined && (kind.matchesMark?.(entry, takeOverFrom, mark) ?? matchesGlob(takeOverFrom, mark));
  // A mark that this installation wrote under an earlier `identity` is still its own.
  const wasOurs = isRecorded && marks.owner === entry.owner && isHeldByUs(context, marks.tenure, true);
  // An edit by hand can drop the marks with which we took it over. A package that took it back would have written its own.
  const isMarkLost = isRecorded && live.isFirstMark === true;
  const owner = (live.isFirstMark ? undefined : marks.owner) ?? entry.borrowedFrom ?? marks.owner;
  return {
    ...wordsFor(kind, entry),
    kind,
    context,
    entry,
    live,
    marks,
    /** This package's identity, as a mark. */
    ours,
    /** The ledger has it as this package's own, and not as borrowed or claimed. */
    isRecorded,
    /** The other package that it belongs to. */
    other: owner === ours || wasOurs || isMarkLost || takesFrom(owner) ? undefined : owner,
    /** The other packages that borrow it, apart from any that Git takes it from. */
    borrowers: marks.borrowers.filter((one) => one !== ours && !takesFrom(one)),
    takesFrom,
    /** The item with the write that changes its marks so. Undefined if that changes nothing, or cannot be written. */
    marking(change: Partial<Marks>, item: ItemOf<T>, isIdled = false): ItemOf<T> | undefined {
      const [wanted, read] = [encodeMarks({ ...marks, ...change }), kind.readOf(context, entry)];
      const isDone = isSameMarks(wanted, live.marks) && !live.isFirstMark && !(isIdled && kind.isWorking?.(live));
      if (!read || isDone || entry.markDeniedAt !== undefined) return undefined;
      const action = kind.mark(read, live, wanted, isIdled);
      return action && { ...item, action };
    },
  };
}
