import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { parse } from 'yaml';
import { ArgoApp } from '../../../support/argocd.js';
import { joinCluster } from '../../../support/cluster.js';
import { NO_DELAYS, temporalSync } from '../../../support/package.js';
import { root } from '../../../support/paths.js';
import { startTemporal } from '../../../support/temporal.js';
import { waitUntil } from '../../../support/wait.js';

export const OURS = 'temporal-gitops.dev/sync';
export const PATIENT = { timeout: 300_000, interval: 1000 };
const BUILD = 'temporal.io/build-id';
const KINDS = ['Deployment', 'HorizontalPodAutoscaler', 'ScaledObject', 'PodDisruptionBudget', 'ConfigMap', 'Service'];

const read = (name: string) => readFileSync(join(root, 'test/kinds/worker/managed/chart', name), 'utf8');
const templates = readdirSync(join(root, 'test/kinds/worker/managed/chart/templates')).map(
  (name) => `templates/${name}`,
);
const chart = Object.fromEntries(['Chart.yaml', ...templates].map((name) => [name, read(name)]));

/** The image tag that a build ID starts with. Tests name builds by it. */
export const tagOf = (buildId: string) => buildId.split('-')[0];

/** Joins the cluster and starts a Temporal server, for a file. The function that it gives makes room for one installation. */
export function useInstallations(cap = 10) {
  const servers = {};
  beforeAll(async () => {
    const dynamicConfig = { 'matching.maxVersionsInDeployment': cap };
    [servers.cluster, servers.temporal] = await Promise.all([joinCluster(), startTemporal({ dynamicConfig })]);
  });
  afterAll(() => Promise.all([servers.cluster.stop(), servers.temporal.stop()]));

  return async ({ onTestFinished }) => {
    const [kube, ns] = await Promise.all([servers.cluster.namespace(), servers.temporal.namespace()]);
    // Workers that were left polling would slow the other tests.
    onTestFinished(() => kube.deleteWorkloads());
    return new Installation(
      servers.temporal,
      kube,
      ns,
      new ArgoApp(servers.cluster, { name: kube.name, namespace: kube.name }),
      cap,
    );
  };
}

/** The chart in ./chart, in one Kubernetes namespace and one Temporal namespace. */
class Installation {
  constructor(
    readonly temporal,
    readonly kube,
    readonly ns,
    readonly app: ArgoApp,
    readonly cap: number,
  ) {}

  get deployment() {
    return `${this.kube.name}/orders`;
  }

  /** A commit: the chart's values, with `worker` as the worker's entry. No delays, and one drained version kept. */
  files({ worker = {}, address = this.ns.address, engine = 'argocd', ...values }) {
    const entry = { ...worker, sunset: { ...NO_DELAYS, keep: 1, maxVersions: this.cap, ...worker.sunset } };
    const workers = values.versioned === false ? {} : { orders: entry };
    const { spec } = temporalSync({ name: this.ns.name, address }, {}, { engine, workers });
    return { ...chart, 'values.yaml': JSON.stringify({ ...parse(read('values.yaml')), ...values, sync: spec }) };
  }

  /** A commit with the same connection and nothing else. */
  withoutWorkers({ address = this.ns.address }) {
    const sync = { ...temporalSync({ name: this.ns.name, address }, {}), metadata: { name: 'shop' } };
    return { 'sync.yaml': JSON.stringify(sync) };
  }

  deploy(values) {
    return this.app.deploy(this.files(values), PATIENT);
  }

  sync(values) {
    return this.app.sync({ ...PATIENT, revision: this.app.commit(this.files(values)) });
  }

  sweep() {
    return this.kube.runCronJob('shop-temporal-sweep');
  }

  /** Sweeps, as the clock would, until `done`. None may fail. */
  async sweepUntil(what: string, done: () => Promise<unknown>) {
    const failures: string[] = [];
    const step = async () => {
      if (await done()) return true;
      const { succeeded, logs } = await this.sweep();
      if (!succeeded) failures.push(logs);
      return !succeeded || done();
    };
    await waitUntil(what, step, { ...PATIENT, interval: 3000 });
    if (failures.length > 0) throw new Error(`A sweep failed:\n${failures[0]}`);
  }

  /** Temporal's records, such as `{ v1: 'Drained', v2: 'Current' }`. */
  async versions() {
    const versions = Object.entries(await this.ns.versions(this.deployment));
    return Object.fromEntries(versions.map(([buildId, status]) => [tagOf(buildId), status]));
  }

  /** Everything of the chart's kinds but the Jobs' own records, by tag for copies and else under `unversioned`. */
  async objects(kinds = KINDS) {
    const all = (await Promise.all(kinds.map((kind) => this.kube.list(kind)))).flat();
    const grouped = {};
    for (const object of all.filter(({ metadata }) => !/^(shop-temporal-|kube-root-ca)/.test(metadata.name))) {
      const tag = tagOf(object.metadata.labels?.[BUILD] ?? 'unversioned');
      grouped[tag] = [...(grouped[tag] ?? []), object];
    }
    return grouped;
  }

  /** `objects` in words, such as `{ v1: ['Deployment orders x0', 'ConfigMap settings'] }`. */
  async inventory() {
    const describe = ({ kind, metadata, spec }) => {
      const source = metadata.annotations?.['temporal-gitops.dev/source'] ?? metadata.name;
      return `${kind} ${source}${kind === 'Deployment' ? ` x${spec.replicas}` : ''}`;
    };
    return Object.fromEntries(Object.entries(await this.objects()).map(([tag, list]) => [tag, list.map(describe)]));
  }

  async copy(tag: string, kind = 'Deployment') {
    return (await this.objects([kind]))[tag]?.[0];
  }

  async buildId(tag: string) {
    return (await this.copy(tag)).metadata.labels[BUILD];
  }

  async isAtZero(tag: string) {
    return (await this.copy(tag)).spec.replicas === 0;
  }

  async drained(tag: string) {
    await waitUntil(`${tag} to drain`, async () => (await this.versions())[tag] === 'Drained', PATIENT);
  }

  async pin(tag: string) {
    return this.ns.startPinned(this.deployment, await this.buildId(tag), { taskQueue: 'orders' });
  }

  /** Every write that a Job has made so far, oldest Job first. */
  writes() {
    return this.kube.runs({ [OURS]: 'shop' }).flatMap(({ pod, output }) =>
      output.stderr
        .split('\n')
        .slice(0, -1)
        .filter((line) => line.startsWith('{'))
        .map((line) => ({ ...JSON.parse(line), phase: pod.metadata.labels['app.kubernetes.io/component'] }))
        .filter(({ action, error }) => action && !error),
    );
  }

  /** The reasons of the writes for one build. */
  history(tag: string) {
    return this.writes().flatMap(({ buildId = '', reason }) => (tagOf(buildId) === tag ? [reason] : []));
  }
}

/** Ends a waiting workflow, and says which build served it and with what configuration. */
export async function finish(handle) {
  await handle.signal('finish');
  const { buildId, config } = await handle.result();
  return { tag: tagOf(buildId), config };
}

/** Waits until a stream's latest workflow was served by this build. */
export function served(stream, tag: string) {
  return waitUntil(`${tag} to serve`, () => tagOf(stream.completed.at(-1)?.buildId ?? '') === tag, PATIENT);
}
