import { formatDuration } from '../../core/duration.js';
import { became, lowered, raised, UNSET, type Weakening, weakenedIf, widened } from '../../core/guard.js';
import type { SpecChange } from '../kind.js';
import type { MoveRule, Sunset } from './policies.js';
import { rolloutInGit } from './rollout/strategy.js';
import { lostRollout, weakenedRollback, weakenedRollout } from './rollout/weakened.js';
import type { Intent, OrphanRule, Worker, WorkerTypes } from './types.js';
import { WARN_DRAINING_AFTER } from './versions/pinned-work.js';

const ACTS_AS = 'The Jobs may change and delete versions that those identities manage.';

export function weakened({ before, after, basePackage, headPackage }: SpecChange<WorkerTypes>): Weakening[] {
  const [rolloutBefore, rolloutAfter] = [rolloutInGit(before, basePackage), rolloutInGit(after, headPackage)];
  return [
    ...(rolloutBefore && rolloutAfter ? weakenedRollout(rolloutBefore, rolloutAfter) : []),
    ...(rolloutBefore && !rolloutAfter && !after.follower && !after.resource ? lostRollout(rolloutBefore) : []),
    ...(before.routing && after.routing ? weakenedRollback(before.routing, after.routing) : []),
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

function weakenedSunset(prefix: string, before: Sunset, after: Sunset): Weakening[] {
  const delay = (field: 'scaledownDelay' | 'deleteDelay' | 'inactiveDelay', risk: string) =>
    lowered(`${prefix}.${field}`, [before[field], after[field]], risk, formatDuration);
  const early = 'It takes fewer versions before old ones are deleted early to make room under the cap.';
  const [warned = WARN_DRAINING_AFTER, warns = WARN_DRAINING_AFTER] = [before, after].map(
    (sunset) => sunset.warnDrainingAfter,
  );
  return [
    ...delay('scaledownDelay', 'A drained version loses its pods sooner, which can cut a long activity short.'),
    ...delay('deleteDelay', 'A drained version is deleted sooner.'),
    ...delay('inactiveDelay', 'A version that never took traffic is deleted sooner.'),
    ...lowered(`${prefix}.keep`, [before.keep, after.keep], 'Fewer old versions are kept for a rollback.'),
    ...lowered(`${prefix}.maxVersions`, [before.maxVersions, after.maxVersions], early),
    ...raised(`${prefix}.headroom`, [before.headroom, after.headroom], early),
    // Zero turns the warning off.
    ...weakenedIf(
      warned > 0 && (warns === 0 || warns > warned),
      `${prefix}.warnDrainingAfter`,
      [warned, warns],
      `A version that does not finish draining is ${warns === 0 ? 'never reported' : 'reported later'}.`,
      formatDuration,
    ),
  ];
}

function weakenedMove(earlier: readonly MoveRule[], after: MoveRule): Weakening[] {
  const types = ({ workflowTypes }: MoveRule) =>
    workflowTypes.length > 0 ? `[${workflowTypes.join(', ')}]` : 'every type';
  const alike = earlier.filter(({ from, to }) => from === after.from && to === after.to);
  const covers = ({ workflowTypes }: MoveRule) =>
    workflowTypes.length === 0 ||
    (after.workflowTypes.length > 0 && after.workflowTypes.every((type) => workflowTypes.includes(type)));
  const before = alike.find(covers) ?? alike[0];
  const field = `moves[${after.from} to ${after.to}]`;
  const risk = 'Running workflows are moved off the build that they are pinned to.';
  if (!before) return [{ field, before: UNSET, after: types(after), risk }];
  return [
    ...weakenedIf(!covers(before), `${field}.workflowTypes`, [before, after], risk, types),
    ...raised(`${field}.perPass`, [before.perPass, after.perPass], 'More workflows are moved at a time.'),
    ...raised(
      `${field}.acceptFailures`,
      [before.acceptFailures ?? 0, after.acceptFailures ?? 0],
      'More moved workflows may fail before the move stops.',
    ),
    ...became(
      'replay',
      `${field}.proof`,
      [before.proof, after.proof],
      'The old version may be deleted before the moved workflows have completed a task on the new one.',
    ),
  ];
}

export function weakenedOrphans(base: Intent, head: Intent): Weakening[] {
  const placeOf = ({ connection, temporalNamespace, match }: OrphanRule) =>
    JSON.stringify([connection, temporalNamespace, match]);
  return head.orphans.flatMap((after) => {
    const before = base.orphans.find((rule) => placeOf(rule) === placeOf(after));
    const field = `orphans[${after.match} in ${after.temporalNamespace}]`;
    if (!before) {
      const risk = 'Worker Deployments that match, and that Git does not declare, are retired and deleted.';
      return [{ field, before: UNSET, after: `after ${formatDuration(after.after)}`, risk }];
    }
    const sooner = 'A Worker Deployment that Git does not declare is retired sooner.';
    return [
      ...lowered(`${field}.after`, [before.after, after.after], sooner, formatDuration),
      ...widened(`${field}.actAs`, [before.actAs, after.actAs], ACTS_AS),
      ...weakenedSunset(`${field}: defaults.sunset`, before.sunset, after.sunset),
    ];
  });
}
