import { MINUTE, SECOND } from '../../src/core/duration.js';
import type { Build } from '../../src/kinds/worker/deployment/facts.js';
import { buildIn, type InGit, rolloutOf } from './git.js';
import type { Job } from './jobs.js';
import { isRecent, type Wrong } from './safety.js';
import { type DeploymentRecord, isSame, type VersionRecord, versionIn } from './temporal.js';
import { canTakeOver } from './ways-back.js';
import type { World } from './world.js';

const MOST_LOSSES = 3;
/** Work that has waited this long shows that no worker lives, and a second look this much later confirms it. */
const SURELY_DEAD = 2 * MINUTE;
const SECOND_LOOK = 45 * SECOND;
const HUNG = 4 * MINUTE;

/** What has happened to the workers of one version, in one attempt. */
interface Losses {
  /** The ramps in which they were down as something was written, by when each began. */
  readonly possible: Set<number | undefined>;
  /** How many of them a pass with no fault cleared for that reason alone. */
  sure: number;
  /** When a sound pass first saw them dead, under which routing, and how many ledgers had been lost by then. */
  seen?: { readonly at: number; readonly token: number; readonly ledgers: number };
}

/** The truth about the ramps that builds have lost with their workers, and the rules that go by it. */
export class DeadWorkers {
  private readonly losses = new WeakMap<VersionRecord, Map<number, Losses>>();

  constructor(private readonly world: World) {}

  /** A job is about to write. Says whether it may reject Git's build for its workers. */
  noteWrite({ fault }: Job, inGit: InGit, deployment: DeploymentRecord): boolean {
    const { evidence, cluster, home } = this.world;
    const build = buildIn(inGit);
    if (deployment.ramp?.buildId !== build.buildId || evidence.downSince(build) === undefined) return false;
    const { possible } = this.of(inGit, deployment);
    // A pass that sees no sign of death cannot tell why runs have got nowhere for so long. They hang, whatever the cause.
    const isUnread = fault?.read === 'queue' || fault?.read === 'crashes';
    // Pods that crashed, and went with their cluster a moment ago, leave only their last polls.
    const isGone = !cluster.pods.some((pods) => isSame(pods, build)) && isRecent(this.world, home, build);
    const isBlind = isUnread || isGone || !evidence.showsDeath(build);
    return (
      possible.add(deployment.rampBuildChangedAt).size >= MOST_LOSSES || (isBlind && evidence.waitedFor(build) >= HUNG)
    );
  }

  /** The ramp is being cleared. Says whether its workers may be why. `isSure`: nothing else can be. */
  noteClearing(inGit: InGit, deployment: DeploymentRecord, isSure: boolean): boolean {
    const losses = this.of(inGit, deployment);
    if (!losses.possible.has(deployment.rampBuildChangedAt)) return false;
    if (isSure) this.world.count(`loss of workers ${++losses.sure}`);
    return true;
  }

  /** A job has had no reason to look at the build, so a death must be seen anew. */
  noteNoLook(inGit: InGit, deployment: DeploymentRecord): void {
    for (const losses of this.losses.get(versionIn(deployment, inGit.build.id))?.values() ?? [])
      losses.seen = undefined;
  }

  mayHaveLost(version: VersionRecord | undefined): boolean {
    return [...((version && this.losses.get(version)?.values()) ?? [])].some(({ possible }) => possible.size > 0);
  }

  checkRise(inGit: InGit, deployment: DeploymentRecord): Wrong {
    return this.of(inGit, deployment).sure >= MOST_LOSSES && 'a build gets traffic after its third loss of workers';
  }

  /** After a sound look at a build that has traffic on trial beside `other`. */
  checkEnd(inGit: InGit, deployment: DeploymentRecord, other: Build): Wrong {
    const { evidence, now, losses: ledgers } = this.world;
    const build = buildIn(inGit);
    const waited = evidence.waitedFor(build);
    const losses = this.of(inGit, deployment);
    const { seen } = losses;
    const isSame = seen?.token === deployment.token && seen.ledgers === ledgers && waited >= now - seen.at;
    if (waited < SURELY_DEAD || !canTakeOver(this.world, other) || !evidence.showsDeath(build)) losses.seen = undefined;
    else if (!isSame) losses.seen = { at: now, token: deployment.token, ledgers };
    else if (now >= seen.at + SECOND_LOOK) return 'a build with dead workers keeps its traffic';
    return undefined;
  }

  private of(inGit: InGit, deployment: DeploymentRecord): Losses {
    const version = versionIn(deployment, inGit.build.id);
    const attempt = rolloutOf(inGit)?.attempt ?? 0;
    const all = (version && this.losses.get(version)) ?? new Map<number, Losses>();
    if (version) this.losses.set(version, all);
    if (!all.has(attempt)) all.set(attempt, { possible: new Set(), sure: 0 });
    return all.get(attempt) as Losses;
  }
}
