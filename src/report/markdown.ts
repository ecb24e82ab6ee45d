import { listed } from '../core/words.js';
import type { Report, ReportItem } from '../kinds/index.js';
import { code, comment, prose, type Section, tableHead, tableRow } from './gfm.js';
import { describeOutcome } from './outcome.js';
import { aboutOf, type ShownRow, shareErrors, shownRows, versionCells } from './rows.js';
import { actionMessage, actionTarget, describeDialled, healthLines, reportTitle } from './wording.js';

const RANK = { title: 0, error: 1, writes: 2, delete: 3, change: 4, quiet: 5 } as const;

export function reportMarkdown(report: Report): string {
  const { rows, shared } = shareErrors(shownRows(report));
  return comment([
    {
      rank: RANK.title,
      head: `## ${reportTitle(report)} for ${code(`${report.namespace}/${report.name}`)}\n`,
      parts: [`**${describeOutcome(report)}**`, ...healthLines(report).map((line) => `\n${prose(line)}`)],
    },
    {
      rank: RANK.error,
      parts: [
        ...shared.map(({ item, names }) => `${bullet(item)} (${prose(listed(names))})`),
        ...report.notes.map(bullet),
      ],
    },
    {
      rank: RANK.writes,
      head: `### Writes\n\n${tableHead(['Time', 'Write', 'On', 'Why'])}`,
      parts: report.actions.map((record) =>
        tableRow([prose(record.time), code(record.action), code(actionTarget(record)), prose(actionMessage(record))]),
      ),
    },
    ...rows.map(rowSection),
    {
      rank: RANK.title,
      parts: [`<sub>${prose([...report.connections.map(describeDialled), `As of ${report.time}.`].join('. '))}</sub>`],
    },
  ]);
}

function verdictOf({ verdict, level }: ReportItem): string {
  if (level === 'warning') return `**${verdict}** (warning)`;
  return verdict === 'keep' || verdict === 'wait' ? prose(verdict) : `**${prose(verdict)}**`;
}

function bullet(item: ReportItem): string {
  return `- ${verdictOf(item)} ${code(item.reason)}: ${prose(item.message)}`;
}

function rankOf(items: readonly ReportItem[]): number {
  if (items.some(({ level }) => level === 'error')) return RANK.error;
  if (items.some(({ verdict }) => verdict === 'delete')) return RANK.delete;
  return items.some(({ verdict, level }) => verdict === 'change' || level === 'warning') ? RANK.change : RANK.quiet;
}

function rowSection(row: ShownRow): Section {
  const { type, name, items } = row;
  const rank = rankOf(items);
  const head = `### ${type} ${code(name)}\n\n<sub>${aboutOf(row).map(prose).join(' · ')}</sub>\n`;
  if (items.length === 0) return { rank, head, parts: ['Nothing to do.'] };
  if (items.every(({ buildId }) => buildId === undefined)) return { rank, head, parts: items.map(bullet) };
  return {
    rank,
    head: `${head}\n${tableHead(['Build', 'Status', 'Verdict', 'Reason', 'Why'])}`,
    parts: items.map((item, index) => {
      const [build, status] = versionCells(items, index);
      return tableRow([build && code(build), prose(status), verdictOf(item), code(item.reason), prose(item.message)]);
    }),
  };
}
