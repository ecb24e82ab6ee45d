import { addressOf } from '../../../core/context.js';
import { ledgerKey } from '../../../core/ledger.js';
import type { MarkFinder } from '../../../core/leftovers.js';
import { ifMarked } from '../../owned/marked.js';
import type { NexusEndpoint } from '../types.js';

export const marks: MarkFinder<NexusEndpoint> = {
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
