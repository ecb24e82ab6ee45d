import type { Context } from '../../../core/context.js';
import { declaredNamespace } from '../../../core/context.js';
import { catchMissingFact, unreadable } from '../../../core/require-fact.js';
import { workerReason } from '../reasons.js';
import { remember } from './ledger-edits.js';
import { planManager } from './manager.js';
import { migrationOf } from './migration.js';
import { planMoves } from './moves/index.js';
import { type Outcome, summaryOf } from './outcome.js';
import { staleAttachments } from './pods.js';
import { readStateWithFormer } from './read-state.js';
import { planFormerResource } from './retirement/former-resource.js';
import { formerCurrentOf, planLateWorkInGit } from './retirement/late-work.js';
import { planEmergency } from './rollout/emergency.js';
import { planRouting } from './rollout/index.js';
import { watchIdentity } from './rollout/shared-identity.js';
import { checkServing, whileOthersRoute } from './serving.js';
import type { WorkerState } from './state.js';
import type { Subject } from './subjects.js';
import { checkDeploymentName } from './unknown-deployment.js';
import { unknownNamespaceOf } from './unknown-namespace.js';
import { planVersions } from './versions/index.js';

export function planInGit(context: Context, subject: Subject): Outcome {
  const { emergency } = context;
  const [state, merged] = readStateWithFormer(context, subject);
  const { temporalNamespace } = subject.worker;
  if (state.found === 'no-namespace' && !declaredNamespace(context.intent, temporalNamespace)) {
    return { items: [unknownNamespaceOf(state), ...(emergency ? [] : migrationOf(state))] };
  }
  if (emergency?.type === 'rollback' || emergency?.type === 'release')
    return { items: [planEmergency(state, emergency)], summary: summaryOf(state) };
  if (emergency) return planRoutingAlone(state);

  const moves = planMoves(state);
  const routing = planRouting(state);
  const late = planLateWorkInGit(state, routing.items);
  const routingItems = [...routing.items, ...(late ? [late] : [])];
  const versions = planVersions({ ...state, moving: moves.moving, recalled: late?.buildId });
  const serving = catchMissingFact(
    () => checkServing(state),
    (message) => (routing.items.some((item) => workerReason(item)?.unread) ? [] : [unreadable(message)]),
  );
  const former = planFormerResource(state);
  const identity = watchIdentity(state, routingItems);
  const memory = { ...versions.memory, ...routing.memory, ...moves.memory, ...former.memory, ...identity.memory };
  const edits = [remember(state, { ...memory, formerCurrent: formerCurrentOf(state) }), ...merged];
  return {
    items: [
      ...migrationOf(state),
      ...planManager(state),
      ...routingItems,
      ...serving,
      ...versions.items.map((item) => whileOthersRoute(state, item)),
      ...moves.items,
      ...staleAttachments(state),
      ...checkDeploymentName(state),
      ...former.items,
      ...identity.items,
    ],
    edits: state.found === 'no-namespace' && state.copies.every(({ buildId }) => buildId === state.target) ? [] : edits,
    summary: { ...summaryOf(state), move: routing.move, analysis: routing.analysis },
    nearCap: versions.nearCap,
  };
}

/** For a person who steers a rollout, and should not wait for cleanup. */
function planRoutingAlone(state: WorkerState): Outcome {
  const { items, memory, move, analysis } = planRouting(state);
  const entry = state.entry && { ...state.entry, ...memory, ...watchIdentity(state, items).memory };
  return {
    items: [...planManager(state), ...items],
    edits: entry && state.found === 'deployment' ? [{ table: 'workers', key: state.id, entry }] : [],
    summary: { ...summaryOf(state), move, analysis },
  };
}
