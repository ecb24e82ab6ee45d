import { fileURLToPath } from 'node:url';
import { loadClientConnectConfig } from '@temporalio/envconfig';
import { NativeConnection, Worker } from '@temporalio/worker';

const workflowsPath = fileURLToPath(new URL('workflows.ts', import.meta.url));

const { connectionOptions, namespace } = loadClientConnectConfig();
const { TEMPORAL_DEPLOYMENT_NAME: deploymentName, TEMPORAL_WORKER_BUILD_ID: buildId } = process.env;
const version = deploymentName && buildId ? { deploymentName, buildId } : undefined;
const worker = await Worker.create({
  connection: await NativeConnection.connect(connectionOptions),
  namespace,
  taskQueue: 'orders',
  workflowsPath,
  workerDeploymentOptions: version && { version, useWorkerVersioning: true, defaultVersioningBehavior: 'PINNED' },
});
await worker.run();
