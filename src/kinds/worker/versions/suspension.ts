import { doubtAbout } from '../../../core/require-fact.js';
import { suspends } from '../deployment/build-names.js';
import { isWayBack } from '../deployment/probation.js';
import { noNewWork } from '../deployment/proofs.js';
import { queuesOfListed } from '../deployment/queues.js';
import { versionOf, type WorkerState } from '../deployment/state.js';
import { stopPods } from '../pods/plan.js';
import type { Item } from '../types.js';

/** Whether a build takes new work, or is about to. */
export function isServing(state: WorkerState, buildId: string): boolean {
  const { deployment, target, recalled, authority } = state;
  const builds = [deployment.current, deployment.ramp?.buildId, target, recalled, authority.emergency?.buildId];
  return builds.includes(buildId) || isWayBack(state, buildId);
}

export function refuseSuspension(kept: Item): Item {
  return {
    reason: 'suspend-refused',
    message: `It is listed under suspend, but its pods keep running until traffic goes to another build. ${kept.message}`,
  };
}

/** For a build in `suspend` that is being kept: the next step to stop its pods, or how it stands. `kept` says why it is. */
export function suspensionOf(state: WorkerState, buildId: string, kept: Item): Item {
  const { pinnedWorkflows } = kept;
  const stop = stopPods(state, buildId, 'it is listed under suspend');
  if (!stop)
    return {
      reason: 'suspended',
      message: `It is listed under suspend, so its pods stay stopped and its work waits. ${kept.message}`,
      pinnedWorkflows,
    };
  // Git has decided about its pinned work. The proof is only that no new work goes to it.
  const proof = noNewWork(state, buildId, versionOf(state, buildId) ? queuesOfListed(state, buildId) : []);
  return doubtAbout(state.context, proof)?.item ?? { ...stop, reason: stop.action ? 'suspend' : stop.reason, proof };
}

export function isSuspended({ worker }: WorkerState, buildId: string): boolean {
  return suspends(worker, buildId);
}
