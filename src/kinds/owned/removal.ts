// Something that left Git, is marked `absent`, or is being torn down: what its delete waits for.

import type { ContextOf } from '../../core/context.js';
import { DAY, formatTime } from '../../core/duration.js';
import type { ReadOf } from '../../core/facts.js';
import type { ItemOf } from '../../core/item.js';
import { NAMESPACE_ANNOTATION } from '../../core/labels.js';
import { idleEvidence } from '../../core/proof.js';
import { isClaimedByAnother, withdrawn } from '../../core/tenure.js';
import { listed } from '../../core/words.js';
import { planDeclared } from './declared.js';
import type { Existing } from './existing.js';
import { refusedDeletes } from './limit.js';
import { isSameMarks } from './marks.js';
import { type Look, lookAt } from './operation.js';
import { currentEntry, survey } from './rows.js';
import { type OwnedDecision, type OwnedKind, type OwnedLive, type Shape, wordsFor } from './types.js';
import { judge } from './verdict.js';

/** How long there is to revert the removal of something that holds what Git cannot put back. */
export const GRACE = DAY;

/** In a preview every create is still to come, so each removal looks at only a few. Past those, it shows its delete. */
const MOST_PREVIEWED = 5;

export function planRemoval<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  spec: T['owned'] | undefined,
  look: Look<T>,
): OwnedDecision<T> {
  const verdict = judge(kind, context, spec, look);
  const isDoomed = 'live' in verdict;
  if (!isDoomed && !verdict.mayGo) return verdict;
  // No clock starts while the limit refuses. Otherwise a pass that died half-way would let the first one fall due alone.
  const refusal = refusedDeletes(kind, context, verdict.entry);
  if (refusal === undefined) return isDoomed ? planDoomed(verdict, spec?.absentId !== undefined) : verdict;
  const items = [wordsFor(kind, verdict.entry).say('too-many', refusal), ...(isDoomed ? [] : verdict.items)];
  return { entry: verdict.entry, mayGo: true, items };
}

function planDoomed<T extends Shape>(object: Existing<T>, isAbsent: boolean): OwnedDecision<T> {
  const { kind, context, entry: before, live, marks, marking, label, named, say } = object;
  const { now, teardown } = context;
  const busy = kind.whyNotWritten?.(context, object, true);
  if (busy) return { entry: before, mayGo: true, items: [busy] };

  // Where the marks can hold the clock, they do: a ledger that was restored may remember a removal that was since reverted.
  const isOnObject =
    marks.terms !== undefined &&
    !isAbsent &&
    !before.assumed &&
    (marks.leftAt !== undefined || marking({ leftAt: now }, say('leaving', '')) !== undefined);
  const leftAt = (isOnObject ? marks.leftAt : before.leftAt) ?? now;
  const { deleteAfter } = kind.limits(context.intent);
  const isGraced = deleteAfter === undefined && !isAbsent && !teardown;
  const { what, latest, proof = [] } = (isGraced && kind.contents?.(context, object)) || {};
  const grace = isGraced && (before.grace || what !== undefined) ? graceOf(before, latest, leftAt, now) : undefined;
  const entry = { ...before, leftAt: before.leftAt ?? leftAt, grace };
  const found = { entry, live };
  function wait(item: ItemOf<T>, isIdled = false): OwnedDecision<T> {
    const does = isIdled ? 'it is paused until its delete' : 'the time is recorded in its marks';
    const why = say('leaving', `${label} left Git, so ${does}.`);
    const write = (isOnObject || isIdled) && marking({ leftAt }, why, isIdled);
    return { entry, mayGo: true, items: write ? [write, item] : [item] };
  }

  const tenure = withdrawn(context, marks.tenure);
  const released = say('leaving', `${label} left Git, so another installation may now take it over.`);
  const release = tenure && marking({ tenure }, released);
  if (release) return { entry, mayGo: true, items: [release] };
  const users = otherUsers(object);
  if (users !== undefined && teardown) {
    const items = [say('not-ours', `${label} is left alone, because ${users}.`)];
    return { entry, forget: true, terms: { policy: 'retain' }, items };
  }
  if (users !== undefined) {
    const mend = ` If that package is gone, declare it again with ${NAMESPACE_ANNOTATION.takeOverFrom} set to that identity, and then remove it.`;
    return wait(say('lent', `${label} is not deleted while ${users}.${marks.borrowers.length > 0 ? mend : ''}`));
  }
  const missing = teardown || kind.isReplaced?.(context, found) ? undefined : missingReplacement(kind, context);
  if (missing !== undefined) {
    const message = `${label} left Git, but stays until ${kind.noun} ${missing} is in place, because that may be its replacement.`;
    return wait(say('replacing', message));
  }
  const delay = (until: number, why = ''): ItemOf<T> => ({
    ...say('delay', `${label} is deleted at ${formatTime(until)}, unless Git declares it again.${why}`),
    until,
  });
  if (!teardown && now < leftAt + (deleteAfter ?? 0)) return wait(delay(leftAt + (deleteAfter ?? 0)));

  const read = kind.readOf(context, entry) as ReadOf<T>;
  const unchanged = idleEvidence(read, named, (value) => {
    const fresh = value as Partial<OwnedLive>;
    const isSame = fresh.id === live.id && isSameMarks(fresh.marks ?? {}, live.marks);
    return isSame ? undefined : say('delay', `${label} changed while it was read.`);
  });
  const cause = isAbsent ? 'it is marked absent' : teardown ? 'the package is torn down' : 'it left Git';
  const item = kind.remove(context, found, {
    ...say('delete', `Deletes ${named}, because ${cause}.`),
    proof: [unchanged, ...proof],
    removes: read,
  });
  if (!grace || now >= grace.until) return { entry, mayGo: true, items: [item] };
  const isObjection = !item.action && item.reason !== delay(0).reason;
  const why = what === undefined ? '' : ` It waits because ${what}.`;
  return wait(isObjection ? item : delay(grace.until, why), kind.isWorking !== undefined);
}

/** New work starts the wait again. Only this machine's clock measures it: `latest` is compared with itself. */
function graceOf({ grace }: Shape['entry'], latest: number | undefined, leftAt: number, now: number) {
  const isNew = !grace || (latest ?? 0) > (grace.latest ?? 0);
  const until = Math.max(leftAt + GRACE, isNew ? now + GRACE : grace.until);
  return { until, latest: isNew ? latest : grace.latest };
}

/** Who else declares it, as a clause. */
export function otherUsers<T extends Shape>({ context, marks, borrowers }: Existing<T>): string | undefined {
  if (borrowers.length > 0) return `it is borrowed by ${listed(borrowers)}`;
  return isClaimedByAnother(context, marks.tenure) ? 'another installation of this package declares it' : undefined;
}

/** The name of one in Git whose create fails or waits. A preview takes a create that can be sent for done, as the pass will find it. */
function missingReplacement<T extends Shape>(kind: OwnedKind<T>, context: ContextOf<T>): string | undefined {
  const isPreview = !context.applying || context.intent.dryRun;
  const entries = kind.entries(context);
  let looks = isPreview ? MOST_PREVIEWED : Number.POSITIVE_INFINITY;
  for (const [key, spec] of survey(kind, context).specs) {
    const stored = entries[key];
    const isSettled =
      stored?.assumed ??
      (stored && (stored.owner ?? stored.claimed) !== undefined && !stored.creation && !stored.operation);
    if (isSettled || spec.absentId !== undefined) continue;
    if (looks-- === 0) break;
    const { entry } = currentEntry(kind, context, { key, spec, entry: stored });
    const { isInPlace, items } = planDeclared(kind, context, spec, lookAt(kind, context, entry, false));
    if (!isInPlace && !(isPreview && items.some(({ action }) => action)) && !kind.hasEnded?.(items)) return spec.name;
  }
  return undefined;
}
