import type { Item, Report } from '../../src/kinds/index.js';
import { HOME, IDENTITY } from './git.js';
import { keyOf } from './owned-git.js';
import type { Wrong } from './safety.js';
import type { World } from './world.js';

export function isLeftover({ reason }: Item): boolean {
  return reason === 'leftover' || reason === 'leftover-undecided';
}

/** Once things are quiet: what a lost ledger would have removed from a Temporal namespace that Git still uses is named. */
export function checkLeftovers(world: World, report: Report | undefined): Wrong {
  const { live, home, server, git } = world;
  if (!live || world.hadNoWorkers || !home || world.teardown || world.sharedIdentity || world.hadRival)
    return undefined;
  // The search is not repeated for ever, and nothing shows that a list has left something out.
  if (world.misledBy.size > 1 || [...world.misledBy].some((fault) => fault?.type === 'omit')) return undefined;
  const owned = server.owned
    .all()
    .filter((one) => world.awaits(one) && one.marks.owner === IDENTITY && one.marks.policy?.startsWith('delete'))
    .filter((one) => !live.owned.some((declared) => keyOf(declared) === keyOf(one)))
    .map(({ type, name }) => (type === 'schedule' ? `Schedule ${name} in ${HOME}` : `Nexus endpoint ${name}`));
  const deployments = [...home.deployments.values()]
    .filter((one) => world.awaits(one) && one.manager === IDENTITY && !git.setupOf(one.name).retain)
    .filter(({ name }) => !live.workers.some(({ worker }) => worker.deploymentName === name))
    // One that the ledger has, for the sake of our pods, is a row of the report.
    .filter(({ name }) => !report?.workers.some(({ deploymentName }) => deploymentName === name))
    .map(({ name }) => `Worker Deployment ${name} in ${HOME}`);
  const warning = report?.notes.find(({ reason }) => reason === 'leftover')?.message ?? '';
  const unnamed = [...owned, ...deployments].find((label) => !warning.includes(label));
  return unnamed && `a leftover goes unreported: ${unnamed}`;
}
