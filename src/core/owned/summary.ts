// How something that `planOwned` decides about is shown in a report and a diff.
import * as z from 'zod';
import { canonicalJson } from '../canonical.js';
import type { Context } from '../context.js';
import type { Effect } from '../effect.js';
import { type Weakening, weakenedIf } from '../guard.js';
import type { Intent } from '../intent.js';
import { deletesMore, policyOf } from '../ownership.js';
import { type Parsed, textField } from '../schema-fields.js';
import type { OwnedDecision, OwnedEntry, OwnedKind, OwnedLive, OwnedSpec } from './types.js';

/** Public: part of the JSON report. */
export const ownedSummarySchema = () =>
  z.object({
    name: textField('Its name in Temporal.'),
    server: textField('The address at which it is managed.'),
    temporalNamespace: textField('The Temporal namespace in which it starts work.'),
    origin: z.enum(['git', 'removed']).describe('In Git, or removed from it.'),
    exists: z.boolean().optional().describe('Unset if it was not read.'),
    owner: textField('The owner mark.').optional(),
    acquired: z.enum(['created', 'adopted']).optional().describe('How this package came by it.'),
    policy: z.enum(['delete', 'retain']).optional().describe('What leaving Git does. Unset if the ledger would tell.'),
  });

export type OwnedSummary = Parsed<typeof ownedSummarySchema>;

export function summariseOwned(
  { intent, teardown }: Context,
  row: { readonly spec?: unknown; readonly entry?: OwnedEntry | undefined },
  { entry, fact, forget }: OwnedDecision<OwnedLive, OwnedEntry>,
): OwnedSummary {
  const { name, server, temporalNamespace } = entry;
  const live = fact?.state === 'known' ? fact.value : undefined;
  const inGit = row.spec !== undefined && !teardown;
  const isTheirs =
    live !== undefined && (forget || (live.owner ?? entry.owner) !== entry.owner) && live.owner !== intent.identity;
  // One of ours that the ledger lacks: this may be a plan that was not given the ledger.
  const isUnsure =
    inGit &&
    live?.owner === intent.identity &&
    live.creation !== undefined &&
    !(row.entry?.identity ?? row.entry?.creation);
  const isToBeCreated = inGit && fact?.state === 'absent';
  return {
    name,
    server,
    temporalNamespace,
    origin: inGit ? 'git' : 'removed',
    exists: live ? true : fact?.state === 'absent' ? false : undefined,
    owner: live?.owner,
    acquired: isTheirs || isUnsure || isToBeCreated ? undefined : entry.identity?.acquired,
    policy: isTheirs
      ? 'retain'
      : isToBeCreated
        ? (entry.policy ?? 'delete')
        : isUnsure
          ? entry.policy
          : policyOf(entry),
  };
}

export function describeOwned({ origin, exists, acquired, policy }: OwnedSummary, where: string) {
  const state = exists === false ? 'does not exist' : acquired;
  return {
    title: `${where}${origin === 'removed' ? ', removed from Git' : ''}`,
    facts: [[state, `policy ${policy ?? 'not known without the ledger'}`].filter(Boolean).join(', ')],
  };
}

/** A drift that is due at BASE too has the same reason as a change, so the two sides of Git tell them apart. */
export function withCauses<Spec extends OwnedSpec, Live extends OwnedLive, Entry extends OwnedEntry>(
  kind: OwnedKind<Spec, Live, Entry>,
  { row, head, base }: { readonly row: OwnedSummary; readonly head: Intent; readonly base: Intent | undefined },
  effects: Effect[],
): Effect[] {
  const specIn = (intent: Intent | undefined) =>
    intent &&
    kind
      .specs(intent)
      .find((one) => one.name === row.name && kind.keyOf(kind.entryOf(one, intent)) === kind.keyOf(row));
  if (effects.length === 0 || canonicalJson(specIn(head)) === canonicalJson(specIn(base))) return effects;
  return effects.map((effect) => (effect.verdict === 'keep' ? effect : { ...effect, cause: 'change' }));
}

const REMOVALS = {
  delete: 'It is deleted.',
  retain: 'It stays in Temporal, because its deletion policy is retain.',
  unset: 'If this package created it, it is deleted.',
};

export function declareOwned({ name, temporalNamespace, policy }: OwnedSpec, server: string) {
  return { name, server, temporalNamespace, removal: REMOVALS[policy ?? 'unset'], removalDeletes: policy !== 'retain' };
}

export function weakenedOwnership({
  before,
  after,
}: {
  readonly before: OwnedSpec;
  readonly after: OwnedSpec;
}): Weakening[] {
  const takesMore = after.takeOverFrom !== undefined && after.takeOverFrom !== before.takeOverFrom;
  return [
    ...weakenedIf(
      deletesMore(after.policy, before.policy),
      'deletion-policy',
      [before.policy, after.policy],
      'Taking it out of Git can then delete it.',
    ),
    ...weakenedIf(
      takesMore,
      'take-over-from',
      [before.takeOverFrom, after.takeOverFrom],
      'It can be taken from the package that owns it.',
    ),
  ];
}

export function withoutTakeOver<Spec extends OwnedSpec>(spec: Spec): Spec {
  return { ...spec, takeOverFrom: undefined };
}
