import type { TestNamespace } from './namespace.js';
import { type Env, quickStart, type Running, start, waitForServer } from './process.js';
import { sleep, waitUntil } from './wait.js';
import { workerFiles } from './worker/build.js';
import type { Served } from './worker/workflows.js';
import { type Sdk, workerCommand } from './worker-sdks/index.js';

export interface WorkerOptions {
  deployment?: string;
  /** Without one, the worker is unversioned. */
  buildId?: string;
  /** By default, the deployment's name. */
  taskQueue?: string;
  /** Any TEMPORAL_ variable, or one of the worker's own, which test/README.md lists. */
  env?: Env;
}

function workerEnv(namespace: TestNamespace, { deployment, buildId, taskQueue, env }: WorkerOptions): Env {
  return {
    TEMPORAL_ADDRESS: namespace.address,
    TEMPORAL_NAMESPACE: namespace.name,
    TEMPORAL_DEPLOYMENT_NAME: deployment,
    TEMPORAL_WORKER_BUILD_ID: buildId,
    TASK_QUEUE: taskQueue,
    ...env,
  };
}

async function registered(namespace: TestNamespace, options: WorkerOptions) {
  const { deployment, buildId, taskQueue = deployment, env } = options;
  if (!deployment || !buildId) return true;
  const queues = (await namespace.describeVersion(deployment, buildId))?.versionTaskQueues ?? [];
  const hasItsQueues = queues.filter(({ name }) => name === taskQueue).length === (env?.ACTIVITIES_ONLY ? 1 : 2);
  return hasItsQueues && (await namespace.status(deployment, buildId)) && namespace.isPolled(deployment, buildId);
}

/** Runs a real SDK worker in this process, which is the cheap way, and waits until Temporal knows it. */
export async function startWorker(
  namespace: TestNamespace,
  options: WorkerOptions,
): Promise<{ stop(): Promise<void> }> {
  const [{ createWorker }, { bundle }] = await Promise.all([import('./worker/create.js'), workerFiles()]);
  const worker = await createWorker(workerEnv(namespace, options), bundle);
  await waitUntil('the worker to poll', () => registered(namespace, options));
  return worker;
}

/** The same worker as a child process, for tests that kill it. Or that of another SDK. */
export async function spawnWorker(namespace: TestNamespace, options: WorkerOptions & { sdk?: Sdk }): Promise<Running> {
  const env = { ...quickStart, ...workerEnv(namespace, options) };
  const [command, ...args] = await workerCommand(options.sdk);
  const worker = start(command, args, { env });
  await waitForServer('the worker', worker, () => worker.output.stdout !== '' && registered(namespace, options));
  return worker;
}

export interface Stream {
  /** The workflows that have completed so far. */
  completed: (Served & { workflowType: string })[];
  /** Starts no more, and returns every result. Throws unless every workflow completed. */
  finish(timeout?: number): Promise<Stream['completed']>;
}

/** Starts a workflow every `interval` ms, of each type in turn, with at most `maxOpen` open and `max` in all. */
export function startStream(
  namespace: TestNamespace,
  taskQueue: string,
  { workflowTypes = ['pinnedShort', 'autoUpgradeShort'], interval = 500, maxOpen = 10, max = 1000 } = {},
): Stream {
  const completed: Stream['completed'] = [];
  const failures: string[] = [];
  const open = new Set<string>();
  let finishing = false;

  async function execute(workflowType: string) {
    const workflowId = `${workflowType}-${crypto.randomUUID()}`;
    open.add(workflowId);
    try {
      const served = await namespace.client.workflow.execute(workflowType, { workflowId, taskQueue });
      completed.push({ workflowType, ...served });
    } catch (error) {
      failures.push(`${workflowId}: ${error}`);
    }
    open.delete(workflowId);
  }

  const starting = (async () => {
    for (let started = 0; !finishing && started < max; await sleep(interval)) {
      if (open.size < maxOpen) void execute(workflowTypes[started++ % workflowTypes.length] as string);
    }
  })();

  return {
    completed,
    async finish(timeout = 90_000) {
      finishing = true;
      await starting;
      await waitUntil('the stream to end', () => open.size === 0, { timeout }).catch(() => {
        failures.push(...[...open].map((workflowId) => `${workflowId}: still open`));
      });
      if (failures.length > 0) throw new Error(`Not every workflow completed:\n${failures.join('\n')}`);
      return completed;
    },
  };
}
