export type Level = 'info' | 'warning' | 'error';

/**
 * What an item is about. It decides the phases that act on it, and those in which its failure only warns.
 * `setup` comes before the workers' pods, and `removal` is what leaving Git sets off for a namespace.
 */
export type Concern = 'setup' | 'rollout' | 'cleanup' | 'removal';

/**
 * What a pass may wait for.
 * `settling`: seconds, and every pass waits. `target`: the new build's pods, and `sync` waits.
 * `probe`: a gate or check, and `sync` waits briefly. `ramp`: a pause, and only `--wait` waits.
 */
type Awaits = 'settling' | 'target' | 'probe' | 'ramp';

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
  /** The health that it gives the package, where that does not follow from its verdict and concern. */
  readonly health?: HealthStatus;
  /** The pass gave up waiting for the target. */
  readonly timedOut?: true;
  /** It says that a build is rejected, which the history records once. */
  readonly rejection?: true;
  /** No traffic moves to the build in Git, and the item's own message says why. */
  readonly stopsRollout?: true;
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
  /** Although it is not in Git, no retirement is under way. */
  readonly notRetiring?: true;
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

type Row = readonly [Verdict, meaning: string, todo?: string | undefined, more?: Partial<Reason>];

/** Reasons of one concern, from a table of rows. */
export function about<K extends string>(concern: Concern, rows: Record<K, Row>): Record<K, Reason> {
  const entries = Object.entries<Row>(rows).map(([code, [verdict, meaning, todo, more]]) => [
    code,
    { verdict, concern, meaning, ...(todo && { todo }), ...more },
  ]);
  return Object.fromEntries(entries);
}
