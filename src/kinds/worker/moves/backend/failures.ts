import proto from '@temporalio/proto';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { countMatching, literal } from '../../../../clients/temporal/counts.js';
import { unlessGone } from '../../../../clients/temporal/errors.js';
import { fromPayload, toPayload } from '../../../../clients/temporal/payloads.js';
import { millis } from '../../../../clients/temporal/time.js';
import { MINUTE } from '../../../../core/duration.js';
import { isCountable } from '../../../../core/names.js';
import { PINNED, USED, unlessTooOld, VERSION, versionLiteral } from '../../deployment/backend/counts.js';
import type { VersionDescriber } from '../../deployment/backend/describe-version.js';
import { listRuns } from '../../deployment/backend/list-runs.js';
import type { RunRef, VersionRef } from '../../deployment/facts.js';
import type { Read } from '../../types.js';
import type { MoveFailures, NoteFailures } from '../facts.js';
import { originOf, pinOf } from './pins.js';
import { Run } from './run.js';

const { EventType, WorkflowExecutionStatus: Status } = proto.temporal.api.enums.v1;

/** The key in a version's metadata, whose value is a list of runs. It is a stored format. */
const NOTE = 'temporal-gitops.dev/failed-moves';
/** More than `acceptFailures` can accept. */
const MOST_NOTED = 110;
const MOST_LOOKED_AT = 100;
/** A failure counts against a move for this long after the run's first task on the new build. */
const SOON = 10 * MINUTE;
const ENDED_BADLY = "('Failed', 'TimedOut', 'Terminated')";
/** Who terminates a run that has broken one of Temporal's limits. */
const SERVER = 'history-service';

/** Whether a closed run failed soon after a move of ours took it to a build. A person's termination is no failure. */
export async function failedByMove(run: Run, to: string): Promise<boolean> {
  let closedAt: number | undefined;
  let hadTask = false;
  for await (const event of run.eventsFromLast()) {
    const { eventType: type, workflowExecutionTerminatedEventAttributes: terminated } = event;
    const time = millis(event.eventTime) ?? 0;
    if (closedAt === undefined) {
      const isFailure =
        type === EventType.EVENT_TYPE_WORKFLOW_EXECUTION_FAILED ||
        type === EventType.EVENT_TYPE_WORKFLOW_EXECUTION_TIMED_OUT ||
        terminated?.identity === SERVER;
      if (!isFailure) return false;
      closedAt = time;
    }
    const isSoon = closedAt - time <= SOON;
    if (type === EventType.EVENT_TYPE_WORKFLOW_TASK_COMPLETED && !isSoon) return false;
    hadTask ||= type === EventType.EVENT_TYPE_WORKFLOW_TASK_STARTED;
    const update = event.workflowExecutionOptionsUpdatedEventAttributes;
    const start = event.workflowExecutionStartedEventAttributes;
    if (run.buildOf((start ?? update)?.versioningOverride?.pinned?.version) !== to) continue;
    // An idle run that times out long after its move has never met the build.
    if (pinOf(update?.identity ?? '')) return hadTask || isSoon;
    if (start) return (hadTask || isSoon) && (await originOf(run, to)).by === 'us';
  }
  return false;
}

/** How many of the last workflows of a type to end on a build failed, moved or not. */
export async function failedInARow(connections: Connections, build: VersionRef, type: string): Promise<number> {
  const ofType = isCountable(type) ? ` AND WorkflowType = ${literal(type)}` : '';
  const query = `${VERSION} = ${versionLiteral(build)}${ofType} AND ExecutionStatus IN ('Completed', 'ContinuedAsNew', 'Failed')`;
  const request = { namespace: build.namespace, query, pageSize: MOST_LOOKED_AT };
  const { executions } = await connections.call(
    build,
    (to) => to.workflowService.listWorkflowExecutions(request),
    'visibility',
  );
  const lastGood = executions.findIndex(({ status }) => status !== Status.WORKFLOW_EXECUTION_STATUS_FAILED);
  return lastGood < 0 ? executions.length : lastGood;
}

async function notedOn(describeVersion: VersionDescriber, ref: VersionRef): Promise<RunRef[]> {
  const { workerDeploymentVersionInfo: info } = await describeVersion(ref);
  const payload = info?.metadata?.entries?.[NOTE];
  const noted = payload ? fromPayload(payload) : [];
  const isRun = (one: Partial<RunRef> | null) => typeof one?.workflowId === 'string' && typeof one.runId === 'string';
  if (Array.isArray(noted) && noted.every(isRun)) return noted;
  throw new Error(`The metadata ${NOTE} of ${ref.buildId} is not a list of runs. Remove that key from the version.`);
}

export function failureReader(connections: Connections, describeVersion: VersionDescriber) {
  /** A closed run's history does not change. */
  const verdicts = new Map<string, boolean>();

  async function search(read: Read<'move-failures'>) {
    const { deployment, buildId: to, sources } = read;
    const onTarget = `${VERSION} = ${versionLiteral(read)} AND ${PINNED}`;
    const fromSources = `${USED} IN (${sources.map((buildId) => versionLiteral({ deployment, buildId })).join(', ')})`;
    const failed = `${onTarget} AND ExecutionStatus IN ${ENDED_BADLY}`;
    const well = `${USED} = ${versionLiteral(read)} AND ExecutionStatus IN ('Running', 'Completed', 'ContinuedAsNew')`;
    const latest = async (query: string) => (await listRuns(connections, read, query, MOST_LOOKED_AT).next()).value;
    // The second list has the runs that completed no task on an old build, such as those that inherited a pin.
    const [moved = [], any = [], passed] = await Promise.all([
      latest(`${failed} AND ${fromSources}`),
      latest(failed),
      countMatching(connections, read, () => `${onTarget} AND ${fromSources} AND ${well}`),
    ]);
    const runs = new Map([...moved, ...any].map(({ workflowId, runId }) => [runId, { workflowId, runId }]));
    const judge = async (run: RunRef) =>
      verdicts.set(run.runId, (await failedByMove(new Run(connections, read, run), to).catch(unlessGone)) ?? false);
    await Promise.all([...runs.values()].filter(({ runId }) => !verdicts.has(runId)).map(judge));
    return { passed, found: [...runs.values()].filter(({ runId }) => verdicts.get(runId)) };
  }

  return async (read: Read<'move-failures'>): Promise<MoveFailures> => {
    const [noted, searched] = await Promise.all([
      notedOn(describeVersion, read),
      read.sources.length > 0 ? search(read).catch(unlessTooOld) : undefined,
    ]);
    const runs = new Map([...(searched?.found ?? []), ...noted].map((run) => [run.workflowId, run]));
    const unnoted = runs.size > noted.length && noted.length < MOST_NOTED;
    return { runs: [...runs.values()], unnoted, passed: searched?.passed ?? 0 };
  };
}

export async function noteFailures(connections: Connections, action: NoteFailures): Promise<void> {
  const request = {
    namespace: action.namespace,
    identity: action.identity,
    deploymentVersion: { deploymentName: action.deployment, buildId: action.to },
    upsertEntries: { [NOTE]: toPayload(action.runs.slice(0, MOST_NOTED)) },
  };
  await connections.call(action, (to) => to.workflowService.updateWorkerDeploymentVersionMetadata(request));
}
