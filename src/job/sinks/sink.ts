import type { Cluster } from '../../clients/kubernetes/index.js';
import type { StoredReport } from '../../clients/kubernetes/status.js';
import type { Phase } from '../../core/plan.js';
import type { Report, ReportItem } from '../../kinds/index.js';
import type { HistoryEntry } from '../../stored/history.js';
import type { Session } from '../session.js';

/**
 * How far the pass of a report has come. `waiting`: it goes on. `ended`: the report is about the whole package.
 * `partial`: it has ended, but saw only a part, as `prepare` and a person's command do.
 * `watching`: the watcher goes on. The report has only the rows that it has looked at since its last, and their writes.
 */
export type Stage = 'waiting' | 'ended' | 'partial' | 'watching';

/** The report that now stands for the package. */
export interface StatusChange {
  readonly report: Report;
  /** The one that it replaced. It is read only on demand, because it can be large. */
  previous(): StoredReport | undefined;
  /** The watcher or a person's command changed some rows of the previous one. */
  readonly isAmendment: boolean;
}

/** A place where passes are recorded. It has a method for each thing that it wants to hear of. */
export interface Sink {
  /** How the warning starts if a method fails. That never fails the pass, whose work is done. */
  readonly failure: string;
  onBegin?(phase: Phase): unknown;
  /** A write, or a person's command. The pass goes on meanwhile, and waits for the result only at its end. */
  onEntry?(entry: HistoryEntry): unknown;
  onReport?(report: Report, stage: Stage): unknown;
  /** A person's command has ended with this report. `replan` shows how its rows stand now. */
  onCommand?(report: Report, replan: () => Promise<Report>): unknown;
  onStatus?(change: StatusChange): unknown;
  /** What the pass's report should say about the sink itself, as far as that is known by now. */
  warnings?(): readonly ReportItem[];
  /** The sinks' warnings changed while they were told of the last report. This is that report as it now reads. */
  onWarnings?(report: Report): unknown;
}

/** What a sink is opened with, once for each pass. Without a cluster none is. */
export interface SinkContext extends Session {
  readonly cluster: Cluster;
  /** Aborts when the pass has ended, so that whatever was held back is sent at once. */
  readonly ending: AbortSignal;
  /** Calls each sink's `onStatus`. */
  announce(change: StatusChange): Promise<void>;
}
