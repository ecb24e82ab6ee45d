import { GROUP } from '../../../core/labels.js';
import { groupOf, isKind, isLocalConfig, type Resource, valueAt } from '../../../manifests/krm/index.js';
import { MARK } from '../../../manifests/labels.js';
import { CONTROLLER_GROUP, isControllerConnection } from '../../../manifests/sync/connections.js';
import { temporalNamespace } from '../../../manifests/sync/fields.js';
import { controllerKey, isControllerWorker } from '../manifest/controller.js';
import { isManaged } from '../pods/manifest/managed.js';
import { fileSettings } from './config-files.js';
import { type Settings, settingsOf } from './settings.js';
import { environmentReader } from './variables.js';
import { containersOf, isTemporalItself, runsToCompletion } from './workloads.js';

/** A workload that is annotated as a worker, or whose environment or configuration files mention Temporal. */
export interface FoundWorker extends Settings {
  readonly key: string;
  readonly annotated: boolean;
  /** Set for a Worker Deployment that a scan found, with no workload behind it. */
  readonly onServer?: true;
  /** The kind of resource that runs its pods. */
  readonly kind?: string;
}

interface LeftOut {
  /** Its kind and name. */
  readonly label: string;
  /** A clause that follows "because". */
  readonly why: string;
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
  /** Workloads that were not taken for workers. */
  readonly others: readonly LeftOut[];
  readonly temporalNamespaces: number;
  /** Set if Schedules or endpoints of a scanned server are declared, which need a connection to it. */
  readonly needsServer?: boolean;
}

/** `sourceName` gives the name that a resource had before kustomize renamed it. */
export function survey(all: readonly Resource[], sourceName = (name: string) => name): Survey {
  const resources = all.filter((resource) => !isLocalConfig(resource) || isManaged(resource));
  const controllers = resources.filter(isControllerWorker);
  const { found, others } = findWorkers(resources, sourceName);
  const connections = resources
    .filter(isControllerConnection)
    .map(({ name, value }) => ({ name, hostPort: valueAt(value, ['spec', 'hostPort']) }));
  const wanted = controllers.map(({ value }) => {
    const reference = valueAt(value, ['spec', 'workerOptions', 'connectionRef']);
    return valueAt(reference, ['objectRef', 'name']) ?? valueAt(reference, ['name']);
  });
  return {
    namespace: onlyNamespace([...controllers, ...found.map(({ resource }) => resource)]) ?? onlyNamespace(resources),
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
    workers: distinct(
      found.map(({ worker }) => worker),
      controllers.map(controllerKey),
    ),
    others,
    temporalNamespaces: all.filter((resource) => isKind(resource, GROUP, 'TemporalNamespace')).length,
  };
}

function onlyNamespace(resources: readonly Resource[]): string | undefined {
  const [only, ...others] = new Set(resources.flatMap(({ namespace }) => namespace ?? []));
  return others.length === 0 ? only : undefined;
}

function findWorkers(resources: readonly Resource[], sourceName: (name: string) => string) {
  const environmentOf = environmentReader(resources);
  const borrowed = resources
    .filter(({ kind }) => kind === 'Rollout')
    .map(({ value }) => valueAt(value, ['spec', 'workloadRef', 'name']));
  const found: { resource: Resource; worker: FoundWorker }[] = [];
  const others: LeftOut[] = [];

  for (const resource of resources.filter((one) => groupOf(one) !== CONTROLLER_GROUP)) {
    const name = sourceName(resource.name) || resource.kind.toLowerCase();
    const leaveOut = (why: string) => others.push({ label: `${resource.kind} ${name}`, why });
    const containers = containersOf(resource).map((container) => {
      const { variables, unseen } = environmentOf(container);
      const inFiles = [...fileSettings(resources, container)].filter(([setting]) => !variables.has(setting));
      const settings = settingsOf(container, { variables: new Map([...variables, ...inFiles]), unseen });
      return { container, unseen, settings };
    });
    const clients = containers.filter(({ container, settings }) => settings && !isTemporalItself(container));
    // Each container that names a Worker Deployment is a worker. If none does, the client that shows most stands for the pod.
    const named = clients.filter(({ settings }) => settings?.deploymentName ?? settings?.doubts?.deploymentName);
    const lasting = clients
      .filter(({ container }) => !runsToCompletion(container))
      .toSorted((a, b) => knownIn(b.settings) - knownIn(a.settings));
    const chosen = named.length > 0 ? named : lasting.slice(0, 1);
    const unseen = containers.flatMap((one) => one.unseen);
    const kind = resource.kind === 'Deployment' && borrowed.includes(resource.name) ? 'Rollout' : resource.kind;

    if (isManaged(resource)) {
      const key = resource.annotations[MARK.worker] ?? name;
      found.push({ resource, worker: { connection: {}, ...chosen[0]?.settings, key, kind, annotated: true } });
    } else if (chosen.length > 0) {
      for (const { container, settings } of chosen) {
        const key = chosen.length > 1 ? `${name}-${container.fields.name}` : name;
        found.push({ resource, worker: { connection: {}, ...settings, key, kind, annotated: false } });
      }
    } else if (clients.length > 0) leaveOut('the pods run to completion and name no Worker Deployment');
    else if (containers.some(({ container }) => isTemporalItself(container))) leaveOut('the image is Temporal’s own');
    else if (unseen.length > 0) leaveOut(`the package does not show which variables are in ${unseen.join(' or ')}`);
    else if (containers.length > 0) leaveOut('no variable or mounted ConfigMap mentions Temporal');
    else if (!/ConfigMap|Secret/.test(resource.kind) && resource.text.includes('TEMPORAL_'))
      leaveOut('the pod template is not in the package');
  }
  return { found, others };
}

/** How many of the server and the Temporal namespace a container shows. */
function knownIn(settings: Settings | undefined): number {
  return [settings?.connection.hostPort, settings?.temporalNamespace].filter(Boolean).length;
}

function arePlacesApart(a: Settings, b: Settings): boolean {
  const differ = (one?: string, other?: string) => one !== undefined && other !== undefined && one !== other;
  return differ(a.connection.hostPort, b.connection.hostPort) || differ(a.temporalNamespace, b.temporalNamespace);
}

/** Several workloads may be one worker, and then an annotated one speaks for it. Two workers never share a key. */
function distinct(workers: readonly FoundWorker[], controllerKeys: readonly string[]): FoundWorker[] {
  const keys = new Set(controllerKeys);
  const places = new Set<string>();
  const holders = new Map<string, FoundWorker>();
  return [...workers]
    .sort((a, b) => Number(b.annotated) - Number(a.annotated))
    .flatMap((worker) => {
      const { annotated, connection, temporalNamespace, deploymentName } = worker;
      const place = JSON.stringify([connection.hostPort, temporalNamespace, deploymentName]);
      const holder = holders.get(worker.key);
      const isNamesake = keys.has(worker.key) && (annotated || !holder || !arePlacesApart(holder, worker));
      if (annotated || deploymentName === undefined ? isNamesake : places.has(place)) return [];
      let key = worker.key;
      for (let number = 2; keys.has(key); number++) key = `${worker.key}-${number}`;
      keys.add(key);
      places.add(place);
      holders.set(key, worker);
      return { ...worker, key };
    });
}
