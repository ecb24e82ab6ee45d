// A probe is a workflow that must complete on the new build: the gate before any traffic, and a check at each step's end.
import { DAY } from '../../../../core/duration.js';
import { requireFact } from '../../../../core/require-fact.js';
import { rampEpochOf } from '../../deployment/notes.js';
import { queuesOf } from '../../deployment/queues.js';
import { versionOf } from '../../deployment/state.js';
import type { Item } from '../../types.js';
import { probePrefix } from '../../versions/probe-runs.js';
import type { Probe } from '../policy.js';
import { readinessOf } from '../readiness.js';
import { type Check, PASS, type Position, type Verdict, waitFor } from './check.js';

/** A run that hangs pins its build. This lets that end, even if no Job is left to end it. */
const PROBE_TIMEOUT = DAY;

/** The gate, or the check that ends one step. */
interface Stage {
  readonly probe: Probe;
  /** The index of the step that it ends, or -1 for the gate. */
  readonly index: number;
  /** Part of the workflow ID. */
  readonly id: string;
  readonly title: string;
}

/** Every stage is read, so that a build rejected at a later step is not ramped again after the ledger is lost. */
export const noProbeFailed: Check = {
  judge(position) {
    const { context, ref, authority, deployment } = position.state;
    // A failure stands however old it is: only `attempt` clears it. But an installation that does not hold the worker
    // may be at another attempt, so it goes only by the present ramp.
    const since = authority.heldBy ? rampEpochOf(deployment) : 0;
    const failed = runsOf(position, stagesOf(position)).find(
      ({ latest }) => latest?.status === 'failed' && latest.startedAt >= since,
    );
    if (!failed) return PASS;
    const { stage, latest: { ending = 'failed' } = {}, workflowId } = failed;
    const read = { type: 'failure', connection: ref.connection, namespace: ref.namespace, workflowId } as const;
    const failure = failed.latest?.ending === 'failed' ? context.look(read) : undefined;
    const cause = failure?.state === 'known' && failure.value.type ? ` with ${failure.value.type}` : '';
    const ended = ending === 'canceled' || ending === 'terminated' ? `was ${ending}` : ending;
    return { is: 'reject', why: `its ${stage.title} ${ended}${cause} (workflow ${workflowId})` };
  },
};

/** A ramp shows where the rollout stands, but not that it got there properly: someone may have set it by hand. */
export const earlierProbesPassed: Check = {
  judge(position) {
    const version = versionOf(position.state, position.target);
    const stages = stagesOf(position).filter(({ index }) => index < Math.max(0, position.reached));
    return awaitStages(position, stages, Math.max(version?.createdAt ?? 0, version?.deactivatedAt ?? 0));
  },
};

export const stepProbePassed: Check = {
  judge(position) {
    const stages = stagesOf(position).filter(({ index }) => position.step && index === position.reached);
    return awaitStages(position, stages, position.state.deployment.rampChangedAt ?? 0);
  },
};

function stagesOf({ transition, rollout: { gate, check } }: Position): Stage[] {
  if (transition.kind === 'rollback') return [];
  const checks = transition.steps.map(
    ({ rampPercentage: at }, index) =>
      check && { probe: check, index, id: `check-${at}`, title: `check "${check.workflowType}" at ${at}%` },
  );
  const first = gate && { probe: gate, index: -1, id: 'gate', title: `gate "${gate.workflowType}"` };
  return [first, ...checks].filter((stage) => stage !== undefined);
}

/** The runs of some stages: one on each of the target's workflow queues, unless the probe names a queue. */
function runsOf({ state, target, rollout }: Position, stages: readonly Stage[]) {
  if (stages.length === 0 || !versionOf(state, target)) return [];
  const [queues = []] = queuesOf(state, [target]);
  const polled = queues.flatMap(({ queue, queueType }) => (queueType === 'workflow' ? queue : [])).sort();
  const { connection, namespace } = state.ref;
  return stages
    .flatMap((stage) =>
      polled.filter((queue) => (stage.probe.taskQueue ?? queue) === queue).map((queue) => ({ stage, queue })),
    )
    .map(({ stage, queue }) => {
      const id = `${probePrefix(state, target)}${stage.id}:attempt-${rollout.attempt}:${queue}`;
      const fact = state.context.look({ type: 'workflow', connection, namespace, workflowId: id });
      return { stage, queue, workflowId: id, fact };
    })
    .map(({ fact, ...run }) => ({ ...run, latest: requireFact(fact, `workflow ${run.workflowId}`) }));
}

/** A run that started before `since` belongs to an earlier rollout. */
function awaitStages(position: Position, stages: readonly Stage[], since: number): Verdict {
  const { state, target } = position;
  const onceReady = (item: Item) =>
    waitFor(readinessOf(state, target, { goingBack: false, fullSize: false }).blocker ?? item);
  for (const stage of stages) {
    const { title, probe } = stage;
    const runs = runsOf(position, [stage]);
    if (runs.length === 0) {
      const queue = probe.taskQueue === undefined ? 'any workflow queue' : `workflow queue ${probe.taskQueue}`;
      return onceReady({ reason: 'awaiting-target', message: `The ${title} waits for ${target} to poll ${queue}.` });
    }
    const due = runs.find(({ latest }) => !latest || (latest.status === 'completed' && latest.startedAt < since));
    if (due) {
      const { workflowType, input, inputFrom } = probe;
      const { workflowId, queue } = due;
      const run = { buildId: target, workflowId, workflowType, queue, input, inputFrom, timeout: PROBE_TIMEOUT };
      return onceReady({
        reason: 'start-probe',
        message: `Starts the ${title} on ${target}, in task queue ${queue}. The rollout continues once it completes.`,
        action: { type: 'start-workflow', ...state.ref, identity: state.context.intent.identity, ...run },
      });
    }
    const open = runs.find(({ latest }) => latest?.status === 'running');
    if (open) {
      const message = `The ${title} is running on ${target} (workflow ${open.workflowId}).`;
      return waitFor({ reason: 'probe-running', message });
    }
  }
  return PASS;
}
