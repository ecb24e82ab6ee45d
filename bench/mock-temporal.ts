import { promisify } from 'node:util';
import { Server, ServerCredentials, status } from '@grpc/grpc-js';
import proto from '@temporalio/proto';
import { type MockRun, runMethods } from './mock-runs.js';

export interface MockVersion {
  buildId: string;
  createdAt: number;
  /** Unset for the Current version. */
  drainedAt?: number;
  /** Its workers poll, but it has not been Current yet. */
  isNew?: boolean;
  promotedAt?: number;
}

export interface MockTemporal {
  address: string;
  /** The versions of each Worker Deployment, by its name. Every Temporal namespace sees the same ones. */
  deployments: Map<string, MockVersion[]>;
  /** The Temporal namespace of each deployment, which is the only one that lists it. */
  homes: Map<string, string>;
  /** The open workflows, by their IDs. */
  runs: Map<string, MockRun>;
  onPromotion?(): void;
  /** How often each method was called. */
  calls: Map<string, number>;
  stop(): void;
}

const SERVICE = 'temporal.api.workflowservice.v1.WorkflowService';
const [INACTIVE, CURRENT, DRAINED] = [1, 2, 5];
const DRAINAGE_DRAINED = 2;
const VERSIONED = 2;
const WORKFLOW_QUEUE = 1;

const timestamp = (time?: number) => (time === undefined ? undefined : { seconds: Math.floor(time / 1000) });
const isCurrent = ({ drainedAt, isNew }: MockVersion) => drainedAt === undefined && !isNew;
const refusal = (code: status, message: string) => Object.assign(new Error(message), { code });

function summaryOf(deploymentName: string, version: MockVersion) {
  const { buildId, createdAt, drainedAt } = version;
  const deploymentVersion = { deploymentName, buildId };
  if (version.isNew) return { deploymentVersion, status: INACTIVE, createTime: timestamp(createdAt) };
  return {
    deploymentVersion,
    status: isCurrent(version) ? CURRENT : DRAINED,
    createTime: timestamp(createdAt),
    firstActivationTime: timestamp(createdAt),
    lastCurrentTime: timestamp(createdAt),
    lastDeactivationTime: timestamp(drainedAt),
    drainageInfo: drainedAt && { status: DRAINAGE_DRAINED, lastChangedTime: timestamp(drainedAt) },
  };
}

/** Each deployment has one task queue, of its own name, which only Current and new versions poll. */
function methodsOver(state: Omit<MockTemporal, 'address' | 'stop'>) {
  const { deployments, homes, runs } = state;
  const managers = new Map<string, string>();
  const metadata = new Map<string, object>();
  const keyOf = ({ deploymentName, buildId }) => `${deploymentName}:${buildId}`;
  const conflictToken = Buffer.from('token');

  function versionsOf(deploymentName: string): MockVersion[] {
    const versions = deployments.get(deploymentName);
    if (!versions) throw refusal(status.NOT_FOUND, 'Worker Deployment not found');
    return versions;
  }

  function find({ deploymentName, buildId }): MockVersion {
    const version = versionsOf(deploymentName).find((each) => each.buildId === buildId);
    if (!version) throw refusal(status.NOT_FOUND, 'Worker Deployment Version not found');
    return version;
  }

  return {
    GetSystemInfo: () => ({ serverVersion: '1.31.0' }),
    ...runMethods(runs),
    ListWorkerDeployments: ({ namespace }) => ({
      workerDeployments: [...deployments.keys()]
        .filter((name) => homes.get(name) === namespace)
        .map((name) => ({ name })),
    }),
    DescribeWorkerDeployment({ deploymentName }) {
      const versions = versionsOf(deploymentName);
      const current = versions.find(isCurrent);
      const workerDeploymentInfo = {
        name: deploymentName,
        createTime: timestamp(0),
        managerIdentity: managers.get(deploymentName),
        routingConfig: current && {
          currentDeploymentVersion: { deploymentName, buildId: current.buildId },
          currentVersionChangedTime: timestamp(current.promotedAt ?? current.createdAt),
        },
        versionSummaries: versions.map((version) => summaryOf(deploymentName, version)),
      };
      return { conflictToken, workerDeploymentInfo };
    },
    DescribeWorkerDeploymentVersion({ deploymentVersion }) {
      const { deploymentName } = deploymentVersion;
      const queue = { name: deploymentName, type: WORKFLOW_QUEUE };
      const summary = summaryOf(deploymentName, find(deploymentVersion));
      return {
        workerDeploymentVersionInfo: {
          ...summary,
          taskQueueInfos: [queue],
          metadata: { entries: metadata.get(keyOf(deploymentVersion)) },
        },
        versionTaskQueues: [{ ...queue, stats: {} }],
      };
    },
    DescribeTaskQueue({ taskQueue: { name: deploymentName } }) {
      const lastAccessTime = timestamp(Date.now());
      const current = deployments.get(deploymentName)?.find(isCurrent);
      // Any other queue is the server's own, whose poller tells the product the time.
      if (!current) return { pollers: [{ lastAccessTime }], stats: {} };
      const build = { deploymentName, buildId: current.buildId };
      const polling = deployments.get(deploymentName).filter(({ drainedAt }) => drainedAt === undefined);
      return {
        pollers: polling.map(({ buildId }) => ({
          lastAccessTime,
          deploymentOptions: { deploymentName, buildId, workerVersioningMode: VERSIONED },
        })),
        versioningInfo: { currentDeploymentVersion: build },
        stats: {},
      };
    },
    SetWorkerDeploymentCurrentVersion(request) {
      state.onPromotion?.();
      versionsOf(request.deploymentName).find(isCurrent).drainedAt = Date.now();
      Object.assign(find(request), { isNew: false, promotedAt: Date.now() });
      return { conflictToken };
    },
    SetWorkerDeploymentManager({ deploymentName, managerIdentity }) {
      managers.set(deploymentName, managerIdentity);
      return { conflictToken };
    },
    UpdateWorkerDeploymentVersionMetadata({ deploymentVersion, upsertEntries, removeEntries }) {
      find(deploymentVersion);
      const entries = { ...metadata.get(keyOf(deploymentVersion)), ...upsertEntries };
      for (const name of removeEntries) delete entries[name];
      metadata.set(keyOf(deploymentVersion), entries);
      return { metadata: { entries } };
    },
    DeleteWorkerDeploymentVersion({ deploymentVersion }) {
      const versions = versionsOf(deploymentVersion.deploymentName);
      versions.splice(versions.indexOf(find(deploymentVersion)), 1);
      return {};
    },
  };
}

/** A Temporal server on loopback that has only the calls of a sweep and a promotion, and no rate limits. */
export async function startMockTemporal(): Promise<MockTemporal> {
  const state = { deployments: new Map(), homes: new Map(), runs: new Map(), calls: new Map() };
  const { calls } = state;
  const server = new Server();
  const messages = proto.temporal.api.workflowservice.v1;
  for (const [method, answer] of Object.entries(methodsOver(state))) {
    const [request, response] = [messages[`${method}Request`], messages[`${method}Response`]];
    const encode = (message: object) => Buffer.from(response.encode(message).finish());
    const decode = (bytes: Buffer) => request.decode(bytes);
    const handle = (call, reply) => {
      calls.set(method, (calls.get(method) ?? 0) + 1);
      try {
        reply(null, answer(call.request));
      } catch (error) {
        reply(error);
      }
    };
    server.register(`/${SERVICE}/${method}`, handle, encode, decode, 'unary');
  }
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', ServerCredentials.createInsecure());
  return Object.assign(state, { address: `127.0.0.1:${port}`, stop: () => server.forceShutdown() });
}
