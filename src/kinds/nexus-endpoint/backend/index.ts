import { factOf } from '../../../clients/temporal/errors.js';
import type { Backend } from '../../../core/ports.js';
import type { Clients } from '../../kind.js';
import type { EndpointAction, EndpointReads, Read } from '../types.js';
import { cloudEndpoints } from './cloud.js';
import { selfHostedEndpoints } from './self-hosted.js';

export function endpointBackend({ temporal }: Clients): Backend<Read<keyof EndpointReads>, EndpointAction> {
  const [selfHosted, cloud] = [selfHostedEndpoints(temporal), cloudEndpoints(temporal)];
  return {
    async read(read) {
      if (read.type === 'nexus-endpoint-operation') return cloud.operation(read.namespace, read.operationId);
      const { connection, namespace } = read;
      if (read.type === 'nexus-endpoints-to') {
        return factOf(() =>
          connection === undefined ? cloud.targeting(namespace) : selfHosted.targeting({ connection, namespace }),
        );
      }
      const fact = await factOf(() =>
        connection === undefined
          ? cloud.named(namespace, read.name)
          : selfHosted.named({ connection, namespace }, read.name),
      );
      return fact.state === 'known' && fact.value === undefined ? { state: 'absent' } : fact;
    },
    write(action) {
      const { connection, namespace } = action;
      return connection === undefined ? cloud.write(action) : selfHosted.write({ connection, namespace }, action);
    },
  };
}
