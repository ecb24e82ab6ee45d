import {
  type Deployment,
  type Fact,
  known,
  type Observed,
  type Read,
  readKey,
  type VersionRef,
} from '../core/facts.js';
import type { World } from '../core/ports.js';

/** A point in this process's life, in milliseconds. No two are equal, so they order reads against writes. */
export type Moment = number;

let last = 0;

export function moment(): Moment {
  last = Math.max(performance.now(), last + 1e-4);
  return last;
}

/** For each of a plan's reads, the moment before which it must not have been asked. */
type Freshness<P> = (plan: P) => (read: Read) => Moment;

/** What other reads are chosen from. Fetching these first saves asking about a version that is already gone. */
const LEADING: readonly Read['type'][] = ['deployment', 'copies', 'resource'];

/** Fetches what the planner asks for, once, however many workers ask. */
export class Observer {
  private readonly facts = new Map<string, { readonly fact: Fact<unknown>; readonly askedAt: Moment }>();
  private readonly underWay = new Map<string, Promise<void>>();
  private readonly deleted = new Set<string>();
  private readonly observed: Observed = { get: (key) => this.facts.get(key)?.fact };

  constructor(private readonly world: World) {}

  /** Plans and reads in turn, until the plan rests on nothing that is unread or too old. */
  async settle<P extends { readonly reads: readonly Read[] }>(
    plan: (observed: Observed) => P,
    freshness: Freshness<P> = () => () => 0,
  ): Promise<P> {
    for (;;) {
      const result = plan(this.observed);
      const floorOf = freshness(result);
      const wanted = result.reads.filter((read) => !this.has(readKey(read), floorOf(read)));
      if (wanted.length === 0) return result;
      const leading = wanted.filter(({ type }) => LEADING.includes(type));
      await Promise.all((leading.length > 0 ? leading : wanted).map((read) => this.fetch(read, floorOf(read))));
    }
  }

  /** The latest answer to a read, if it was asked at or after `floor`. */
  factSince(read: Read, floor: Moment): Fact<unknown> {
    const key = readKey(read);
    return (this.has(key, floor) && this.observed.get(key)) || { state: 'unread' };
  }

  /** Records that we deleted what the read asks about, so that its absence needs no second reading. */
  noteDeleted(read: Read): void {
    this.deleted.add(readKey(read));
  }

  /** Takes the server's word that a version is deleted. The description is no fresher for it, so no write rests on this. */
  dropVersion({ connection, namespace, deployment, buildId }: VersionRef): void {
    const key = readKey({ type: 'deployment', connection, namespace, deployment });
    const seen = this.facts.get(key);
    if (seen?.fact.state !== 'known') return;
    const value = seen.fact.value as Deployment;
    const versions = value.versions.filter((version) => version.buildId !== buildId);
    this.facts.set(key, { ...seen, fact: known({ ...value, versions }) });
  }

  private has(key: string, floor: Moment): boolean {
    return (this.facts.get(key)?.askedAt ?? -1) >= floor;
  }

  private async fetch(read: Read, floor: Moment): Promise<void> {
    const key = readKey(read);
    while (!this.has(key, floor)) await (this.underWay.get(key) ?? this.ask(key, read));
  }

  private ask(key: string, read: Read): Promise<void> {
    const askedAt = moment();
    const answer = readFrom(this.world, read)
      .then((fact) => {
        const isOurDoing = fact.state === 'absent' && this.deleted.has(key);
        this.facts.set(key, { fact: isOurDoing ? { ...fact, deleted: true } : fact, askedAt });
      })
      .finally(() => this.underWay.delete(key));
    this.underWay.set(key, answer);
    return answer;
  }
}

async function readFrom({ workers, namespaces, cluster }: World, read: Read): Promise<Fact<unknown>> {
  switch (read.type) {
    case 'deployments':
    case 'deployment':
    case 'version':
    case 'queue':
    case 'pinned':
    case 'unpinned':
    case 'drainage':
    case 'running':
    case 'last-closed':
    case 'backlog':
    case 'schedules':
    case 'nexus-endpoints':
    case 'clock':
    case 'server-version':
    case 'workflow':
      return workers.read(read);
    case 'copies':
    case 'resource':
    case 'replicas':
    case 'claims':
      return cluster ? cluster.read(read) : { state: 'failed', error: 'There is no cluster to ask.' };
    default:
      return namespaces.read(read);
  }
}
