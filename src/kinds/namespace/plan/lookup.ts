import { connectionAt } from '../../../core/context.js';
import { type Fact, whyUnread } from '../../../core/facts.js';
import type { NamespaceEntry } from '../entry.js';
import type { Context, Live, LiveNamespace, NamespaceWork, Read } from '../types.js';

/** What stands under a namespace's name. `hidden` may or may not exist, and `unconnected` cannot be asked about. */
export type NamespaceLookup =
  | { readonly state: 'live'; readonly live: Live }
  | { readonly state: 'missing' | 'unconnected' }
  | { readonly state: 'hidden' | 'failed'; readonly error: string };

export function errorOf(fact: Fact<unknown>): string {
  return fact.state === 'absent' ? 'the server does not know the namespace' : whyUnread(fact);
}

/** The connection that now has the entry's address: it may have been renamed. */
export function connectionOf({ intent }: Context, { connection }: NamespaceEntry): string | undefined {
  return connectionAt(intent, connection?.hostPort, connection?.name);
}

/** The read that describes the namespace. Undefined if no connection leads to it. */
export function readOf(context: Context, entry: NamespaceEntry): Read<'namespace' | 'cloud-namespace'> | undefined {
  if (entry.backend === 'cloud') {
    // By its full name once that is known, so that another account's key cannot report it missing by mistake.
    const namespace = entry.identity?.fullName ?? entry.name;
    return context.intent.cloud?.hostPort === entry.server ? { type: 'cloud-namespace', namespace } : undefined;
  }
  const connection = connectionOf(context, entry);
  return connection === undefined ? undefined : { type: 'namespace', connection, namespace: entry.name };
}

export function lookUp(context: Context, entry: NamespaceEntry): NamespaceLookup {
  const read = readOf(context, entry);
  if (!read) return { state: 'unconnected' };
  if (read.type === 'cloud-namespace') {
    const fact = context.look<'cloud-namespace'>(read);
    if (fact.state !== 'known') return notShown(fact);
    if ('denied' in fact.value) return { state: 'hidden', error: fact.value.denied };
    return { state: 'live', live: { ...fact.value, backend: 'cloud' } };
  }
  const fact = context.look<'namespace'>(read);
  if (fact.state !== 'known') return notShown(fact);
  return { state: 'live', live: { ...fact.value, backend: 'self-hosted', connection: read.connection } };
}

function notShown(fact: Fact<unknown>): NamespaceLookup {
  return fact.state === 'absent' ? { state: 'missing' } : { state: 'failed', error: errorOf(fact) };
}

/** Undefined if no connection leads to the namespace. */
export function countWork(
  context: Context,
  entry: NamespaceEntry,
  live: LiveNamespace,
): Fact<NamespaceWork> | undefined {
  const connection = connectionOf(context, entry);
  return connection === undefined
    ? undefined
    : context.look({ type: 'namespace-work', connection, namespace: live.fullName });
}
