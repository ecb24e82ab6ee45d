// Health from the work's side: work that waits with nobody to do it is never Healthy, on any version.
import { catchMissingFact, unreadable } from '../../../core/require-fact.js';
import { count, isOrAre } from '../../../core/words.js';
import type { Version } from '../deployment/facts.js';
import { isPolled, queuesOf } from '../deployment/queues.js';
import { commandFor, PARKED, type WorkerState } from '../deployment/state.js';
import { copiesOf, describeUnready, replicasInGit } from '../pods/plan.js';
import { workerReason } from '../reasons.js';
import { maySleep, whyUnpolled, whyWorkWaits } from '../rollout/dead.js';
import type { Item } from '../types.js';
import { pinnedWork } from './probe-runs.js';
import { isSuspended } from './suspension.js';

/** An item for each version whose work nobody does. `planned` are the worker's other items, whose failed reads are not repeated. */
export function strandedWork(state: WorkerState, planned: readonly Item[]): Item[] {
  if (state.context.teardown) return [];
  const { current, versions } = state.deployment;
  const unread = planned.filter((item) => workerReason(item)?.unread);
  const buildsWith = (reason: Item['reason']) =>
    planned.flatMap((item) => (item.reason === reason ? item.buildId : []));
  // The rollout is about to take such a build's ramp away, or to call it an outage.
  const [held, suspected] = [buildsWith('backlog'), buildsWith('target-silent')];
  return versions
    .filter(({ buildId }) => buildId !== PARKED && (buildId === current || !suspected.includes(buildId)))
    .toSorted((a, b) => Number(b.buildId === current) - Number(a.buildId === current))
    .flatMap((version) => {
      const { buildId } = version;
      return catchMissingFact(
        () => (mayHaveWork(state, version, held.includes(buildId)) ? judge(state, buildId) : []),
        (message): Item[] => {
          if (unread.some((item) => item.buildId === buildId || item.status === undefined)) return [];
          return [{ ...unreadable(message), ...(!(buildId === current && isOursToServe(state)) && { buildId }) }];
        },
      );
    });
}

/** Git names its build, or has a controller run it. */
function isOursToServe({ worker, origin }: WorkerState): boolean {
  return origin === 'git' && (worker.buildId ?? worker.resource) !== undefined;
}

/**
 * The versions that may take work are described anyway. One query counts the work of all the others, so only those that
 * have some cost a call. What waits for a build that never took traffic may be a gate of ours.
 */
export function mayHaveWork(
  state: WorkerState,
  { buildId, status, isUnrouted }: Version,
  hasBacklog: boolean,
): boolean {
  const { current, ramp } = state.deployment;
  if (buildId === current || buildId === ramp?.buildId) return true;
  return (!isUnrouted && (status === 'Draining' || hasBacklog)) || pinnedTo(state, buildId) > 0;
}

function pinnedTo(state: WorkerState, buildId: string): number {
  const counted = pinnedWork(state, buildId);
  return counted.state === 'known' ? counted.value : 0;
}

function judge(state: WorkerState, buildId: string): Item[] {
  // A version that Temporal cannot describe has a warning of its own.
  if (!queuesOf(state, [buildId])[0]) return [];
  const isCurrent = buildId === state.deployment.current;
  const isLost = hasLostItsPods(state, buildId);
  const mustPoll = isLost || (isCurrent && isOursToServe(state) && !maySleep(state, buildId));
  const cause =
    (mustPoll ? whyUnpolled(state, buildId) : undefined) ??
    whyWorkWaits(state, buildId) ??
    (isLost ? whyPinnedInVain(state, buildId) : undefined);
  if (cause === undefined) return [];
  if (!isCurrent && isSuspended(state, buildId)) {
    const message = `Work waits for ${buildId}, which is listed under suspend. Run ${commandFor(state, 'workflows')} to see it.`;
    return [{ reason: 'suspended', message, buildId, health: 'Suspended' }];
  }
  const lead = isCurrent ? `${buildId} is Current` : `${buildId} has work to do`;
  const message = `${lead}, but ${cause}. ${isLost ? howToRestore(state, buildId) : howToStart(state, buildId, isCurrent)}`;
  return [{ reason: isCurrent ? 'current-unpolled' : 'stranded', message, buildId }];
}

/** A sync brings the Deployments of Git's own build. Nothing brings back another's. */
export function hasLostItsPods(state: WorkerState, buildId: string): boolean {
  const { context, worker, entry, target } = state;
  const isManaged = worker.pods !== undefined || (state.origin === 'removed' && entry?.copies && !worker.resource);
  return Boolean(context.cluster && isManaged && buildId !== target && copiesOf(state, buildId, 'pods').length === 0);
}

/** Its workflows may all be asleep, but no worker will be there when they wake. The cluster that a follower follows may have one. */
function whyPinnedInVain(state: WorkerState, buildId: string): string | undefined {
  const pinned = state.worker.follower ? 0 : pinnedTo(state, buildId);
  if (pinned === 0 || isPolled(state, buildId)) return undefined;
  return `none of its workers polls, and ${count(pinned, 'running workflow')} ${isOrAre(pinned)} pinned to it`;
}

function howToRestore(state: WorkerState, buildId: string): string {
  const { worker, origin, deployment } = state;
  // Unless it is named, `restore` finds a version only by its traffic or its pinned workflows.
  const isFound =
    pinnedTo(state, buildId) > 0 || buildId === deployment.current || buildId === deployment.ramp?.buildId;
  const run = origin === 'git' ? 'Run' : 'Put the worker back in Git, run';
  return `It has no Deployment in the cluster. ${run} "temporal-gitops restore ${worker.key} PATH${isFound ? '' : ` --build ${buildId}`}", and commit what it writes.`;
}

function howToStart(state: WorkerState, buildId: string, isCurrent: boolean): string {
  const { intent } = state.context;
  if (intent.isScan)
    return 'Start its workers. If temporal-gitops ran them, "temporal-gitops restore WORKER PATH" brings them back.';
  const all = copiesOf(state, buildId, 'pods');
  const pods = all.find(({ readyReplicas }) => readyReplicas === 0) ?? all[0];
  const otherwise = isCurrent ? 'roll back' : 'move its workflows with moves';
  if (!pods) {
    const listing = state.origin === 'git' && !isCurrent ? ` Run ${commandFor(state, 'workflows')} to see them.` : '';
    return `Start its workers, or ${otherwise}.${listing}`;
  }
  const run = (verb: string) => `Run "kubectl -n ${intent.namespace} ${verb} deployment/${pods.name}"`;
  if (pods.replicas === 0) {
    return replicasInGit(state, pods) === 0
      ? `Git sets the replicas of ${pods.source} to 0. Raise them.`
      : `Deployment ${pods.name} is at zero. ${run('describe')} if no sweep starts it.`;
  }
  const unready = pods.readyReplicas === 0 ? `${describeUnready(state, pods, pods.replicas)}. ` : '';
  return `${unready}${run('logs')}. Then mend its pods, or ${otherwise}.`;
}
