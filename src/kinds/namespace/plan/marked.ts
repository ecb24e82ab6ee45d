import { addressOf } from '../../../core/context.js';
import { itemsIn } from '../../../core/facts.js';
import { ledgerKey } from '../../../core/ledger.js';
import type { MarkFinder } from '../../../core/marked.js';
import { ifMarked } from '../../owned/marks.js';
import { ownerMark } from '../marks.js';
import type { NamespaceTypes } from '../types.js';

export const marks: MarkFinder<NamespaceTypes> = {
  homeOf({ name, connection, backend, manager }) {
    // The Jobs have no key for the Cloud account of an operator's namespace, and may have no connection to it.
    if (manager !== 'temporal-gitops') return undefined;
    return { connection: backend === 'cloud' ? undefined : connection, namespace: name };
  },
  markedIn({ intent, look }, { connection, namespace }) {
    if (connection !== undefined) {
      const fact = look({ type: 'namespace', connection, namespace });
      const key = ledgerKey(addressOf(intent, connection), namespace);
      return fact.state === 'known' ? ifMarked(intent.identity, key, `namespace ${namespace}`, fact.value.marks) : [];
    }
    const fact = look({ type: 'cloud-namespace', namespace });
    if (fact.state !== 'known' || 'denied' in fact.value) return [];
    const [name = namespace] = namespace.split('.');
    const key = ledgerKey(intent.cloud?.hostPort ?? '', name);
    return ifMarked(ownerMark('cloud', intent.identity), key, `namespace ${name}`, fact.value.marks);
  },
  homesBeside({ look }, home) {
    return itemsIn(look({ type: 'namespace-list', ...home })).map((namespace) => ({ ...home, namespace }));
  },
};
