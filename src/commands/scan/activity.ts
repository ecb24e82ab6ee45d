import { formatTime } from '../../core/duration.js';
import { isCountable } from '../../core/names.js';
import { catchMissingFact, requireFact, requirePresent } from '../../core/require-fact.js';
import { count } from '../../core/words.js';
import { serverNow } from '../../kinds/worker/deployment/clock.js';
import type { Deployment } from '../../kinds/worker/deployment/facts.js';
import { nameQueues, totalBacklog } from '../../kinds/worker/deployment/queues.js';
import { refOf } from '../../kinds/worker/deployment/subjects.js';
import type { Worker, Context as WorkerContext } from '../../kinds/worker/types.js';
import type { State } from './schema.js';

type Context = Pick<WorkerContext, 'look' | 'now'>;

export interface Activity {
  readonly state: Exclude<State, 'leaking' | 'near-cap'>;
  /** Empty if there is nothing to explain. */
  readonly message: string;
}

/** Whether anything runs a deployment's work. Like the planner it is pure, and asks for facts through the context. */
export function activityOf(context: Context, worker: Worker): Activity {
  return catchMissingFact<Activity>(
    () => judge(context, worker),
    (message) => ({ state: 'unreadable', message }),
  );
}

function judge(context: Context, worker: Worker): Activity {
  const ref = refOf(worker);
  const deployment = requirePresent(
    context.look({ type: 'deployment', ...ref }),
    `Worker Deployment ${ref.deployment}`,
  );
  const { current } = deployment;
  const queues = liveQueues(context, worker, current === undefined ? [] : [current]);
  const stranded = queues.filter(({ isPolled, backlog }) => !isPolled && backlog > 0);
  if (stranded.length > 0) {
    const message = `No worker of ${current} polls ${nameQueues(stranded)}, where the backlog is ${count(totalBacklog(stranded), 'task')}.`;
    return { state: 'current-unpolled', message };
  }
  if (queues.some(({ isPolled }) => isPolled)) return { state: 'serving', message: '' };
  const since = abandonedSince(context, worker, deployment);
  if (since !== undefined) {
    const message = `No worker polls it, no workflow runs on it, and nothing has happened since ${formatTime(since)}.`;
    return { state: 'abandoned', message };
  }
  return current === undefined
    ? { state: 'no-current', message: 'No version is Current.' }
    : { state: 'current-unpolled', message: `${current} is Current, but none of its workers polls.` };
}

/** The time of its last sign of life, if that is older than the delay. The cheapest reads come first. */
function abandonedSince(context: Context, worker: Worker, deployment: Deployment): number | undefined {
  const ref = refOf(worker);
  const { createdAt, currentChangedAt, rampChangedAt, versions } = deployment;
  const times = [createdAt, currentChangedAt, rampChangedAt, ...versions.map((version) => version.createdAt)];
  const changedAt = Math.max(...times.map((time) => time ?? 0));
  // What we see of the server's clock can be a minute behind, but it is never earlier than a time that it has shown.
  const isOld = (time: number) => time + worker.sunset.inactiveDelay <= Math.max(time, serverNow(context, ref));
  if (!isOld(changedAt)) return undefined;

  const builds = versions.map(({ buildId }) => buildId);
  const queues = liveQueues(context, worker, builds);
  if (queues.some(({ isPolled }) => isPolled) || totalBacklog(queues) > 0) return undefined;
  const names = [...new Set(queues.flatMap(({ queue, queueType }) => (queueType === 'workflow' ? [queue] : [])))];
  if (![ref.deployment, ...names].every(isCountable)) return undefined;

  // Workers that scale to zero have no pollers either, so a workflow that closed lately counts as life.
  const scope = { connection: ref.connection, namespace: ref.namespace };
  const running = context.look({ type: 'running', ...ref, pinnedOnly: false });
  const closed = names.map((queue) => context.look({ type: 'last-closed', ...scope, queue }));
  if (requirePresent(running, `the workflows of ${ref.deployment}`) > 0) return undefined;
  const since = Math.max(changedAt, ...closed.map((fact) => requirePresent(fact, 'the closed workflows')));
  return isOld(since) ? since : undefined;
}

/** Each queue of each build, and whether Temporal lists a poller of that build on it. */
function liveQueues({ look }: Context, worker: Worker, builds: readonly string[]) {
  const ref = refOf(worker);
  const scope = { connection: ref.connection, namespace: ref.namespace };
  return builds
    .map((buildId) => ({ buildId, fact: look({ type: 'version', ...ref, buildId }) }))
    .flatMap(({ buildId, fact }) => (requireFact(fact, `version ${buildId}`) ?? []).map((one) => ({ buildId, one })))
    .map(({ buildId, one }) => {
      const fact = look({ type: 'queue', ...scope, queue: one.queue, queueType: one.queueType });
      return { buildId, one, fact };
    })
    .map(({ buildId, one, fact }) => {
      const { pollers } = requirePresent(fact, `task queue ${one.queue}`);
      const isPolled = pollers.some(({ build }) => build?.deployment === ref.deployment && build.buildId === buildId);
      return { ...one, isPolled };
    });
}
