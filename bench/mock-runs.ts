import proto from '@temporalio/proto';

const { EventType } = proto.temporal.api.enums.v1;
const [RUNNING, PINNED] = [1, 1];

/** An open, pinned run that has completed a task on its build, and waits for a signal. */
export interface MockRun {
  workflowId: string;
  deploymentName: string;
  buildId: string;
  startedAt: number;
  /** The build that an override pins it to, and who set that. */
  override?: { buildId: string; identity: string };
}

const timestamp = (time: number) => ({ seconds: Math.floor(time / 1000), nanos: (time % 1000) * 1e6 });
const payload = (value: unknown) => ({
  metadata: { encoding: Buffer.from('json/plain') },
  data: Buffer.from(JSON.stringify(value)),
});

function fieldsOf({ workflowId, deploymentName, buildId, startedAt, override }: MockRun) {
  return {
    WorkflowId: workflowId,
    WorkflowType: 'wait',
    TaskQueue: deploymentName,
    ExecutionStatus: 'Running',
    StartTime: new Date(startedAt).toISOString(),
    TemporalWorkflowVersioningBehavior: 'Pinned',
    TemporalWorkerDeployment: deploymentName,
    TemporalWorkerDeploymentVersion: `${deploymentName}:${override?.buildId ?? buildId}`,
    TemporalUsedWorkerDeploymentVersions: `${deploymentName}:${buildId}`,
  };
}

const COMPARISON =
  /(\w+) (NOT IN|IN|IS NOT NULL|IS NULL|NOT STARTS_WITH|STARTS_WITH|!=|<=|>=|=|<|>)(?: ('[^']*'|\([^)]*\)))?/g;
const AS_CODE: Record<string, (field: string, value: string) => string> = {
  IN: (field, value) => `[${value.slice(1, -1)}].includes(${field})`,
  'NOT IN': (field, value) => `![${value.slice(1, -1)}].includes(${field})`,
  'IS NULL': (field) => `${field} === undefined`,
  'IS NOT NULL': (field) => `${field} !== undefined`,
  STARTS_WITH: (field, value) => `${field}.startsWith(${value})`,
  'NOT STARTS_WITH': (field, value) => `!${field}.startsWith(${value})`,
  '=': (field, value) => `${field} === ${value}`,
};

/** Turns one of the product's visibility queries into a function. */
function matcherOf(query: string): (fields: object) => boolean {
  const code = query
    .replace(
      COMPARISON,
      (_, name, sign, value) => AS_CODE[sign]?.(`run.${name}`, value) ?? `run.${name} ${sign} ${value}`,
    )
    .replaceAll(' AND ', ' && ')
    .replaceAll(' OR ', ' || ');
  return new Function('run', `return ${code}`) as (fields: object) => boolean;
}

/** The calls that list, describe, pin and replay these runs, which are in the order of a list. */
export function runMethods(runs: ReadonlyMap<string, MockRun>) {
  function matching(query: string) {
    const matches = matcherOf(query);
    return [...runs.values()].filter((run) => matches(fieldsOf(run)));
  }
  const overrideOf = ({ deploymentName, override }: MockRun) =>
    override && { pinned: { behavior: PINNED, version: { deploymentName, buildId: override.buildId } } };

  function infoOf(run: MockRun) {
    const { workflowId, deploymentName, buildId, startedAt } = run;
    const fields = fieldsOf(run);
    const indexedFields = {
      TemporalWorkerDeploymentVersion: payload(fields.TemporalWorkerDeploymentVersion),
      TemporalUsedWorkerDeploymentVersions: payload([fields.TemporalUsedWorkerDeploymentVersions]),
    };
    return {
      execution: { workflowId, runId: workflowId },
      type: { name: fields.WorkflowType },
      status: RUNNING,
      startTime: timestamp(startedAt),
      searchAttributes: { indexedFields },
      versioningInfo: {
        behavior: PINNED,
        deploymentVersion: { deploymentName, buildId },
        versioningOverride: overrideOf(run),
      },
    };
  }

  return {
    CountWorkflowExecutions: ({ query }) => ({ count: runs.size && matching(query).length }),
    ListWorkflowExecutions({ query, pageSize, nextPageToken }) {
      const all = matching(query);
      const start = Number(Buffer.from(nextPageToken).toString());
      const end = start + pageSize;
      return {
        executions: all.slice(start, end).map(infoOf),
        nextPageToken: Buffer.from(end < all.length ? `${end}` : ''),
      };
    },
    DescribeWorkflowExecution: ({ execution }) => ({ workflowExecutionInfo: infoOf(runs.get(execution.workflowId)) }),
    GetWorkflowExecutionHistoryReverse({ execution }) {
      const run = runs.get(execution.workflowId);
      const update = run.override && {
        eventType: EventType.EVENT_TYPE_WORKFLOW_EXECUTION_OPTIONS_UPDATED,
        workflowExecutionOptionsUpdatedEventAttributes: {
          identity: run.override.identity,
          versioningOverride: overrideOf(run),
        },
      };
      return { history: { events: [update ?? [], { workflowExecutionStartedEventAttributes: {} }].flat() } };
    },
    UpdateWorkflowExecutionOptions({ workflowExecution, workflowExecutionOptions, identity }) {
      const buildId = workflowExecutionOptions.versioningOverride?.pinned.version.buildId;
      runs.get(workflowExecution.workflowId).override = buildId && { buildId, identity };
      return {};
    },
    QueryWorkflow: () => ({}),
  };
}
