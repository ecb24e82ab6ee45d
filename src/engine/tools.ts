import type { Observed } from '../core/facts.js';
import { installationOf } from '../core/ledger.js';
import type { ActionRecord } from '../kinds/index.js';
import { Attempts } from './attempts.js';
import { LedgerCache } from './ledger-cache.js';
import { Observer } from './observer.js';
import type { PassOptions } from './options.js';
import type { Inputs, PlanOptions } from './plan/inputs.js';
import { WriteLock } from './write-lock.js';

/** What the loops of a pass share. */
export interface Tools {
  readonly options: PassOptions;
  readonly began: number;
  readonly observer: Observer;
  readonly ledgerCache: LedgerCache;
  readonly writeLock: WriteLock;
  readonly attempts: Attempts;
  record(action: ActionRecord): void;
}

export function openTools(options: PassOptions, keep: (action: ActionRecord) => void): Tools {
  const ledgerCache = new LedgerCache(options.ledger);
  return {
    options,
    began: options.clock.now(),
    ledgerCache,
    observer: new Observer(options.world),
    writeLock: new WriteLock(options, ledgerCache),
    attempts: new Attempts(),
    record(action) {
      keep(action);
      options.onAction?.(action);
    },
  };
}

/** What the planner goes by, as things stand now. */
export function inputsOf(
  { options: pass, began, ledgerCache, attempts }: Tools,
  observed: Observed,
  writing = false,
): Inputs {
  const { intent, clock, phase, world, removals = true, commit, command, watching } = pass;
  const { ledger } = ledgerCache;
  const options: PlanOptions = {
    installation: pass.ledger && installationOf(ledger),
    cluster: world.cluster !== undefined,
    // `prepare` runs before the commit's resources are applied, so the sync may yet fail half-way.
    removals: removals && phase !== 'prepare',
    teardown: phase === 'teardown' && !command,
    commit,
    applying: true,
    pass: { phase, began },
    hasFailed: (action) => attempts.hasFailed(action),
    command,
    watching,
  };
  return { intent, observed, ledger, now: clock.now(), options, writing };
}
