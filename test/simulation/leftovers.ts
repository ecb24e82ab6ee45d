import type { Item, Ledger, Report } from '../../src/kinds/index.js';
import { isStoredAlike } from '../../src/stored/ledger.js';
import { HOME, IDENTITY } from './git.js';
import { keyOf } from './owned-git.js';
import type { Wrong } from './safety.js';
import { holderIn } from './tenures.js';
import type { World } from './world.js';

export function isLeftover({ reason }: Item): boolean {
  return reason === 'leftover' || reason === 'leftover-undecided';
}

/** The daily search notes when it ran, which is no sign that the passes fail to settle. */
export function isOnlyTimeOfSearch(before: Ledger, after: Ledger): boolean {
  const timeless = (ledger: Ledger) => ({ ...ledger, search: { ...ledger.search, at: 0, doubts: 0 } });
  return before.search?.at !== after.search?.at && isStoredAlike(timeless(before), timeless(after));
}

/** A ledger that was never lost has left nothing behind. */
export function checkFalseLeftovers(world: World, { notes }: Report): Wrong {
  const warning = notes.find(({ reason }) => reason === 'leftover');
  // A guard's deceit may pass another's mark off as ours.
  const isSound = world.losses === 0 && !world.hasHadRival && Object.keys(world.server.deceit).length === 0;
  return warning && isSound ? `a false leftover: ${warning.message}` : undefined;
}

/** Once things are quiet: what a lost or restored ledger would have removed is named, whichever installation held it. */
export function checkLeftovers(world: World, report: Report | undefined): Wrong {
  const { live, home, server, git } = world;
  if (!live || !home || world.teardown || world.sharedIdentity || world.hasHadRival) return undefined;
  const recorded = Object.values({ ...world.ledger.schedules, ...world.ledger.nexusEndpoints }).map(({ name }) => name);
  const owned = server.owned
    .all()
    .filter((one) => one.marks.owner === IDENTITY && one.marks.policy?.startsWith('delete'))
    .filter((one) => world.awaits(one) || !recorded.includes(one.name))
    .filter((one) => !live.owned.some((declared) => keyOf(declared) === keyOf(one)))
    .map(({ type, name }) => (type === 'schedule' ? `Schedule ${name} in ${HOME}` : `Nexus endpoint ${name}`));
  const deployments = [...home.deployments.values()]
    .filter(
      (one) =>
        (world.awaits(one) || holderIn(one) !== undefined) && one.manager === IDENTITY && !git.setupOf(one.name).retain,
    )
    .filter(({ name }) => !live.workers.some(({ worker }) => worker.deploymentName === name))
    // One that the ledger has, for the sake of our pods, is a row of the report.
    .filter(({ name }) => !report?.workers.some(({ deploymentName }) => deploymentName === name))
    .map(({ name }) => `Worker Deployment ${name} in ${HOME}`);
  const named =
    report?.notes
      .filter(isLeftover)
      .map(({ message }) => message)
      .join() ?? '';
  const unnamed = [...owned, ...deployments].find((label) => !named.includes(label));
  return unnamed && `a leftover goes unreported: ${unnamed}`;
}
