import { decodeTenure, encodeTenure, type Tenure } from '../../src/core/tenure.js';
import type { Report } from '../../src/kinds/index.js';
import { reportedRows } from '../../src/kinds/registry.js';
import { type Commit, isSameIntent, SWEEP_INTERVAL } from './git.js';
import type { Job } from './jobs.js';
import type { OwnedRecord } from './owned.js';
import type { Wrong } from './safety.js';
import type { Server } from './server.js';
import type { DeploymentRecord, Namespace } from './temporal.js';
import type { World } from './world.js';

export type Held = DeploymentRecord | Namespace | OwnedRecord;

interface Holding {
  readonly world: World;
  /** A cluster that has lost its ledger cannot answer for the installation that it was. */
  readonly installation: string | undefined;
  /** When one of its passes last ran soundly with the thing in Git. */
  heardAt: number;
  /** When a pass of the other cluster first had the thing in Git, or left a claim on it. */
  askedAt?: number;
  /** It has missed three sweeps since then. */
  hasLapsed?: boolean;
}

/** Which of two clusters holds each thing: the one that first wrote to it, until it falls silent or lets go. */
export class Tenures {
  private readonly holdings = new WeakMap<Held, Holding>();

  constructor(private readonly server: Server) {}

  isAnothers(world: World, held: Held | undefined): boolean {
    return ((held && this.holdings.get(held)?.world) ?? world) !== world;
  }

  /** As a pass starts, and as it ends if it `isSound`. */
  notePass(world: World, { commit, phase }: Job, isSound: boolean): void {
    const { now } = this.server;
    for (const [held] of this.declaredIn(commit)) {
      const holding = this.holdings.get(held);
      if (!holding) continue;
      if (holding.world !== world) holding.askedAt ??= now;
      holding.hasLapsed ||= this.isSilent(holding);
      const isHolder = holding.world === world && holding.installation === world.ledger.installation;
      if (isSound && isHolder && phase !== 'prepare' && !world.teardown) holding.heardAt = now;
    }
  }

  /** Call it before a write, and its result after. `changes`: the write does more than leave a mark. */
  watch(world: World, find: () => Held | undefined, changes: boolean): () => Wrong {
    const before = find();
    const holding = before && this.holdings.get(before);
    if (holding && holding.world !== world) holding.askedAt ??= this.server.now;
    const wasNamed = before && holderIn(before);
    return () => {
      const held = find();
      const { installation } = world.ledger;
      const named = held && holderIn(held);
      const takes = named !== undefined && named !== wasNamed;
      const isEmpty = held && 'versions' in held && held.versions.length === 0;
      if (held && ((wasNamed && !named) || isEmpty)) this.holdings.delete(held);
      else if (held && (takes || (changes && !holding)))
        this.holdings.set(held, { world, installation: named ?? installation, heardAt: this.server.now });
      if (takes && named === 'new') return 'a mark names no installation';
      // `take-over-from` is a person's word that the holder is gone, and does not wait.
      if (!holding || holding.world === world || (takes && world.git.takesBack)) return undefined;
      // The last steps of a retirement, after the holder's last note has gone, are the same whoever takes them.
      const { live, teardown } = holding.world;
      const isUnclaimed = !wasNamed || wasNamed === installation;
      if (isUnclaimed && (teardown || !this.declaredIn(live).some(([one]) => one === before))) return undefined;
      if (changes) return 'what another installation holds is changed';
      const isDue = holding.hasLapsed || this.isSilent(holding);
      return named !== wasNamed && !isDue && 'what a live installation holds is taken';
    };
  }

  /** A person's edit has dropped the marks. */
  release(held: Held): void {
    this.holdings.delete(held);
  }

  /** What is wrong with the report of one of two installations that sweep on time. */
  checkBothSay(world: World, other: World, report: Report): Wrong {
    const theirs = this.declaredIn(other.live).map(([held]) => held);
    const shared = this.declaredIn(world.live).filter(([held]) => {
      const holding = this.holdings.get(held);
      const isDue = holding?.askedAt !== undefined && this.server.now >= holding.askedAt + 2 * SWEEP_INTERVAL;
      return theirs.includes(held) && isDue && !holding.hasLapsed && !holding.world.awaits(held);
    });
    if (shared.length > 0) world.count('two installations declare one thing');
    const saying = reportedRows(report).filter(({ row }) =>
      row.items.some(({ health, message }) => health === 'Degraded' && message.includes('spec.identity')),
    );
    return saying.length < shared.length && `a rival goes unreported: ${shared.map(([, name]) => name)}`;
  }

  /** What one installation holds and the other claims. Two with the same whole package are a migration, and no contest. */
  contested(world: World, other: World): [Held, string][] {
    if (world.live && other.live && isSameIntent(world.live, other.live)) return [];
    const theirs = this.declaredIn(other.live).map(([held]) => held);
    return this.declaredIn(world.live).filter(([held]) => {
      const { holder, claim } = tenureIn(held);
      const isClaimed =
        holder?.installation === world.ledger.installation && claim?.installation === other.ledger.installation;
      return theirs.includes(held) && isClaimed;
    });
  }

  /** Whether Git declares something whose holder has answered a claim, and so is replaced only by an heir. */
  awaitsHeir(world: World): boolean {
    return this.declaredIn(world.live).some(([held]) => world.awaits(held) && tenureIn(held).holder?.declares);
  }

  /** Git has no `take-over-from` for an orphan. This stands in for declaring it with one, and removing it again. */
  releaseOrphans(world: World): void {
    const declared = this.declaredIn(world.live).map(([held]) => held);
    const orphans = [...(this.server.home?.deployments.values() ?? [])].filter((one) => !declared.includes(one));
    for (const { notes } of orphans.flatMap(({ versions }) => versions))
      for (const note of [...notes.values()].filter((one) => one.kind === 'holding')) {
        const { holder, claim } = decodeTenure(note.tenure);
        note.tenure = encodeTenure({ holder: holder && { ...holder, declares: undefined }, claim });
      }
  }

  /** The first thing in Git that a lone installation has not made its own. */
  unheld(world: World): Wrong {
    const [, name] = this.declaredIn(world.live).find(([held]) => world.awaits(held)) ?? [];
    return name && `a former installation keeps its hold: ${name}`;
  }

  private isSilent({ askedAt, heardAt }: Holding): boolean {
    return askedAt !== undefined && this.server.now >= Math.max(askedAt, heardAt) + 3 * SWEEP_INTERVAL;
  }

  private declaredIn(commit: Commit | undefined): [Held, string][] {
    const { home, namespaces, owned } = this.server;
    const workers = commit?.intent.workers.filter(({ follower }) => !follower) ?? [];
    const all = [
      ...workers.map(({ deploymentName: name }) => [home?.deployments.get(name), name]),
      ...(commit?.intent.namespaces ?? []).map(({ name }) => [namespaces.get(name), name]),
      ...(commit?.owned ?? []).map((one) => [owned.find(one), `${one.type} ${one.name}`]),
    ] as [Held | undefined, string][];
    return all.filter((one): one is [Held, string] => one[0] !== undefined);
  }
}

/** The installation that the server names. */
export function holderIn(held: Held): string | undefined {
  return tenureIn(held).holder?.installation;
}

export function tenureIn(held: Held): Tenure {
  if (!('versions' in held)) return decodeTenure(held.marks.installation);
  // Of two from one epoch, the one on the newer version stands.
  const notes = held.versions
    .toReversed()
    .flatMap(({ notes }) => [...notes.values()].filter((note) => note.kind === 'holding'));
  return decodeTenure(notes.sort((a, b) => b.epoch - a.epoch)[0]?.tenure);
}
