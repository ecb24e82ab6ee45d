import { isDeepStrictEqual } from 'node:util';
import { pack } from '../../clients/kubernetes/records.js';
import type { StoredReport } from '../../clients/kubernetes/status.js';
import { shortHash } from '../../core/hash.js';
import { withLastingTimeouts, withNewerRows } from '../../engine/plan/merge-reports.js';
import type { Report } from '../../kinds/index.js';
import { reportedRows } from '../../kinds/registry.js';
import { isStoredAlike } from '../../stored/ledger.js';
import type { Sink, SinkContext, StatusChange } from './sink.js';

/** Keeps the last report, and the health, in the status ConfigMap. */
export function statusSink({ cluster, digest, reportsOn, announce }: SinkContext): Sink {
  /** The last report that was stored in mid-pass, as a hash that leaves its time out, and what it was about. */
  let shown = '';

  /** Stores what `make` gives in place of the last report. Says whether it was stored. */
  async function store(make: (last: StatusChange['previous']) => StoredReport | undefined, isAmendment = false) {
    let change: StatusChange | undefined;
    let isStored: boolean | undefined;
    try {
      isStored = await cluster.reviseStatus((previous) => {
        const report = make(previous);
        change = report && { report, previous, isAmendment };
        return report;
      });
      return isStored;
    } finally {
      // The status declines a report of another intent than the live one, and then nobody else may hear of it either.
      if (change && isStored !== false) await announce(change);
    }
  }

  async function storeProgress(report: Report): Promise<void> {
    const applied = reportsOn();
    const now = `${shortHash((await pack({ ...report, time: undefined })).toString('base64'), 32)} ${applied}`;
    if (now === shown) return;
    shown = '';
    const isStored = await store((previous) => {
      const last = previous();
      const isAboutTheSame = last?.digest === digest && last.applied === applied;
      return { ...(isAboutTheSame ? withLastingTimeouts(report, last) : report), digest, applied };
    });
    if (isStored) shown = now;
  }

  /** Undefined if it would change nothing, or no Job has reported on this intent yet. */
  function withWatchedRows(last: StoredReport | undefined, report: Report): StoredReport | undefined {
    if (last?.digest !== digest) return undefined;
    const { phase, time, actions } = report;
    const merged = withNewerRows(last, withLastingTimeouts(report, last));
    const before = reportedRows(last);
    const isSame = reportedRows(merged).every(({ row }, index) => isStoredAlike(row, before[index]?.row));
    return isSame && actions.length === 0 ? undefined : { ...merged, phase, time, actions };
  }

  return {
    failure: 'The status was not stored',
    // It shows at once if a new intent is on its way.
    onBegin: () => store(() => undefined),
    async onReport(report, stage) {
      if (stage === 'waiting') await storeProgress(report);
      if (stage === 'watching') await store((previous) => withWatchedRows(previous(), report), true);
      if (stage === 'ended') await store(() => ({ ...report, digest, applied: reportsOn() }));
    },
    onWarnings: ({ time, phase, notes }) =>
      store((previous) => {
        const last = previous();
        return last?.digest === digest && last.time === time && last.phase === phase ? { ...last, notes } : undefined;
      }, true),
    async onCommand({ phase, time, connections, actions }, replan) {
      const before = (await cluster.readStatus())?.report;
      const plan = await replan();
      await store((previous) => {
        const last = previous();
        // A pass that has reported since then knows at least as much, or will once it notices the command.
        const isUnchanged = last?.digest === digest && isDeepStrictEqual({ ...last, health: before?.health }, before);
        return isUnchanged ? withNewerRows({ ...last, phase, time, connections, actions }, plan) : undefined;
      }, true);
    },
  };
}
