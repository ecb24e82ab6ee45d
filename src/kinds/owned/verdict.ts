// Whether something that has left Git is this package's to delete. That needs the ledger and the server to agree.
import type { Context } from '../../core/context.js';
import { formatTime } from '../../core/duration.js';
import type { Item } from '../../core/item.js';
import { checkProof, GONE_AFTER, showsGone } from '../../core/proof.js';
import { describeClaimed, isHeldByUs, standingOf } from '../../core/tenure.js';
import { withoutUs } from './borrowing.js';
import { identify, isBlank, isKnown, marking, noteDenial, type Ownership, ownershipOf, policyOf } from './identity.js';
import type { Marks } from './marks.js';
import { isDeleting, type Look } from './operation.js';
import type { OwnedReason } from './reasons.js';
import { type Found, labelOf, type OwnedDecision, type OwnedKind, ownedItem, type Shape } from './types.js';

/** It exists, and is to be deleted once nothing holds that back. */
export interface Doomed<T extends Shape> extends Found<T> {
  readonly ownership: Ownership;
}

export type Verdict<T extends Shape> = OwnedDecision<T> | Doomed<T>;

const STAYS = { policy: 'retain' } as const;

/** `spec` is set if Git still has it, marked `absent` or in a teardown. */
export function judge<T extends Shape>(
  kind: OwnedKind<T>,
  context: Context,
  spec: T['spec'] | undefined,
  { entry, sighting }: Look<T>,
): Verdict<T> {
  const label = labelOf(kind, entry);
  const isAbsent = spec?.absentId !== undefined;
  const say = (reason: OwnedReason, message: string) => ({ entry, items: [ownedItem(kind, reason, message)] });
  if (entry.absent && !isAbsent)
    return {
      ...say('retained', `${label} is no longer marked absent, so it is left alone.`),
      forget: true,
      terms: STAYS,
    };
  if (sighting.state === 'live') {
    if (isAbsent && spec.absentId !== sighting.live.id)
      return refuseAbsent(kind, entry, `its id is ${sighting.live.id}, and Git names ${spec.absentId}`);
    if (!isAbsent && !entry.assumed && !isKnown(entry, sighting)) {
      const why = entry.identity
        ? 'it is not the one that this package had'
        : 'this package has no record of owning it';
      return { ...say('not-ours', `${label} is left alone, because ${why}.`), forget: true, terms: STAYS };
    }
    const { live } = sighting;
    const seen = noteDenial(context, identify(kind, { ...entry, missingSince: undefined }, sighting), live);
    return judgeLive(kind, context, spec, { entry: seen, live });
  }

  if (
    sighting.state === 'unconnected' &&
    entry.borrowedFrom !== undefined &&
    entry.owner !== undefined &&
    !entry.taken
  ) {
    const message = `${label} stays, but this package’s mark as a borrower cannot be taken off it without a connection to ${entry.server}.`;
    return { ...say('borrowed', message), terms: STAYS };
  }
  if (!isAbsent && policyOf(entry) === 'retain' && !entry.claimed) {
    // The entry stays while the server may yet let us record on the object that it was let go.
    const forget = sighting.state === 'missing' || sighting.state === 'unconnected';
    const items = sighting.state === 'unsettled' ? [sighting.item] : [retained(kind, entry)];
    return { entry, forget, items, terms: STAYS };
  }
  const isUnknown = isBlank(entry) && !entry.assumed && !isAbsent;
  if (isUnknown && sighting.state !== 'missing')
    return { ...say('not-ours', `This package has no ${kind.noun} ${entry.name} left to delete.`), forget: true };
  switch (sighting.state) {
    case 'unsettled':
      return { entry, items: [sighting.item], mayGo: !isDeleting(entry) };
    case 'unconnected': {
      const message = `${label} is to be deleted, but the package has no connection to ${entry.server} any more.`;
      return { ...say('connection-gone', message), mayGo: true };
    }
    case 'failed':
      return {
        ...say('removal-unreadable', `${label} could not be read at ${entry.server}: ${sighting.error}`),
        mayGo: true,
      };
    case 'missing':
      return planGone(kind, context, entry, sighting.because);
  }
}

function planGone<T extends Shape>(
  kind: OwnedKind<T>,
  context: Context,
  entry: T['entry'],
  because: 'deleted' | 'never-made' | undefined,
): OwnedDecision<T> {
  const [named, read] = [`${kind.noun} ${entry.name}`, kind.readOf(context, entry)];
  const gone = { entry, forget: true, items: [ownedItem(kind, 'gone', `${labelOf(kind, entry)} does not exist.`)] };
  if (because || !read || isBlank(entry)) return { ...gone, isDeleted: because === 'deleted' };
  const missingSince = entry.missingSince ?? context.now;
  const proof = [showsGone(read, named, missingSince)];
  if (!checkProof(proof, context.look, context.now)) {
    const fact = context.look(read);
    return { ...gone, gone: proof, isDeleted: fact.state === 'absent' && fact.deleted === true };
  }
  const until = missingSince + GONE_AFTER;
  const message = `The server does not show ${named}. It counts as gone if that still holds at ${formatTime(until)}.`;
  return { entry: { ...entry, missingSince }, mayGo: true, items: [{ ...ownedItem(kind, 'missing', message), until }] };
}

function retained<T extends Shape>(kind: OwnedKind<T>, entry: T['entry']): Item {
  const why =
    entry.borrowedFrom !== undefined
      ? `it was borrowed from ${entry.borrowedFrom}`
      : entry.policy
        ? 'its policy is retain'
        : 'it was adopted, not created';
  return ownedItem(kind, 'retained', `${labelOf(kind, entry)} stays, because ${why}.`);
}

/** `absent` stays in Git, so what the ledger knew stays too. Its clock starts anew once the manifest is right. */
function refuseAbsent<T extends Shape>(kind: OwnedKind<T>, entry: T['entry'], why: string): OwnedDecision<T> {
  const item = ownedItem(kind, 'absent-refused', `${labelOf(kind, entry)} is left alone, because ${why}.`);
  return { entry: { ...entry, leftAt: undefined }, terms: STAYS, items: [item] };
}

function judgeLive<T extends Shape>(
  kind: OwnedKind<T>,
  context: Context,
  spec: T['spec'] | undefined,
  found: Found<T>,
): Verdict<T> {
  const { entry, live } = found;
  const [label, isAbsent] = [labelOf(kind, entry), spec?.absentId !== undefined];
  const ownership = ownershipOf(kind, context, found, isAbsent ? spec?.takeOverFrom : undefined);
  const { marks, ours, other, isRecorded } = ownership;
  const isMarked =
    marks.owner !== undefined &&
    !(live.isFirstMark && (other !== undefined || ![ours, entry.owner].includes(marks.owner)));
  /** Records the parting on the object, and then forgets it. */
  function part(item: Item, wanted: Marks = withoutUs(context, entry, ownership)): OwnedDecision<T> {
    const why = ownedItem(kind, 'return', `${label} left Git and stays, so that is recorded in its marks.`);
    const write = isMarked && !entry.assumed && marking(kind, context, found, wanted, why);
    const busy = write && kind.whyNotWritten?.(context, found, true);
    return write
      ? { entry, terms: STAYS, items: [busy || write, item] }
      : { entry, forget: true, terms: STAYS, items: [item] };
  }
  const leave = (why: string) =>
    isAbsent
      ? refuseAbsent(kind, entry, why)
      : part(ownedItem(kind, 'not-ours', `${label} is left alone, because ${why}.`));

  if (other !== undefined && (isAbsent || entry.taken || entry.borrowedFrom === undefined))
    return leave(`it belongs to ${other}`);
  if (entry.borrowedFrom !== undefined && !isAbsent) {
    // Its owner has let it go, so it has moved to this package, which was promised that it stays.
    const isKept = entry.policy !== 'delete' && marks.leftAt !== undefined && marks.terms;
    const wanted = withoutUs(context, entry, ownership);
    return part(retained(kind, entry), isKept ? { ...wanted, terms: { ...isKept, ...STAYS } } : wanted);
  }

  if (!isMarked) {
    if (isAbsent) return { ...found, ownership };
    if (policyOf(entry) === 'retain') return part(retained(kind, entry));
    if (entry.owner !== undefined && !entry.assumed) return leave('it no longer has this package’s owner mark');
    // The entry is stored before an adoption, perhaps by the `prepare` of a sync that then failed.
    const isOurs = isRecorded || entry.markDeniedAt !== undefined;
    return isOurs ? { ...found, ownership } : leave('it never had this package’s owner mark');
  }

  // A diff has no ledger, so it takes a mark of 0.1.0 on something that a package may have created for our own create.
  const guess = entry.assumed && (marks.creation ?? kind.operationsOf?.(context, entry)) ? 'created' : undefined;
  const isAdopted = entry.identity?.acquired === 'adopted' && entry.owner !== undefined && !entry.assumed;
  const acquired = isAdopted ? 'adopted' : (marks.terms?.acquired ?? guess);
  const regained = { ...entry, identity: entry.identity && { ...entry.identity, ...(acquired && { acquired }) } };
  const isToStay = !isAbsent && (policyOf(regained) === 'retain' || marks.terms?.policy === 'retain');
  const isTakenOver = isAbsent && ownership.takesFrom(marks.owner);
  if (!isTakenOver && !isHeldByUs(context, marks.tenure, isRecorded)) {
    if (isToStay) return leave('another installation holds it');
    const verdict = planUnheld(kind, context, { entry: regained, live }, ownership, isAbsent);
    return typeof verdict === 'string' ? leave(verdict) : verdict;
  }
  if (!isToStay) return { entry: regained, live, ownership };
  const item =
    policyOf(regained) === 'retain'
      ? retained(kind, regained)
      : ownedItem(kind, 'retained', `${label} stays, because its marks in Temporal say that its policy is retain.`);
  return part(item, { ...marks, terms: { ...STAYS, acquired: 'adopted' }, leftAt: undefined });
}

/**
 * Another installation's mark is on it. A rebuilt cluster may lose something from Git before its claim has run its course.
 * The claim then goes on only if Git could put the object back. Gives why it is left alone, if it is.
 */
function planUnheld<T extends Shape>(
  kind: OwnedKind<T>,
  context: Context,
  found: Found<T>,
  ownership: Ownership,
  isAbsent: boolean,
): Verdict<T> | string {
  const { entry } = found;
  const { marks } = ownership;
  const standing = standingOf(context, marks.tenure, { isRecorded: false, isFree: false });
  const theirs = 'another installation holds it';
  if (!isAbsent) {
    if (!entry.claimed || context.teardown || standing.is === 'theirs') return theirs;
    const { what, proof = [] } = kind.contents?.(context, found) ?? {};
    if (what !== undefined) return `${theirs}, and ${what}`;
    if (proof.length > 0 && checkProof(proof, context.look, context.now)) return theirs;
  }
  if (standing.is === 'ours' && isAbsent) return { ...found, ownership };
  const label = labelOf(kind, entry);
  const claim = ownedItem(kind, 'claim', `Claims ${kind.noun} ${entry.name}, which is to be deleted.`);
  const write =
    standing.write &&
    marking(kind, context, found, { ...marks, tenure: standing.write }, { ...claim, concern: 'removal' });
  const until = standing.is === 'claimed' ? standing.until : undefined;
  const item =
    standing.is === 'theirs'
      ? ownedItem(kind, 'absent-refused', `${label} is left alone, because ${theirs}.`)
      : { ...ownedItem(kind, 'delay', `${describeClaimed(label, until ?? context.now)} It then deletes it.`), until };
  return { entry, mayGo: standing.is !== 'theirs', items: write ? [write, item] : [item] };
}
