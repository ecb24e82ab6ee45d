// The deletes of a prune, and nothing else: node bare-prune.cjs ADDRESS NAMESPACE NAMES BUILDS, the lists as JSON.
// It loads the same client the same way as the product, so neither gains at start-up.
const { Connection } = require('../dist/temporal.chunk.cjs')['@temporalio/client']();

const [address, namespace, deployments, builds] = process.argv.slice(2);
const connection = Connection.lazy({ address });
const service = connection.workflowService;

async function prune(deploymentName) {
  for (const buildId of JSON.parse(builds)) {
    const deploymentVersion = { deploymentName, buildId };
    await service.deleteWorkerDeploymentVersion({ namespace, deploymentVersion, identity: 'bench' });
  }
}

Promise.all(JSON.parse(deployments).map(prune)).then(() => connection.close());
