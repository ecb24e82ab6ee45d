import pLimit from 'p-limit';
import { reportedRows } from '../../kinds/registry.js';
import { actionTarget } from '../../report/wording.js';
import type { Sink, SinkContext } from './sink.js';

/** Records each write and command, and each warning of a pass's last report, as a Kubernetes Event. */
export function eventSink({ cluster }: SinkContext): Sink {
  const inTurn = pLimit(1);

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
      const sent = rows.flatMap(({ name, row }) =>
        row.items
          .filter(({ level }) => level !== 'info')
          .map(({ reason, message, buildId }) =>
            send('Warning', reason, `${actionTarget({ name, buildId })}: ${message}`),
          ),
      );
      return Promise.all(sent);
    },
  };
}
