import type { WorkflowOptions } from '@temporalio/client';
import type { TestNamespace } from './namespace.js';
import { sleep } from './wait.js';
import type { Order } from './worker/workflows.js';

export interface Orders {
  workflowType?: string;
  /** Milliseconds from one start to the next. */
  interval?: number;
  orderOf?(index: number): Order;
  options?: Partial<WorkflowOptions>;
}

/** Starts orders at a fixed rate until `stop`, as customers would: whether or not the earlier ones have ended. */
export function startOrders(ns: TestNamespace, taskQueue: string, orders: Orders = {}): { stop(): Promise<void> } {
  const { workflowType = 'pinnedOrder', interval = 1000, orderOf = () => ({}), options } = orders;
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
