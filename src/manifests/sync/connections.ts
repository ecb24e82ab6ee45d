import * as z from 'zod';
import { sortedBy } from '../../core/canonical.js';
import type { Connection } from '../../core/intent.js';
import type { Resource } from '../krm/index.js';
import { isKind } from '../krm/index.js';
import type { Context } from './context.js';
import { hostPort, keyRef, nameRef } from './fields.js';
import { validate } from './validate.js';

export const CONTROLLER_GROUP = 'temporal.io';

/** Each generation's worker kind, and the kind of connection that it names. */
export const CONNECTION_KIND: Readonly<Record<string, string>> = {
  WorkerDeployment: 'Connection',
  TemporalWorkerDeployment: 'TemporalConnection',
};

export const WORKER_KINDS = Object.keys(CONNECTION_KIND);

export function isControllerConnection(resource: Resource): boolean {
  return isKind(resource, CONTROLLER_GROUP, ...Object.values(CONNECTION_KIND));
}

const connectionSpec = z.lazy(() =>
  z.object({
    hostPort,
    tls: z.object({ serverName: z.string().optional() }).nullish(),
    mutualTLSSecretRef: z.object(nameRef).nullish(),
    apiKeySecretRef: z.object(keyRef).nullish(),
  }),
);

export interface PackageConnections {
  readonly all: readonly Connection[];
  /** What each of the controller's connection resources became. */
  readonly of: ReadonlyMap<Resource, Connection>;
}

/** Those of the `TemporalSync`, and the controller's. One of those goes by `Kind/name` only if its name is taken. */
export function readConnections({ spec, local, problems }: Context): PackageConnections {
  const byName = new Map<string, Connection>();
  for (const [name, fields] of Object.entries(spec.connections ?? {})) byName.set(name, { name, ...fields });
  const of = new Map<Resource, Connection>();
  const resources = local.filter(isControllerConnection);
  for (const resource of sortedBy(resources, ({ kind }) => kind)) {
    const fields = validate(connectionSpec, resource, ['spec'], problems);
    const name = byName.has(resource.name) ? `${resource.kind}/${resource.name}` : resource.name;
    const connection = {
      name,
      hostPort: fields?.hostPort ?? `${name}:1`,
      tls: fields?.tls?.serverName ? fields.tls : undefined,
      mutualTLSSecretRef: fields?.mutualTLSSecretRef ?? undefined,
      apiKeySecretRef: fields?.apiKeySecretRef ?? undefined,
      resource: { apiVersion: resource.apiVersion, kind: resource.kind, name: resource.name },
    };
    byName.set(name, connection);
    of.set(resource, connection);
  }
  return { all: sortedBy(byName.values(), ({ name }) => name), of };
}
