// What Schedules and Nexus endpoints share besides the life cycle: each sends work to a task queue in a namespace.
import * as z from 'zod';
import type { Harmless } from '../../core/action.js';
import type { ContextOf } from '../../core/context.js';
import type { CommonIntent } from '../../core/intent.js';
import type { ItemOf } from '../../core/item.js';
import type { Blocker, Destination, LeaverOf, Obstacle } from '../../core/neighbours.js';
import { lookAt } from './operation.js';
import { currentEntry, specsByKey } from './rows.js';
import { labelOf, type OwnedKind, type OwnedSpec, ownedEntrySchema, ownedItem, type Shape } from './types.js';
import { judge } from './verdict.js';

export interface SenderSpec extends OwnedSpec {
  readonly connection?: string | undefined;
  readonly temporalNamespace: string;
}

export const senderSpecFields = {
  name: z.string(),
  connection: z.string().optional(),
  temporalNamespace: z.string(),
  policy: z.enum(['delete', 'retain']).optional(),
  takeOverFrom: z.string().optional(),
};

export const senderEntrySchema = ownedEntrySchema.extend({
  connection: z.string().optional(),
  temporalNamespace: z.string(),
});

export type SenderEntry = z.infer<typeof senderEntrySchema>;

/** How the `TemporalSync` limits a kind's deletes, where it does not leave that to the default. */
export const deleteLimitSchema = z.object({ maxDeletes: z.number().min(0) }).optional();

type Named<T extends Shape> = Pick<OwnedKind<T>, 'type' | 'noun'>;

/** The connection that now has the entry's address: it may have been renamed. */
export function connectionTo({ connections }: CommonIntent, { server, connection }: SenderEntry): string | undefined {
  const there = connections.filter(({ hostPort }) => hostPort === server);
  return (there.find(({ name }) => name === connection) ?? there[0])?.name;
}

function waiting<T extends Shape>(
  kind: Named<T>,
  spec: SenderSpec,
  what: string,
  { type, condition }: Obstacle,
): ItemOf<T> {
  const label = labelOf(kind, spec);
  const say = (reason: string, message: string) => ({ reason: `${kind.type}-${reason}` as T['reason'], message });
  if (type === 'unknown-namespace') {
    const message = `${label} needs the Temporal namespace "${spec.temporalNamespace}", which does not exist. Correct temporalNamespace, or declare the namespace.`;
    return say('unknown-namespace', message);
  }
  const item = say(type === 'settling' ? 'settling' : 'waiting', `${label} is ${what} once ${condition}.`);
  // The worker's own items say how its rollout stands. Progressing would hide that it waits for a person.
  return type === 'coming' ? { ...item, health: 'Suspended' } : item;
}

/** What a create waits for. With `isUnread`, only its namespace counts: Cloud does not answer for one that is still to be created. */
export function waitingToCreate<T extends Shape>(
  kind: Named<T>,
  context: ContextOf<T>,
  spec: SenderSpec,
  destination: Destination,
  isUnread: boolean,
): ItemOf<T> | undefined {
  const obstacle = context.obstacleTo(destination, true);
  return obstacle && (!isUnread || obstacle.type === 'namespace')
    ? waiting(kind, spec, 'created', obstacle)
    : undefined;
}

/** How a live object stands to Git. */
export interface Drift {
  /** Each field that differs, in words. */
  readonly differences: readonly string[];
  /** Whether correcting them would send work somewhere new, or work of a new sort. */
  readonly redirects: boolean;
}

/** Corrects a drift. When `update` is told that it is held, it writes only what cannot send work astray, which may be nothing. */
export function correcting<T extends Shape>(
  kind: Named<T>,
  context: ContextOf<T>,
  spec: SenderSpec,
  destination: Destination,
  { differences, redirects }: Drift,
  update: (isHeld: boolean) => (T['action'] & Harmless) | undefined,
): ItemOf<T>[] {
  if (differences.length === 0) return [];
  const [label, changes] = [labelOf(kind, spec), differences.join('; ')];
  const obstacle = redirects ? context.obstacleTo(destination, false) : undefined;
  const action = update(obstacle !== undefined);
  const message = obstacle
    ? `Makes those changes to ${label} that need not wait.`
    : `Brings ${label} in line with Git: ${changes}.`;
  return [
    ...(action ? [{ ...ownedItem(kind, 'update', message), action }] : []),
    ...(obstacle ? [waiting(kind, spec, `changed (${changes})`, obstacle)] : []),
  ];
}

/** It goes with its namespace, whose server may never answer for it again. So our delete of that forgets it. */
export function leaverOf<T extends Shape>(
  { table, noun }: Pick<OwnedKind<T>, 'table' | 'noun'>,
  key: string,
  entry: SenderEntry,
): LeaverOf<T> {
  const { name, server, connection = '', temporalNamespace } = entry;
  const namespaceDeleted = { table, key };
  return {
    label: `${noun} ${name}`,
    server,
    connection,
    temporalNamespace,
    namespaceDeleted,
    inUseUntil: () => undefined,
  };
}

/** What this package will do with the object under a ledger key. */
export function fateOf<T extends Shape>(kind: OwnedKind<T>, context: ContextOf<T>, key: string): Blocker['fate'] {
  const [spec, stored] = [specsByKey(kind, context.intent).get(key), kind.entries(context)[key]];
  if (!spec && !stored) return 'not-ours';
  if (spec && !context.teardown) return stored?.borrowedFrom === undefined ? 'stays' : 'not-ours';
  const { entry } = currentEntry(kind, context, { key, spec, entry: stored });
  const verdict = judge(kind, context, spec, lookAt(kind, context, entry, true));
  if ('live' in verdict) return entry.grace && kind.isWorking?.(verdict.live) === false ? 'idled' : 'goes';
  if (verdict.terms?.policy !== 'retain') return 'goes';
  return verdict.items.some(({ reason }) => reason === ownedItem(kind, 'not-ours', '').reason) ? 'not-ours' : 'stays';
}
