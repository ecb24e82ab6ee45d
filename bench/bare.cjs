// The gRPC baselines: node bare.cjs describe|delete ADDRESS NAMESPACE NAMES [BUILDS], the lists as JSON.
// It loads the same client the same way as the product, so neither gains at start-up.
const { Connection } = require('../dist/temporal.chunk.cjs')['@temporalio/client']();

const [verb, address, namespace, deployments, builds] = process.argv.slice(2);
const connection = Connection.lazy({ address });
const service = connection.workflowService;

const verbs = {
  describe: (deploymentName) => service.describeWorkerDeployment({ namespace, deploymentName }),
  async delete(deploymentName) {
    for (const buildId of JSON.parse(builds)) {
      const deploymentVersion = { deploymentName, buildId };
      await service.deleteWorkerDeploymentVersion({ namespace, deploymentVersion, identity: 'bench' });
    }
  },
};

Promise.all(JSON.parse(deployments).map(verbs[verb])).then(() => connection.close());
