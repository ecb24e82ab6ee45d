// The gRPC baselines: node bare.cjs VERB ADDRESS NAMESPACE DEPLOYMENTS [BUILDS], the lists as JSON.
// It loads the same client the same way as the product, so neither gains at start-up.
const { Connection } = require('../dist/temporal-gitops.cjs').load('./temporal.chunk.cjs')['@temporalio/client']();

const [verb, address, namespace, deployments, builds] = process.argv.slice(2);
const connection = Connection.lazy({ address });
const service = connection.workflowService;

const describe = (deploymentName) => service.describeWorkerDeployment({ namespace, deploymentName });

async function deleteAll(deploymentName, before = () => {}) {
  for (const buildId of JSON.parse(builds)) {
    const deploymentVersion = { deploymentName, buildId };
    await before(deploymentVersion);
    await service.deleteWorkerDeploymentVersion({ namespace, deploymentVersion, identity: 'bench' });
  }
}

/** Three of the four reads that a safe delete needs. Unbatched, the fourth would only measure the limit on counts. */
function look(deploymentVersion) {
  const { deploymentName } = deploymentVersion;
  return Promise.all([
    describe(deploymentName),
    service.describeWorkerDeploymentVersion({ namespace, deploymentVersion, reportTaskQueueStats: true }),
    service.describeTaskQueue({ namespace, taskQueue: { name: deploymentName }, taskQueueType: 1 }),
  ]);
}

const verbs = { describe, delete: (name) => deleteAll(name), 'look-and-delete': (name) => deleteAll(name, look) };

Promise.all(JSON.parse(deployments).map(verbs[verb])).then(() => connection.close());
