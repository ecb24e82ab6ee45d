// How a worker or a package stands, in a word and in a sentence.
import type { HealthStatus } from '../core/reason.js';
import type { Item, Status, Worker } from './records.js';

export type Tone = HealthStatus | 'Warning' | 'Unknown';

/** What needs attention comes first. */
const TONES: readonly Tone[] = ['Degraded', 'Suspended', 'Progressing', 'Warning', 'Unknown', 'Healthy'];

export function toneOfItem({ health, level }: Item): Tone {
  return health ?? (level === 'info' ? 'Healthy' : 'Warning');
}

export function toneOf({ items }: { readonly items: readonly Item[] }): Tone {
  return TONES.find((tone) => items.some((item) => toneOfItem(item) === tone)) ?? 'Healthy';
}

export function gravestFirst<T>(all: readonly T[], tone: (one: T) => Tone): T[] {
  const ranked = all.map((one) => ({ one, rank: TONES.indexOf(tone(one)) }));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ one }) => one);
}

/** As Argo CD's health check has it, a Healthy report that is too old says nothing. */
export function toneOfPackage({ health, expiresAt }: Status, now: number): Tone {
  const isOverdue = expiresAt !== undefined && now > expiresAt;
  return health?.status === 'Healthy' && isOverdue ? 'Progressing' : (health?.status ?? 'Unknown');
}

export interface Share {
  /** Unset for unversioned workers. */
  readonly buildId: string | undefined;
  readonly percentage: number;
  readonly role: 'current' | 'ramp';
}

export const nameOf = (buildId: string | undefined) => buildId ?? 'unversioned workers';

/** Where new work goes. Empty if Temporal could not be read, or has no version yet. */
export function sharesOf({ current, ramp, versions }: Worker): Share[] {
  if (!versions) return [];
  const serving: Share = { buildId: current, percentage: 100 - (ramp?.percentage ?? 0), role: 'current' };
  return ramp ? [serving, { buildId: ramp.buildId, percentage: ramp.percentage, role: 'ramp' }] : [serving];
}

/** The share of the build in Git, while it ramps. */
export function rampOf({ ramp, target }: Worker): number | undefined {
  return target !== undefined && ramp?.buildId === target ? ramp.percentage : undefined;
}

/** What a rollout waits for. These say all that a person needs, so the items' own messages are left out. */
const WAITS: Partial<Record<Item['reason'], string>> = {
  paused: 'is paused until someone resumes it',
  'awaiting-approval': 'waits for an approval',
  pausing: 'waits out this step',
  baking: 'is still being judged',
  'awaiting-group': 'waits for the rest of its group',
};

/** These need their messages too. */
const TROUBLES: Partial<Record<Item['reason'], string>> = {
  rejected: 'was rejected',
  'group-rejected': 'was backed out with its group',
  'target-down': 'lost its traffic, because its workers are down',
  'target-silent': 'has workers that look dead',
  'target-timeout': 'did not start in time',
  'awaiting-target': 'waits for its workers to start',
  'analysis-inconclusive': 'waits for more evidence',
  'analysis-unfavourable': 'waits, because the evidence is against it',
  'probe-running': 'waits for its test workflow',
};

export interface Standing {
  /** What the build in Git is doing, as a clause that follows its name. Unset if no rollout is under way. */
  readonly doing: string | undefined;
  readonly headline: string;
  /** When time alone ends the wait, in RFC 3339. */
  readonly until: string | undefined;
  /** The items that a person should read. */
  readonly notices: readonly Item[];
}

export function standingOf(worker: Worker): Standing {
  const { items, target, move, hold, steering } = worker;
  // A Current that bakes has such items too, while Git may name a newer build.
  const isOfTarget = ({ buildId = target }: Item) => buildId === target;
  const told = Object.entries({ ...TROUBLES, ...WAITS })
    .map(([reason, doing]) => ({ doing, item: items.find((item) => item.reason === reason && isOfTarget(item)) }))
    .find(({ item }) => item);
  const doing = hold ? 'is held back by an emergency rollback' : (told?.doing ?? (move && `is in a ${move.kind}`));
  const isTold = (item: Item) =>
    (item.reason in WAITS && isOfTarget(item)) || (hold !== undefined && item.health === 'Suspended');
  const notices = items.filter((item) => toneOfItem(item) !== 'Healthy' && !isTold(item));
  const by = told?.item?.reason === 'paused' && steering?.pausedBy ? ` It was paused by ${steering.pausedBy}.` : '';
  return {
    doing: target === undefined ? undefined : doing,
    headline: headlineOf(worker, doing) + by,
    until: !hold && told?.item && told.item.reason in WAITS ? told.item.until : undefined,
    notices: gravestFirst(notices, toneOfItem),
  };
}

function headlineOf(worker: Worker, doing: string | undefined): string {
  const { target, current, ramp, hold, origin, versions } = worker;
  if (versions === undefined) return 'It could not be read.';
  if (origin !== 'git') return origin === 'removed' ? 'It has left Git.' : 'No package in Git declares it.';
  if (hold) {
    const by = hold.by ? ` by ${hold.by}` : '';
    if (hold.buildId !== current)
      return `A rollback to ${hold.buildId}${by} has not finished, so new work still goes to ${nameOf(current)}.`;
    return `It was rolled back to ${hold.buildId}${by}. Git moves no traffic until someone releases that hold.`;
  }
  const serving = current === undefined ? 'No build is Current yet.' : `${current} takes all new work.`;
  if (target === undefined || doing === undefined)
    return ramp ? `${nameOf(ramp.buildId)} takes ${ramp.percentage}% of new work.` : serving;
  const share = rampOf(worker);
  if (share !== undefined && worker.steering?.isRejected)
    return `${target} ${doing}, and is losing its ${share}% of new work.`;
  if (share !== undefined) return `${target} takes ${share}% of new work, and ${doing}.`;
  return target === current ? `${target} is Current, and ${doing}.` : `${target} ${doing}.${ramp ? '' : ` ${serving}`}`;
}
