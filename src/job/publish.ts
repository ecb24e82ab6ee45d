import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Cluster } from '../clients/kubernetes/index.js';
import { pack } from '../clients/kubernetes/records.js';
import { readable, type StoredReport } from '../clients/kubernetes/status.js';
import { SECOND } from '../core/duration.js';
import { shortHash } from '../core/hash.js';
import type { HistoryEntry } from '../core/history.js';
import { COMMIT_VARIABLE } from '../core/job-contract.js';
import { standingTeardown } from '../core/ledger.js';
import { messageOf } from '../core/problem.js';
import { withLastingTimeouts, withNewerRows } from '../engine/plan/merge-reports.js';
import type { ActionRecord, Intent, Report, ReportItem } from '../kinds/index.js';
import { REASONS } from '../kinds/reasons.js';
import { reportedRows } from '../kinds/registry.js';
import { printProblems } from '../report/print.js';
import { actionSubject } from '../report/wording.js';
import type { Session } from './session.js';

/** Each write carries the whole history. So the more entries a pass has made, the longer it gathers the next ones. */
const GATHERING = { forEachEntry: 10, longest: 5 * SECOND };

/** Tells the cluster and the Pushgateway what a pass does. A failure here is a warning: the work itself is done. */
export class Publisher {
  private queue: Promise<unknown> = Promise.resolve();
  /** Entries that arrive while the history is being written share the next write. */
  private unrecorded: HistoryEntry[] | undefined;
  private recording: Promise<unknown> = Promise.resolve();
  private recorded = 0;
  private readonly ending = new AbortController();
  /** The hash of the last report that was published in mid-pass, without its time, and what it was about. */
  private published = '';
  private readonly intent: Intent;
  private readonly cluster: Cluster | undefined;
  private readonly digest: string;

  constructor(private readonly session: Session) {
    const { intent, cluster, digest } = session;
    [this.intent, this.cluster, this.digest] = [intent, cluster, digest];
  }

  /** Shows at once if a new intent is on its way, and keeps a hook's commit for the sweeps. */
  async begin(): Promise<void> {
    if (process.env[COMMIT_VARIABLE]) this.record();
    await this.cluster?.reviseStatus(() => undefined).catch(warn('The status was not stored'));
  }

  action(record: ActionRecord): void {
    const { verdict: _, ...entry } = record;
    this.record({ type: 'write', ...entry });
    if (record.error === undefined)
      this.event('Normal', record.reason, `${actionSubject(record)}: ${record.action}. ${record.message}`);
  }

  command(entry: Omit<HistoryEntry, 'type'> & { readonly action: string }): void {
    this.record({ type: 'command', ...entry });
    this.event('Normal', entry.action, `${entry.worker}: ${entry.message}`);
  }

  /** Follows a command's entry with why it failed, or the history would read as if it had worked. */
  async commandFailed(entry: Omit<HistoryEntry, 'type'> & { readonly error: string }): Promise<void> {
    this.record({ type: 'command', ...entry });
    this.ending.abort();
    await this.recording;
  }

  /** Publishes how things stand while the pass waits, if that has changed. */
  async progress(report: Report): Promise<void> {
    const hash = shortHash((await pack({ ...report, time: undefined })).toString('base64'), 32);
    const applied = this.session.reportsOn?.();
    if (`${hash} ${applied}` === this.published) return;
    this.recordRejections(report);
    const isStored = await this.replace(report, (last) =>
      last?.digest === this.digest && last.applied === applied ? withLastingTimeouts(report, last) : report,
    );
    this.published = isStored ? `${hash} ${applied}` : '';
  }

  /** `standing`: the report is that of an ordinary pass, and replaces the last one. */
  async finish(report: Report, standing: boolean): Promise<void> {
    const subjects = [
      ...reportedRows(report).map(({ name, row }) => ({ name, items: row.items })),
      { name: report.name, items: report.notes },
    ];
    for (const { name, items } of subjects) {
      for (const { reason, message, buildId } of items.filter(needsAttention)) {
        this.event('Warning', reason, `${[name, buildId].filter(Boolean).join(' ')}: ${message}`);
      }
    }
    this.recordRejections(report);
    this.ending.abort();
    await Promise.all([this.queue, this.recording, standing && this.replace(report)]);
  }

  /** After a command, puts the rows of a plan in place of those that the last report has, with the command's writes. */
  async amend(makePlan: () => Promise<Report>, { phase, time, connections, actions }: Report): Promise<void> {
    const before = (await this.cluster?.readStatus())?.report;
    const plan = await makePlan();
    let change: [before: Report, after: Report] | undefined;
    const revise = (last: StoredReport | undefined) => {
      change = undefined;
      // A pass that has reported since then knows at least as much, or will once it notices the command.
      if (last?.digest !== this.digest || !isDeepStrictEqual({ ...last, health: before?.health }, before))
        return undefined;
      const next = withNewerRows({ ...last, phase, time, connections, actions }, plan);
      // A trimmed report lacks items, so it would give wrong counts.
      if (!last.trimmed) change = [last, next];
      return next;
    };
    await this.cluster?.reviseStatus((last) => revise(last())).catch(warn('The status was not stored'));
    const { pushgateway } = this.intent;
    if (!pushgateway || !change) return;
    const { amendMetrics } = await import('../report/metrics.js');
    await amendMetrics(pushgateway, ...change).catch(warn('The metrics stay as they were until the next sweep'));
  }

  /** Stores a report, or what `adapt` makes of the last one, and pushes its metrics. Says whether it was stored. */
  private async replace(report: Report, adapt?: (last: StoredReport | undefined) => Report): Promise<boolean> {
    const { pushgateway } = this.intent;
    if (!this.cluster) return true;
    let stored = report;
    const revise = (last: () => StoredReport | undefined) => {
      stored = adapt?.(readable(last)) ?? report;
      return { ...stored, digest: this.digest, applied: this.session.reportsOn?.() };
    };
    const isStored = await this.cluster.reviseStatus(revise).catch(warn('The status was not stored'));
    // The status declines a report of another intent than the live one, and that must not replace the metrics either.
    if (pushgateway && isStored !== false)
      await this.push(pushgateway, stored).catch(warn('The metrics were not pushed'));
    return isStored === true;
  }

  /** The metrics of a package that has been torn down are deleted, or its alerts would fire for good. */
  private async push(url: string, report: Report): Promise<void> {
    const { deleteMetrics, pushMetrics } = await import('../report/metrics.js');
    const { ledger, intentUid } = this.session;
    const stored = await ledger?.load().catch(() => undefined);
    const isTeardown = report.phase === 'teardown';
    const teardown = stored && standingTeardown(stored, intentUid);
    if (!isTeardown && !teardown) return pushMetrics(url, report);
    if (teardown?.isFinished || report.outcome === 'done' || report.dryRun) return deleteMetrics(url, report);
    // A sweep is stopped when its CronJob is deleted, which is after the teardown has deleted the group.
    if (isTeardown || !report.notes.some(({ reason }) => REASONS[reason].cutShort)) return pushMetrics(url, report);
  }

  private recordRejections(report: Report): void {
    for (const { kind, row } of reportedRows(report)) {
      for (const { reason, buildId, message } of row.items.filter((item) => REASONS[item.reason].rejection)) {
        this.record({ time: report.time, type: 'rejection', reason, ...kind.report.placeOf(row), buildId, message });
      }
    }
  }

  private record(...entries: readonly HistoryEntry[]): void {
    if (!this.unrecorded) {
      const batch: HistoryEntry[] = [];
      const pass = { digest: this.digest, commit: process.env[COMMIT_VARIABLE] || undefined };
      this.unrecorded = batch;
      this.recording = this.recording.then(async () => {
        const gathering = Math.min(GATHERING.longest, this.recorded * GATHERING.forEachEntry);
        await sleep(gathering, undefined, { signal: this.ending.signal }).catch(() => {});
        this.unrecorded = undefined;
        this.recorded += batch.length;
        return this.cluster?.appendHistory(batch, pass).catch(warn('The history was not stored'));
      });
    }
    this.unrecorded.push(...entries);
  }

  private event(type: 'Normal' | 'Warning', code: string, message: string): void {
    const reason = code.replace(/(?:^|-)(\w)/g, (_, letter: string) => letter.toUpperCase());
    const send = () => this.cluster?.recordEvent({ type, reason, message }).catch(warn('An Event was not recorded'));
    this.queue = this.queue.then(send);
  }
}

function needsAttention({ level }: ReportItem): boolean {
  return level !== 'info';
}

function warn(what: string): (error: unknown) => void {
  return (error) => printProblems([{ message: `${what}: ${messageOf(error)}` }], 'warning');
}
