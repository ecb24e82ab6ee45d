import * as z from 'zod';
import { sortedBy } from '../../core/canonical.js';
import type { Connection } from '../../core/intent.js';
import { isKind, problemAt, type Resource, valueAt } from '../krm/index.js';
import type { Context } from './context.js';
import { hostPort, keyRef, nameRef } from './fields.js';
import { unknownFields } from './unknown-fields.js';
import { validate } from './validate.js';

export const CONTROLLER_GROUP = 'temporal.io';

/** Each generation's worker kind, and the kind of connection that its `connectionRef.name` means. */
export const CONNECTION_KIND: Readonly<Record<string, string>> = {
  WorkerDeployment: 'Connection',
  TemporalWorkerDeployment: 'TemporalConnection',
};

export const WORKER_KINDS = Object.keys(CONNECTION_KIND);

/** It has no Kubernetes namespace. Its Secrets are in the namespace of each worker that uses it. */
export const CLUSTER_CONNECTION = 'ClusterConnection';

/** Among resources of one name, the earliest kind here gives that name to its connection. */
const CONNECTION_KINDS = [...Object.values(CONNECTION_KIND), CLUSTER_CONNECTION];

export function isControllerConnection(resource: Resource): boolean {
  return isKind(resource, CONTROLLER_GROUP, ...CONNECTION_KINDS);
}

/** The controller also takes gRPC targets. These two kinds mean no more than the host and port that follow. */
const plainTarget = z
  .string()
  .overwrite((target) => target.replace(/^(dns|passthrough):\/\/\//, ''))
  .pipe(hostPort);

const secret = z.object(nameRef).nullish();
const secretKey = z.object({ ...keyRef, optional: z.unknown().optional() }).nullish();

const connectionSpec = z.object({
  hostPort: plainTarget,
  tls: z.object({ serverName: z.string().optional(), caCertSecretRef: secret }).nullish(),
  mutualTLSSecretRef: secret,
  apiKeySecretRef: secretKey,
  apiKey: z.object({ secretRef: secretKey }).nullish(),
});

export interface PackageConnections {
  readonly all: readonly Connection[];
  /** For each of the controller's connection resources, how the Jobs reach its server. */
  readonly of: ReadonlyMap<Resource, Connection>;
}

/** Those of the `TemporalSync`, and the controller's. One of those goes by `Kind/name` only if its name is taken. */
export function readConnections(context: Context): PackageConnections {
  const declared = new Map<string, Connection>();
  for (const [name, { tls, ...fields }] of Object.entries(context.spec.connections ?? {})) {
    declared.set(name, { name, ...fields, tls: tls && { serverName: tls.serverName, caSecretRef: tls.caSecretRef } });
  }
  const byName = new Map(declared);
  const of = new Map<Resource, Connection>();
  for (const resource of connectionResources(context)) {
    const { apiVersion, kind } = resource;
    const name = byName.has(resource.name) ? `${kind}/${resource.name}` : resource.name;
    const substitute = substituteFor(resource, declared.get(resource.name));
    const fields = substitute ? { hostPort: substitute.hostPort } : readResource(context, resource);
    // A faulty resource still gets a connection, so that its workers report no second error.
    const connection = { name, hostPort: `${name}:1`, ...fields, resource: { apiVersion, kind, name: resource.name } };
    byName.set(name, connection);
    of.set(resource, substitute ?? connection);
  }
  return { all: sortedBy(byName.values(), ({ name }) => name), of };
}

function connectionResources({ written, local }: Context): Resource[] {
  // kustomize puts its namespace on any kind that it does not know, and the API server ignores it on this one.
  return CONNECTION_KINDS.flatMap((kind) =>
    (kind === CLUSTER_CONNECTION ? written : local).filter((resource) => isKind(resource, CONTROLLER_GROUP, kind)),
  );
}

/** Where a resource says something that the Jobs cannot follow, the `TemporalSync` may describe its server for them. */
function substituteFor({ value: { spec } }: Resource, namesake: Connection | undefined): Connection | undefined {
  if (!namesake) return undefined;
  const target = valueAt(spec, ['hostPort']);
  const address = plainTarget.safeParse(target).data;
  if (address === undefined) return /^(dns|xds|passthrough):\/\//.test(String(target)) ? namesake : undefined;
  return address === namesake.hostPort && unknownFields(connectionSpec, spec, []).length > 0 ? namesake : undefined;
}

function readResource({ problems, warnings }: Context, resource: Resource): Omit<Connection, 'name'> | undefined {
  const { spec } = resource.value;
  const describeIt = `describe how the Jobs connect under spec.connections.${resource.name} in the TemporalSync`;
  for (const path of unknownFields(connectionSpec, spec, ['spec'])) {
    const message = 'is not a field that this release can use, so the Jobs connect without it.';
    const mend = `Check its spelling. If it is right, ${describeIt}, with the same hostPort.`;
    warnings.push(problemAt(resource, path, message, mend));
  }
  if (/^(xds:\/\/|(dns|passthrough):\/\/[^/])/.test(String(valueAt(spec, ['hostPort'])))) {
    const message = 'is a gRPC target that the Jobs cannot resolve.';
    problems.push(problemAt(resource, ['spec', 'hostPort'], message, `Use a host and a port, or ${describeIt}.`));
    return undefined;
  }
  const fields = validate(connectionSpec, resource, ['spec'], problems);
  if (!fields) return undefined;
  const serverName = fields.tls?.serverName || undefined;
  const ca = fields.tls?.caCertSecretRef;
  const apiKey = fields.apiKeySecretRef ?? fields.apiKey?.secretRef;
  return {
    hostPort: fields.hostPort,
    // To the controller, unlike a TemporalSync, an empty `tls` does not turn TLS on.
    tls: serverName || ca ? { serverName, caSecretRef: ca ? { name: ca.name, key: 'ca.crt' } : undefined } : undefined,
    mutualTLSSecretRef: fields.mutualTLSSecretRef ?? undefined,
    apiKeySecretRef: apiKey ? { name: apiKey.name, key: apiKey.key } : undefined,
  };
}

/** The address of a connection. Empty if the package lacks it, which `checkConnection` reports. */
export function addressIn({ connections }: { readonly connections: PackageConnections }, name?: string): string {
  return connections.all.find((one) => one.name === name)?.hostPort ?? '';
}
