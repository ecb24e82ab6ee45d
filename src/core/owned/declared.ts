import type { Context } from '../context.js';
import { type Fact, whyUnread } from '../facts.js';
import { matchesGlob } from '../glob.js';
import type { Item } from '../item.js';
import { NAMESPACE_ANNOTATION } from '../labels.js';
import type { Obstacle } from '../neighbours.js';
import { newToken } from '../operation.js';
import { isSomeoneElses, policyOf } from '../ownership.js';
import {
  type Drift,
  identify,
  isKnown,
  nameKeyOf,
  type OwnedDecision,
  type OwnedEntry,
  type OwnedKind,
  type OwnedLive,
  type OwnedSpec,
  ownedItem,
} from './types.js';

type Named = { readonly type: string; readonly noun: string };

/** Something that Git wants to exist. `entry` has what Git says now, over what the ledger remembers. */
export function planDeclared<Spec extends OwnedSpec, Live extends OwnedLive, Entry extends OwnedEntry>(
  kind: OwnedKind<Spec, Live, Entry>,
  context: Context,
  spec: Spec,
  entry: Entry,
): OwnedDecision<Live, Entry> {
  const read = kind.readOf(context, entry);
  const fact = (read ? context.look(read) : { state: 'failed', error: 'it has no connection' }) as Fact<Live>;
  if (fact.state === 'known') {
    const drift = kind.compare(spec, fact.value);
    return { ...planLive(kind, context, spec, entry, fact.value, drift), fact, drift };
  }

  const label = `${kind.noun} ${spec.name}`;
  // An entry that knows nothing yet is not worth storing: its address may be a typo.
  const only = (item: Item) => ({ entry, fact, forget: !entry.identity && !entry.creation, items: [item] });
  const obstacle = () => context.obstacleTo(kind.destinationOf(spec), true);
  if (fact.state !== 'absent') {
    // Temporal Cloud does not answer at all for a namespace that is still to be created.
    const early = fact.state === 'failed' && !entry.identity ? obstacle() : undefined;
    if (early?.type === 'namespace') return only(waiting(kind, spec, 'created', early));
    return only(ownedItem(kind, 'unreadable', `Could not read ${label}: ${whyUnread(fact)}`));
  }
  const refusal = kind.whyNotCreated?.(context, spec, entry);
  if (refusal) return only(refusal);
  const found = obstacle();
  if (found) return only(waiting(kind, spec, 'created', found));

  const creation = entry.creation ?? newToken(context, kind.keyOf(entry), 'create');
  const message = `Creates ${label}. It ${spec.policy === 'retain' ? 'stays' : 'is deleted'} if it leaves Git.`;
  const action = kind.create(spec, { owner: context.intent.identity, creation });
  return { entry: { ...entry, creation }, fact, items: [{ ...ownedItem(kind, 'create', message), action }] };
}

function waiting(kind: Named, spec: OwnedSpec, what: string, { type, condition }: Obstacle): Item {
  const label = `${kind.noun} ${spec.name}`;
  if (type === 'unknown-namespace') {
    const message = `${label} needs the Temporal namespace "${spec.temporalNamespace}", which does not exist. Correct temporalNamespace, or declare the namespace.`;
    return ownedItem(kind, 'unknown-namespace', message);
  }
  const item = ownedItem(kind, type === 'routing' ? 'settling' : 'waiting', `${label} is ${what} once ${condition}.`);
  // The worker's own items say how its rollout stands. Progressing would hide that it waits for a person.
  return type === 'rollout' ? { ...item, health: 'Suspended' } : item;
}

function planLive<Spec extends OwnedSpec, Live extends OwnedLive, Entry extends OwnedEntry>(
  kind: OwnedKind<Spec, Live, Entry>,
  context: Context,
  spec: Spec,
  own: Entry,
  live: Live,
  { differences, redirects }: Drift,
): OwnedDecision<Live, Entry> {
  const label = `${kind.noun} ${spec.name}`;
  const ours = context.intent.identity;
  const known = isKnown(own, live) ? own : atFormerAddress(kind, context, own, live);
  const identified = identify(known ?? own, live);

  // An edit by hand can drop the mark with which we took it over. A package that took it back would have written its own.
  const isMarkLost = live.isFirstMark === true && identified.owner !== undefined;
  const takesOver = isMarkLost || (spec.takeOverFrom !== undefined && matchesGlob(spec.takeOverFrom, live.owner ?? ''));
  if (isSomeoneElses(identified, live, ours) && !takesOver) {
    const wasOurs = identified.owner !== undefined;
    const items = [someoneElses(kind, label, live, wasOurs, differences)];
    return { entry: identified, forget: !wasOurs, isLeftAlone: true, items };
  }
  const objection = !known && live.owner === undefined && !takesOver && kind.whyNotAdopted?.(spec, live);
  if (objection) {
    const message = `${label} already exists and ${objection}, so it may be another team’s and is left alone. Use another name or, to adopt it, annotate it ${NAMESPACE_ANNOTATION.takeOverFrom}: "*" for one sync.`;
    return { entry: identified, forget: true, isLeftAlone: true, items: [ownedItem(kind, 'taken', message)] };
  }

  const entry = { ...identified, owner: live.owner === ours ? ours : identified.owner };
  const busy = kind.whyNotWritten?.(context, live, false);
  if (busy) return { entry, items: [busy] };
  const obstacle = redirects ? context.obstacleTo(kind.destinationOf(spec), false) : undefined;
  const changes = differences.join('; ');
  const held = obstacle ? [waiting(kind, spec, `changed (${changes})`, obstacle)] : [];
  const isInSync = differences.length === 0 && live.owner === ours;
  const action = isInSync ? undefined : kind.update(spec, live, ours, obstacle !== undefined);
  if (!action) {
    return { entry, items: obstacle ? held : [ownedItem(kind, 'in-sync', `${label} is as Git declares it.`)] };
  }
  if (live.owner === ours || entry.owner !== undefined || entry.identity?.acquired === 'created') {
    const message = obstacle
      ? `Makes those changes to ${label} that need not wait.`
      : `Brings ${label} in line with Git: ${changes || 'its owner mark'}.`;
    return { entry, items: [{ ...ownedItem(kind, 'update', message), action }, ...held] };
  }
  const message = [
    `Adopts ${label}${live.owner === undefined ? ', which already exists' : ` from ${live.owner}`}.`,
    !obstacle && changes && `It gets what Git declares: ${changes}.`,
    `It ${policyOf(entry) === 'delete' ? 'is deleted' : 'stays'} if it leaves Git.`,
  ];
  return { entry, items: [{ ...ownedItem(kind, 'adopt', message.filter(Boolean).join(' ')), action }, ...held] };
}

/** After a change of `hostPort`, what the ledger knows of this same object is under the old address. */
function atFormerAddress<Spec extends OwnedSpec, Live extends OwnedLive, Entry extends OwnedEntry>(
  kind: OwnedKind<Spec, Live, Entry>,
  context: Context,
  own: Entry,
  live: Live,
): Entry | undefined {
  const former = Object.values(kind.entries(context)).find(
    (other) => isKnown(other, live) && nameKeyOf(kind, other) === nameKeyOf(kind, own),
  );
  return former && { ...own, identity: former.identity, creation: former.creation, owner: former.owner };
}

function someoneElses(
  kind: Named,
  label: string,
  { owner }: OwnedLive,
  wasOurs: boolean,
  differences: readonly string[],
): Item {
  const whose = `${label} ${wasOurs ? 'now belongs' : 'belongs'} to ${owner}, so this package neither changes nor deletes it.`;
  if (wasOurs) return ownedItem(kind, 'borrowed', `${whose} Take it out of this package.`);
  const advice = `If the name is a mistake, correct it. To own it, annotate it ${NAMESPACE_ANNOTATION.takeOverFrom}: "${owner}".`;
  return differences.length === 0
    ? ownedItem(kind, 'borrowed', `${whose} ${advice}`)
    : ownedItem(kind, 'taken', `${whose} It is not as Git declares it (${differences.join('; ')}). ${advice}`);
}
