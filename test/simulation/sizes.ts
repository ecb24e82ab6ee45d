import type { Report } from '../../src/kinds/index.js';
import type { ClusterAction } from '../../src/kinds/worker/pods/facts.js';
import type { Copy } from './cluster.js';
import type { Commit } from './git.js';
import type { Event, Setup } from './history.js';
import type { Random } from './random.js';
import type { Wrong } from './safety.js';
import type { World } from './world.js';

/** Some managed workers have `drainingReplicas`, or an autoscaler that goes to zero, or get more replicas in mid-rollout. */
export function sizeEvents({ chance, pick }: Random, { a }: Setup): Event[] {
  if (a.kind !== 'managed' || !chance(1 / 4)) return [];
  if (a.scaler && chance(2 / 3)) a.sleeps = pick('until-work', 'until-work', 'through-work');
  else if (chance(1 / 2)) a.shrinks = true;
  const sweep: Event = { do: 'sweep', minutes: pick(2, 6) };
  if (a.scaler) return [{ do: 'start-pinned' }, sweep, { do: 'build' }, sweep, { do: 'override', back: 1 }, sweep];
  return [{ do: 'build', flaw: pick('never-ready', 'gate') }, { do: 'resize' }, sweep, { do: 'resize' }];
}

/** Whether KEDA may have stopped a copy's pods. */
export function maySleep({ cluster }: World, { pods }: Pick<Copy, 'pods'>): boolean {
  return cluster.copies.some((one) => one.pods === pods && one.sleeps && !one.isAwake);
}

/** Whether an action brings a version that gets no new work to `drainingReplicas`. */
export function isShrinking(world: World, copy: Copy): boolean {
  const { current, ramp } = world.home?.deployments.get(copy.deployment) ?? {};
  return world.git.setupOf(copy.deployment).shrinks === true && ![current, ramp?.buildId].includes(copy.buildId);
}

/** A build that takes new work never gets fewer pods than Git asks for. */
export function checkResize(world: World, commit: Commit, copy: Copy, action: ClusterAction): Wrong {
  if (action.type !== 'scale' || action.replicas >= (copy.pods?.replicas ?? 0) || action.replicas === 0) return false;
  return (
    !isShrinking(world, copy) &&
    !world.laptopRaces &&
    action.replicas < (replicasIn(commit, copy) ?? Number.POSITIVE_INFINITY) &&
    'a build that takes new work loses pods'
  );
}

/** After a sound pass. */
export function checkSizes(world: World, commit: Commit, report: Report): Wrong {
  for (const copy of world.cluster.copies) {
    const row = report.workers.find(
      ({ deploymentName, origin }) => deploymentName === copy.deployment && origin === 'git',
    );
    const record = world.home?.deployments.get(copy.deployment);
    if (!row || !record || copy.formerSync || copy.goneAt || world.git.readdressed) continue;
    if (copy.sleeps && !copy.isAwake && record.ramp?.buildId === copy.buildId) return 'a ramping build may sleep';
    // A laptop may have changed Current since the sweep last looked.
    if (world.laptopRaces) continue;
    if (copy.role !== 'pods' || record.current !== copy.buildId || row.target === copy.buildId) continue;
    if ((copy.pods?.replicas ?? 0) < (replicasIn(commit, copy) ?? 0))
      return 'Current does not grow with Git’s replicas';
  }
  return undefined;
}

function replicasIn({ intent }: Commit, { deployment, source }: Copy): number | undefined {
  const worker = intent.workers.find(({ deploymentName }) => deploymentName === deployment);
  return worker?.pods?.deployments.find((set) => set.source === source)?.replicas;
}
