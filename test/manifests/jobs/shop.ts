import { afterAll, beforeAll } from 'vitest';
import { ArgoApp } from '../../support/argocd.js';
import { cli } from '../../support/cli.js';
import { joinCluster } from '../../support/cluster.js';
import { ageLedger, NO_DELAYS, temporalSync } from '../../support/package.js';
import { startProxy } from '../../support/proxy.js';
import { startTemporal } from '../../support/temporal.js';

export const SWEEP = 'shop-temporal-sweep';

/** With it, Argo CD waits for the health of the last wave too. */
export const postSync = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'notify', annotations: { 'argocd.argoproj.io/hook': 'PostSync' } },
};

/** Joins the cluster and starts a Temporal server, for a file. The function that it gives sets up one Application on them. */
export function useShops() {
  const servers = {};
  beforeAll(async () => {
    [servers.cluster, servers.temporal] = await Promise.all([joinCluster(), startTemporal()]);
  });
  afterAll(() => Promise.all([servers.cluster.stop(), servers.temporal.stop()]));

  return async ({ onTestFinished }, { proxy: proxyOptions = {}, app: appOptions = () => ({}) } = {}) => {
    const [kube, ns] = await Promise.all([
      servers.cluster.namespace({ restricted: true }),
      servers.temporal.namespace(),
    ]);
    const proxy = await startProxy(ns.address, proxyOptions);
    onTestFinished(() => proxy.stop());
    const app = new ArgoApp(servers.cluster, {
      name: kube.name,
      namespace: kube.name,
      ...appOptions({ kube, ns, proxy }),
    });
    const temporalGitops = (...args: string[]) => cli(args, { env: { KUBECONFIG: kube.kubeconfig } });
    return {
      ...{ kube, ns, proxy, app, temporalGitops, cluster: servers.cluster },
      /** A second Application with the same destination. */
      otherApp: () => new ArgoApp(servers.cluster, { name: `${kube.name}-other`, namespace: kube.name }),
      /** The Worker Deployment of a worker's key. */
      deployment: (key = 'orders') => `${kube.name}/${key}`,
      /** A commit's files: a TemporalSync that takes its namespace from the Application, and any other objects. */
      files(workers: Record<string, object>, spec = {}, ...others: object[]) {
        const sync = {
          ...temporalSync({ name: ns.name, address: proxy.address }, workers, spec),
          metadata: { name: 'shop' },
        };
        return Object.fromEntries([sync, ...others].map((object, index) => [`${index}.json`, JSON.stringify(object)]));
      },
      sweep: () => kube.runCronJob(SWEEP),
      status: async () => JSON.parse((await temporalGitops('status', `${kube.name}/shop`, '-o', 'json')).stdout),
      ledger: async () => JSON.parse((await kube.get('ConfigMap', 'shop-temporal-ledger')).data['ledger.json']),
      events: async () =>
        (await kube.list('Event')).filter(({ involvedObject }) => involvedObject.name === 'shop-temporal-intent'),
      ageReading: () => ageLedger(kube),
    };
  };
}

export function secret(name: string, stringData: Record<string, string>) {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData };
}

export function controllerWorker({ ns, proxy }) {
  const apiVersion = 'temporal.io/v1alpha1';
  const { scaledownDelay, deleteDelay } = NO_DELAYS;
  const spec = {
    template: { spec: { containers: [{ name: 'worker', image: 'example.com/worker:v1' }] } },
    workerOptions: { connectionRef: { name: 'temporal' }, temporalNamespace: ns.name },
    rollout: { strategy: 'AllAtOnce' },
    sunset: { scaledownDelay, deleteDelay },
  };
  return [
    { apiVersion, kind: 'Connection', metadata: { name: 'temporal' }, spec: { hostPort: proxy.address } },
    { apiVersion, kind: 'WorkerDeployment', metadata: { name: 'orders' }, spec },
  ];
}
