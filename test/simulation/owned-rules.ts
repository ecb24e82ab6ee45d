import { type Commit, IDENTITY } from './git.js';
import type { Job } from './jobs.js';
import { type OwnedAction, subjectOf, writtenBy } from './owned.js';
import { keyOf, type Shape } from './owned-git.js';
import { NAMES } from './owned-history.js';
import { isTearingDown, type Wrong } from './safety.js';
import type { World } from './world.js';

const declaredIn = (commit: Commit | undefined, subject: Pick<Shape, 'type' | 'name'>) =>
  commit?.owned.find((one) => keyOf(one) === keyOf(subject));

/** What Git has told the program of each policy, as a pass starts; and what it has `surely` learnt, as a sound one ends. */
export function noteOwnedClaims(world: World, job: Job, surely: boolean): void {
  for (const record of world.owned.all()) {
    const declared = declaredIn(job.commit, record);
    if (!declared || record.madeBy === 'package') continue;
    const { policy } = declared;
    const may = policy ? policy === 'delete' : record.madeBy === 'us';
    const must = policy ? may : record.isRemembered;
    if (surely && job.phase !== 'prepare' && !world.teardown) [record.mayDelete, record.mustDelete] = [may, must];
    else [record.mayDelete, record.mustDelete] = [record.mayDelete || may, record.mustDelete && must];
  }
}

/** What is wrong with a write that the server is about to carry out. */
export function checkOwned(world: World, job: Job, action: OwnedAction): Wrong {
  const subject = subjectOf(action);
  const live = world.owned.find(subject);
  const declared = declaredIn(job.commit, subject);
  const about = (rule: string) => `${rule}: ${keyOf(subject)}`;
  if (live?.madeBy === 'package') return about('what another package owns is written to');
  if (action.type.startsWith('delete-')) {
    if (!live) return undefined;
    if (!live.mayDelete) return about('what is not ours to delete is deleted');
    if (isTearingDown(world, job)) return undefined;
    if (declared) return about('what is in Git is deleted');
    if (!job.removals) return 'a Job of a half-failed sync acts on a removal';
    const leaving = world.owned.all(subject.type).filter((one) => one.mustDelete && !declaredIn(job.commit, one));
    const most = job.commit.intent.scheduleDeletion?.maxDeletes ?? 0;
    return new Set([live, ...leaving]).size > most && about('maxDeletes is passed');
  }
  if (!declared || isTearingDown(world, job)) return about('what has left Git is written to');
  const written = writtenBy(action);
  if (live?.isPausedByHand && 'paused' in written) return about('a person’s pause is undone');
  if (written.target === undefined) return undefined;
  const inGit = job.commit.workers.find(({ worker }) => worker.key.startsWith('a'));
  const deployment = inGit && world.home?.deployments.get(inGit.worker.deploymentName);
  const isAhead = inGit && (deployment?.current !== inGit.build.id || (deployment.ramp?.percentage ?? 0) > 0);
  return isAhead && about('work is sent ahead of the worker’s build');
}

/** Git gives up other packages' names and raises its limit, and people clear a teardown's way. Says whether that needs a sync. */
export function calmOwned({ git, owned, teardown }: World): boolean {
  for (const record of teardown ? owned.all() : []) if (!record.mustDelete) owned.remove(record);
  if (!git.owned.isUsed) return false;
  git.owned.declared = git.owned.declared.filter((one) => owned.find(one)?.madeBy !== 'package');
  git.owned.maxDeletes = NAMES.length;
  return true;
}

/** The first that differs from what Git asks for. With no commit, everything was torn down. */
export function ownedLeftOver({ owned, ledger }: World, commit: Commit | undefined): string | undefined {
  for (const declared of commit?.owned ?? []) {
    const live = owned.find(declared);
    const isAsDeclared =
      live?.owner === IDENTITY &&
      live.target === declared.target &&
      live.detail === declared.detail &&
      Boolean(live.paused) === Boolean(declared.paused ?? live.isPausedByHand);
    if (!isAsDeclared) return `the server is not as Git says: ${keyOf(declared)}`;
  }
  const leaked = owned.all().find((one) => one.mustDelete && !declaredIn(commit, one));
  if (leaked) return `what has left Git leaks: ${keyOf(leaked)}`;
  const entries = Object.keys({ ...ledger.schedules, ...ledger.nexusEndpoints });
  return commit && entries.length > commit.owned.length ? `a ledger entry leaks: ${entries}` : undefined;
}
