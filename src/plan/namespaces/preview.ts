import { formatDuration } from '../../model/duration.js';
import type { Item } from '../../model/item.js';
import type { OperatorNamespace } from '../../model/namespace.js';
import type { NamespaceEntry } from '../../model/namespace-entry.js';
import type { Context } from '../context.js';
import { type Decision, describeLoss, unreadable } from './decision.js';
import { mayBeCreated } from './declared.js';
import { entryOf, ownerMark } from './entry.js';
import { stillNeeded } from './guards.js';
import { isSomeoneElses } from './identity.js';
import { idleNamespace, whyBusy } from './proofs.js';
import { type Assessed, connectionGone } from './removal.js';
import { countWork, type Sight, see } from './sight.js';

function describeSight(sight: Sight): string {
  switch (sight.state) {
    case 'live':
      return `It is ${sight.live.state}.`;
    case 'missing':
      return 'It does not exist yet.';
    case 'unconnected':
      return 'The package has no connection through which to see it.';
    case 'hidden':
    case 'failed':
      return `It could not be read (${sight.error}).`;
  }
}

/** Nothing here can fail a pass: the namespace is not ours to look after. */
export function previewOperators(context: Context, namespace: OperatorNamespace): Decision {
  const { name, manager, policy } = namespace;
  const entry = entryOf(namespace, context.intent);
  const sight = see(context, entry);
  const work = sight.state === 'live' ? countWork(context, entry, sight.live) : undefined;
  const loss = sight.state === 'missing' ? '' : ` ${describeLoss(work)}`;
  const fate = policy === 'delete' ? `The operator deletes it if it leaves Git.${loss}` : 'It stays if it leaves Git.';
  const message = `Namespace ${name} is managed by the ${manager}. ${describeSight(sight)} ${fate}`;
  return { entry, forget: true, sight, work, summary: { manager }, items: [{ reason: 'namespace-operator', message }] };
}

/** What taking a namespace out of Git may do, judged from its last manifest and without the ledger. */
export function previewRemoval(context: Context, entry: NamespaceEntry): Assessed {
  const { name, policy, assumed } = entry;
  const sight = see(context, entry);
  const live = sight.state === 'live' ? sight.live : undefined;
  const work = live && countWork(context, entry, live);
  const say = (...items: (Item | undefined)[]): Decision => ({
    entry,
    sight,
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
  if (sight.state === 'missing') return say({ reason: 'namespace-gone', message: `Namespace ${name} does not exist.` });
  if (assumed !== 'temporal-gitops') return say(mayDelete(`the ${assumed} may delete it, even while workflows run`));
  if (sight.state === 'unconnected')
    return say(mayDelete('the sync may delete it'), connectionGone(entry, entry.server));
  if (sight.state === 'failed' || sight.state === 'hidden') {
    return say(mayDelete('the sync may delete it'), unreadable('namespace-removal-unreadable', entry, sight.error));
  }
  if (live && isSomeoneElses(entry, live, ownerMark(live.backend, context.intent.identity))) {
    return stays(`it belongs to ${live.owner}`);
  }
  if (live?.borrowedFrom !== undefined) return stays(`it is borrowed from ${live.borrowedFrom}`);
  if (live && !policy && !mayBeCreated(live)) return stays('it was adopted, not created');
  const { deleteAfter } = context.intent.namespaceDeletion;
  const when = deleteAfter > 0 ? `a pass may delete it after ${formatDuration(deleteAfter)}` : 'the sync may delete it';
  const item = mayDelete(policy ? when : `${when}, if this package created it`);
  return {
    ...say(
      item,
      live && (stillNeeded(context, entry, live) ?? whyBusy(context, entry, idleNamespace(context, entry, live))),
    ),
    dueAt: context.now + deleteAfter,
  };
}
