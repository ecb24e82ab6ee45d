// Git declares something that has another package's owner mark. The name may be a mistake, so nothing of it is changed. The
// borrower only adds a mark of its own, which holds back the owner's delete.

import type { CommonContext, ContextOf } from '../../core/context.js';
import { NAMESPACE_ANNOTATION } from '../../core/labels.js';
import { withdrawn } from '../../core/tenure.js';
import { marking, type Ownership } from './identity.js';
import type { Marks } from './marks.js';
import { type Found, labelOf, type OwnedDecision, type OwnedKind, ownedItem, type Shape } from './types.js';

export function planBorrowed<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  spec: T['owned'],
  found: Found<T>,
  ownership: Ownership,
): OwnedDecision<T> {
  const { ours, other, isRecorded, marks } = ownership;
  const differences = kind.differences(context, spec, found);
  const isInPlace = kind.servesAsItIs ?? differences.length === 0;
  const leftAlone = { isInPlace, isLeftAlone: true, terms: { policy: 'retain' } } as const;
  const isTaken = found.entry.taken ?? (isRecorded && found.entry.owner === ours && !marks.borrowers.includes(ours));
  const whose = `${labelOf(kind, spec)} ${isTaken ? 'now belongs' : 'belongs'} to ${other}, so this package neither changes nor deletes it.`;
  // A mark from the package that it was taken from would hold back the new owner's delete for no reason.
  if (isTaken) {
    const entry = { ...found.entry, borrowedFrom: other, taken: true };
    return { ...leftAlone, entry, items: [ownedItem(kind, 'shared', `${whose} Take it out of this package.`)] };
  }

  const busy = kind.whyNotWritten?.(context, found, false);
  const unlike = differences.length > 0 ? ` It is not as Git declares it (${differences.join('; ')}).` : '';
  const message = `${whose}${unlike} If the name is a mistake, correct it. To own it, annotate it ${NAMESPACE_ANNOTATION.takeOverFrom}: "${other}".`;
  const without = withoutUs(context, found.entry, ownership);
  const wanted = isInPlace ? { ...without, borrowers: [...without.borrowers, ours] } : without;
  const why = `${labelOf(kind, spec)} ${isInPlace ? 'gets' : 'loses'} this package’s mark as a borrower, which holds back its owner’s delete.`;
  const write =
    marks.owner !== undefined &&
    !found.live.isFirstMark &&
    !busy &&
    marking(kind, context, found, wanted, ownedItem(kind, 'mark', why));
  const item = ownedItem(kind, isInPlace ? 'borrowed' : 'taken', message);
  const owner = marks.borrowers.includes(ours) ? ours : found.entry.borrowedFrom && found.entry.owner;
  const entry = { ...found.entry, owner, borrowedFrom: other, claimed: undefined };
  return { ...leftAlone, entry, forget: !isInPlace && !write, items: [write || busy || [], item].flat() };
}

/** The marks without this installation's claim, and without this package as a borrower. */
export function withoutUs(context: CommonContext, entry: Shape['entry'], { marks, ours }: Ownership): Marks {
  const isOurs = (one: string) => one === ours || (entry.borrowedFrom !== undefined && one === entry.owner);
  return {
    ...marks,
    tenure: withdrawn(context, marks.tenure) ?? marks.tenure,
    borrowers: marks.borrowers.filter((one) => !isOurs(one)),
  };
}
