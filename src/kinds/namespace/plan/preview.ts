// Namespaces that are only looked at: an operator's, and one whose removal a diff judges without the ledger.

import { formatDuration } from '../../../core/duration.js';
import { GRACE } from '../../owned/removal.js';
import type { OwnedDecision } from '../../owned/types.js';
import type { NamespaceEntry } from '../entry.js';
import { namespaceReason } from '../reasons.js';
import type { OperatorNamespace } from '../spec.js';
import type { Context, Item, NamespaceTypes } from '../types.js';
import { describeLoss } from './delete.js';
import { entryOf } from './entry.js';
import { countWork, lookUp, type NamespaceLookup } from './lookup.js';

type Decision = OwnedDecision<NamespaceTypes>;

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
  const entry = { ...entryOf(namespace, context.intent), operator: manager };
  const fate = policy === 'delete' ? 'The operator deletes it if it leaves Git.' : 'It stays if it leaves Git.';
  const message = `Namespace ${name} is managed by the ${manager}. ${describeLookup(lookUp(context, entry))} ${fate}`;
  return { entry, forget: true, items: [{ reason: 'namespace-operator', message }] };
}

function mayDelete(context: Context, entry: NamespaceEntry, how: string): Item {
  const lookup = lookUp(context, entry);
  const work = lookup.state === 'live' ? countWork(context, entry, lookup.live) : undefined;
  return {
    reason: 'namespace-may-delete',
    message: `Namespace ${entry.name} leaves Git, and ${how}. ${describeLoss(work)}`,
  };
}

export function previewOperatorRemoval(context: Context, entry: NamespaceEntry): Decision {
  const { name, policy, operator } = entry;
  const item: Item =
    policy === 'retain'
      ? {
          reason: 'namespace-retained',
          message: `Namespace ${name} leaves Git and stays, because its policy is retain.`,
        }
      : lookUp(context, entry).state === 'missing'
        ? { reason: 'namespace-gone', message: `Namespace ${name} does not exist.` }
        : mayDelete(context, entry, `the ${operator} may delete it, even while workflows run`);
  return { entry, items: [item] };
}

/** A decision that rests on a made-up entry says only that the namespace may go, and what may hold that back. */
export function hedge(context: Context, decision: Decision): Item[] {
  const { entry, items, mayGo, sighting } = decision;
  if (!mayGo) return [...items];
  const { deleteAfter = entry.grace ? GRACE : 0 } = context.intent.namespaceDeletion;
  const when =
    deleteAfter > 0 && !context.teardown
      ? `a sweep may delete it after ${formatDuration(deleteAfter)}`
      : 'the sync may delete it';
  const isSure = entry.policy !== undefined || (sighting?.state === 'live' && sighting.live.marks.policy !== undefined);
  const others = items.filter(
    (item) => namespaceReason(item)?.verdict !== 'delete' && item.reason !== 'namespace-delay',
  );
  if (items.some(({ reason }) => reason === 'namespace-too-many')) return others;
  return [mayDelete(context, entry, isSure ? when : `${when}, if this package created it`), ...others];
}
