import { addressOf } from '../../../core/context.js';
import { ledgerKey } from '../../../core/ledger.js';
import type { MarkFinder } from '../../../core/marked.js';
import { ifMarked } from '../../owned/marked.js';
import type { EndpointTypes } from '../types.js';

export const marks: MarkFinder<EndpointTypes> = {
  homeOf: ({ cloud, connection, temporalNamespace }) => ({
    connection: cloud ? undefined : connection,
    namespace: temporalNamespace,
  }),
  markedIn({ intent, look }, home) {
    const list = look({ type: 'nexus-endpoints-to', ...home });
    const server = home.connection === undefined ? (intent.cloud?.hostPort ?? '') : addressOf(intent, home.connection);
    return (list.state === 'known' ? list.value : []).flatMap(({ name, marks }) =>
      ifMarked(intent.identity, ledgerKey(server, '', name), `Nexus endpoint ${name}`, marks),
    );
  },
};
