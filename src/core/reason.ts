export type Level = 'info' | 'warning' | 'error';

/**
 * What an item is about. It decides the phases that act on it, and those in which its failure only warns.
 * `setup` comes before the commit's resources are applied, `deploy` puts the commit to work, and
 * `removal` is what leaving Git sets off for a namespace.
 */
export type Concern = 'setup' | 'deploy' | 'cleanup' | 'removal';

/**
 * What a pass may wait for.
 * `settling`: seconds, and every pass waits. `startup`: something that the sync has applied, and `sync` waits.
 * `result`: a test, and `sync` waits briefly. `pause`: only `--wait` waits.
 */
type Awaits = 'settling' | 'startup' | 'result' | 'pause';

export type Verdict = 'keep' | 'wait' | 'change' | 'delete' | 'fail';

/** From best to worst, as Argo CD ranks them. */
export const HEALTH = ['Healthy', 'Suspended', 'Progressing', 'Degraded'] as const;
export type HealthStatus = (typeof HEALTH)[number];

export interface Reason {
  readonly verdict: Verdict;
  /** `error` for the verdict `fail`, else `info`, unless set. */
  readonly level?: Level;
  readonly concern: Concern;
  readonly awaits?: Awaits;
  /** The code of the reason that takes its place once a pass gives up waiting. */
  readonly timesOutAs?: string;
  /** The person's command that asks for this, and so does not fail for it. */
  readonly askedBy?: string;
  /** The health that it gives the package, where that does not follow from its verdict and concern. */
  readonly health?: HealthStatus;
  /** Work that has been started, or is due, fails or does not get done. That pages someone, unless the item is still Progressing. */
  readonly harmsWork?: true;
  /** The harm would come from the manifests that the sync applies, so it stops the sync under `dryRun` too. */
  readonly stopsDryRun?: true;
  /** One of the user's own Jobs may put it right during the sync, so a plan cannot be sure that the sync will fail. */
  readonly mayPass?: true;
  /** A read failed. `prepare` only warns of that, because the sync's own hook reads again. */
  readonly unread?: true;
  /** Cleanup cannot be done without it, so `prepare` runs it whenever it cleans up. */
  readonly allowsCleanup?: true;
  /** Whether it loses something for good, now or after a wait. By default a `delete` does. */
  readonly irreversible?: boolean;
  /** It stays behind after leaving Git. */
  readonly leftBehind?: true;
  /** The message says what work a delete would take with it. */
  readonly statesLoss?: true;
  /** It says what the plan was not given, and is no decision. */
  readonly aboutInputs?: true;
  /** The pass saw only part of the picture, so its report does not replace the stored one. */
  readonly partial?: true;
  /** The pass was stopped from outside, which a teardown does to a sweep. */
  readonly cutShort?: true;
  /** For the reference page: what it means, and what to do about it, if anything. */
  readonly meaning: string;
  readonly todo?: string;
}

export type ReasonRow<R> = readonly [Verdict, meaning: string, todo?: string | undefined, more?: Partial<R>];

/** Reasons of one concern, from a table of rows. `R` is for a kind whose reasons have more fields. */
export function about<K extends string, R extends Reason = Reason>(
  concern: Concern,
  rows: Record<K, ReasonRow<NoInfer<R>>>,
): Record<K, NoInfer<R>> {
  const entries = Object.entries<ReasonRow<R>>(rows).map(([code, [verdict, meaning, todo, more]]) => [
    code,
    { verdict, concern, meaning, ...(todo && { todo }), ...more },
  ]);
  return Object.fromEntries(entries);
}
