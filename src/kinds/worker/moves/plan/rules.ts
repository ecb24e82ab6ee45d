import { matchesBuild, namesBuild, namesSeveral, versionsNamed } from '../../deployment/build-names.js';
import { anyRecent } from '../../deployment/clock.js';
import { goodBuilds } from '../../deployment/history.js';
import { probationOf } from '../../deployment/probation.js';
import { describeQueues, pollersOf, queuesOfListed } from '../../deployment/queues.js';
import { releaseBefore } from '../../deployment/server-warnings.js';
import { servingBuild, versionOf, type WorkerState } from '../../deployment/state.js';
import { routes } from '../../deployment/subjects.js';
import { copiesOf } from '../../pods/plan.js';
import { isSuspended } from '../../versions/suspension.js';
import type { MoveRecord } from '../entry.js';
import type { MoveRule } from '../policy.js';

// What Git asks for: which runs are to move where, and whether they can go there now.

/** Earlier servers do not record who set an override, so our pins could not be told from a person's. */
const OLDEST_MINOR = 30;

/** The rules for a build's runs. None is for a build that serves, or is about to. */
export function rulesFor(state: WorkerState, buildId: string): MoveRule[] {
  const { worker, target, deployment } = state;
  if ([target, deployment.current, deployment.ramp?.buildId].includes(buildId)) return [];
  return (worker.moves ?? []).filter(
    (rule) => matchesBuild(worker, rule.from, buildId) && destinationOf(state, rule) !== buildId,
  );
}

/** A name that means no one build is given back as it is, and Temporal has no such version. */
export function destinationOf(state: WorkerState, { to }: MoveRule): string | undefined {
  if (to === 'current') return servingBuild(state);
  const [only = to, another] = versionsNamed(state, to);
  return another === undefined ? only : to;
}

/**
 * The rules that still ask for a move which has begun. With none, it is withdrawn. Runs that were moved to Current stay
 * there when a later build takes over, unless that is because Current was bad. Those that were moved to a tag stay when
 * it gets a second build.
 */
export function rulesBehind(state: WorkerState, { from, to }: MoveRecord): MoveRule[] {
  const version = versionOf(state, to);
  const isBad = isSuspended(state, to) || (version !== undefined && state.history.abandoned.has(version));
  return rulesFor(state, from).filter((rule) =>
    rule.to === 'current' ? !isBad : namesBuild(state.worker, rule.to, to),
  );
}

/** Whether runs may be left to wake on their old build while the new one is unproven. Off a bad build they go at once. */
export function mayWakeOnOld(state: WorkerState, record: MoveRecord): boolean {
  const isGood = goodBuilds(state.history).some(({ buildId }) => buildId === record.from);
  return isGood && !isSuspended(state, record.from) && !trustsReplay(state, record);
}

/** Whether a replay is all the proof that a move needs, so that none of its runs comes back. */
export function trustsReplay(state: WorkerState, record: MoveRecord): boolean {
  const rules = rulesBehind(state, record);
  return rules.length > 0 && rules.every(({ proof }) => proof === 'replay') && !record.pins?.unproven;
}

/** The workflow queues on which a build's workers poll now. */
export function polledQueues(state: WorkerState, buildId: string): string[] {
  const own = queuesOfListed(state, buildId).filter(({ queueType }) => queueType === 'workflow');
  return describeQueues(state, own)
    .filter((queue) => anyRecent(state, pollersOf(state, queue, buildId)))
    .map(({ queue }) => queue)
    .sort();
}

/** A run that is well where it is goes back only to a build that has workers, or whose pods we can start. */
export function canServe(state: WorkerState, buildId: string): boolean {
  return copiesOf(state, buildId, 'pods').length > 0 || polledQueues(state, buildId).length > 0;
}

/** Why the build that a rule moves runs to cannot take them now, if it cannot. */
export function obstacleOf(state: WorkerState, rule: MoveRule): string | undefined {
  const { target, deployment, worker } = state;
  const tooOld = releaseBefore(state.context, state, OLDEST_MINOR);
  if (tooOld) return `${state.server} runs Temporal ${tooOld}, and moves need 1.${OLDEST_MINOR} or later`;
  const to = destinationOf(state, rule);
  if (to === undefined) return 'there is no Current version';
  const named = versionsNamed(state, to);
  if (named.length > 1) return `${namesSeveral(to, named)}. Give one of those build IDs as to`;
  if (!versionOf(state, to)) return `Temporal has no version ${to}`;
  if (isSuspended(state, to)) return `${to} is listed under suspend`;
  if ((routes(worker) || state.resource) && target === undefined)
    return 'the controller has not named the build in Git yet';
  const isChanging = deployment.ramp !== undefined || (routes(worker) && target !== deployment.current);
  if (rule.to === 'current' && isChanging) return `a rollout may be about to replace ${to} as Current`;
  if (rule.to === 'current' && probationOf(state)) return `${to} may still be backed out`;
  // Rules that form a ring would pass the same runs round for ever.
  if (rulesFor(state, to).some((onward) => shareTypes(rule, onward)))
    return `another move takes the same workflow types off ${to}`;
  return polledQueues(state, to).length === 0 ? `no worker of ${to} polls a workflow queue` : undefined;
}

function shareTypes({ workflowTypes: these }: MoveRule, { workflowTypes: those }: MoveRule): boolean {
  return these.length === 0 || those.length === 0 || these.some((type) => those.includes(type));
}
