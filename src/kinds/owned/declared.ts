// Something that Git wants to exist.

import type { ContextOf } from '../../core/context.js';
import type { ItemOf } from '../../core/item.js';
import { newToken } from '../../core/operation.js';
import { describeRivalry, ourTenure, type Standing, standingOf } from '../../core/tenure.js';
import { planBorrowed } from './borrowing.js';
import { planClaimed } from './claiming.js';
import { identify, isBlank, marking, noteDenial, type Ownership, ownershipOf, policyOf } from './identity.js';
import { refusedDeletes } from './limit.js';
import { encodeMarks } from './marks.js';
import type { Look } from './operation.js';
import { type Found, labelOf, type OwnedDecision, type OwnedKind, ownedItem, type Shape } from './types.js';

export function planDeclared<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  spec: T['owned'],
  look: Look<T>,
): OwnedDecision<T> {
  const { sighting } = look;
  // Declaring it calls off a removal, even while its server is down.
  const entry = { ...look.entry, leftAt: undefined, grace: undefined, missingSince: undefined, absent: undefined };
  // An entry that knows nothing yet is not worth storing: its address may be a typo.
  const only = (item: ItemOf<T>) => ({ entry, sighting, forget: isBlank(entry), items: [item] });
  const unreadable = (error: string) =>
    ownedItem(kind, 'unreadable', `${labelOf(kind, spec)} could not be read at ${entry.server}: ${error}`);
  switch (sighting.state) {
    case 'live': {
      const identified = noteDenial(context, identify(kind, entry, sighting), sighting.live);
      return { ...planLive(kind, context, spec, { entry: identified, live: sighting.live }), sighting };
    }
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
  const creation = before.creation ?? newToken(context, kind.keyOf(before), 'create');
  const entry = { ...before, creation };
  const refusal =
    kind.whyNotCreated?.(context, spec, before) ?? (before.identity ? undefined : heldBack(kind, context, spec));
  if (refusal) return { entry, forget: isBlank(before), items: [refusal] };
  const policy = spec.policy ?? 'delete';
  const marks = encodeMarks({
    owner: kind.markOf?.(entry, intent.identity) ?? intent.identity,
    creation,
    tenure: ourTenure(context),
    terms: { policy, acquired: 'created' },
    borrowers: [],
  });
  const message = `Creates ${kind.noun} ${spec.name}. It ${policy === 'retain' ? 'stays' : 'is deleted'} if it leaves Git.`;
  return { entry, items: [{ ...ownedItem(kind, 'create', message), action: kind.create(context, spec, marks) }] };
}

/** If the old ones stayed while the new ones were made, a rename would double every job, and its revert would be refused too. */
function heldBack<T extends Shape>(kind: OwnedKind<T>, context: ContextOf<T>, spec: T['owned']): ItemOf<T> | undefined {
  const refusal = refusedDeletes(kind, context);
  const message = `${labelOf(kind, spec)} is not created, because it may be one of these under a new name. ${refusal}`;
  return refusal === undefined ? undefined : ownedItem(kind, 'create-refused', message);
}

function planLive<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  spec: T['owned'],
  found: Found<T>,
): OwnedDecision<T> {
  const { entry, live } = found;
  const ownership = ownershipOf(kind, context, found, spec.takeOverFrom);
  const { marks, ours, isRecorded, other, takesFrom } = ownership;
  if (other !== undefined) return planBorrowed(kind, context, spec, found, ownership);
  const isUnclaimed = marks.owner === undefined && !isRecorded && !takesFrom(undefined);
  const objection = isUnclaimed && kind.whyNotAdopted?.(spec, live);
  if (objection) {
    const items = [ownedItem(kind, 'taken', `${labelOf(kind, spec)} ${objection}`)];
    return { entry, forget: true, isLeftAlone: true, terms: { policy: 'retain' }, items };
  }
  const isFree = marks.owner !== ours || takesFrom(marks.owner) || (isRecorded && live.isFirstMark === true);
  const declared = { ...spec, connection: undefined, takeOverFrom: undefined };
  const standing = standingOf(context, marks.tenure, { isRecorded, isFree, declared });
  return standing.is === 'ours'
    ? planOurs(kind, context, spec, found, ownership, standing)
    : planClaimed(kind, context, spec, found, ownership, standing);
}

function planOurs<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  spec: T['owned'],
  { entry: before, live }: Found<T>,
  { marks, ours, isRecorded, takesFrom }: Ownership,
  standing: Extract<Standing, { is: 'ours' }>,
): OwnedDecision<T> {
  const label = labelOf(kind, spec);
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
    ...before,
    identity: before.identity && { ...before.identity, acquired },
    owner: isHeld ? ours : isRecorded ? before.owner : undefined,
    borrowedFrom: undefined,
    taken: undefined,
    claimed: undefined,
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
  const why =
    isMarked || isRecorded
      ? ownedItem(kind, 'mark', `Brings the marks of ${kind.noun} ${spec.name} up to date. ${fate}`)
      : ownedItem(
          kind,
          'adopt',
          [`Adopts ${kind.noun} ${spec.name}${source}.`, kind.keptOnAdoption?.(spec, live), fate]
            .filter(Boolean)
            .join(' '),
        );
  const wanted = {
    owner: ours,
    creation: marks.creation,
    tenure: standing.write ?? (isMarked ? marks.tenure : {}),
    terms: isUnsure ? undefined : { policy: policy ?? 'retain', acquired },
    borrowers: marks.borrowers.filter((one) => one !== ours && !takesFrom(one)),
  };
  const changes = kind.changes(context, spec, found);
  // An adoption that must wait leaves no mark, which would let a later commit overwrite the object without asking for that.
  const isWaiting =
    marks.owner === undefined &&
    !isRecorded &&
    !changes.some(({ action }) => action) &&
    kind.differences(context, spec, found).length > 0;
  const write = !isWaiting && marking(kind, context, found, wanted, why);
  const rivalry = ownedItem(kind, 'contested', describeRivalry(context, `${kind.noun} ${spec.name}`, true));
  const items = [...(write ? [write] : []), ...changes, ...(standing.hasRival ? [rivalry] : [])];
  const inSync = ownedItem(kind, 'in-sync', `${label} is as Git declares it.`);
  return { entry, terms, isInPlace: true, items: items.length > 0 ? items : [inSync] };
}
