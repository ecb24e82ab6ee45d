import type { Item, Report } from '../../src/kinds/index.js';
import { type Commit, HOME, IDENTITY } from './git.js';
import type { Fault } from './history.js';
import { keyOf } from './owned-git.js';
import type { Wrong } from './safety.js';
import type { World } from './world.js';

export function isLeftover({ reason }: Item): boolean {
  return reason === 'leftover' || reason === 'leftover-undecided';
}

/** Only the Temporal namespaces that Git names are searched, and an installation that Git follows counts as alive. */
export function noteSearchedCommit(world: World, { workers }: Commit): void {
  const isBlind = workers.length === 0 || workers.some(({ worker }) => worker.follower);
  world.mayMissLeftovers ||= world.losses > 0 && isBlind;
}

/** Nothing shows that a list has left something out, and the search is not repeated for ever. */
export function noteWrongAnswer(world: World, fault: Fault | undefined): void {
  world.mayMissLeftovers ||= fault?.type === 'omit' || world.ledger.search?.triesLeft === 1;
}

/** Once things are quiet: what a lost ledger would have removed from a Temporal namespace that Git still uses is named. */
export function checkLeftovers(world: World, report: Report | undefined): Wrong {
  const { live, home, server, git } = world;
  if (!live?.workers.length || !home || world.teardown || world.sharedIdentity || world.mayMissLeftovers)
    return undefined;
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
