import { Client, type Connection, isGrpcServiceError } from '@temporalio/client';
import { sleep, waitUntil } from './wait.js';

const statuses = ['Unspecified', 'Inactive', 'Current', 'Ramping', 'Draining', 'Drained', 'Created'] as const;
export type Status = (typeof statuses)[number];

const NOT_FOUND = 5;
const VERSIONED = 2;

function undefinedIfNotFound(error: unknown): undefined {
  if (isGrpcServiceError(error) && error.code === NOT_FOUND) return undefined;
  throw error;
}

/** Sets up and reads worker versions in one Temporal namespace. A task queue defaults to the deployment's name. */
export class TestNamespace {
  readonly client: Client;
  readonly service: Connection['workflowService'];

  constructor(
    readonly name: string,
    readonly address: string,
    private readonly connection: Connection,
    private readonly pollers: Set<() => void>,
  ) {
    this.client = new Client({ connection, namespace: name });
    this.service = connection.workflowService;
  }

  /** Keeps a fake poller on the workflow queue until `stop`. A task that it is handed times out. */
  async poll(deployment: string, buildId: string, { taskQueue = deployment } = {}): Promise<{ stop(): void }> {
    const abort = new AbortController();
    const stop = () => {
      abort.abort();
      this.pollers.delete(stop);
    };
    this.pollers.add(stop);
    const request = {
      namespace: this.name,
      identity: `poller-${buildId}@${deployment}`,
      taskQueue: { name: taskQueue, kind: 1 },
      deploymentOptions: { deploymentName: deployment, buildId, workerVersioningMode: VERSIONED },
    };
    let refusal: unknown;
    void (async () => {
      while (!abort.signal.aborted) {
        // The client never removes its listener from a signal, so each call gets one of its own.
        const signal = AbortSignal.any([abort.signal]);
        const once = () => this.connection.withAbortSignal(signal, () => this.service.pollWorkflowTaskQueue(request));
        await this.connection.withDeadline(Date.now() + 70_000, once).catch((error) => {
          refusal = error;
          return sleep(250);
        });
      }
    })();
    try {
      await waitUntil(`${deployment}:${buildId} to register`, async () => {
        const version = await this.describeVersion(deployment, buildId);
        const polled = version?.versionTaskQueues.some(({ name }) => name === taskQueue);
        if (polled && (await this.status(deployment, buildId))) return true;
        if (refusal) throw refusal;
      });
    } catch (error) {
      stop();
      throw error;
    }
    return { stop };
  }

  /** Makes an Inactive version by one poll. Temporal remembers the poller for a while: see `waitUnpolled`. */
  async register(deployment: string, buildId: string, options?: { taskQueue?: string }): Promise<void> {
    (await this.poll(deployment, buildId, options)).stop();
  }

  /** Registers each build and makes it Current in turn. Returns once all but the last are Drained. */
  async history(deployment: string, buildIds: readonly string[], options?: { taskQueue?: string }): Promise<void> {
    for (const buildId of buildIds) {
      await this.register(deployment, buildId, options);
      await this.setCurrent(deployment, buildId);
    }
    for (const buildId of buildIds.slice(0, -1)) await this.waitForStatus(deployment, buildId, 'Drained');
  }

  /** Makes a Drained version that was once Current, and leaves Current as it was. */
  async drained(deployment: string, buildId: string, options?: { taskQueue?: string }): Promise<void> {
    const { current } = await this.routing(deployment);
    await this.history(deployment, [buildId], options);
    await this.setCurrent(deployment, current);
    await this.waitForStatus(deployment, buildId, 'Drained');
  }

  /** With no build, unsets Current. */
  async setCurrent(deployment: string, buildId = ''): Promise<void> {
    const request = { ...(await this.asManager(deployment)), buildId, ignoreMissingTaskQueues: true };
    await this.service.setWorkerDeploymentCurrentVersion(request);
  }

  /** With no build, clears the ramp. */
  async setRamping(deployment: string, buildId = '', percentage = 0): Promise<void> {
    const request = { ...(await this.asManager(deployment)), buildId, percentage, ignoreMissingTaskQueues: true };
    await this.service.setWorkerDeploymentRampingVersion(request);
  }

  /** With no identity, clears the manager. */
  async setManager(deployment: string, managerIdentity = ''): Promise<void> {
    await this.service.setWorkerDeploymentManager({ ...(await this.asManager(deployment)), managerIdentity });
  }

  /** Starts a workflow pinned by override, and waits until counts see it. With no worker it stays open until terminated. */
  async startPinned(
    deployment: string,
    buildId: string,
    { taskQueue = deployment, workflowType = 'pinnedWait', ...options } = {},
  ) {
    const workflowId = `pinned-${crypto.randomUUID()}`;
    const versioningOverride = { pinnedTo: { deploymentName: deployment, buildId } };
    const handle = await waitUntil(`${buildId} to accept a pinned workflow`, () =>
      this.client.workflow.start(workflowType, { workflowId, taskQueue, versioningOverride, ...options }),
    );
    const query = `WorkflowId = '${workflowId}'`;
    await waitUntil(`${workflowId} to be visible`, async () => (await this.client.workflow.count(query)).count);
    return handle;
  }

  /** The raw WorkerDeploymentInfo, or undefined on NOT_FOUND. */
  async describe(deployment: string) {
    const request = { namespace: this.name, deploymentName: deployment };
    return (await this.service.describeWorkerDeployment(request).catch(undefinedIfNotFound))?.workerDeploymentInfo;
  }

  /** The raw response, or undefined on NOT_FOUND. */
  describeVersion(deployment: string, buildId: string) {
    const request = { namespace: this.name, deploymentVersion: { deploymentName: deployment, buildId } };
    return this.service.describeWorkerDeploymentVersion(request).catch(undefinedIfNotFound);
  }

  /** Such as `{ v1: 'Drained', v2: 'Current' }`. A version that the list has as Draining is asked itself: see test/README.md. */
  async versions(deployment: string): Promise<Record<string, Status>> {
    const summaries = (await this.describe(deployment))?.versionSummaries ?? [];
    const entries = summaries.map(async ({ deploymentVersion: { buildId }, status }) => {
      const own = statuses[status] === 'Draining' ? await this.describeVersion(deployment, buildId) : undefined;
      return [
        buildId,
        statuses[own?.workerDeploymentVersionInfo.status] === 'Drained' ? 'Drained' : statuses[status ?? 0],
      ];
    });
    return Object.fromEntries(await Promise.all(entries));
  }

  async status(deployment: string, buildId: string): Promise<Status | undefined> {
    return (await this.versions(deployment))[buildId];
  }

  async routing(deployment: string) {
    const info = await this.describe(deployment);
    return {
      current: info?.routingConfig?.currentDeploymentVersion?.buildId || undefined,
      ramping: info?.routingConfig?.rampingDeploymentVersion?.buildId || undefined,
      percentage: info?.routingConfig?.rampingVersionPercentage ?? 0,
      manager: info?.managerIdentity || undefined,
    };
  }

  async waitForStatus(deployment: string, buildId: string, status: Status): Promise<void> {
    const reached = async () => (await this.status(deployment, buildId)) === status;
    await waitUntil(`${deployment}:${buildId} to be ${status}`, reached);
  }

  /** Waits until Temporal has forgotten the pollers of these builds, or of all. Only then can they be deleted. */
  async waitUnpolled(deployment: string, ...buildIds: string[]): Promise<void> {
    for (const buildId of buildIds.length > 0 ? buildIds : Object.keys(await this.versions(deployment))) {
      const unpolled = async () => !(await this.isPolled(deployment, buildId));
      await waitUntil(`${deployment}:${buildId} to lose its pollers`, unpolled);
    }
  }

  async isPolled(deployment: string, buildId: string): Promise<boolean> {
    for (const { name, type } of (await this.describeVersion(deployment, buildId))?.versionTaskQueues ?? []) {
      const { pollers } = await this.service.describeTaskQueue({
        namespace: this.name,
        taskQueue: { name },
        taskQueueType: type,
      });
      const options = pollers.map((poller) => poller.deploymentOptions);
      if (options.some((each) => each?.deploymentName === deployment && each.buildId === buildId)) return true;
    }
    return false;
  }

  private async asManager(deployment: string) {
    const identity = (await this.routing(deployment)).manager ?? 'test';
    return { namespace: this.name, deploymentName: deployment, identity };
  }
}
