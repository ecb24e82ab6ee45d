// Reads what the Jobs store: gzipped JSON under the keys of a ConfigMap.
import { SECOND } from '../core/duration.js';
import { HEALTH_ANNOTATION, type Strings } from '../core/labels.js';
import { HEALTH } from '../core/reason.js';
import type { Report } from '../kinds/index.js';
import type { Health, Series } from '../kinds/report.js';
import type { HistoryEntry } from '../stored/history.js';

export interface ConfigMap {
  readonly metadata: { readonly resourceVersion: string; readonly annotations?: Strings };
  readonly binaryData?: Strings;
}

export type Worker = Report['workers'][number];
export type Item = Worker['items'][number];
/** Why there is no record to show. */
export type Lack = 'none' | 'damaged' | 'newer';

export interface Status {
  readonly health: Health | undefined;
  /** When the report is too old to say how things stand. */
  readonly expiresAt: number | undefined;
  readonly report: (Report & { readonly trimmed?: true }) | Lack;
  readonly series: readonly Series[];
}

async function unpack<T>(live: ConfigMap | undefined, key: string, lists: readonly string[]): Promise<T | Lack> {
  const packed = live?.binaryData?.[key];
  if (packed === undefined) return 'none';
  try {
    const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
    const text = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
    const record = (await new Response(text).json()) as Record<string, unknown>;
    if (Number(record.format) > 1) return 'newer';
    return record.format === 1 && lists.every((list) => Array.isArray(record[list])) ? (record as T) : 'damaged';
  } catch {
    return 'damaged';
  }
}

export async function statusIn(live: ConfigMap | undefined): Promise<Status> {
  const annotations = live?.metadata.annotations ?? {};
  const status = HEALTH.find((one) => one === annotations[HEALTH_ANNOTATION.status]);
  const series = await unpack<{ series: Series[] }>(live, 'series.json.gz', ['series']);
  return {
    health: status && { status, message: annotations[HEALTH_ANNOTATION.message] ?? '' },
    expiresAt: Number(annotations[HEALTH_ANNOTATION.expires]) * SECOND || undefined,
    report: await unpack(live, 'report.json.gz', ['workers', 'notes']),
    series: typeof series === 'string' ? [] : series.series,
  };
}

export async function historyIn(live: ConfigMap | undefined): Promise<readonly HistoryEntry[] | Lack> {
  const history = await unpack<{ entries: HistoryEntry[] }>(live, 'history.json.gz', ['entries']);
  return typeof history === 'string' ? history : history.entries;
}
