// The gRPC baseline of `scan`: node bare-scan.cjs ADDRESS. It makes the calls that a scan needs, each as soon as it can
// be made, decides nothing, and prints how many deployments it read. It loads the client as the product does.
const { Connection } = require('../dist/temporal.chunk.cjs')['@temporalio/client']();

const CURRENT = 2;
const WORKFLOW_QUEUE = 1;
const connection = Connection.lazy({ address: process.argv[2] });
const service = connection.workflowService;

const describeQueue = (namespace, name) =>
  service.describeTaskQueue({ namespace, taskQueue: { name }, taskQueueType: WORKFLOW_QUEUE });

async function readQueues(namespace, { versionSummaries }) {
  const versions = await Promise.all(
    versionSummaries.map(({ deploymentVersion }) =>
      service.describeWorkerDeploymentVersion({ namespace, deploymentVersion, reportTaskQueueStats: true }),
    ),
  );
  const queues = new Set(versions.flatMap(({ versionTaskQueues }) => versionTaskQueues.map(({ name }) => name)));
  await Promise.all([...queues].map((name) => describeQueue(namespace, name)));
}

function countPinned(namespace, deployments) {
  const old = deployments
    .flatMap(({ versionSummaries }) => versionSummaries.filter(({ status }) => status !== CURRENT))
    .map(({ deploymentVersion: { deploymentName, buildId } }) => `'${deploymentName}:${buildId}'`);
  const query = `TemporalWorkerDeploymentVersion IN (${old.join(', ')}) AND TemporalWorkflowVersioningBehavior = 'Pinned' AND ExecutionStatus = 'Running'`;
  return service.countWorkflowExecutions({ namespace, query });
}

async function readNamespace(namespace) {
  const { workerDeployments } = await service.listWorkerDeployments({ namespace });
  if (workerDeployments.length === 0) return 0;
  const described = workerDeployments.map(
    async ({ name }) =>
      (await service.describeWorkerDeployment({ namespace, deploymentName: name })).workerDeploymentInfo,
  );
  await Promise.all([
    // The pollers of this queue show the server's clock.
    describeQueue(namespace, 'temporal-sys-per-ns-tq'),
    Promise.all(described).then((deployments) => countPinned(namespace, deployments)),
    ...described.map(async (deployment) => readQueues(namespace, await deployment)),
  ]);
  return described.length;
}

async function main() {
  const { namespaces } = await service.listNamespaces({ pageSize: 1000 });
  const names = namespaces.map(({ namespaceInfo }) => namespaceInfo.name).filter((name) => name !== 'temporal-system');
  const counts = await Promise.all(names.map(readNamespace));
  console.log(counts.reduce((sum, count) => sum + count, 0));
  await connection.close();
}

void main();
