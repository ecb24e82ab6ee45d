// Git declares something that has another package's owner mark. The name may be a mistake, so nothing of it is changed. The
// borrower only adds a mark of its own, which holds back the owner's delete.

import { NAMESPACE_ANNOTATION } from '../../core/labels.js';
import { withdrawn } from '../../core/tenure.js';
import type { Existing } from './existing.js';
import { tied } from './identity.js';
import type { OwnedDecision, Shape } from './types.js';

export function planBorrowed<T extends Shape>(object: Existing<T>, spec: T['owned']): OwnedDecision<T> {
  const { kind, context, entry: before, live, marks, ours, other, isRecorded, label, say } = object;
  const differences = kind.differences(context, spec, object);
  const isInPlace = kind.servesAsItIs ?? differences.length === 0;
  const leftAlone = { isInPlace, isLeftAlone: true, terms: { policy: 'retain' } } as const;
  const isTaken = before.taken ?? (isRecorded && before.owner === ours && !marks.borrowers.includes(ours));
  const whose = `${label} ${isTaken ? 'now belongs' : 'belongs'} to ${other}, so this package neither changes nor deletes it.`;
  // A mark from the package that it was taken from would hold back the new owner's delete for no reason.
  if (isTaken) {
    const entry = tied(before, { owner: before.owner, borrowedFrom: other, taken: true });
    return { ...leftAlone, entry, items: [say('shared', `${whose} Take it out of this package.`)] };
  }

  const busy = kind.whyNotWritten?.(context, object, false);
  const unlike = differences.length > 0 ? ` It is not as Git declares it (${differences.join('; ')}).` : '';
  const message = `${whose}${unlike} If the name is a mistake, correct it. To own it, annotate it ${NAMESPACE_ANNOTATION.takeOverFrom}: "${other}".`;
  const without = withoutUs(object);
  const wanted = isInPlace ? { ...without, borrowers: [...without.borrowers, ours] } : without;
  const why = `${label} ${isInPlace ? 'gets' : 'loses'} this package’s mark as a borrower, which holds back its owner’s delete.`;
  const write = marks.owner !== undefined && !live.isFirstMark && !busy && object.marking(wanted, say('mark', why));
  const item = say(isInPlace ? 'borrowed' : 'taken', message);
  const owner = marks.borrowers.includes(ours) ? ours : before.borrowedFrom && before.owner;
  const entry = tied(before, { owner, borrowedFrom: other });
  return { ...leftAlone, entry, forget: !isInPlace && !write, items: [write || busy || [], item].flat() };
}

/** The marks without this installation's claim, and without this package as a borrower. */
export function withoutUs<T extends Shape>({ context, entry, marks, ours }: Existing<T>) {
  const isOurs = (one: string) => one === ours || (entry.borrowedFrom !== undefined && one === entry.owner);
  return {
    tenure: withdrawn(context, marks.tenure) ?? marks.tenure,
    borrowers: marks.borrowers.filter((one) => !isOurs(one)),
  };
}
