// A commit that drops a whole folder by mistake must not get any of it deleted.

import type { ContextOf } from '../../core/context.js';
import { MINUTE } from '../../core/duration.js';
import { listed } from '../../core/words.js';
import { policyOf } from './identity.js';
import { lookAt } from './operation.js';
import { currentEntry, isDeclaredElsewhere, survey } from './rows.js';
import type { OwnedKind, Shape } from './types.js';
import { judge } from './verdict.js';

/**
 * Why nothing is deleted, if too many left Git together. Those that are busy or cannot be read count too. With `own`, it is
 * about the ones that left with that entry, and otherwise about those whose removal has not begun.
 */
export function refusedDeletes<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  own?: T['entry'],
): string | undefined {
  const { intent, now, teardown } = context;
  if (teardown) return undefined;
  const { maxDeletes } = kind.limits(intent);
  const { absent, outOfGit } = survey(kind, context);
  if (absent.length + outOfGit.length <= maxDeletes) return undefined;
  const entries = kind.entries(context);
  const together = [
    ...absent.map(([key, spec]) => ({ spec, ...currentEntry(kind, context, { key, spec, entry: entries[key] }) })),
    ...outOfGit.flatMap(({ entry }) =>
      entry.claimed || policyOf(entry) !== 'retain' ? { spec: undefined, entry } : [],
    ),
  ].filter(({ entry: { leftAt = now } }) => Math.abs(leftAt - (own?.leftAt ?? now)) <= MINUTE);
  // The ledger may have some that turn out to be gone or another's. Reading stops once the answer is sure.
  let [confirmed, unread] = [0, together.length];
  for (const { spec, entry } of together) {
    if (confirmed > maxDeletes || confirmed + unread-- <= maxDeletes) break;
    if (!spec && isDeclaredElsewhere(kind, context, entry)) continue;
    const verdict = judge(kind, context, spec, lookAt(kind, context, entry, true));
    if ('live' in verdict || verdict.mayGo) confirmed++;
  }
  if (confirmed <= maxDeletes) return undefined;
  const names = together.map(({ entry }) => entry.name).sort();
  return `More ${kind.noun}s are to be deleted at once (${listed(names)}) than ${kind.limitField} (${maxDeletes}) allows, so none is.`;
}
