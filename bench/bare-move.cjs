// The baseline of a move: node bare-move.cjs ADDRESS NAMESPACE DEPLOYMENT FROM TO MOST.
// It lists the runs, and then describes, pins and queries one at a time.
const { Connection } = require('../dist/temporal.chunk.cjs')['@temporalio/client']();

const [address, namespace, deploymentName, from, to, most] = process.argv.slice(2);
const connection = Connection.lazy({ address });
const service = connection.workflowService;
const PINNED = 1;

async function move() {
  const query = `TemporalWorkerDeploymentVersion = '${deploymentName}:${from}' AND ExecutionStatus = 'Running'`;
  const runs = [];
  let nextPageToken;
  do {
    const page = await service.listWorkflowExecutions({ namespace, query, pageSize: 1000, nextPageToken });
    runs.push(...page.executions.map(({ execution }) => execution));
    nextPageToken = page.nextPageToken;
  } while (nextPageToken.length > 0);

  const versioningOverride = { pinned: { behavior: PINNED, version: { deploymentName, buildId: to } } };
  for (const execution of runs.slice(0, Number(most))) {
    await service.describeWorkflowExecution({ namespace, execution });
    await service.updateWorkflowExecutionOptions({
      namespace,
      workflowExecution: execution,
      workflowExecutionOptions: { versioningOverride },
      updateMask: { paths: ['versioning_override'] },
    });
    await service.queryWorkflow({ namespace, execution, query: { queryType: '__temporal_workflow_metadata' } });
  }
}

move().then(() => connection.close());
