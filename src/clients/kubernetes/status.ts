import { gunzipSync, gzipSync } from 'node:zlib';
import type { KindName } from '../../core/kind.js';
import { LABEL, partName } from '../../core/names.js';
import { InputError } from '../../core/problem.js';
import type { Report, Reported, ReportItem } from '../../core/report.js';
import { perKind } from '../../kinds/registry.js';
import type { Api } from './api.js';
import { type ConfigMap, isOurs, pathOf, type SyncRef } from './kinds.js';
import { store } from './objects.js';

const KEY = 'report.json.gz';
/** A ConfigMap holds 1 MiB. */
const ROOM = 900 * 1024;

/** `trimmed`: some of the report was left out so that it would fit. */
export type StoredReport = Report & { readonly trimmed?: true };

/** Keeps the `limit` gravest items of each list, and the latest actions. */
function trim(report: Report, limit: number): StoredReport {
  const gravest = (items: readonly ReportItem[]) => {
    const ranked = ['error', 'warning', 'info'].flatMap((level) => items.filter((item) => item.level === level));
    const kept = new Set(ranked.slice(0, limit));
    return items.filter((item) => kept.has(item));
  };
  const wide = limit * 128;
  const groups = <T extends { readonly items: readonly ReportItem[] }>(all: readonly T[]) =>
    all.slice(0, wide).map((group) => ({ ...group, items: gravest(group.items) }));
  return {
    ...report,
    trimmed: true,
    ...(perKind(({ name }) => groups<Reported>(report[name])) as unknown as Pick<Report, KindName>),
    notes: gravest(report.notes),
    actions: report.actions.slice(Math.max(0, report.actions.length - wide)),
  };
}

function pack(report: Report): Buffer {
  let packed = gzipSync(JSON.stringify(report));
  for (const limit of [64, 16, 4, 1, 0]) {
    if (packed.length > ROOM) packed = gzipSync(JSON.stringify(trim(report, limit)));
  }
  return packed;
}

export async function writeStatus(api: Api, sync: SyncRef, report: Report): Promise<void> {
  const name = partName(sync.name, 'status');
  const binaryData = { [KEY]: pack(report).toString('base64') };
  await api.optimistically(async () => {
    const live = await api.get<ConfigMap>(pathOf('ConfigMap', sync.namespace, name));
    if (live && !isOurs(live, sync)) {
      throw new Error(`ConfigMap ${name} lacks the label ${LABEL.sync}=${sync.name}, so it is left alone.`);
    }
    await store(api, sync, { kind: 'ConfigMap', name, live }, { binaryData });
  });
}

export async function readStatus(api: Api, sync: SyncRef): Promise<StoredReport | undefined> {
  const name = partName(sync.name, 'status');
  const live = await api.get<ConfigMap>(pathOf('ConfigMap', sync.namespace, name));
  if (!live) return undefined;
  const file = `ConfigMap ${sync.namespace}/${name}`;
  let report: StoredReport | null;
  try {
    report = JSON.parse(gunzipSync(Buffer.from(live.binaryData?.[KEY] ?? '', 'base64')).toString());
  } catch {
    throw new InputError({
      file,
      field: KEY,
      message: 'The report is damaged.',
      mend: 'The next pass writes it anew.',
    });
  }
  if (report?.format === 1) return report;
  const message = 'This release reads only reports of format 1.';
  throw new InputError({ file, field: 'format', message, mend: 'Use the release that the Jobs run.' });
}
