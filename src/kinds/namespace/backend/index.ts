import { factOf } from '../../../clients/temporal/errors.js';
import type { Backend } from '../../../core/ports.js';
import type { Clients } from '../../kind.js';
import type { NamespaceAction, NamespaceReads, Read } from '../types.js';
import { cloudNamespaces } from './cloud.js';
import { listNamespaces } from './list.js';
import { selfHostedNamespaces } from './self-hosted.js';
import { countActivities, countWork, latestWork } from './work.js';

export function namespaceBackend({
  temporal: connections,
}: Clients): Backend<Read<keyof NamespaceReads>, NamespaceAction> {
  const selfHosted = selfHostedNamespaces(connections);
  const cloud = cloudNamespaces(connections);
  return {
    read(read) {
      switch (read.type) {
        case 'namespace':
          return selfHosted.describe(read);
        case 'namespace-list':
          return factOf(() => listNamespaces(connections, read));
        case 'namespace-attributes':
          return factOf(() => selfHosted.attributes(read));
        case 'namespace-work':
          return factOf(() => countWork(connections, read));
        case 'namespace-history':
          return factOf(() => latestWork(connections, read));
        case 'namespace-activities':
          return factOf(() => countActivities(connections, read));
        case 'cloud-namespace':
          return cloud.describe(read.namespace);
        case 'cloud-namespace-operation':
          return cloud.operation(read.namespace, read.operationId);
      }
    },
    write: (action) => ('connection' in action ? selfHosted.write(action) : cloud.write(action)),
  };
}
