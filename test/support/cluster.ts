import { randomBytes } from 'node:crypto';
import { KubeApi } from './cluster/api.js';
import { startControlPlane, writeKubeconfig } from './cluster/control-plane.js';
import { startKubelet } from './cluster/kubelet.js';
import { KubeNamespace } from './cluster/namespace.js';
import { canUnshare, launchMounted, launchRewritten } from './cluster/sandbox.js';
import { missing } from './programs.js';
import { waitUntil } from './wait.js';

export interface TestCluster {
  api: KubeApi;
  /** The administrator's. */
  kubeconfig: string;
  /** Creates a namespace, with a new name unless given one. `restricted` enforces that pod security standard. */
  namespace(options?: { name?: string; restricted?: boolean }): Promise<KubeNamespace>;
  /** Helpers for a namespace that something else created. */
  existing(name: string): KubeNamespace;
  stop(): Promise<void>;
}

export interface ClusterOptions {
  /** Let CronJobs fire by the clock. Off by default, so that a sweep runs only when the test says. */
  cron?: boolean;
  /** Install the worker controller's kinds and KEDA's ScaledObject. On by default. */
  crds?: boolean;
}

/** For `describe.skipIf(noCluster())`. In CI it throws instead. */
export const noCluster = (): boolean => missing('etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl');

/** Starts a real control plane, whose Pods run as local processes. */
export async function startCluster({ cron = false, crds = true }: ClusterOptions = {}): Promise<TestCluster> {
  const controlPlane = await startControlPlane({ cron, crds });
  const cluster = withKubelet(controlPlane.api, { prefix: 'test', isOurs: () => true });
  return { ...cluster, stop: () => cluster.stop().finally(controlPlane.stop) };
}

/** Joins the control plane that the test files share. The file sees only the Pods of the namespaces that it makes. */
export async function joinCluster(): Promise<TestCluster> {
  const response = await fetch(process.env.SHARED_CLUSTER ?? '');
  if (!response.ok) throw new Error(await response.text());
  const api = new KubeApi(await response.json());
  const prefix = `test-${randomBytes(3).toString('hex')}`;
  const isOurs = (namespace: string) => namespace.startsWith(`${prefix}-`);
  const cluster = withKubelet(api, { prefix, isOurs });
  async function stop() {
    const names = (await api.list('Namespace')).map(({ metadata }) => metadata?.name ?? '');
    await Promise.all(names.filter(isOurs).map((name) => cluster.existing(name).deleteWorkloads()));
  }
  return { ...cluster, stop: () => stop().finally(cluster.stop) };
}

function withKubelet(api: KubeApi, { prefix, isOurs }): TestCluster {
  const kubelet = startKubelet(api, canUnshare() ? launchMounted : launchRewritten, isOurs);
  const existing = (name: string) => new KubeNamespace(name, api, kubelet.runs);
  let count = 0;
  return {
    api,
    kubeconfig: writeKubeconfig(api.access),
    existing,
    async namespace({ name = `${prefix}-${++count}`, restricted = false } = {}) {
      const labels = restricted ? { 'pod-security.kubernetes.io/enforce': 'restricted' } : {};
      await api.create('Namespace', undefined, { metadata: { name, labels } });
      await waitUntil(`namespace ${name}`, () => api.get('ServiceAccount', name, 'default'));
      return existing(name);
    },
    async stop() {
      await kubelet.stop();
    },
  };
}
