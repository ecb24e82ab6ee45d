// What Schedules and Nexus endpoints share besides the life cycle: each sends work to a task queue in a namespace.
import * as z from 'zod';
import type { Harmless } from '../../core/action.js';
import type { ContextOf } from '../../core/context.js';
import { raised } from '../../core/guard.js';
import type { IntentOf } from '../../core/intent.js';
import type { ItemOf } from '../../core/item.js';
import type { Blocker, Destination, Obstacle } from '../../core/neighbours.js';
import { lookAt } from './operation.js';
import { currentEntry, survey } from './rows.js';
import { type OwnedKind, ownedEntrySchema, type Shape, wordsFor } from './types.js';
import { judge } from './verdict.js';

export const senderSpecSchema = z.object({
  name: z.string(),
  connection: z.string().optional(),
  temporalNamespace: z.string(),
  policy: z.enum(['delete', 'retain']).optional(),
  takeOverFrom: z.string().optional(),
});

export type SenderSpec = z.infer<typeof senderSpecSchema>;

export const senderEntrySchema = ownedEntrySchema.extend({
  connection: z.string().optional(),
  temporalNamespace: z.string(),
});

export type SenderEntry = z.infer<typeof senderEntrySchema>;

/** How the `TemporalSync` limits a kind's deletes, where it does not leave that to the default. */
export const deleteLimitSchema = z.object({ maxDeletes: z.number().min(0) }).optional();

export interface SenderShape extends Shape {
  readonly spec: SenderSpec;
  readonly owned: SenderSpec;
  readonly entry: SenderEntry;
}

export interface Sender<T extends SenderShape> extends OwnedKind<T> {
  destinationOf(spec: T['owned']): Destination;
  /** Corrects a drift. If that `isHeld`, it writes only what cannot send work astray, which may be nothing. */
  update(spec: T['owned'], live: T['live'], isHeld: boolean): (T['action'] & Harmless) | undefined;
}

function waiting<T extends SenderShape>(
  kind: Sender<T>,
  spec: SenderSpec,
  what: string,
  obstacle: Obstacle,
): ItemOf<T> {
  const [{ label, say }, { type, condition }] = [wordsFor(kind, spec), obstacle];
  if (type === 'unknown-namespace') {
    const message = `${label} needs the Temporal namespace "${spec.temporalNamespace}", which does not exist. Correct temporalNamespace, or declare the namespace.`;
    return say('unknown-namespace', message);
  }
  const item = say(type === 'settling' ? 'settling' : 'waiting', `${label} is ${what} once ${condition}.`);
  // The worker's own items say how its rollout stands. Progressing would hide that it waits for a person.
  return type === 'coming' ? { ...item, health: 'Suspended' } : item;
}

/** What a create waits for. With `isUnread`, only its namespace counts: Cloud does not answer for one that is still to be created. */
export function waitingToCreate<T extends SenderShape>(
  kind: Sender<T>,
  context: ContextOf<T>,
  spec: T['owned'],
  isUnread: boolean,
): ItemOf<T> | undefined {
  const obstacle = context.obstacleTo(kind.destinationOf(spec), true);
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

export function correcting<T extends SenderShape>(
  kind: Sender<T>,
  context: ContextOf<T>,
  spec: T['owned'],
  live: T['live'],
  { differences, redirects }: Drift,
): ItemOf<T>[] {
  if (differences.length === 0) return [];
  const [{ label, say }, changes] = [wordsFor(kind, spec), differences.join('; ')];
  const obstacle = redirects ? context.obstacleTo(kind.destinationOf(spec), false) : undefined;
  const action = kind.update(spec, live, obstacle !== undefined);
  const message = obstacle
    ? `Makes those changes to ${label} that need not wait.`
    : `Brings ${label} in line with Git: ${changes}.`;
  return [
    ...(action ? [{ ...say('update', message), action }] : []),
    ...(obstacle ? [waiting(kind, spec, `changed (${changes})`, obstacle)] : []),
  ];
}

/** The members of a `Kind` that are alike for every sender. */
export function partsOf<T extends SenderShape>(kind: Sender<T>) {
  const { table, noun, keyOf, entryOf, limitField, limits } = kind;
  return {
    planner: {
      name: table,
      key: (spec: T['owned'], intent: IntentOf<T>) => keyOf(entryOf(spec, intent)),
      entryFromBase: (spec: T['owned'], base: IntentOf<T>) => ({
        ...entryOf(spec, base),
        owner: base.identity,
        assumed: true as const,
      }),
    },
    asResident: ({ name, connection, temporalNamespace: namespace }: SenderSpec) => ({
      label: `${noun} ${name}`,
      connection,
      namespace,
    }),
    report: {
      section: `Every ${noun}, with removed ones.`,
      keyOf,
      nameOf: ({ name }: SenderSpec) => name,
      placeOf: ({ name, temporalNamespace }: SenderSpec) => ({ name, temporalNamespace }),
      declaration(spec: T['owned'], intent: IntentOf<T>) {
        const { name, server, temporalNamespace, policy } = entryOf(spec, intent);
        return {
          name,
          server,
          temporalNamespace,
          removal: REMOVALS[policy ?? 'unset'],
          removalDeletes: policy !== 'retain',
        };
      },
    },
    weakenedInPackage: (base: IntentOf<T>, head: IntentOf<T>) =>
      raised(
        limitField,
        [limits(base).maxDeletes, limits(head).maxDeletes],
        `One commit can delete more ${noun}s at once.`,
      ),
  };
}

const REMOVALS = {
  delete: 'It is deleted.',
  retain: 'It stays in Temporal, because its deletion policy is retain.',
  unset: 'If this package created it, it is deleted.',
};

/** What this package will do with the object under a ledger key. */
export function fateOf<T extends Shape>(kind: OwnedKind<T>, context: ContextOf<T>, key: string): Blocker['fate'] {
  const [spec, stored] = [survey(kind, context).specs.get(key), kind.entries(context)[key]];
  if (!spec && !stored) return 'not-ours';
  if (spec && !context.teardown) return stored?.borrowedFrom === undefined ? 'stays' : 'not-ours';
  const { entry } = currentEntry(kind, context, { key, spec, entry: stored });
  const verdict = judge(kind, context, spec, lookAt(kind, context, entry, true));
  if ('live' in verdict) return entry.grace && kind.isWorking?.(verdict.live) === false ? 'idled' : 'goes';
  if (verdict.terms?.policy !== 'retain') return 'goes';
  return verdict.items.some(({ reason }) => reason === `${kind.type}-not-ours`) ? 'not-ours' : 'stays';
}
