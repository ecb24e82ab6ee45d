import { decodeTenure } from '../../../core/tenure.js';
import { forget, remember } from '../deployment/ledger-edits.js';
import { explainHold } from '../deployment/manager.js';
import { type Outcome, routingWrite, summaryOf, type WorkerState } from '../deployment/state.js';
import { dropHoldingUnderOthers, planHolding, writeHolding } from '../deployment/tenancy.js';
import { planMoves } from '../moves/plan/index.js';
import { copiesOf } from '../pods/plan.js';
import type { Item } from '../types.js';
import { planVersions } from '../versions/index.js';

/** For a worker that left Git, and whose Worker Deployment is someone else's. Only what this cluster put there goes. */
export function planHandBack(given: WorkerState): Outcome {
  const isTheirs = given.tenancy.is === 'theirs';
  const state = isTheirs ? { ...given, worker: { ...given.worker, follower: true } } : given;
  const moves = planMoves(state);
  const versions = planVersions({ ...state, moving: moves });
  const hasPins = !isTheirs && moves.memory.moves.length > 0;
  const steps = [
    ...(isTheirs ? planHolding(state) : hasPins ? moves.items : letGo(state)),
    ...versions.items.filter(({ buildId }) => buildId !== undefined && copiesOf(state, buildId).length > 0),
  ];
  const why = isTheirs ? 'another installation of this package has it' : 'this package never routed it';
  const message = `Worker Deployment ${state.ref.deployment} is not retired, because ${why}.`;
  const isOver = steps.length === 0 && !hasPins && (state.context.cluster || !state.entry?.copies);
  const memory = { ...versions.memory, ...moves.memory };
  return {
    items: [{ reason: 'retained', message }, ...steps],
    edits: [isOver ? forget(state.id) : remember(given, memory)],
    summary: summaryOf(state),
  };
}

/** The next write that takes our marks off it. */
export function letGo(state: WorkerState): Item[] {
  const { context, deployment, authority, tenancy } = state;
  // There is nothing to hand back of what this installation never came to hold.
  if (tenancy.is === 'claimed') return [];
  if (tenancy.is === 'moot') return dropHoldingUnderOthers(state);
  if (authority.heldBy)
    return [{ reason: 'cleanup-held', message: `It cannot be handed back yet. ${explainHold(state)}` }];
  if (deployment.manager !== context.intent.identity)
    return decodeTenure(tenancy.note?.tenure).holder ? writeHolding(state, {}) : [];
  const message = 'Unsets the manager identity, so that those who routed it can do so again.';
  return [{ reason: 'hand-back', message, action: { type: 'set-manager', ...routingWrite(state), manager: '' } }];
}
