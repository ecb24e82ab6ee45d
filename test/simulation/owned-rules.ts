import { DAY } from '../../src/core/duration.js';
import { type Commit, IDENTITY } from './git.js';
import type { Job } from './jobs.js';
import { isMarkOnly, type OwnedAction, type OwnedRecord, subjectOf, writtenBy } from './owned.js';
import { type Declared, jobOf, keyOf, type Shape } from './owned-git.js';
import { NAMES } from './owned-history.js';
import { isTearingDown, type Wrong } from './safety.js';
import type { Namespace } from './temporal.js';
import { holderIn } from './tenures.js';
import type { World } from './world.js';

const declaredIn = (commit: Commit | undefined, subject: Pick<Shape, 'type' | 'name'>) =>
  commit?.owned.find((one) => keyOf(one) === keyOf(subject));

/** The namespaces, Schedules and endpoints of a commit that exist, each with its policy. */
function liveIn({ server }: World, commit: Commit | undefined) {
  const all = [
    ...(commit?.intent.namespaces ?? []).map(({ name, policy }) => ({ live: server.namespaces.get(name), policy })),
    ...(commit?.owned ?? []).map((one) => ({ live: server.owned.find(one), policy: one.policy })),
  ];
  return all.filter(({ live }) => live) as { live: Namespace | OwnedRecord; policy: Declared['policy'] }[];
}

/** Whether Git says `delete` of something that a former installation retained, which needs `take-over-from`. */
export function dropsAnothersRetain(world: World): boolean {
  return liveIn(world, world.git.commit()).some(
    ({ live, policy }) => policy === 'delete' && world.awaits(live) && /^retain/.test(live.marks.policy),
  );
}

/** What Git has told the program of each policy, as a pass starts; and what it has `surely` learnt, as a sound one ends. */
export function noteFates(world: World, job: Job, surely: boolean): void {
  const declared = liveIn(world, job.commit);
  // What has been let go counts as adopted if it comes back.
  for (const live of [...world.server.namespaces.values(), ...world.server.owned.all()])
    live.isDisowned ||=
      !world.fateOf(live).mustDelete &&
      world.fateOf(live).lastIn !== undefined &&
      !declared.some((one) => one.live === live);
  for (const { live, policy } of declared) {
    if (live.madeBy === 'package') continue;
    const fate = world.fateOf(live);
    live.isDisowned ||= job.phase === 'teardown' && policy === 'retain';
    // A newcomer keeps the `retain` that it finds, unless its Git says otherwise.
    live.isDisowned ||= !policy && holderIn(live) !== world.ledger.installation && /^retain/.test(live.marks.policy);
    const may = policy ? policy === 'delete' : live.madeBy === 'us';
    const must = policy ? may : may && !live.isDisowned;
    if (surely && job.phase !== 'prepare' && !world.teardown) {
      const isHeld = holderIn(live) === world.ledger.installation;
      fate.isOnlyInLedger = !isHeld && !may && (fate.mayDelete || fate.isOnlyInLedger);
      [fate.mayDelete, fate.mustDelete, fate.wasMarked] = [may, must && isHeld, must && isHeld];
    } else {
      fate.mayDelete ||= may;
      if (!must) fate.mustDelete = fate.wasMarked = false;
    }
  }
}

/** The live intent is about to be replaced. What came back in a commit whose hooks never ran cannot be known to leave again. */
export function noteLeavers(world: World): void {
  for (const { live } of liveIn(world, world.live)) {
    const fate = world.fateOf(live);
    fate.lastIn = world.live;
    if (fate.leftAt === undefined || world.cron === world.live) fate.leftAt = world.now;
  }
}

/** What is wrong with a write that the server is about to carry out. */
export function checkOwned(world: World, job: Job, action: OwnedAction): Wrong {
  const subject = subjectOf(action);
  const live = world.server.owned.find(subject);
  const declared = declaredIn(job.commit, subject);
  const about = (rule: Wrong) => rule && `${rule}: ${keyOf(subject)}`;
  const written = writtenBy(action);
  if (live?.madeBy === 'package') {
    const isBorrowed = isMarkOnly(action, live) && written.marks?.owner === live.marks.owner;
    return !isBorrowed && about('what another package owns is changed');
  }
  if (action.type.startsWith('delete-')) return live && about(checkDelete(world, job, live));
  if (live && declared?.target !== live.target && live.type === 'schedule' && !live.wasMarked)
    return about('another team’s Schedule is written to');
  if (live && isMarkOnly(action, live)) return undefined;
  if (action.type === 'mark-schedule' && action.paused)
    return (declared || !world.fateOf(live as OwnedRecord).mayDelete) && about('a Schedule that is to stay is paused');
  if (!declared || isTearingDown(job)) return about('what has left Git is written to');
  if (live?.isPausedByHand && 'paused' in written) return about('a person’s pause is undone');
  if (written.target === undefined) return undefined;
  const inGit = job.commit.workers.find(({ worker }) => worker.key.startsWith('a'));
  // The other installation, or a slip, may leave the routing to others.
  if (!inGit || inGit.worker.follower || !(inGit.worker.buildId ?? inGit.worker.resource)) return undefined;
  const deployment = world.home?.deployments.get(inGit.worker.deploymentName);
  const isAhead = deployment?.current !== inGit.build.id || (deployment.ramp?.percentage ?? 0) > 0;
  return isAhead && about('work is sent ahead of the worker’s build');
}

function checkDelete(world: World, job: Job, live: OwnedRecord): Wrong {
  const { owned } = world.server;
  const { mayDelete, lastIn, leftAt = 0 } = world.fateOf(live);
  // What a silent installation of our identity made, for a job that Git has under another name, looks just like a rename.
  const isTwin =
    live.type === 'schedule' &&
    live.madeBy === 'us' &&
    live.marks.policy?.startsWith('delete') &&
    world.sharedIdentity &&
    job.commit.owned.some((one) => one.type === 'schedule' && jobOf(one) === jobOf(live));
  if (!mayDelete && !isTwin) return 'what is not ours to delete is deleted';
  if (isTearingDown(job)) return undefined;
  if (declaredIn(job.commit, live)) return 'what is in Git is deleted';
  if (!job.removals) return 'a Job of a half-failed sync acts on a removal';
  // A replacement that a person has deleted since is no reason to keep it.
  const alike = job.commit.owned.filter(({ type }) => type === live.type);
  const isReplaced = live.type === 'schedule' && alike.some((one) => jobOf(one) === jobOf(live) && owned.find(one));
  if (!isReplaced && !alike.every((one) => owned.hasExisted(one)))
    return 'something is deleted while its replacement is missing';
  if (live.isPausedByHand) return world.now < leftAt + DAY && 'a person’s pause is deleted with no time to revert';
  const leaving = owned
    .all(live.type)
    .filter(
      (one) => world.fateOf(one).mustDelete && world.fateOf(one).lastIn === lastIn && !declaredIn(job.commit, one),
    );
  return (
    new Set([live, ...leaving]).size > (job.commit.intent.scheduleDeletion?.maxDeletes ?? 0) && 'maxDeletes is passed'
  );
}

/** After a sound sync or sweep: a Schedule that Git has renamed does not fire under both names. */
export function checkDoubles(world: World, { commit }: Job): Wrong {
  const firing = world.server.owned.all('schedule').filter(({ paused, madeBy }) => !paused && madeBy === 'us');
  const double = firing.find((old) => {
    const { wasMarked, leftAt = 0 } = world.fateOf(old);
    const isSuccessor = (one: OwnedRecord) =>
      jobOf(one) === jobOf(old) && one.target === old.target && one.madeAt >= leftAt && declaredIn(commit, one);
    // What a former installation left firing under both names is not ours to stop yet.
    const isInherited = (one: OwnedRecord) => world.awaits(old) && world.awaits(one);
    return wasMarked && !declaredIn(commit, old) && firing.some((one) => isSuccessor(one) && !isInherited(one));
  });
  return double && world.server.worlds.length === 1 && `a job fires twice: ${keyOf(double)}`;
}

/** Git gives up others’ names and raises its limit, and people clear a teardown’s way. Says whether that needs a sync. */
export function calmOwned(world: World): boolean {
  const { git, server, teardown } = world;
  const { owned } = server;
  for (const record of teardown ? owned.all() : [])
    if (!world.fateOf(record).mustDelete || world.awaits(record)) owned.remove(record);
  // What they send work to cannot be retired.
  const isFed = owned.all().length > 0 || git.owned.declared.length > 0;
  const returns = isFed && !git.slotOf({}).present;
  if (returns) git.slotOf({}).present = true;
  if (!git.owned.isUsed) return returns;
  git.owned.declared = git.owned.declared.filter((one) => {
    const live = owned.find(one);
    const isAnothers = live && !live.marks.owner && live.target !== one.target;
    return live?.madeBy !== 'package' && !isAnothers;
  });
  git.owned.maxDeletes = 2 * NAMES.length;
  return true;
}

/** The first that differs from what Git asks for. With no commit, everything was torn down. */
export function ownedLeftOver(world: World, commit: Commit | undefined): string | undefined {
  const { ledger, server } = world;
  for (const declared of commit?.owned ?? []) {
    const live = server.owned.find(declared);
    const isAsDeclared =
      live?.marks.owner === IDENTITY &&
      live.target === declared.target &&
      live.detail === declared.detail &&
      Boolean(live.paused) === Boolean(declared.paused ?? live.isPausedByHand);
    if (!isAsDeclared) return `the server is not as Git says: ${keyOf(declared)}`;
  }
  const left = server.owned.all().filter((one) => !declaredIn(commit, one));
  const leaked = left.find((one) => world.fateOf(one).mustDelete && !world.awaits(one));
  if (leaked) return `what has left Git leaks: ${keyOf(leaked)}`;
  const borrowed = left.find((one) => world.fateOf(one).borrowed && one.marks.borrowers);
  if (borrowed) return `what was borrowed keeps our mark: ${keyOf(borrowed)}`;
  const entries = [...Object.keys(ledger.schedules), ...Object.keys(ledger.nexusEndpoints)];
  return commit && entries.length > commit.owned.length ? `a ledger entry leaks: ${entries}` : undefined;
}
