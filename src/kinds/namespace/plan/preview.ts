import type { Context } from '../../../core/context.js';
import { formatDuration } from '../../../core/duration.js';
import type { Item } from '../../../core/item.js';
import { isSomeoneElses } from '../../../core/ownership.js';
import type { NamespaceEntry } from '../entry.js';
import type { OperatorNamespace } from '../types.js';
import { connectionGone, type Decision, describeLoss, unreadable } from './decision.js';
import { entryOf, ownerMark } from './entry.js';
import { stillNeeded } from './guards.js';
import { mayBeCreated } from './identity.js';
import { countWork, lookUp, type NamespaceLookup } from './lookup.js';
import { idleNamespace, whyBusy } from './proofs.js';

function describeLookup(lookup: NamespaceLookup): string {
  switch (lookup.state) {
    case 'live':
      return `It is ${lookup.live.state}.`;
    case 'missing':
      return 'It does not exist yet.';
    case 'unconnected':
      return 'The package has no connection through which to see it.';
    case 'hidden':
    case 'failed':
      return `It could not be read (${lookup.error}).`;
  }
}

/** Nothing here can fail a sync or a sweep, because the operator looks after the namespace. */
export function previewOperatorNamespace(context: Context, namespace: OperatorNamespace): Decision {
  const { name, manager, policy } = namespace;
  const entry = entryOf(namespace, context.intent);
  const lookup = lookUp(context, entry);
  const work = lookup.state === 'live' ? countWork(context, entry, lookup.live) : undefined;
  const fate = policy === 'delete' ? 'The operator deletes it if it leaves Git.' : 'It stays if it leaves Git.';
  const message = `Namespace ${name} is managed by the ${manager}. ${describeLookup(lookup)} ${fate}`;
  return {
    entry,
    forget: true,
    lookup,
    work,
    summary: { manager },
    items: [{ reason: 'namespace-operator', message }],
  };
}

/** What taking a namespace out of Git may do, judged from its last manifest and without the ledger. */
export function previewRemoval(context: Context, entry: NamespaceEntry): Decision {
  const { name, policy, assumed } = entry;
  const lookup = lookUp(context, entry);
  const live = lookup.state === 'live' ? lookup.live : undefined;
  const work = live && countWork(context, entry, live);
  const say = (...items: (Item | undefined)[]): Decision => ({
    entry,
    lookup,
    work,
    items: items.filter((item) => !!item),
  });
  const stays = (why: string) =>
    say({ reason: 'namespace-retained', message: `Namespace ${name} leaves Git and stays, because ${why}.` });
  const mayDelete = (how: string): Item => ({
    reason: 'namespace-may-delete',
    message: `Namespace ${name} leaves Git, and ${how}. ${describeLoss(work)}`,
  });

  if (policy === 'retain') return stays('its policy is retain');
  if (lookup.state === 'missing')
    return say({ reason: 'namespace-gone', message: `Namespace ${name} does not exist.` });
  if (assumed !== 'temporal-gitops') return say(mayDelete(`the ${assumed} may delete it, even while workflows run`));
  if (lookup.state === 'unconnected')
    return say(mayDelete('the sync may delete it'), connectionGone(entry, entry.server));
  if (lookup.state === 'failed' || lookup.state === 'hidden') {
    return say(mayDelete('the sync may delete it'), unreadable('namespace-removal-unreadable', entry, lookup.error));
  }
  if (live && isSomeoneElses(entry, live, ownerMark(live.backend, context.intent.identity))) {
    return stays(`it belongs to ${live.owner}`);
  }
  if (live?.borrowedFrom !== undefined) return stays(`it is borrowed from ${live.borrowedFrom}`);
  if (live && !policy && !mayBeCreated(live)) return stays('it was adopted, not created');
  const { deleteAfter } = context.intent.namespaceDeletion;
  const when =
    deleteAfter > 0 ? `a sweep may delete it after ${formatDuration(deleteAfter)}` : 'the sync may delete it';
  const item = mayDelete(policy ? when : `${when}, if this package created it`);
  return {
    ...say(
      item,
      live && (stillNeeded(context, entry, live) ?? whyBusy(context, entry, idleNamespace(context, entry, live))),
    ),
    dueAt: context.now + deleteAfter,
  };
}
