import type { ContextOf } from '../../core/context.js';
import type { LedgerEditOf } from '../../core/ledger.js';
import type { Progress } from '../../core/operation.js';
import { planDeclared } from './declared.js';
import { isBlank } from './identity.js';
import { dispatch, lookAt } from './operation.js';
import { planRemoval } from './removal.js';
import { currentEntry, isDeclaredElsewhere, type OwnedRow } from './rows.js';
import { type OwnedDecision, type OwnedKind, type Shape, wordsFor } from './types.js';

export interface OwnedPlan<T extends Shape> extends OwnedDecision<T> {
  /** How the last write to Temporal Cloud stands. */
  readonly progress: Progress;
  /** The keys of the entries that it replaces, after a change of address. */
  readonly replaces: readonly string[];
}

/** Creates, adopts, updates, retains or deletes one object. Undefined if Git has it under another key, whose row answers for it. */
export function planOwned<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  row: OwnedRow<T>,
): OwnedPlan<T> | undefined {
  const { spec } = row;
  const { entry, replaces } = currentEntry(kind, context, row);
  if (!spec && isDeclaredElsewhere(kind, context, entry)) return undefined;
  const isAbsent = spec?.absentId !== undefined;
  const isDeclared = spec !== undefined && !isAbsent && !context.teardown;
  if (!isDeclared && !context.removals) {
    const { label, say } = wordsFor(kind, entry);
    const message = `${label} is to leave. What becomes of it is decided once this commit has been applied.`;
    const items = [say('deferred', message)];
    return { entry, forget: isBlank(entry), items, progress: { state: 'idle' }, replaces };
  }
  const own = isDeclared
    ? { ...entry, assumed: undefined }
    : isAbsent
      ? { ...entry, assumed: undefined, absent: true as const }
      : entry;
  const look = lookAt(kind, context, own, !isDeclared);
  const { progress, sighting } = look;
  const decided = isDeclared ? planDeclared(kind, context, spec, look) : planRemoval(kind, context, spec, look);
  const decision = dispatch(kind, context, decided, progress);
  return { sighting, ...decision, forget: decision.forget || isBlank(decision.entry), progress, replaces };
}

export function editsOf<T extends Shape>(
  { table }: OwnedKind<T>,
  { key, entry: stored }: OwnedRow<T>,
  { entry, forget, gone, replaces }: Pick<OwnedPlan<T>, 'entry' | 'forget' | 'gone' | 'replaces'>,
): LedgerEditOf<T>[] {
  const own = forget ? (stored ? [{ table, key, proof: gone }] : []) : [{ table, key, entry } as LedgerEditOf<T>];
  return [...replaces.map((former) => ({ table, key: former })), ...own];
}
