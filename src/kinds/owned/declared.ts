// Something that Git wants to exist.

import type { ContextOf } from '../../core/context.js';
import type { ItemOf } from '../../core/item.js';
import { NAMESPACE_ANNOTATION } from '../../core/labels.js';
import { newToken } from '../../core/operation.js';
import { describeRivalry, isHeldByUs, ourTenure, type Standing, standingOf } from '../../core/tenure.js';
import { planBorrowed } from './borrowing.js';
import { planClaimed } from './claiming.js';
import { type Existing, examine } from './existing.js';
import { isBlank, policyOf, tied } from './identity.js';
import { refusedDeletes } from './limit.js';
import { encodeMarks } from './marks.js';
import type { Look } from './operation.js';
import { type OwnedDecision, type OwnedKind, type Shape, wordsFor } from './types.js';

export function planDeclared<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  spec: T['owned'],
  look: Look<T>,
): OwnedDecision<T> {
  const { sighting } = look;
  const { label, say } = wordsFor(kind, spec);
  // Declaring it calls off a removal, even while its server is down.
  const entry = { ...look.entry, leftAt: undefined, grace: undefined, missingSince: undefined, absent: undefined };
  // An entry that knows nothing yet is not worth storing: its address may be a typo.
  const only = (item: ItemOf<T>) => ({ entry, sighting, forget: isBlank(entry), items: [item] });
  const unreadable = (error: string) => say('unreadable', `${label} could not be read at ${entry.server}: ${error}`);
  switch (sighting.state) {
    case 'live':
      return { ...planLive(examine(kind, context, entry, sighting, spec.takeOverFrom), spec), sighting };
    case 'missing':
      return { ...planCreate(kind, context, spec, entry), sighting, terms: { policy: spec.policy ?? 'delete' } };
    case 'unsettled':
      return only(sighting.item);
    case 'unconnected':
      return only(unreadable('it has no connection'));
    case 'failed':
      return only(kind.whyNotCreated?.(context, spec, entry, sighting.error) ?? unreadable(sighting.error));
  }
}

function planCreate<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  spec: T['owned'],
  before: T['entry'],
): OwnedDecision<T> {
  const { intent } = context;
  const { label, named, say } = wordsFor(kind, spec);
  const creation = before.creation ?? newToken(context, kind.keyOf(before), 'create');
  const entry = { ...before, creation };
  const refused = (item: ItemOf<T>) => ({ entry, forget: isBlank(before), items: [item] });
  const objection = kind.whyNotCreated?.(context, spec, before);
  if (objection) return refused(objection);
  // If the old ones stayed while the new ones were made, a rename would double every job, and its revert would be refused too.
  const limit = !before.identity && refusedDeletes(kind, context);
  if (limit)
    return refused(
      say('create-refused', `${label} is not created, because it may be one of these under a new name. ${limit}`),
    );
  const policy = spec.policy ?? 'delete';
  const marks = encodeMarks({
    owner: kind.markOf?.(entry, intent.identity) ?? intent.identity,
    creation,
    tenure: ourTenure(context),
    terms: { policy, acquired: 'created' },
    borrowers: [],
  });
  const message = `Creates ${named}. It ${policy === 'retain' ? 'stays' : 'is deleted'} if it leaves Git.`;
  return { entry, items: [{ ...say('create', message), action: kind.create(context, spec, marks) }] };
}

function planLive<T extends Shape>(object: Existing<T>, spec: T['owned']): OwnedDecision<T> {
  const { kind, context, entry, live, marks, ours, isRecorded, other, takesFrom, label, say } = object;
  if (other !== undefined) return planBorrowed(object, spec);
  const isUnclaimed = marks.owner === undefined && !isRecorded && !takesFrom(undefined);
  const loss = lossOf(object, spec);
  const objection = isUnclaimed && (loss ? `has no owner mark and ${loss}` : kind.whyNotAdopted?.(spec, live));
  if (objection) {
    const items = [say('taken', `${label} ${objection}`)];
    return { entry, forget: true, isLeftAlone: true, terms: { policy: 'retain' }, items };
  }
  const isFree = marks.owner !== ours || takesFrom(marks.owner) || (isRecorded && live.isFirstMark === true);
  const declared = { ...spec, connection: undefined, takeOverFrom: undefined };
  const standing = standingOf(context, marks.tenure, { isRecorded, isFree, declared, meeting: entry.meeting });
  if (standing.is !== 'ours') return planClaimed(object, spec, standing, loss);
  if (!loss || isFree || isHeldByUs(context, marks.tenure, isRecorded)) return planOurs(object, spec, standing);
  // A holder that is silent may only be down, and this may be another environment's typo.
  const items = [say('taken', `${label} was another installation’s and ${loss}`)];
  const waiting = { ...tied(entry, {}), meeting: standing.meeting };
  return { entry: waiting, isLeftAlone: true, terms: { policy: 'retain' }, items };
}

/** What would be lost for good if this were another's object, and what to do about it. It goes on from the object's name. */
function lossOf<T extends Shape>({ kind, live, marks }: Existing<T>, spec: T['owned']): string | undefined {
  const dropsRetain = marks.terms?.policy === 'retain' && spec.policy === 'delete';
  const loss =
    kind.whatIsCut?.(spec, live) ?? (dropsRetain ? 'is retained, while Git would let it be deleted' : undefined);
  return (
    loss &&
    `${loss}, so it is left alone. Correct its name or that setting or, if that is meant, annotate it ${NAMESPACE_ANNOTATION.takeOverFrom}: "*" for one sync.`
  );
}

function planOurs<T extends Shape>(
  object: Existing<T>,
  spec: T['owned'],
  standing: Standing & { is: 'ours' },
): OwnedDecision<T> {
  const { kind, context, entry: before, live, marks, ours, isRecorded, borrowers, label, named, say } = object;
  const isMarked = marks.owner === ours || (isRecorded && marks.owner === before.owner);
  const { holder } = marks.tenure;
  // The marks outlast a ledger, so they say whether this package created it. A newcomer with no policy keeps their `retain`.
  const inherited = isMarked ? marks.terms : undefined;
  const isKept =
    inherited?.policy === 'retain' &&
    !spec.policy &&
    holder?.installation !== (context.installation ?? holder?.installation);
  const acquired = isKept ? 'adopted' : (inherited?.acquired ?? before.identity?.acquired ?? 'adopted');
  const isHeld = marks.owner === ours && (isRecorded || !holder || holder.installation === context.installation);
  const recorded: T['entry'] = {
    ...tied(before, { owner: isHeld ? ours : isRecorded ? before.owner : undefined }),
    identity: before.identity && { ...before.identity, acquired },
    meeting: isHeld ? undefined : standing.meeting,
    remarked: before.remarked ?? live.isFirstMark,
  };
  const entry = kind.remember?.(context, spec, { entry: recorded, live }) ?? recorded;
  const found = { entry, live };
  // A mark of 0.1.0 does not say who created it, and a plan that was not given the ledger cannot tell.
  const isUnsure = context.installation === undefined && isMarked && !marks.terms && !isRecorded;
  const policy = isUnsure ? spec.policy : policyOf(entry);
  const terms = { acquired: isUnsure ? undefined : acquired, policy };
  const busy = kind.whyNotWritten?.(context, found, false);
  if (busy) return { entry, terms, items: [busy] };

  const fate = `It ${policy === 'delete' ? 'is deleted' : 'stays'} if it leaves Git.`;
  const source = marks.owner === undefined ? ', which already exists' : ` from ${marks.owner}`;
  const adoption = [`Adopts ${named}${source}.`, kind.keptOnAdoption?.(spec, live), fate].filter(Boolean).join(' ');
  const why =
    isMarked || isRecorded ? say('mark', `Brings the marks of ${named} up to date. ${fate}`) : say('adopt', adoption);
  const wanted = {
    owner: ours,
    tenure: standing.write ?? (isMarked ? marks.tenure : {}),
    terms: isUnsure ? undefined : { policy: policy ?? 'retain', acquired },
    borrowers,
    leftAt: undefined,
  };
  const changes = kind.changes(context, spec, found);
  // An adoption that must wait leaves no mark, which would let a later commit overwrite the object without asking for that.
  const isWaiting =
    marks.owner === undefined &&
    !isRecorded &&
    !changes.some(({ action }) => action) &&
    kind.differences(context, spec, found).length > 0;
  const write = !isWaiting && object.marking(wanted, why);
  const rivalry = say('contested', describeRivalry(context, named, true));
  const items = [...(write ? [write] : []), ...changes, ...(standing.hasRival ? [rivalry] : [])];
  const inSync = say('in-sync', `${label} is as Git declares it.`);
  return { entry, terms, isInPlace: true, items: items.length > 0 ? items : [inSync] };
}
