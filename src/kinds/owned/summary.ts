// How something that `planOwned` decides about is shown in a report and a diff.
import * as z from 'zod';
import { canonicalJson } from '../../core/canonical.js';
import type { ContextOf } from '../../core/context.js';
import type { EffectOf } from '../../core/effect.js';
import { type Weakening, weakenedIf } from '../../core/guard.js';
import type { IntentOf } from '../../core/intent.js';
import { deletesMore } from '../../core/ownership.js';
import { type Parsed, textField } from '../../core/schema-fields.js';
import { policyOf } from './identity.js';
import { decodeMarks } from './marks.js';
import type { OwnedRow } from './rows.js';
import type { SenderShape } from './sender.js';
import type { OwnedDecision, OwnedKind, OwnedSpec, Shape } from './types.js';

/** Public: part of the JSON report. */
export const ownedSummarySchema = z.object({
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

/** Whose it is, for the summary of any kind. */
export function summariseTerms<T extends Shape>({ entry, sighting, terms }: OwnedDecision<T>) {
  const marks = sighting?.state === 'live' ? decodeMarks(sighting.live.marks) : undefined;
  const { acquired, policy } = terms ?? { acquired: entry.identity?.acquired, policy: policyOf(entry) };
  return { owner: marks?.owner, acquired, policy };
}

export function summariseOwned<T extends SenderShape>(
  { teardown }: ContextOf<T>,
  row: OwnedRow<T>,
  decision: OwnedDecision<T>,
): OwnedSummary {
  const { name, server, temporalNamespace } = decision.entry;
  const state = decision.sighting?.state;
  return {
    name,
    server,
    temporalNamespace,
    origin: row.spec !== undefined && !teardown ? 'git' : 'removed',
    exists: state === 'live' ? true : state === 'missing' ? false : undefined,
    ...summariseTerms(decision),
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
export function withCauses<T extends SenderShape>(
  kind: OwnedKind<T>,
  { row, head, base }: { row: OwnedSummary; head: IntentOf<T>; base: IntentOf<T> | undefined },
  effects: EffectOf<T>[],
): EffectOf<T>[] {
  const specIn = (intent: IntentOf<T> | undefined) =>
    intent &&
    kind
      .specs(intent)
      .find((one) => one.name === row.name && kind.keyOf(kind.entryOf(one, intent)) === kind.keyOf(row));
  if (effects.length === 0 || canonicalJson(specIn(head)) === canonicalJson(specIn(base))) return effects;
  return effects.map((effect) => (effect.verdict === 'keep' ? effect : { ...effect, cause: 'change' }));
}

export function weakenedOwnership({ before, after }: Record<'before' | 'after', OwnedSpec>): Weakening[] {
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

/** Public: part of what `scan` prints. */
export const scannedOwnerField = textField('The identity of the package that has marked it.').optional();
