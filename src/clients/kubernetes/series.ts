import type { Strings } from '../../core/labels.js';
import type { Report } from '../../kinds/index.js';
import { type Series, seriesSchema } from '../../kinds/report.js';
import { MOST_POINTS, thinned, withReport } from '../../stored/series.js';
import type { ConfigMap, SyncRef } from './kinds.js';
import { DamagedRecord, pack, unpack } from './records.js';

// A key of its own in the status ConfigMap, so that it is carried on without reading a large report, and is never trimmed with one.

const KEY = 'series.json.gz';
/** With the report's room, this is just under a ConfigMap's 1 MiB. */
const ROOM = 112 * 1024;
/** If even this many points of each do not fit, the oldest rollouts go. */
const FEWEST_POINTS = 15;

/** Damaged series only begin anew. */
export function seriesIn(sync: SyncRef, live: ConfigMap | undefined): readonly Series[] {
  const isWhole = ({ series }: { readonly format: 1; readonly series: readonly Series[] }) =>
    seriesSchema.array().safeParse(series).success;
  try {
    return unpack(sync, live, KEY, '', isWhole)?.series ?? [];
  } catch (error) {
    if (error instanceof DamagedRecord) return [];
    throw error;
  }
}

/** The key as it is to be stored with a report. */
export async function seriesData(sync: SyncRef, live: ConfigMap | undefined, report: Report): Promise<Strings> {
  let series = withReport(seriesIn(sync, live), report);
  for (let most = MOST_POINTS / 2; series.length > 0; most /= 2) {
    const packed = await pack({ format: 1, series });
    if (packed.length <= ROOM) return { [KEY]: packed.toString('base64') };
    series =
      most >= FEWEST_POINTS ? series.map((one) => thinned(one, most)) : series.slice(Math.ceil(series.length / 8));
  }
  return {};
}
