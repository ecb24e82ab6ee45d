import { isDeepStrictEqual } from 'node:util';
import type { Report } from '../kinds/index.js';
import { warnOf } from '../report/print.js';
import type { Session } from './session.js';
import { SINKS } from './sinks/index.js';
import type { Sink, StatusChange } from './sinks/sink.js';

/** Tells every sink what a pass does. */
export class Publisher {
  private readonly sinks: readonly Sink[];
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly ending = new AbortController();

  constructor({ cluster, ...session }: Session, sinks = SINKS) {
    const announce = (change: StatusChange) => this.tell((sink) => sink.onStatus?.(change));
    const context = cluster && { ...session, cluster, ending: this.ending.signal, announce };
    this.sinks = context ? sinks.map((open) => open(context)) : [];
  }

  /** Calls all the sinks side by side. It never throws, and need not be awaited, because `finish` waits for it. */
  async tell(call: (sink: Sink) => unknown): Promise<void> {
    const told = Promise.all(this.sinks.map((sink) => (async () => call(sink))().catch(warnOf(sink.failure))));
    this.underWay.add(told);
    await told;
    this.underWay.delete(told);
  }

  withWarnings(report: Report): Report {
    return { ...report, notes: [...report.notes, ...this.sinks.flatMap((sink) => sink.warnings?.() ?? [])] };
  }

  /** Gives the report with the sinks' warnings. No record waits for those, so the late ones are added afterwards. */
  async finish(report: Report, stage: 'ended' | 'partial'): Promise<Report> {
    const told = this.withWarnings(report);
    await Promise.all([this.flush(), this.tell((sink) => sink.onReport?.(told, stage))]);
    const final = this.withWarnings(report);
    if (stage === 'ended' && !isDeepStrictEqual(final.notes, told.notes))
      await this.tell((sink) => sink.onWarnings?.(final));
    return final;
  }

  /** Has the sinks send whatever they held back, and waits for all that is under way. */
  async flush(): Promise<void> {
    this.ending.abort();
    await Promise.all([...this.underWay]);
  }
}
