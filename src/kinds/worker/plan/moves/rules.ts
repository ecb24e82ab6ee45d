import { matchesGlob } from '../../../../core/glob.js';
import { shortHash } from '../../../../core/names.js';
import type { MoveRecord } from '../../entry.js';
import type { RunRef } from '../../facts.js';
import type { MoveRule } from '../../policies.js';
import type { WorkerState } from '../state.js';
import { servingBuild, versionOf } from '../state.js';

// Which moves Git asks for, and what they need of the versions at each end.

export function isSuspended({ worker }: WorkerState, buildId: string): boolean {
  return worker.suspend?.includes(buildId) ?? false;
}

/** The rules for a build's runs. None is for a build that serves, or is about to. */
export function rulesFor(state: WorkerState, buildId: string): MoveRule[] {
  const { worker, target, deployment } = state;
  if ([target, deployment.current, deployment.ramp?.buildId].includes(buildId)) return [];
  return (worker.moves ?? []).filter(({ from, to }) => matchesGlob(from, buildId) && to !== buildId);
}

export function destinationOf(state: WorkerState, { to }: MoveRule): string | undefined {
  return to === 'current' ? servingBuild(state) : to;
}

/**
 * The rules that still ask for a move which has begun. With none, it is withdrawn. Runs that were moved to Current stay
 * there when a later build takes over, unless that is because Current was bad.
 */
export function rulesBehind(state: WorkerState, { from, to }: MoveRecord): MoveRule[] {
  const version = versionOf(state, to);
  const isBad = isSuspended(state, to) || (version !== undefined && state.history.abandoned.has(version));
  return rulesFor(state, from).filter((rule) => rule.to === to || (rule.to === 'current' && !isBad));
}

/** The move whose runs may have to come back to a build, which must therefore keep its record and its Deployment. */
export function moveAwayFrom(state: WorkerState, buildId: string): MoveRecord | undefined {
  return state.entry?.moves?.find((record) => {
    if (record.from !== buildId || !record.pins) return false;
    const rules = rulesBehind(state, record);
    return record.trying !== undefined || rules.length === 0 || rules.some(({ proof }) => proof === 'task');
  });
}

/** Whether runs are being moved to a build, which must therefore keep its pods. */
export function isDestination({ worker, entry }: WorkerState, buildId: string): boolean {
  return (
    (worker.moves?.some(({ to }) => to === buildId) ?? false) ||
    (entry?.moves?.some(({ to, pins }) => to === buildId && pins) ?? false)
  );
}

/** Stands for a run in the ledger. */
export function hashOf({ runId }: Pick<RunRef, 'runId'>): string {
  return shortHash(runId, 10);
}

export function nameRuns(runs: readonly RunRef[], total = runs.length): string {
  const named = runs.slice(0, 10).map(({ workflowId }) => workflowId);
  return named.join(', ') + (total > named.length ? ` and ${total - named.length} more` : '');
}
