import { anyRecent } from '../../deployment/clock.js';
import { describeQueues, pollersOf, queuesOfListed } from '../../deployment/queues.js';
import { versionOf, type WorkerState } from '../../deployment/state.js';
import { routes } from '../../deployment/subjects.js';
import type { MoveRule } from '../policy.js';
import { destinationOf, isSuspended, rulesFor } from './rules.js';

/** The workflow queues on which a build's workers poll now. */
export function polledQueues(state: WorkerState, buildId: string): string[] {
  const own = queuesOfListed(state, buildId).filter(({ queueType }) => queueType === 'workflow');
  return describeQueues(state, own)
    .filter((queue) => anyRecent(state, pollersOf(state, queue, buildId)))
    .map(({ queue }) => queue)
    .sort();
}

/** Why the build that a rule moves runs to cannot take them now, if it cannot. */
export function obstacleOf(state: WorkerState, rule: MoveRule): string | undefined {
  const { target, deployment, worker } = state;
  const to = destinationOf(state, rule);
  if (to === undefined) return 'there is no Current version';
  if (!versionOf(state, to)) return `Temporal has no version ${to}`;
  if (isSuspended(state, to)) return `${to} is listed under suspend`;
  if ((routes(worker) || state.resource) && target === undefined)
    return 'the controller has not named the build in Git yet';
  const isChanging = deployment.ramp !== undefined || (routes(worker) && target !== deployment.current);
  if (rule.to === 'current' && isChanging) return `a rollout may be about to replace ${to} as Current`;
  // Rules that form a ring would pass the same runs round for ever.
  if (rulesFor(state, to).some((onward) => shareTypes(rule, onward)))
    return `another move takes the same workflow types off ${to}`;
  return polledQueues(state, to).length === 0 ? `no worker of ${to} polls a workflow queue` : undefined;
}

function shareTypes({ workflowTypes: these }: MoveRule, { workflowTypes: those }: MoveRule): boolean {
  return these.length === 0 || those.length === 0 || these.some((type) => those.includes(type));
}
