import { addressOf } from '../../../core/context.js';
import { ledgerKey } from '../../../core/ledger.js';
import type { MarkFinder } from '../../../core/marked.js';
import { ifMarked } from '../../owned/marked.js';
import type { ScheduleTypes } from '../types.js';

export const marks: MarkFinder<ScheduleTypes> = {
  homeOf: ({ connection, temporalNamespace }) => ({ connection, namespace: temporalNamespace }),
  markedIn({ intent, look }, { connection, namespace }) {
    if (connection === undefined) return [];
    const list = look({ type: 'schedule-list', connection, namespace });
    const server = addressOf(intent, connection);
    return (list.state === 'known' ? list.value : []).flatMap(({ name, marks }) =>
      ifMarked(intent.identity, ledgerKey(server, namespace, name), `Schedule ${name} in ${namespace}`, marks),
    );
  },
};
