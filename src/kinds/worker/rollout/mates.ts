// The other workers of a worker's group, as that worker's plan sees them. Each has a plan of its own, which makes its writes.
import { memoized } from '../../../core/memo.js';
import { catchMissingFact } from '../../../core/require-fact.js';
import { attemptAt } from '../deployment/probation.js';
import { readStateWithFormer } from '../deployment/read-state.js';
import type { WorkerState } from '../deployment/state.js';
import { keyOf, subjectOf } from '../deployment/subjects.js';
import { type Context, type Intent, overridesGit, type Routing, type Worker, type WorkerCommand } from '../types.js';
import { standingOf } from './advance.js';
import type { Position } from './checks/check.js';
import { type Stops, stopsOf } from './stops.js';

export interface Mate {
  readonly key: string;
  readonly state: WorkerState;
  readonly routing: Routing;
  readonly stops: Stops;
  /** Set while it has a new build on its way. A revert is no part of a release. */
  readonly position: Position | undefined;
}

export interface Mates {
  readonly mates: readonly Mate[];
  /** Why some could not be read, if so. They hold the group, and back nothing out. */
  readonly unread: string | undefined;
}

function groupOf({ routing }: Worker): string | undefined {
  return routing?.rollout.group;
}

/** A command that steers one worker may free or stop its whole group, so its pass plans them all. */
export function isNamedBy(command: WorkerCommand, intent: Intent, worker: Worker): boolean {
  const { workers = [] } = command;
  const group = overridesGit(command) ? undefined : groupOf(worker);
  const isMate = (other: Worker) => groupOf(other) === group && workers.includes(other.key);
  return workers.includes(worker.key) || (group !== undefined && intent.workers.some(isMate));
}

export const matesOf = memoized(({ context, worker }: WorkerState): Mates => {
  const group = groupOf(worker);
  const others = group === undefined ? [] : context.intent.workers.filter((one) => groupOf(one) === group);
  const read = others
    .filter(({ key }) => key !== worker.key)
    .flatMap<Mate | string>((one) => catchMissingFact<Mate[] | string>(() => readMate(context, one), String));
  return { mates: read.filter((one) => typeof one !== 'string'), unread: read.find((one) => typeof one === 'string') };
});

function readMate(context: Context, spec: Worker): Mate[] {
  const key = keyOf(spec, context.intent);
  const subject = subjectOf(context, { key, spec, entry: context.ledger.workers[key] });
  const { routing } = spec;
  if (!subject || !routing) return [];
  const [state] = readStateWithFormer(context, subject);
  const { stops, position } = standingOf(state, routing);
  const isRollout = position?.transition.kind === 'rollout';
  return [{ key: spec.key, state, routing, stops, position: isRollout ? position : undefined }];
}

/** Why a mate's build takes its group out with it, as a clause, if it does. */
export function whyMateIsOut(own: WorkerState, { key, state, routing }: Mate, buildId: string): string | undefined {
  const { current, ramp } = state.deployment;
  const hasTraffic = buildId === current || buildId === ramp?.buildId;
  // The holder may be at a later attempt, and then the build has traffic in spite of its rejection.
  if (own.authority.heldBy && hasTraffic) return undefined;
  const name = `${buildId} of worker ${key}, in the group ${routing.rollout.group},`;
  const attempt = attemptAt(state, buildId, routing.rollout.attempt);
  if (stopsOf(state, buildId, attempt).rejection) return `${name} is rejected`;
  return state.authority.emergency && !hasTraffic ? `${name} is held back by an emergency rollback` : undefined;
}
