import { formatTime } from '../../../core/duration.js';
import { isCountable } from '../../../core/names.js';
import { catchMissingFact, requirePresent } from '../../../core/require-fact.js';
import { count } from '../../../core/words.js';
import { anyRecent, serverNow } from '../deployment/clock.js';
import {
  describeQueues,
  nameQueues,
  pollersOf,
  queuesOf,
  routesElsewhere,
  totalBacklog,
} from '../deployment/queues.js';
import { readState } from '../deployment/read-state.js';
import type { WorkerState } from '../deployment/state.js';
import type { Subject } from '../deployment/subjects.js';
import { packageOf } from '../deployment/tenancy.js';
import type { Context } from '../types.js';
import type { Activity } from './schema.js';

/** Undefined for a deployment that is gone, which the server's list may still name. */
export function activityOf(context: Context, subject: Subject): Activity | undefined {
  return catchMissingFact<Activity | undefined>(
    () => judge(readState(context, subject)),
    (message) => ({ state: 'unreadable', message }),
  );
}

function judge(state: WorkerState): Activity | undefined {
  if (state.found !== 'deployment') return undefined;
  const { current } = state.deployment;
  const queues = liveQueues(state, current === undefined ? [] : [current]);
  const stranded = queues.filter(({ isPolled, backlog }) => !isPolled && backlog > 0);
  if (stranded.length > 0) {
    const message = `No worker of ${current} polls ${nameQueues(stranded)}, where the backlog is ${count(totalBacklog(stranded), 'task')}.`;
    return { state: 'current-unpolled', message };
  }
  const passedOver = queues.filter(
    (queue) => !routesElsewhere(state, queue) && anyRecent(state, pollersOf(state, queue, undefined)),
  );
  if (passedOver.length > 0 && isOurs(state)) {
    const message = `Unversioned workers poll ${nameQueues(passedOver)}, but get no new work while ${current} is Current. If they are meant to, run "temporal-gitops detach --unversioned".`;
    return { state: 'unversioned-idle', message };
  }
  if (queues.some(({ isPolled }) => isPolled)) return { state: 'serving', message: '' };
  const since = abandonedSince(state);
  if (since !== undefined) {
    const message = `No worker polls it, no workflow runs on it, and nothing has happened since ${formatTime(since)}.`;
    return { state: 'abandoned', message };
  }
  return current === undefined
    ? { state: 'no-current', message: 'No version is Current.' }
    : { state: 'current-unpolled', message: `${current} is Current, but none of its workers polls.` };
}

/** Whether a package, or an emergency rollback, keeps other clients from changing the routing. */
function isOurs(state: WorkerState): boolean {
  const { manager } = state.deployment;
  return manager !== undefined && (state.authority.emergency !== undefined || packageOf(state) === manager);
}

/** The time of its last sign of life, if that is older than the delay. The cheapest reads come first. */
function abandonedSince(state: WorkerState): number | undefined {
  const { context, worker, ref, deployment } = state;
  const { createdAt, currentChangedAt, rampChangedAt, versions } = deployment;
  const times = [createdAt, currentChangedAt, rampChangedAt, ...versions.map((version) => version.createdAt)];
  const changedAt = Math.max(...times.map((time) => time ?? 0));
  // What we see of the server's clock can be a minute behind, but it is never earlier than a time that it has shown.
  const isOld = (time: number) => time + worker.sunset.inactiveDelay <= Math.max(time, serverNow(context, ref));
  if (!isOld(changedAt)) return undefined;

  const builds = versions.map(({ buildId }) => buildId);
  const queues = liveQueues(state, builds);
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
function liveQueues(state: WorkerState, builds: readonly string[]) {
  const queues = queuesOf(state, builds).flatMap((own = [], index) =>
    own.map((one) => ({ ...one, of: builds[index] })),
  );
  return describeQueues(state, queues).map((one) => ({ ...one, isPolled: pollersOf(state, one, one.of).length > 0 }));
}
