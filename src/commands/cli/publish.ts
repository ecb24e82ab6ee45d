import type { Cluster } from '../../clients/kubernetes/index.js';
import type { Intent } from '../../core/intent.js';
import { messageOf } from '../../core/problem.js';
import type { ActionRecord, Report, ReportItem } from '../../core/report.js';
import { reportedRows } from '../../kinds/registry.js';
import { actionSubject } from '../../report/wording.js';
import { printProblems } from '../shared/print.js';

/** Tells the cluster and the Pushgateway what a pass did. A failure here is a warning: the work itself is done. */
export class Publisher {
  private queue: Promise<void> = Promise.resolve();

  constructor(
    private readonly intent: Intent,
    private readonly cluster: Cluster | undefined,
  ) {}

  action(record: ActionRecord): void {
    const { reason, error, message, action } = record;
    if (error !== undefined) return;
    this.event('Normal', reason, `${actionSubject(record)}: ${action}. ${message}`);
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
    const { pushgateway } = this.intent;
    await Promise.all([
      this.queue,
      standing && this.cluster?.writeStatus(report).catch(warn('The status was not stored')),
      standing && pushgateway && push(pushgateway, report).catch(warn('The metrics were not pushed')),
    ]);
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

async function push(url: string, report: Report): Promise<void> {
  const { pushMetrics } = await import('../../report/metrics.js');
  await pushMetrics(url, report);
}

function warn(what: string): (error: unknown) => void {
  return (error) => printProblems([{ message: `${what}: ${messageOf(error)}` }], 'warning');
}
