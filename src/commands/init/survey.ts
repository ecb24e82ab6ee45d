import type * as z from 'zod';
import type { KeyRef } from '../../core/intent.js';
import { GROUP } from '../../core/names.js';
import { MARK } from '../../core/package.js';
import { controllerKey, isControllerWorker } from '../../kinds/worker/manifest/controller.js';
import { isManaged } from '../../kinds/worker/manifest/managed.js';
import { isKind, isLocalConfig, isMapping, type Resource, valueAt } from '../../manifests/krm/index.js';
import { isControllerConnection } from '../../manifests/sync/connections.js';
import { deploymentName, hostPort, temporalNamespace } from '../../manifests/sync/fields.js';

export interface FoundConnection {
  readonly hostPort?: string | undefined;
  readonly apiKeySecretRef?: KeyRef | undefined;
  readonly tls?: boolean | undefined;
  /** Its pods present a client certificate, from a Secret that cannot be told. */
  readonly mutualTls?: boolean | undefined;
}

/** A Deployment that is annotated as a worker, or whose environment mentions Temporal. */
export interface FoundWorker {
  readonly key: string;
  readonly annotated: boolean;
  /** Set for a Worker Deployment that a scan found, with no Deployment behind it. */
  readonly onServer?: true;
  readonly connection: FoundConnection;
  readonly temporalNamespace?: string | undefined;
  readonly deploymentName?: string | undefined;
}

export interface Survey {
  /** The Kubernetes namespace of the workers, or the package's only one. */
  readonly namespace?: string | undefined;
  readonly controllers: readonly string[];
  /** The controller's resources again, each under the name that its Worker Deployment ends in. */
  readonly controlled: readonly Pick<FoundWorker, 'key' | 'temporalNamespace' | 'deploymentName'>[];
  /** Connections that controller resources name and the package lacks. */
  readonly missingConnections: readonly string[];
  /** The controller's connection resources. */
  readonly connections: readonly { readonly name: string; readonly hostPort: unknown }[];
  readonly workers: readonly FoundWorker[];
  /** Deployments that show no sign of Temporal. */
  readonly others: readonly string[];
  readonly temporalNamespaces: number;
}

const ADDRESS_VARIABLES = ['ADDRESS', 'HOST_PORT', 'HOSTPORT', 'GRPC_ENDPOINT', 'HOST', 'URL'];

export function survey(all: readonly Resource[]): Survey {
  const resources = all.filter((resource) => !isLocalConfig(resource) || isManaged(resource));
  const controllers = resources.filter(isControllerWorker);
  const deployments = resources.filter((resource) => isKind(resource, 'apps', 'Deployment'));
  const found = deployments.flatMap((deployment) => {
    const worker = workerOf(deployment, resources);
    return worker ? { deployment, worker } : [];
  });
  const connections = resources
    .filter(isControllerConnection)
    .map(({ name, value }) => ({ name, hostPort: valueAt(value, ['spec', 'hostPort']) }));
  const wanted = controllers.map(({ value }) => valueAt(value, ['spec', 'workerOptions', 'connectionRef', 'name']));
  const taken = new Set(controllers.map(controllerKey));
  // Several Deployments may be one worker; an annotated one speaks for it.
  const workers = found
    .map(({ worker }) => worker)
    .sort((a, b) => Number(b.annotated) - Number(a.annotated))
    .filter(({ key, annotated, deploymentName }) => {
      const isNew = !taken.has(key) && (annotated || deploymentName === undefined || !taken.has(`=${deploymentName}`));
      taken.add(key).add(`=${deploymentName}`);
      return isNew;
    });
  return {
    namespace:
      onlyNamespace([...controllers, ...found.map(({ deployment }) => deployment)]) ?? onlyNamespace(resources),
    controllers: controllers.map(controllerKey),
    controlled: controllers.map(({ name, value }) => ({
      key: name,
      temporalNamespace: temporalNamespace.safeParse(valueAt(value, ['spec', 'workerOptions', 'temporalNamespace']))
        .data,
    })),
    missingConnections: [...new Set(wanted)]
      .filter((name) => typeof name === 'string')
      .filter((name) => !connections.some((connection) => connection.name === name)),
    connections,
    workers,
    others: deployments.filter((each) => !found.some(({ deployment }) => deployment === each)).map(({ name }) => name),
    temporalNamespaces: all.filter((resource) => isKind(resource, GROUP, 'TemporalNamespace')).length,
  };
}

function onlyNamespace(resources: readonly Resource[]): string | undefined {
  const [only, ...others] = new Set(resources.flatMap(({ namespace }) => namespace ?? []));
  return others.length === 0 ? only : undefined;
}

function workerOf(deployment: Resource, resources: readonly Resource[]): FoundWorker | undefined {
  const variables = temporalVariables(deployment, resources);
  const annotated = isManaged(deployment);
  if (!annotated && variables.size === 0) return undefined;
  // A value that Kubernetes would expand, or Helm would run, is not copied.
  const read = (schema: z.ZodType<string>, name: string) => {
    const value = schema.safeParse(variables.get(name)).data;
    return value === undefined || /\$\(|\{\{/.test(value) ? undefined : value;
  };
  const secret = variables.get('API_KEY');
  const [name, key] = [valueAt(secret, ['name']), valueAt(secret, ['key'])];
  return {
    key: deployment.annotations[MARK.worker] ?? deployment.name,
    annotated,
    connection: {
      hostPort: ADDRESS_VARIABLES.map((variable) => read(hostPort, variable)).find(Boolean),
      apiKeySecretRef: typeof name === 'string' && typeof key === 'string' ? { name, key } : undefined,
      tls: variables.get('TLS') === 'true',
      mutualTls: [...variables.keys()].some((variable) => /CLIENT_CERT|TLS_CERT/.test(variable)),
    },
    temporalNamespace: read(temporalNamespace, 'NAMESPACE'),
    deploymentName: read(deploymentName, 'DEPLOYMENT_NAME'),
  };
}

/** The `TEMPORAL_` variables without that prefix: each as its text or, if a Secret holds it, as the reference. */
function temporalVariables(deployment: Resource, resources: readonly Resource[]): Map<string, unknown> {
  const listAt = (value: unknown, ...path: string[]): unknown[] => [valueAt(value, path) ?? []].flat();
  const dataOf = (reference: unknown) => {
    const name = valueAt(reference, ['name']);
    const data = resources.find((each) => isKind(each, '', 'ConfigMap') && each.name === name)?.value.data;
    return isMapping(data) ? data : {};
  };
  const entries = listAt(deployment.value, 'spec', 'template', 'spec', 'containers').flatMap((container) => [
    ...listAt(container, 'envFrom').flatMap((source) =>
      Object.entries(dataOf(valueAt(source, ['configMapRef']))).map(
        ([name, value]) => [`${valueAt(source, ['prefix']) ?? ''}${name}`, value] as const,
      ),
    ),
    ...listAt(container, 'env').map((variable) => {
      const reference = valueAt(variable, ['valueFrom', 'configMapKeyRef']);
      const value =
        valueAt(variable, ['value']) ??
        valueAt(variable, ['valueFrom', 'secretKeyRef']) ??
        dataOf(reference)[String(valueAt(reference, ['key']))];
      return [String(valueAt(variable, ['name'])), value] as const;
    }),
  ]);
  const prefix = 'TEMPORAL_';
  return new Map(
    entries.filter(([name]) => name.startsWith(prefix)).map(([name, value]) => [name.slice(prefix.length), value]),
  );
}
