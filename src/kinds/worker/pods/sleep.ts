// KEDA may take a version to zero, and would undo any pod that we start. So while a version must have one, we keep its
// ScaledObject active.
import { isWayBack } from '../deployment/probation.js';
import { queuesOf, totalBacklog } from '../deployment/queues.js';
import { servingBuild, versionOf, type WorkerState } from '../deployment/state.js';
import { routes } from '../deployment/subjects.js';
import { isUnwoken } from '../rollout/dead.js';
import type { Item } from '../types.js';
import { whyWanted } from '../versions/version-policy.js';
import { idOf, sleepersOf } from './plan.js';

/** Keeps a version awake, or leaves it to KEDA again. `isRejected` is about the build in Git. */
export function planSleep(state: WorkerState, buildId: string, isRejected: boolean): Item[] {
  const sleepers = sleepersOf(state, buildId);
  if (sleepers.length === 0) return [];
  const awake = sleepers.filter(({ sleep }) => sleep === 'prevented');
  const why = whyAwake(state, buildId, isRejected) ?? whyWorkNeedsIt(state, buildId, awake.length > 0);
  if (why !== undefined) return keepAwake(state, buildId, why);
  return awake.map((scaler) => ({
    reason: 'allow-sleep',
    message: `Lets ${scaler.kind} ${scaler.name} scale ${buildId} to zero, because nothing else needs its pods.`,
    action: { type: 'keep-awake', object: idOf(scaler), isAwake: false },
  }));
}

/** `why` is a clause that follows "because". */
export function keepAwake(state: WorkerState, buildId: string, why: string): Item[] {
  return sleepersOf(state, buildId)
    .filter(({ sleep }) => sleep === 'allowed')
    .map((scaler) => ({
      reason: 'keep-awake',
      message: `Keeps ${scaler.kind} ${scaler.name} from scaling ${buildId} to zero, because ${why}.`,
      buildId,
      action: { type: 'keep-awake', object: idOf(scaler), isAwake: true },
    }));
}

function whyAwake(state: WorkerState, buildId: string, isRejected: boolean): string | undefined {
  const { deployment, target, worker, history, authority } = state;
  if (!versionOf(state, buildId)) return 'Temporal lists a version only once one of its workers polls';
  if (buildId === deployment.ramp?.buildId) return 'a ramp is judged by its workers';
  if (buildId !== servingBuild(state))
    return whyWanted(state, buildId) && !(isRejected && buildId === target) ? 'it may be given work' : undefined;
  const isComing = routes(worker) && target !== buildId && !isRejected && !authority.emergency;
  if (deployment.ramp || (isComing && worker.routing?.rollout.analysis)) return 'a new build is compared with it';
  if (history.formerCurrents.some((former) => isWayBack(state, former.buildId))) return 'it may still be backed out';
  const mayMove = worker.moves !== undefined && deployment.versions.some(({ status }) => status === 'Draining');
  return mayMove ? 'workflows may be moved to it' : undefined;
}

/** A trigger may not see all of a version's work, as when it names another queue. */
function whyWorkNeedsIt(state: WorkerState, buildId: string, isAwake: boolean): string | undefined {
  const [queues] = queuesOf(state, [buildId]);
  if (!queues) return undefined;
  if (!isAwake) return isUnwoken(state, buildId) ? 'work waits for it, and KEDA has not started a pod' : undefined;
  if (totalBacklog(queues) > 0) return 'work waits for it';
  const busy = state.context.look({ type: 'busy-slots', ...state.ref, buildId });
  return busy.state === 'unread' || (busy.state === 'known' && busy.value > 0) ? 'it runs activities' : undefined;
}
