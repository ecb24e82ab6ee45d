import { DAY } from '../../../core/duration.js';
import { requireFact } from '../../../core/require-fact.js';
import { queuesOf } from '../deployment/queues.js';
import { versionOf, type WorkerState } from '../deployment/state.js';
import type { Item } from '../types.js';
import type { WorkflowRun } from './facts.js';
import type { Probe, Rollout } from './policy.js';

/** A run that hangs pins its build. This lets that end, even after Git has moved on. */
const PROBE_TIMEOUT = DAY;

/** The gate, or the check that ends one step. */
export interface Stage {
  readonly probe: Probe;
  /** Part of the workflow ID. */
  readonly id: string;
  readonly title: string;
}

interface Run {
  readonly stage: Stage;
  readonly queue: string;
  readonly workflowId: string;
  readonly latest: WorkflowRun | undefined;
  /** The type of the failure that it ended with. The message is the user's data, and is never read. */
  readonly cause: string | undefined;
}

export function gateOf({ gate }: Rollout): Stage | undefined {
  return gate && { probe: gate, id: 'gate', title: `gate "${gate.workflowType}"` };
}

export function checkOf({ check }: Rollout, percentage: number): Stage | undefined {
  return check && { probe: check, id: `check-${percentage}`, title: `check "${check.workflowType}" at ${percentage}%` };
}

/** The runs of some stages for a build: one on each of its workflow queues, unless the probe names a queue. */
export function runsOf(state: WorkerState, buildId: string, attempt: number, stages: readonly Stage[]): Run[] {
  if (stages.length === 0 || !versionOf(state, buildId)) return [];
  const [queues = []] = queuesOf(state, [buildId]);
  const polled = queues
    .filter(({ queueType }) => queueType === 'workflow')
    .map(({ queue }) => queue)
    .sort();
  const { connection, namespace, deployment } = state.ref;
  return stages
    .flatMap((stage) =>
      polled.filter((queue) => (stage.probe.taskQueue ?? queue) === queue).map((queue) => ({ stage, queue })),
    )
    .map(({ stage, queue }) => {
      const workflowId = ['temporal-gitops', deployment, buildId, stage.id, `attempt-${attempt}`, queue].join(':');
      return {
        stage,
        queue,
        workflowId,
        fact: state.context.look({ type: 'workflow', connection, namespace, workflowId }),
      };
    })
    .map(({ fact, ...run }) => {
      const latest = requireFact(fact, `workflow ${run.workflowId}`);
      const cause = latest?.ending === 'failed' ? causeOf(state, run.workflowId) : undefined;
      return { ...run, latest, cause };
    });
}

function causeOf({ context, ref }: WorkerState, workflowId: string): string | undefined {
  const fact = context.look({ type: 'failure', connection: ref.connection, namespace: ref.namespace, workflowId });
  return fact.state === 'known' ? fact.value.type : undefined;
}

/** Why a build is rejected, if a run failed. A failure stands however old it is: only `attempt` clears it. */
export function failureAmong(runs: readonly Run[]): string | undefined {
  const failed = runs.find(({ latest }) => latest?.status === 'failed');
  if (!failed) return undefined;
  const { stage, latest, cause, workflowId } = failed;
  const { ending = 'failed' } = latest ?? {};
  const ended = ending === 'canceled' || ending === 'terminated' ? `was ${ending}` : ending;
  return `its ${stage.title} ${ended}${cause === undefined ? '' : ` with ${cause}`} (workflow ${workflowId})`;
}

/** The next step of a stage, or undefined once it has passed. A run that started before `since` belongs to an earlier rollout. */
export function advanceStage(
  state: WorkerState,
  buildId: string,
  stage: Stage,
  runs: readonly Run[],
  since: number,
): Item | undefined {
  const own = runs.filter((run) => run.stage.id === stage.id);
  if (own.length === 0) {
    const queue =
      stage.probe.taskQueue === undefined ? 'any workflow queue' : `workflow queue ${stage.probe.taskQueue}`;
    return { reason: 'awaiting-target', message: `The ${stage.title} waits for ${buildId} to poll ${queue}.` };
  }
  const due = own.find(({ latest }) => !latest || (latest.status === 'completed' && latest.startedAt < since));
  if (due) {
    const { workflowType, input, inputFrom } = stage.probe;
    const { workflowId, queue } = due;
    const run = { buildId, workflowId, workflowType, queue, input, inputFrom, timeout: PROBE_TIMEOUT };
    const action = { type: 'start-workflow', ...state.ref, identity: state.context.intent.identity, ...run } as const;
    return {
      reason: 'start-probe',
      message: `Starts the ${stage.title} on ${buildId}, in task queue ${queue}. The rollout continues once it completes.`,
      action,
    };
  }
  const open = own.find(({ latest }) => latest?.status === 'running');
  return (
    open && {
      reason: 'probe-running',
      message: `The ${stage.title} is running on ${buildId} (workflow ${open.workflowId}).`,
    }
  );
}
