import { became, type Weakening, widened } from '../../core/guard.js';
import type { SpecChange } from '../kind.js';
import { weakenedMove } from './moves/weakened.js';
import { ACTS_AS } from './retirement/weakened.js';
import { weakenedRouting } from './rollout/weakened.js';
import type { Worker, WorkerTypes } from './types.js';
import { weakenedSunset } from './versions/weakened.js';

export function weakened(change: SpecChange<WorkerTypes>): Weakening[] {
  const { before, after } = change;
  return [
    ...weakenedRouting(change),
    ...weakenedSunset('sunset', before.sunset, after.sunset),
    ...(after.moves ?? []).flatMap((rule) => weakenedMove(before.moves ?? [], rule)),
    ...widened(
      'suspend',
      [before.suspend ?? [], after.suspend ?? []],
      'Those builds lose their pods, so the workflows that are pinned to them stop making progress.',
    ),
    ...widened('actAs', [before.actAs, after.actAs], ACTS_AS),
    ...widened(
      'takeOverFrom',
      [before.takeOverFrom, after.takeOverFrom],
      'This package takes the Worker Deployment away from those identities.',
    ),
    ...became(
      false,
      'migrate',
      [before.pods?.migrate ?? false, after.pods?.migrate],
      'The unversioned Deployment is pruned, so only versioned pods serve its workflows.',
    ),
    ...became(
      false,
      'follower',
      [before.follower, after.follower],
      'This package starts to write to the Worker Deployment, and to delete its versions.',
    ),
    ...became(
      'delete',
      'deletionPolicy',
      [before.deletionPolicy, after.deletionPolicy],
      'Taking the worker out of Git will retire it and delete its versions.',
    ),
  ];
}

export function withoutPermissions(worker: Worker): Worker {
  // Acting under the controller's identity is the default for the controller's workers.
  return { ...worker, actAs: worker.resource ? worker.actAs : [], takeOverFrom: [], moves: [], suspend: [] };
}
