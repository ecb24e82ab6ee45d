// A trial is a whole rollout of v2, with real workers under a steady stream of orders, seen as a user would see it.
import { afterAll, type TestContext } from 'vitest';
import { type Orders, startOrders } from '../../../support/orders.js';
import { ORDERS, Repo, TAKE_OVER } from '../../../support/package.js';
import type { Env } from '../../../support/process.js';
import { missing } from '../../../support/programs.js';
import { atFullSize, IS_FULL_SIZE } from '../../../support/size.js';
import { startTemporal, type TestNamespace, waitUntil } from '../../../support/temporal.js';
import { spawnWorker, startWorker, type WorkerOptions } from '../../../support/worker.js';
import type { Sdk } from '../../../support/worker-sdks/index.js';

export interface Variant {
  sdk: Sdk;
  workflowType: string;
}

const HAS_OTHER_SDKS = IS_FULL_SIZE && !missing('python3', 'go');
let cases = 0;

/** The ways to run one case. Cases take turns in which versioning behaviour they always run, and with which SDK. */
export function variants(): Variant[] {
  const [one, other] = cases++ % 2 ? ['autoUpgradeOrder', 'pinnedOrder'] : ['pinnedOrder', 'autoUpgradeOrder'];
  const others: Variant[] = [
    { sdk: 'Python', workflowType: one },
    { sdk: 'Go', workflowType: other },
  ];
  return [
    { sdk: 'TypeScript', workflowType: one },
    ...atFullSize<Variant>({ sdk: 'TypeScript', workflowType: other }),
    ...(HAS_OTHER_SDKS ? others : []),
  ];
}

/** Starts a server for a file of trials. Nothing is deleted there, and its own timers forget no worker on a busy machine. */
export async function trialServer() {
  const dynamicConfig = { 'matching.PollerHistoryTTL': undefined, 'matching.longPollExpirationInterval': '20s' };
  const temporal = await startTemporal({ dynamicConfig });
  afterAll(() => temporal.stop());
  return temporal;
}

export function analysed(pauseDuration: string, percentages = [50], analysis = {}) {
  const steps = percentages.map((rampPercentage) => ({ rampPercentage, pauseDuration }));
  return { strategy: 'Progressive', steps, analysis };
}

/** The external worker `orders`, in a Temporal namespace of its own. Whatever it starts ends with the test. */
export class Trial {
  readonly repo: Repo;

  constructor(
    readonly ns: TestNamespace,
    private readonly context: TestContext,
    private readonly variant: Variant,
  ) {
    this.repo = new Repo(ns);
  }

  async start(options: WorkerOptions): Promise<void> {
    const { sdk } = this.variant;
    if (sdk === 'TypeScript') {
      const worker = await startWorker(this.ns, options);
      this.context.onTestFinished(() => worker.stop());
    } else {
      const worker = await spawnWorker(this.ns, { ...options, sdk });
      this.context.onTestFinished(async () => void (await worker.kill('SIGKILL')));
    }
  }

  /** Starts both builds, and makes v1 Current. Only v2 has the variables in `ofNew`. */
  async startBuilds(ofNew: Env = {}, ofBoth: Env = {}): Promise<void> {
    await Promise.all([
      this.start({ deployment: ORDERS, buildId: 'v1', env: ofBoth }),
      this.start({ deployment: ORDERS, buildId: 'v2', env: { ...ofBoth, ...ofNew } }),
    ]);
    await this.ns.setCurrent(ORDERS, 'v1');
  }

  stream(orders: Orders = {}, taskQueue = ORDERS): void {
    const stream = startOrders(this.ns, taskQueue, { workflowType: this.variant.workflowType, ...orders });
    this.context.onTestFinished(stream.stop);
  }

  /** Starts auto-upgrade runs that then sleep, and waits until each has completed a task. */
  async openIdle(count: number) {
    const { workflow } = this.ns.client;
    const start = (_, index: number) =>
      workflow.start('autoUpgradeIdle', { workflowId: `idle-${index}`, taskQueue: ORDERS });
    const runs = await Promise.all(Array.from({ length: count }, start));
    const query = "WorkflowType = 'autoUpgradeIdle' AND TemporalWorkerDeployment IS NOT NULL";
    await waitUntil('the runs to sleep', async () => (await workflow.count(query)).count === count);
    return runs;
  }

  /** Commits v2, and stays with its rollout to the end. */
  rollOut(rollout: object) {
    return this.repo.commit({ orders: { buildId: 'v2', ...TAKE_OVER, rollout } }).sync('--wait', '--timeout', '5m');
  }
}
