import pLimit from 'p-limit';
import type { ReportItem } from '../../kinds/index.js';
import { reportedRows } from '../../kinds/registry.js';
import { actionTarget } from '../../report/wording.js';
import type { Sink, SinkContext } from './sink.js';

/** Records each write and command, and each warning of a pass's last report, as a Kubernetes Event. */
export function eventSink({ cluster }: SinkContext): Sink {
  const inTurn = pLimit(1);
  const warned = new Set<string>();

  function send(type: 'Normal' | 'Warning', code: string, message: string): Promise<void> {
    const reason = code.replace(/(?:^|-)(\w)/g, (_, letter: string) => letter.toUpperCase());
    return inTurn(() => cluster.recordEvent({ type, reason, message }));
  }

  return {
    failure: 'An Event was not recorded',
    onEntry({ type, action = '', reason = action, message, error, ...target }) {
      const text = type === 'write' ? `${actionTarget(target)}: ${action}. ${message}` : `${target.worker}: ${message}`;
      return error === undefined && send('Normal', reason, text);
    },
    onReport(report, stage) {
      if (stage === 'waiting') return;
      const rows = [...reportedRows(report), { name: report.name, row: { items: report.notes } }];
      // The watcher reports every few seconds, with new figures in its messages. So it sends each reason once.
      const isNews = (name: string, { reason, buildId }: ReportItem) => {
        const key = JSON.stringify([name, buildId, reason]);
        return stage !== 'watching' || (!warned.has(key) && warned.add(key));
      };
      const sent = rows.flatMap(({ name, row }) =>
        row.items
          .filter((item) => item.level !== 'info' && isNews(name, item))
          .map(({ reason, message, buildId }) =>
            send('Warning', reason, `${actionTarget({ name, buildId })}: ${message}`),
          ),
      );
      return Promise.all(sent);
    },
  };
}
