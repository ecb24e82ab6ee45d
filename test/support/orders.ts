import type { WorkflowOptions } from '@temporalio/client';
import type { TestNamespace } from './namespace.js';
import type { Env } from './process.js';
import { sleep } from './wait.js';
import type { Order } from './worker/workflows.js';
import { type Sdk, workerCommand } from './worker-sdks/index.js';

export interface Orders {
  workflowType?: string;
  /** Milliseconds from one start to the next. */
  interval?: number;
  orderOf?(index: number): Order;
  options?: Partial<WorkflowOptions>;
}

/** Starts orders at a fixed rate until `stop`, as customers would: whether or not the earlier ones have ended. */
export function startOrders(ns: TestNamespace, taskQueue: string, orders: Orders = {}): { stop(): Promise<void> } {
  const { workflowType = 'pinnedOrder', interval = 500, orderOf = () => ({}), options } = orders;
  let isOver = false;
  const running = (async () => {
    for (let index = 0; !isOver; index++) {
      const start = { workflowId: `${taskQueue}-${index}`, taskQueue, args: [orderOf(index)], ...options };
      // A busy server may refuse a start, and the stream goes on without it.
      await Promise.all([ns.client.workflow.start(workflowType, start).catch(() => {}), sleep(interval)]);
    }
  })();
  return {
    stop() {
      isOver = true;
      return running;
    },
  };
}

interface Build {
  tag: string;
  rollout: object;
  env?: Env;
  sdk?: Sdk;
}

/** A package with one managed worker, on the task queue `orders`. Everything but its rollout is left at the default. */
export async function ordersPackage(ns: TestNamespace, { tag, rollout, env, sdk }: Build) {
  const variables = { TEMPORAL_ADDRESS: ns.address, TEMPORAL_NAMESPACE: ns.name, TASK_QUEUE: 'orders', ...env };
  const container = {
    name: 'worker',
    image: `example.com/worker:${tag}`,
    command: await workerCommand(sdk),
    env: Object.entries(variables).map(([name, value]) => ({ name, value })),
  };
  const labels = { app: 'orders' };
  const deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'orders', annotations: { 'temporal-gitops.dev/worker': 'orders' } },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers: [container] } } },
  };
  const sync = {
    apiVersion: 'temporal-gitops.dev/v1alpha1',
    kind: 'TemporalSync',
    metadata: { name: 'shop' },
    spec: {
      image: 'example.com/temporal-gitops:test',
      connections: { default: { hostPort: ns.address } },
      workers: { orders: { temporalNamespace: ns.name, rollout } },
    },
  };
  return { 'orders.yaml': JSON.stringify(deployment), 'sync.yaml': JSON.stringify(sync) };
}
