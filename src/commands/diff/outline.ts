import { count } from '../../core/words.js';
import { reportedRows } from '../../kinds/registry.js';
import { nameOfRow } from './effects.js';
import { eachOnItsOwn, errorsOnce, guardsOnce, type Line, type RowName } from './lines.js';
import type { Diff, Effect, ResourceChange } from './schema.js';

/** Effects under one heading. The text and Markdown forms show the same groups, in this order. */
interface Group {
  readonly title: string;
  readonly cause: Effect['cause'];
  readonly lines: readonly Line[];
}

export function groupsOf({ effects }: Diff): Group[] {
  const rest = effects.filter(({ level, guard }) => level !== 'error' && !guard);
  const caused = eachOnItsOwn(rest.filter(({ cause }) => cause === 'change'));
  const groups: Group[] = [
    { title: 'Cannot be undone', cause: 'change', lines: caused.filter(({ irreversible }) => irreversible) },
    { title: 'Would fail', cause: 'change', lines: errorsOnce(effects.filter(({ level }) => level === 'error')) },
    { title: 'Weakened guards', cause: 'change', lines: guardsOnce(effects.filter(({ guard }) => guard)) },
    { title: 'Caused by this change', cause: 'change', lines: caused.filter(({ irreversible }) => !irreversible) },
    { title: 'Due anyway', cause: 'due', lines: eachOnItsOwn(rest.filter(({ cause }) => cause === 'due')) },
  ];
  return groups.filter((group) => group.lines.length > 0);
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

/** The room under a server's cap, for the rows that the change touches or that have little left. */
export function headroomOf({ plan, effects }: Diff): (RowName & { readonly text: string })[] {
  const idOf = ({ subject, name, server, temporalNamespace, temporalName }: RowName) =>
    JSON.stringify([subject, name, server, temporalNamespace, temporalName]);
  const touched = new Set(effects.filter(({ cause, guard }) => cause === 'change' && !guard).map(idOf));
  return reportedRows(plan ?? {}).flatMap(({ kind, row }) => {
    const subject = nameOfRow(kind, row);
    const room = kind.diff?.headroom?.(row);
    return room && (room.isLow || touched.has(idOf(subject))) ? { ...subject, text: room.text } : [];
  });
}

export function resourceName({ kind, namespace, name }: ResourceChange): string {
  return `${kind} ${namespace === undefined ? '' : `${namespace}/`}${name}`;
}

export function resourceFate({ change, later, predecessor, lines }: ResourceChange): string {
  if (later) return 'removed once no old version needs it';
  if (predecessor === undefined) return change === 'left' ? 'no longer rendered, and left in the cluster' : change;
  return `added beside ${predecessor}${lines.length > 0 ? '' : ', and the same but for the build'}`;
}

/** What the resource diffs leave out. */
export function foldedNote({ folded, resources }: Diff): string[] {
  const hidden = [
    resources.some(({ predecessor }) => predecessor !== undefined) && 'names and labels that only repeat the build ID',
    folded > 0 && `${count(folded, 'object')} of ours in which only a digest changes`,
  ].filter(Boolean);
  return hidden.length > 0 ? [`Not shown: ${hidden.join(', and ')}.`] : [];
}
