import { promisify } from 'node:util';
import { Server, ServerCredentials, status } from '@grpc/grpc-js';
import proto from '@temporalio/proto';

export interface MockVersion {
  buildId: string;
  createdAt: number;
  /** Unset for the Current version. */
  drainedAt?: number;
}

export interface MockTemporal {
  address: string;
  /** The versions of each Worker Deployment, by its name. Every Temporal namespace sees the same ones. */
  deployments: Map<string, MockVersion[]>;
  /** The Temporal namespace of each deployment, which is the only one that lists it. */
  homes: Map<string, string>;
  /** How often each method was called. */
  calls: Map<string, number>;
  stop(): void;
}

const SERVICE = 'temporal.api.workflowservice.v1.WorkflowService';
const [CURRENT, DRAINED] = [2, 5];
const DRAINAGE_DRAINED = 2;
const VERSIONED = 2;
const WORKFLOW_QUEUE = 1;

const timestamp = (time?: number) => (time === undefined ? undefined : { seconds: Math.floor(time / 1000) });
const isCurrent = ({ drainedAt }: MockVersion) => drainedAt === undefined;
const refusal = (code: status, message: string) => Object.assign(new Error(message), { code });

function summaryOf(deploymentName: string, version: MockVersion) {
  const { buildId, createdAt, drainedAt } = version;
  return {
    deploymentVersion: { deploymentName, buildId },
    status: isCurrent(version) ? CURRENT : DRAINED,
    createTime: timestamp(createdAt),
    firstActivationTime: timestamp(createdAt),
    lastCurrentTime: timestamp(createdAt),
    lastDeactivationTime: timestamp(drainedAt),
    drainageInfo: drainedAt && { status: DRAINAGE_DRAINED, lastChangedTime: timestamp(drainedAt) },
  };
}

/** Each deployment has one task queue, of its own name, which only Current polls. No workflow is open. */
function methodsOver({ deployments, homes }: Pick<MockTemporal, 'deployments' | 'homes'>) {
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
    CountWorkflowExecutions: () => ({ count: 0 }),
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
          currentVersionChangedTime: timestamp(current.createdAt),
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
      return {
        pollers: [{ lastAccessTime, deploymentOptions: { ...build, workerVersioningMode: VERSIONED } }],
        versioningInfo: { currentDeploymentVersion: build },
        stats: {},
      };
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

/** A Temporal server on loopback that has only the calls of a sweep, and no rate limits. */
export async function startMockTemporal(): Promise<MockTemporal> {
  const deployments: MockTemporal['deployments'] = new Map();
  const homes: MockTemporal['homes'] = new Map();
  const calls: MockTemporal['calls'] = new Map();
  const server = new Server();
  const messages = proto.temporal.api.workflowservice.v1;
  for (const [method, answer] of Object.entries(methodsOver({ deployments, homes }))) {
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
  return { address: `127.0.0.1:${port}`, deployments, homes, calls, stop: () => server.forceShutdown() };
}
