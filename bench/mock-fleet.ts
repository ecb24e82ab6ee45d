import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { type MockKubernetes, startMockKubernetes } from '../test/support/cluster/mock.js';
import type { KubeObject } from '../test/support/cluster/mock-objects.js';
import { temporalSync } from '../test/support/package.js';
import { peakOf } from './measure.js';
import { renderOffline, runSweep } from './mock-sweep.js';
import { type MockTemporal, type MockVersion, startMockTemporal } from './mock-temporal.js';
import { deploymentOf, names } from './server.js';

export interface Shape {
  workers: number;
  /** Managed workers have a Deployment and a ConfigMap in the cluster for each version. */
  managed: boolean;
  /** For each worker. The newest is Current, and the rest are Drained and have no pods. */
  versions: number;
  /** How many of each worker's oldest versions are past their delays. */
  prunable: number;
  /** How many Temporal namespaces the workers are spread over. */
  temporalNamespaces: number;
}

export interface MockFleet {
  temporal: MockTemporal;
  kubernetes: MockKubernetes;
  /** Runs the sweep's Job, checks that exactly the prunable versions are gone, and gives its peak memory in MB. */
  sweep(): Promise<number>;
}

const GROUP = 'temporal-gitops.dev';
const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

/** The default delays stop a version's pods an hour after it drains, and delete it a day later. */
function historyOf({ versions, prunable }: Shape): MockVersion[] {
  return names('v', versions).map((buildId, index) => {
    const createdAt = Date.now() - (index < prunable ? 72 : 6) * HOUR + index * MINUTE;
    return { buildId, createdAt, drainedAt: index < versions - 1 ? createdAt + MINUTE : undefined };
  });
}

function templatesOf(name: string): object[] {
  const metadata = { name, namespace: 'shop', labels: { app: name } };
  const container = {
    name: 'main',
    image: `registry.example.com/${name}:1.4.2`,
    envFrom: [{ configMapRef: { name } }],
    resources: { requests: { cpu: '100m', memory: '128Mi' } },
  };
  const template = { metadata: { labels: { app: name } }, spec: { containers: [container] } };
  return [
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { ...metadata, annotations: { [`${GROUP}/worker`]: name } },
      spec: { replicas: 1, selector: { matchLabels: { app: name } }, template },
    },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { LOG_LEVEL: 'info', QUEUE: name } },
  ];
}

const namespaceAt = (index: number, { temporalNamespaces }: Shape) => `shop-${index % temporalNamespaces}`;

function render(address: string, keys: string[], shape: Shape): Promise<KubeObject[]> {
  const own = shape.managed ? { external: undefined, buildId: `v${shape.versions}` } : {};
  const workers = keys.map((key, index) => {
    const temporalNamespace = namespaceAt(index, shape);
    return [key, { ...own, temporalNamespace }];
  });
  const sync = temporalSync({ name: 'shop', address }, Object.fromEntries(workers), { defaults: undefined });
  return renderOffline([sync, ...(shape.managed ? keys.flatMap(templatesOf) : [])]);
}

const markOf = ({ metadata }: KubeObject, mark: string): string => metadata.annotations?.[`${GROUP}/${mark}`];
const isCopy = (object: KubeObject) => markOf(object, 'build-id') !== undefined;

/** What a render of an earlier build would have left in the cluster, made from the Current build's copy. */
function copyFor(current: KubeObject, { buildId, drainedAt }: MockVersion): KubeObject {
  const place = ['server', 'temporal-namespace', 'deployment-name'].map((mark) => markOf(current, mark));
  const hash = createHash('sha256').update(JSON.stringify([...place, buildId]));
  const text = JSON.stringify(current)
    .replaceAll(new RegExp(`(?<=["-])${markOf(current, 'build-id')}(?=["-])`, 'g'), buildId)
    .replaceAll(current.metadata.labels[`${GROUP}/version`], hash.digest('hex').slice(0, 16));
  const copy = JSON.parse(text);
  if (copy.kind !== 'Deployment') return copy;
  const replicas = drainedAt === undefined ? 1 : 0;
  return { ...copy, spec: { ...copy.spec, replicas }, status: { replicas, readyReplicas: replicas } };
}

function checkLeft({ temporal, kubernetes }: Omit<MockFleet, 'sweep'>, keys: string[], shape: Shape): void {
  const kept = names('v', shape.versions).slice(shape.prunable);
  for (const name of keys.map(deploymentOf)) {
    const builds = temporal.deployments.get(name).map(({ buildId }) => buildId);
    assert.deepEqual(builds, kept, `${name} has the wrong versions`);
  }
  for (const plural of shape.managed ? ['deployments', 'configmaps'] : []) {
    const builds = new Map(keys.map((key) => [deploymentOf(key), []]));
    for (const copy of kubernetes.objects(plural).filter(isCopy)) {
      builds.get(markOf(copy, 'deployment-name')).push(markOf(copy, 'build-id'));
    }
    for (const [name, left] of builds) assert.deepEqual(left, kept, `${name} has the wrong ${plural}`);
  }
}

/** Starts both mocks, and fills them as if a package of this shape had been synced once for each version. */
export async function withMockFleet<T>(shape: Shape, use: (fleet: MockFleet) => Promise<T>): Promise<T> {
  const [temporal, kubernetes] = await Promise.all([startMockTemporal(), startMockKubernetes()]);
  try {
    const keys = names('w', shape.workers);
    const history = historyOf(shape);
    const rendered = await render(temporal.address, keys, shape);
    for (const [index, key] of keys.entries()) {
      temporal.deployments.set(deploymentOf(key), [...history]);
      temporal.homes.set(deploymentOf(key), namespaceAt(index, shape));
    }
    for (const object of rendered) {
      const objects = isCopy(object) ? history.map((version) => copyFor(object, version)) : [object];
      for (const each of objects) kubernetes.add(each);
    }
    async function sweep() {
      const peak = peakOf(await runSweep(kubernetes));
      checkLeft({ temporal, kubernetes }, keys, shape);
      return peak;
    }
    return await use({ temporal, kubernetes, sweep });
  } finally {
    temporal.stop();
    kubernetes.stop();
  }
}
