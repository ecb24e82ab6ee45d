import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../core/duration.js';
import { COMMIT_VARIABLE } from '../../core/job-contract.js';
import type { Report } from '../../kinds/index.js';
import { REASONS } from '../../kinds/reasons.js';
import { reportedRows } from '../../kinds/registry.js';
import { warnOf } from '../../report/print.js';
import type { HistoryEntry } from '../../stored/history.js';
import type { Sink, SinkContext } from './sink.js';

const FAILURE = 'The history was not stored';
/** Each write carries the whole history. So the more entries a pass has made, the longer it gathers the next ones. */
const GATHERING = { forEachEntry: 10, longest: 5 * SECOND };

/** Keeps writes, commands and rejections in the history ConfigMap. */
export function historySink({ cluster, digest, ending }: SinkContext): Sink {
  const commit = process.env[COMMIT_VARIABLE] || undefined;
  let writing: Promise<unknown> = Promise.resolve();
  /** Entries that arrive while the history is being written share the next write. */
  let gathered: HistoryEntry[] | undefined;
  let recorded = 0;
  let lastRejections = '[]';

  function record(...entries: HistoryEntry[]): Promise<void> | undefined {
    if (gathered) return void gathered.push(...entries);
    gathered = entries;
    const written = writing.then(async () => {
      const gathering = Math.min(GATHERING.longest, recorded * GATHERING.forEachEntry);
      await sleep(gathering, undefined, { signal: ending }).catch(() => {});
      gathered = undefined;
      recorded += entries.length;
      await cluster.appendHistory(entries, { digest, commit });
    });
    writing = written.catch(() => {});
    return written;
  }

  /** A pass waits for the history only at its end. */
  const meanwhile = (written: Promise<void> | undefined) => void written?.catch(warnOf(FAILURE));

  return {
    failure: FAILURE,
    // Only a hook is told the commit, so it keeps that for the sweeps.
    onBegin: () => commit && meanwhile(record()),
    onEntry: record,
    onReport(report, stage) {
      const goesOn = stage === 'waiting' || stage === 'watching';
      const rejections = rejectionsIn(report);
      const isRepeat = goesOn && JSON.stringify(rejections) === lastRejections;
      lastRejections = JSON.stringify(rejections);
      if (rejections.length > 0 && !isRepeat)
        meanwhile(record(...rejections.map((one) => ({ time: report.time, ...one }))));
      return stage !== 'waiting' && writing;
    },
  };
}

function rejectionsIn(report: Report): Omit<HistoryEntry, 'time'>[] {
  return reportedRows(report).flatMap(({ kind, row }) =>
    row.items
      .filter(({ reason }) => REASONS[reason].rejection)
      .map(({ reason, buildId, message }) => {
        const place = kind.report.placeOf(row);
        // Once the build is backed out its row shows no analysis, but the write that did so has it.
        const { analysis } =
          [...report.actions.filter(({ worker }) => worker === place.worker), kind.report.evidenceOf?.(row)].findLast(
            (one) => one?.analysis?.buildId === buildId && one?.analysis?.verdict === 'rejected',
          ) ?? {};
        return { type: 'rejection', reason, ...place, buildId, message, analysis };
      }),
  );
}
