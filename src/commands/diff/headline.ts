import { count } from '../../core/words.js';
import { REASONS } from '../../kinds/reasons.js';
import { namerFor } from './lines.js';
import type { Diff, Effect } from './schema.js';

const MOST_NAMED = 3;

/** The first thing that a reviewer reads: the main effects by name, then a tally. It holds the user's text. */
export function headline(diff: Diff): string {
  const caused = diff.effects.filter(({ cause, level }) => cause === 'change' && level !== 'error');
  const irreversible = caused.filter((effect) => effect.irreversible).length;
  const guards = caused.filter(({ guard }) => guard).length;
  const tally = [
    count(irreversible, 'irreversible effect'),
    count(guards, 'weakened guard'),
    count(caused.length - irreversible - guards, irreversible + guards > 0 ? 'other effect' : 'effect'),
    count(diff.resources.length, 'changed resource'),
  ].filter((part) => !part.startsWith('0 '));
  const failed = diff.outcome === 'failed';
  const nothing = diff.plan ? 'Merging changes nothing.' : 'No resource changes.';
  return [
    failed && failure(diff),
    ...mainEffects(caused),
    tally.length > 0 ? `Merging has ${tally.join(', ')}.` : !failed && nothing,
    !failed && !diff.plan && 'Temporal was not asked.',
    !failed && diff.plan && caused.length === 0 && tally.length > 0 && 'It sets off nothing in Temporal.',
  ]
    .filter(Boolean)
    .join(' ');
}

/** One sentence for each subject's weightiest effect. The effects come with the irreversible ones first. */
function mainEffects(caused: readonly Effect[]): string[] {
  const name = namerFor(caused);
  const bySubject = new Map<string, string>();
  for (const effect of caused) {
    const label = name(effect);
    // An effect on one version is a detail of its worker.
    const isLost = effect.irreversible && effect.buildId === undefined;
    const sentence = effect.headline ?? (isLost ? `The ${label} may be deleted.` : undefined);
    if (sentence !== undefined && !bySubject.has(label)) bySubject.set(label, sentence);
  }
  return [...bySubject.values()].slice(0, MOST_NAMED);
}

function failure({ effects, dryRun }: Diff): string {
  const reasons = effects.flatMap(({ level, reason }) => (level === 'error' && reason ? [reason] : []));
  if (reasons.length === 0) return 'The sync would fail.';
  if (reasons.every((reason) => REASONS[reason].unread)) return 'Temporal could not be read, so effects are missing.';
  const blocking = reasons
    .map((reason) => REASONS[reason])
    .filter(({ concern, stopsDryRun }) => (dryRun ? stopsDryRun : concern !== 'cleanup'));
  if (blocking.length === 0) return 'The sweeps would fail.';
  return blocking.every(({ mayPass }) => mayPass) ? 'The sync may fail.' : 'The sync would fail.';
}
