// Whether something that has left Git is this package's to delete. That needs the ledger and the server to agree.

import type { ContextOf } from '../../core/context.js';
import { formatTime } from '../../core/duration.js';
import type { ItemOf } from '../../core/item.js';
import { checkProof, GONE_AFTER, showsGone } from '../../core/proof.js';
import { isHeldByUs, withdrawn } from '../../core/tenure.js';
import { withoutUs } from './borrowing.js';
import { HELD_BY_ANOTHER, planUnheld } from './claiming.js';
import { type Existing, examine } from './existing.js';
import { isBlank, isKnown, policyOf } from './identity.js';
import type { Marks } from './marks.js';
import { isDeleting, type Look } from './operation.js';
import type { OwnedReason } from './reasons.js';
import { type OwnedDecision, type OwnedKind, type Shape, wordsFor } from './types.js';

/** One that is given as it exists is to be deleted, once nothing holds that back. */
export type Verdict<T extends Shape> = OwnedDecision<T> | Existing<T>;

const STAYS = { policy: 'retain' } as const;

/** `spec` is set if Git still has it, marked `absent` or in a teardown. */
export function judge<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  spec: T['owned'] | undefined,
  { entry: stored, sighting }: Look<T>,
): Verdict<T> {
  const isAbsent = spec?.absentId !== undefined;
  const entry: T['entry'] = stored.absent && !isAbsent ? { ...stored, policy: 'retain', claimed: undefined } : stored;
  const { label, named, say } = wordsFor(kind, entry);
  const only = (reason: OwnedReason, message: string) => ({ entry, items: [say(reason, message)] });
  if (sighting.state === 'live') {
    if (isAbsent && spec.absentId !== sighting.live.id)
      return refuseAbsent(kind, entry, `its id is ${sighting.live.id}, and Git names ${spec.absentId}`);
    if (!isAbsent && !entry.assumed && !isKnown(entry, sighting)) {
      const why = entry.identity
        ? 'it is not the one that this package had'
        : 'this package has no record of owning it';
      return { ...only('not-ours', `${label} is left alone, because ${why}.`), forget: true, terms: STAYS };
    }
    const takeOverFrom = isAbsent ? spec.takeOverFrom : undefined;
    return judgeLive(examine(kind, context, { ...entry, missingSince: undefined }, sighting, takeOverFrom), isAbsent);
  }

  const isBorrower = entry.borrowedFrom !== undefined && entry.owner !== undefined && !entry.taken;
  if (sighting.state === 'unconnected' && isBorrower) {
    const message = `${label} stays, but this package’s mark as a borrower cannot be taken off it without a connection to ${entry.server}.`;
    return { ...only('borrowed', message), terms: STAYS };
  }
  // After a passing NOT_FOUND, our mark as a borrower would hold back its owner's delete for good.
  if (!isAbsent && entry.borrowedFrom !== undefined && sighting.state === 'missing')
    return { ...planGone(kind, context, entry, sighting.because), mayGo: false, terms: STAYS };
  if (!isAbsent && policyOf(entry) === 'retain' && !entry.claimed) {
    // The entry stays while the server may yet let us record on the object that it was let go.
    const forget = sighting.state === 'missing' || sighting.state === 'unconnected';
    const items = sighting.state === 'unsettled' ? [sighting.item] : [retained(kind, entry)];
    return { entry, forget, items, terms: STAYS };
  }
  const isUnknown = isBlank(entry) && !entry.assumed && !isAbsent;
  if (isUnknown && sighting.state !== 'missing')
    return { ...only('not-ours', `This package has no ${named} left to delete.`), forget: true };
  switch (sighting.state) {
    case 'unsettled':
      return { entry, items: [sighting.item], mayGo: !isDeleting(entry) };
    case 'unconnected': {
      const message = `${label} is to be deleted, but the package has no connection to ${entry.server} any more.`;
      return { ...only('connection-gone', message), mayGo: true };
    }
    case 'failed':
      return {
        ...only('removal-unreadable', `${label} could not be read at ${entry.server}: ${sighting.error}`),
        mayGo: true,
      };
    case 'missing':
      return planGone(kind, context, entry, sighting.because);
  }
}

function planGone<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  entry: T['entry'],
  because: 'deleted' | 'never-made' | undefined,
): OwnedDecision<T> {
  const [{ label, named, say }, read] = [wordsFor(kind, entry), kind.readOf(context, entry)];
  const gone = { entry, forget: true, items: [say('gone', `${label} does not exist.`)] };
  if (because || !read || isBlank(entry)) return { ...gone, isDeleted: because === 'deleted' };
  const missingSince = entry.missingSince ?? context.now;
  const proof = [showsGone(read, named, missingSince)];
  if (!checkProof(proof, context.look, context.now)) {
    const fact = context.look(read);
    return { ...gone, gone: proof, isDeleted: fact.state === 'absent' && fact.deleted === true };
  }
  const until = missingSince + GONE_AFTER;
  const message = `The server does not show ${named}. It counts as gone if that still holds at ${formatTime(until)}.`;
  return { entry: { ...entry, missingSince }, mayGo: true, items: [{ ...say('missing', message), until }] };
}

function retained<T extends Shape>(kind: OwnedKind<T>, entry: T['entry']): ItemOf<T> {
  const { label, say } = wordsFor(kind, entry);
  const why =
    entry.borrowedFrom !== undefined
      ? `it was borrowed from ${entry.borrowedFrom}`
      : entry.absent
        ? 'it is no longer marked absent'
        : entry.policy
          ? 'its policy is retain'
          : 'it was adopted, not created';
  return say('retained', `${label} stays, because ${why}.`);
}

/** `absent` stays in Git, so what the ledger knew stays too. Its clock starts anew once the manifest is right. */
function refuseAbsent<T extends Shape>(kind: OwnedKind<T>, entry: T['entry'], why: string): OwnedDecision<T> {
  const { label, say } = wordsFor(kind, entry);
  const item = say('absent-refused', `${label} is left alone, because ${why}.`);
  return { entry: { ...entry, leftAt: undefined }, terms: STAYS, items: [item] };
}

function judgeLive<T extends Shape>(object: Existing<T>, isAbsent: boolean): Verdict<T> {
  const { kind, context, entry, live, marks, ours, other, isRecorded, label, say } = object;
  const isMarked =
    marks.owner !== undefined &&
    !(live.isFirstMark && (entry.remarked || other !== undefined || ![ours, entry.owner].includes(marks.owner)));
  /** Records the parting on the object, and then forgets it. */
  function part(item: ItemOf<T>, wanted: Partial<Marks> = withoutUs(object)): OwnedDecision<T> {
    const why = say('return', `${label} left Git and stays, so that is recorded in its marks.`);
    const write = isMarked && !entry.assumed && object.marking(wanted, why);
    const busy = write && kind.whyNotWritten?.(context, object, true);
    return write
      ? { entry, terms: STAYS, items: [busy || write, item] }
      : { entry, forget: true, terms: STAYS, items: [item] };
  }
  const leave = (why: string) =>
    isAbsent ? refuseAbsent(kind, entry, why) : part(say('not-ours', `${label} is left alone, because ${why}.`));

  if (other !== undefined && (isAbsent || entry.taken || entry.borrowedFrom === undefined))
    return leave(`it belongs to ${other}`);
  if (entry.borrowedFrom !== undefined && !isAbsent) {
    // Its owner has let it go, so it has moved to this package, which was promised that it stays.
    const isKept = entry.policy !== 'delete' && marks.leftAt !== undefined && marks.terms;
    return part(retained(kind, entry), { ...withoutUs(object), ...(isKept && { terms: { ...isKept, ...STAYS } }) });
  }

  // A diff has no ledger, so it takes something that a package may have created, with no policy on it, for our own create.
  const guess = entry.assumed && (marks.creation ?? kind.operationsOf?.(context, entry)) ? 'created' : undefined;
  if (!isMarked) {
    if (isAbsent) return object;
    if (entry.policy === 'retain' || (policyOf(entry) === 'retain' && !guess)) return part(retained(kind, entry));
    if (entry.owner !== undefined && !entry.assumed) return leave('it no longer has this package’s owner mark');
    // Only a create can stand in for a mark: the entry of an adoption may be from a typo, or from a sync that then failed.
    const isOurs = entry.identity?.acquired === 'created' || guess;
    return isOurs ? object : leave('it never had this package’s owner mark');
  }

  const isAdopted = entry.identity?.acquired === 'adopted' && entry.owner !== undefined && !entry.assumed;
  const acquired = isAdopted ? 'adopted' : (marks.terms?.acquired ?? guess);
  const regained = { ...entry, identity: entry.identity && { ...entry.identity, ...(acquired && { acquired }) } };
  const isToStay = !isAbsent && (policyOf(regained) === 'retain' || marks.terms?.policy === 'retain');
  const isTakenOver = isAbsent && object.takesFrom(marks.owner);
  if (!isTakenOver && !isHeldByUs(context, marks.tenure, isRecorded)) {
    // Marks that still say `delete` would let it pass for something that a lost ledger was to remove.
    if (isToStay && marks.terms?.policy !== 'delete') return leave(HELD_BY_ANOTHER);
    const verdict = planUnheld({ ...object, entry: regained }, { isAbsent, isToStay });
    if (verdict !== undefined) return typeof verdict === 'string' ? leave(verdict) : verdict;
  }
  if (!isToStay) return { ...object, entry: regained };
  const item =
    policyOf(regained) === 'retain'
      ? retained(kind, regained)
      : say('retained', `${label} stays, because its marks in Temporal say that its policy is retain.`);
  const tenure = withdrawn(context, marks.tenure) ?? marks.tenure;
  return part(item, { tenure, terms: { ...STAYS, acquired: 'adopted' }, leftAt: undefined });
}
