import type { KindName, Report, ReportItem } from '../kinds/index.js';
import type { Description } from '../kinds/kind.js';
import { reportedRows } from '../kinds/registry.js';
import { causeOf } from './wording.js';

/** A row, as the text and Markdown reports both show it. */
export interface ShownRow extends Description {
  /** Such as `Worker`. */
  readonly type: string;
  readonly name: string;
  readonly items: readonly ReportItem[];
}

export function itemsOf(report: Pick<Report, KindName | 'notes'>): ReportItem[] {
  return [...reportedRows(report).flatMap(({ row }) => row.items), ...report.notes];
}

export function shownRows(report: Report): ShownRow[] {
  return reportedRows(report).map(({ kind, name, row }) => ({
    type: kind.type.replace(/^./, (first) => first.toUpperCase()).replaceAll('-', ' '),
    name,
    ...kind.report.describe(row),
    items: byVersion(row.items),
  }));
}

/** Where it lives and how it stands, a phrase each. */
export function aboutOf({ title, room, facts }: ShownRow): string[] {
  return [title, room?.text ?? '', ...facts].filter(Boolean);
}

/** A version's items side by side, with those about the whole worker last. */
function byVersion(items: readonly ReportItem[]): ReportItem[] {
  const builds = [...new Set(items.flatMap(({ buildId }) => buildId ?? [])), undefined];
  return builds.flatMap((build) => items.filter(({ buildId }) => buildId === build));
}

/** Takes out the errors that several rows share, such as a server that is down, and rows that had no more. */
export function shareErrors(rows: readonly ShownRow[]) {
  const errors = new Map<string, { item: ReportItem; owners: Set<ShownRow> }>();
  const keyOf = ({ verdict, message }: ReportItem) => `${verdict} ${causeOf(message)}`;
  for (const row of rows) {
    for (const item of row.items.filter(({ verdict }) => verdict === 'fail')) {
      const entry = errors.get(keyOf(item)) ?? { item, owners: new Set<ShownRow>() };
      errors.set(keyOf(item), entry);
      entry.owners.add(row);
      if (item.level === 'error') entry.item = item;
    }
  }
  const isOwn = (item: ReportItem) => (errors.get(keyOf(item))?.owners.size ?? 0) < 2;
  return {
    rows: rows
      .filter(({ items }) => items.length === 0 || items.some(isOwn))
      .map((row) => ({ ...row, items: row.items.filter(isOwn) })),
    shared: [...errors.values()]
      .filter(({ owners }) => owners.size > 1)
      .map(({ item, owners }) => ({
        item: { ...item, message: causeOf(item.message) },
        names: [...owners].map(({ name }) => name),
      })),
  };
}

/** The item's build and status, or blanks if the line above already has them. */
export function versionCells(items: readonly ReportItem[], index: number): [build: string, status: string] {
  const buildId = items[index]?.buildId;
  if (buildId === undefined) return ['-', ''];
  if (items[index - 1]?.buildId === buildId) return ['', ''];
  return [buildId, items.find((item) => item.buildId === buildId && item.status)?.status ?? ''];
}
