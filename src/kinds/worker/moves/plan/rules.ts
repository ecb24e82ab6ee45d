import { matchesGlob } from '../../../../core/glob.js';
import { goodBuilds } from '../../deployment/history.js';
import { servingBuild, versionOf, type WorkerState } from '../../deployment/state.js';
import type { MoveRecord } from '../entry.js';
import type { MoveRule } from '../policy.js';

// What Git asks for: which builds are suspended, and which runs are to move where.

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

/** Whether runs may be left to wake on their old build while the new one is unproven. Off a bad build they go at once. */
export function mayWakeOnOld(state: WorkerState, record: MoveRecord): boolean {
  const isGood = goodBuilds(state.history).some(({ buildId }) => buildId === record.from);
  return isGood && !isSuspended(state, record.from) && !trustsReplay(state, record);
}

/** Whether a replay is all the proof that a move needs, so that none of its runs comes back. */
export function trustsReplay(state: WorkerState, record: MoveRecord): boolean {
  const rules = rulesBehind(state, record);
  return rules.length > 0 && rules.every(({ proof }) => proof === 'replay') && !record.pins?.unproven;
}
