import { count, describeVersions } from '../../core/words.js';
import { REASONS } from '../../kinds/reasons.js';
import { causeOf } from '../../report/wording.js';
import type { Diff, Effect, ResourceChange } from './schema.js';

/** Effects under one heading. The text and Markdown forms show the same groups, in this order. */
interface Group {
  readonly title: string;
  readonly cause: Effect['cause'];
  readonly effects: readonly Effect[];
}

export function groupsOf({ effects }: Diff): Group[] {
  const rest = effects.filter(({ level }) => level !== 'error');
  const caused = rest.filter(({ cause }) => cause === 'change');
  const groups: Group[] = [
    { title: 'Cannot be undone', cause: 'change', effects: caused.filter(({ irreversible }) => irreversible) },
    { title: 'Would fail', cause: 'change', effects: errorsOnce(effects) },
    { title: 'Caused by this change', cause: 'change', effects: caused.filter(({ irreversible }) => !irreversible) },
    { title: 'Due anyway', cause: 'due', effects: rest.filter(({ cause }) => cause === 'due') },
  ];
  return groups.filter((group) => group.effects.length > 0);
}

/** One server that is down is one error, however many workers it has. */
function errorsOnce(effects: readonly Effect[]): Effect[] {
  const errors = new Map<string, Effect[]>();
  for (const effect of effects.filter(({ level }) => level === 'error')) {
    const cause = causeOf(effect.message);
    errors.set(cause, [...(errors.get(cause) ?? []), effect]);
  }
  return [...errors.values()].flatMap(([first, ...others]) => {
    if (!first) return [];
    const name = others.length > 0 ? `${first.name} and ${others.length} more` : first.name;
    const isOld = [first, ...others].every(({ cause }) => cause === 'due');
    return {
      ...first,
      name,
      message:
        (others.length > 0 ? causeOf(first.message) : first.message) +
        (isOld ? ' It fails without this change too.' : ''),
    };
  });
}

/** The first thing that a reviewer reads. It holds no user's text. */
export function headline(diff: Diff): string {
  const caused = diff.effects.filter(({ cause, level }) => cause === 'change' && level !== 'error');
  const irreversible = caused.filter((effect) => effect.irreversible).length;
  const tally = [
    count(irreversible, 'irreversible effect'),
    count(caused.length - irreversible, irreversible > 0 ? 'other effect' : 'effect'),
    count(diff.resources.length, 'changed resource'),
  ].filter((part) => !part.startsWith('0 '));
  const what = tally.length > 0 ? `Merging has ${tally.join(', ')}.` : 'Merging changes nothing.';
  if (diff.outcome === 'failed') return tally.length > 0 ? `${failure(diff)} ${what}` : failure(diff);
  if (!diff.plan) return `${tally.length > 0 ? what : 'No resource changes.'} Temporal was not asked.`;
  return caused.length === 0 && tally.length > 0 ? `${what} It sets off nothing in Temporal.` : what;
}

function failure({ effects }: Diff): string {
  const reasons = effects.flatMap(({ level, reason }) => (level === 'error' && reason ? [reason] : []));
  if (reasons.length === 0) return 'The sync would fail.';
  if (reasons.every((reason) => REASONS[reason].unread)) return 'Temporal could not be read, so effects are missing.';
  return reasons.every((reason) => REASONS[reason].concern === 'cleanup')
    ? 'The sweeps would fail.'
    : 'The sync would fail.';
}

/** What frames every effect. */
export function circumstances(diff: Diff): string[] {
  const whole = {
    added: [`The package is new: ${diff.base} does not have it.`],
    removed: [`The package is gone: ${diff.head} does not have it. This is what deleting its Application does.`],
    kept: [],
  }[diff.package];
  return [...whole, ...(diff.dryRun ? ['dryRun is on: the Jobs will report these effects, and make none.'] : [])];
}

/** For workers that the change touches or that are near their cap. A build that is not registered yet takes a slot. */
export function headroomOf({ plan, effects }: Diff): { readonly name: string; readonly text: string }[] {
  const touched = new Set(
    effects.flatMap(({ subject, name, cause }) => (subject === 'worker' && cause === 'change' ? name : [])),
  );
  return (plan?.workers ?? []).flatMap(({ key, versions, cap, items }) => {
    if (versions === undefined || !cap || !(touched.has(key) || cap.maxVersions - versions < cap.headroom)) return [];
    const going = items.filter(({ action }) => action === 'delete-version').length;
    return { name: key, text: describeVersions(versions, cap) + (going > 0 ? `; ${going} to be deleted now` : '') };
  });
}

export function resourceName({ kind, namespace, name }: ResourceChange): string {
  return `${kind} ${namespace === undefined ? '' : `${namespace}/`}${name}`;
}

export function resourceFate({ change, predecessor }: ResourceChange): string {
  if (predecessor !== undefined) return `added, shown against ${predecessor}, which stays until a Job retires it`;
  return change === 'left' ? 'no longer rendered, and left in the cluster' : change;
}

export function foldedNote({ folded }: Diff): string[] {
  return folded > 0 ? [`Not shown: ${count(folded, 'Job')} of ours, in which only the intent’s digest changes.`] : [];
}
