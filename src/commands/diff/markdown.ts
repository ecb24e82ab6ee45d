import { count } from '../../core/words.js';
import { code, comment, fence, folded, prose, type Section, tableHead, tableRow } from '../../report/gfm.js';
import { describeDialled } from '../../report/wording.js';
import { headline } from './headline.js';
import { type Line, labelOf, type Namer, namerFor } from './lines.js';
import { circumstances, foldedNote, groupsOf, headroomOf, resourceFate, resourceName } from './outline.js';
import type { Diff, ResourceChange } from './schema.js';

const RANK = { frame: 0, caused: 1, aside: 2, names: 3, due: 4, lines: 5 } as const;
/** So that one huge object does not crowd out the rest. */
const MOST_LINES = 150;
const LONGEST_LINE = 200;

export function diffMarkdown(diff: Diff): string {
  const { plan, resources } = diff;
  const groups = groupsOf(diff);
  const name = namerFor(diff.effects);
  const bullets = (rank: number, title: string, lines: readonly string[]): Section => ({
    rank,
    head: `### ${title}\n`,
    parts: lines.map((line) => `- ${line}`),
  });
  const problems = (level: string) =>
    diff.problems.flatMap((each) => (each.level === level ? prose(each.message) : []));
  const quoted = circumstances(diff).map((line) => `\n> ${prose(line)}`);
  const footer = [`From ${diff.base} to ${diff.head}`, ...(plan?.connections.map(describeDialled) ?? [])];

  return comment([
    {
      rank: RANK.frame,
      head: `## Temporal${plan ? `: ${code(`${plan.namespace}/${plan.name}`)}` : ''}\n\n**${prose(headline(diff))}**`,
      parts: [quoted.join('\n')],
    },
    bullets(RANK.caused, 'Errors', problems('error')),
    ...groups
      .filter(({ cause }) => cause === 'change')
      .map(({ title, lines }) => effectTable(RANK.caused, `### ${title}\n\n`, lines, name)),
    bullets(
      RANK.aside,
      'Headroom',
      headroomOf(diff).map((room) => `${name(room, code)}: ${prose(room.text)}`),
    ),
    bullets(RANK.aside, 'Warnings', problems('warning')),
    bullets(RANK.frame, 'Not seen', diff.unseen.map(prose)),
    ...groups
      .filter(({ cause }) => cause === 'due')
      .map(({ title, lines }) => {
        const deletes = lines.filter(({ irreversible }) => irreversible).length;
        return folded(
          `${title}: ${count(lines.length, 'effect')}, ${deletes} irreversible`,
          effectTable(RANK.due, '', lines, name),
        );
      }),
    folded(count(resources.length, 'changed resource'), {
      rank: RANK.names,
      parts: resources.map(
        (each, index) => `${index ? '' : '\n'}- ${code(resourceName(each))}: ${prose(resourceFate(each))}`,
      ),
    }),
    folded('Their diffs', {
      rank: RANK.lines,
      parts: resources.filter(({ lines }) => lines.length > 0).map(resourcePart),
    }),
    {
      rank: RANK.frame,
      parts: [
        `<sub>${prose([...foldedNote(diff), `${footer.join('. ')}.`, ...(plan ? [`As of ${plan.time}.`] : [])].join(' '))}</sub>`,
      ],
    },
  ]);
}

function effectTable(rank: number, heading: string, lines: readonly Line[], name: Namer): Section {
  return {
    rank,
    head: heading + tableHead(['What', 'Verdict', 'Effect']),
    parts: lines.map((line) => {
      const { buildId, verdict, level, message, reason } = line;
      return tableRow([
        `${labelOf(line, name, code)}${buildId === undefined ? '' : `, build ${code(buildId)}`}`,
        (verdict === 'delete' || level === 'error' ? `**${verdict}**` : verdict) +
          (level === 'warning' ? ' (warning)' : ''),
        prose(message) + (reason ? ` ${code(reason)}` : ''),
      ]);
    }),
  };
}

function resourcePart(resource: ResourceChange): string {
  const more = resource.lines.length - MOST_LINES;
  const lines = resource.lines
    .slice(0, MOST_LINES)
    .map((line) => (line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line));
  return `\n${code(resourceName(resource))}\n\n${fence(more > 0 ? [...lines, `… and ${count(more, 'more line')}`] : lines, 'diff')}`;
}
