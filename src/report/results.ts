import { printable } from '../core/printable.js';
import { listed } from '../core/words.js';
import type { Report, ReportItem } from '../kinds/index.js';
import type { Result } from '../manifests/krm/index.js';
import { aboutOf, shareErrors, shownRows } from './rows.js';
import { describeDialled } from './wording.js';

/** The report as KRM results. kpt may commit these to the Kptfile, so the time of the run is left out. */
export function toResults(report: Report): Result[] {
  const { rows, shared } = shareErrors(shownRows(report));
  return [
    ...report.connections.map((dialled) => info(describeDialled(dialled))),
    ...rows.flatMap((row) => {
      const { type, name, items } = row;
      const tags = { [type.toLowerCase().replaceAll(' ', '-')]: printable(name) };
      return [
        { ...info(`${type} ${name}: ${aboutOf(row).join('; ')}`), tags },
        ...items.map((item) => resultOf(item, [type, name, item.buildId].filter(Boolean).join(' '), tags)),
      ];
    }),
    ...shared.map(({ item, names }) => resultOf(item, listed(names))),
    ...report.notes.map((item) => resultOf(item)),
  ];
}

function info(message: string): Result {
  return { message: printable(message), severity: 'info' };
}

function resultOf({ message, level, reason, verdict, buildId }: ReportItem, about?: string, tags = {}): Result {
  return {
    message: printable(`${about ? `${about}: ` : ''}${message} (${reason})`),
    severity: level,
    tags: { reason, verdict, ...tags, ...(buildId !== undefined && { buildId: printable(buildId) }) },
  };
}
