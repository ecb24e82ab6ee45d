import type { Fact } from '../../model/facts.js';
import type { LiveCloud, LiveNamespace, LiveSelfHosted, NamespaceWork } from '../../model/namespace.js';
import type { NamespaceEntry } from '../../model/namespace-entry.js';
import type { Context } from '../context.js';

export type Live =
  | ({ readonly backend: 'self-hosted'; readonly connection: string } & LiveSelfHosted)
  | ({ readonly backend: 'cloud' } & LiveCloud);

/** What stands under a namespace's name. `hidden` may or may not exist, and `unconnected` cannot be asked about. */
export type Sight =
  | { readonly state: 'live'; readonly live: Live }
  | { readonly state: 'missing' | 'unconnected' }
  | { readonly state: 'hidden' | 'failed'; readonly error: string };

export function errorOf(fact: Fact<unknown>): string {
  if (fact.state === 'failed') return fact.error;
  return fact.state === 'absent' ? 'the server does not know the namespace' : 'not read yet';
}

/** The connection that now has the entry's address: it may have been renamed. */
function connectionOf({ intent }: Context, { connection }: NamespaceEntry): string | undefined {
  const there = intent.connections.filter(({ hostPort }) => hostPort === connection?.hostPort);
  return (there.find(({ name }) => name === connection?.name) ?? there[0])?.name;
}

export function see(context: Context, entry: NamespaceEntry): Sight {
  if (entry.backend === 'cloud') {
    if (context.intent.cloud?.hostPort !== entry.server) return { state: 'unconnected' };
    // By its full name once that is known, so that another account's key cannot report it missing by mistake.
    const fact = context.look({ type: 'cloud-namespace', namespace: entry.identity?.fullName ?? entry.name });
    if (fact.state !== 'known') return unseen(fact);
    if ('denied' in fact.value) return { state: 'hidden', error: fact.value.denied };
    return { state: 'live', live: { ...fact.value, backend: 'cloud' } };
  }
  const connection = connectionOf(context, entry);
  if (connection === undefined) return { state: 'unconnected' };
  const fact = context.look({ type: 'namespace', connection, namespace: entry.name });
  if (fact.state !== 'known') return unseen(fact);
  return { state: 'live', live: { ...fact.value, backend: 'self-hosted', connection } };
}

function unseen(fact: Fact<unknown>): Sight {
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
