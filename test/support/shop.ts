import { ArgoApp } from './argocd.js';
import type { KubeNamespace } from './cluster/namespace.js';
import type { TestCluster } from './cluster.js';
import type { TestNamespace } from './namespace.js';
import { type Orders, startOrders } from './orders.js';
import type { Env } from './process.js';
import { waitUntil } from './wait.js';
import { type Sdk, workerCommand } from './worker-sdks/index.js';

interface Options {
  rollout: object;
  sdk?: Sdk;
}

const PATIENT = { timeout: 400_000 };

/** A package with the managed worker `orders`. All but its rollout is left at the default. Builds go by their image tags. */
export class Shop {
  private orders?: { stop(): Promise<void> };

  private constructor(
    readonly kube: KubeNamespace,
    readonly ns: TestNamespace,
    private readonly app: ArgoApp,
    private readonly options: Options,
  ) {}

  /** Deploys v1, which becomes Current at once. */
  static async open(cluster: TestCluster, ns: TestNamespace, options: Options): Promise<Shop> {
    const kube = await cluster.namespace();
    const shop = new Shop(kube, ns, new ArgoApp(cluster, { name: kube.name, namespace: kube.name }), options);
    await shop.deploy('v1');
    return shop;
  }

  /** Commits a build, and syncs it. */
  async deploy(tag: string, env: Env = {}): Promise<void> {
    const { ns, options } = this;
    const variables = { TEMPORAL_ADDRESS: ns.address, TEMPORAL_NAMESPACE: ns.name, TASK_QUEUE: 'orders', ...env };
    const container = {
      name: 'worker',
      image: `example.com/worker:${tag}`,
      command: await workerCommand(options.sdk),
      env: Object.entries(variables).map(([name, value]) => ({ name, value })),
    };
    const labels = { app: 'orders' };
    const template = { metadata: { labels }, spec: { containers: [container] } };
    const deployment = {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'orders', annotations: { 'temporal-gitops.dev/worker': 'orders' } },
      spec: { selector: { matchLabels: labels }, template },
    };
    const sync = {
      apiVersion: 'temporal-gitops.dev/v1alpha1',
      kind: 'TemporalSync',
      metadata: { name: 'shop' },
      spec: {
        image: 'example.com/temporal-gitops:test',
        connections: { default: { hostPort: ns.address } },
        workers: { orders: { temporalNamespace: ns.name, rollout: options.rollout } },
      },
    };
    await this.app.deploy({ 'orders.yaml': JSON.stringify(deployment), 'sync.yaml': JSON.stringify(sync) }, PATIENT);
  }

  get deployment(): string {
    return `${this.kube.name}/orders`;
  }

  startOrders(orders?: Orders): void {
    this.orders = startOrders(this.ns, 'orders', orders);
  }

  async stopOrders(): Promise<void> {
    await this.orders?.stop();
  }

  /** Every start of that build's worker. */
  containersOf(tag: string) {
    return this.kube.runs({ app: 'orders' }).filter(({ pod }) => pod.spec?.containers[0]?.image?.endsWith(`:${tag}`));
  }

  /** Waits until that build has completed an order. */
  async served(tag: string): Promise<void> {
    const query = `TemporalWorkerDeploymentVersion STARTS_WITH '${this.deployment}:${tag}-' AND ExecutionStatus = 'Completed'`;
    await waitUntil(`${tag} to serve`, async () => (await this.ns.client.workflow.count(query)).count);
  }

  /** Waits until no build is ramping, and says which is Current then. */
  rampEnded(): Promise<string> {
    const current = async () => {
      const { ramping, current } = await this.ns.routing(this.deployment);
      return ramping ? undefined : current?.split('-')[0];
    };
    return waitUntil('the ramp to end', current, PATIENT).catch(async (error) => {
      const status = await this.kube.get('ConfigMap', 'shop-temporal-status');
      throw new Error(`${error.message}. ${status?.metadata.annotations['temporal-gitops.dev/health-message']}`);
    });
  }

  async close(): Promise<void> {
    await this.stopOrders();
    await this.kube.deleteWorkloads();
  }
}
