import { declaredNamespace } from '../../../core/context.js';
import { unroutedAfter } from '../deployment/hand-routed.js';
import { remember } from '../deployment/ledger-edits.js';
import { planManager } from '../deployment/manager.js';
import { inOneWrite } from '../deployment/notes.js';
import { readStateWithFormer } from '../deployment/read-state.js';
import { whileOthersRoute } from '../deployment/serving.js';
import { type Outcome, summaryOf, type WorkerState } from '../deployment/state.js';
import type { Subject } from '../deployment/subjects.js';
import { isTakingOver, planHolding, reportRivalry } from '../deployment/tenancy.js';
import { checkDeploymentName, unknownNamespaceOf } from '../deployment/unknown-names.js';
import { recordVersions } from '../deployment/version-notes.js';
import { planMoves } from '../moves/plan/index.js';
import { unmatchedRules } from '../moves/plan/unmatched.js';
import { migrationOf } from '../pods/migration.js';
import { podCounts, staleAttachments } from '../pods/plan.js';
import { planSizes } from '../pods/sizes.js';
import { planRestored } from '../restored/plan.js';
import { planDetach } from '../retirement/detach.js';
import { planFormerResource } from '../retirement/former-resource.js';
import { formerCurrentOf, planLateWorkInGit } from '../retirement/late-work.js';
import { planEmergency } from '../rollout/emergency.js';
import { waysBack } from '../rollout/fallback.js';
import { planRouting } from '../rollout/index.js';
import { rejectedImages } from '../rollout/rejected-images.js';
import { rescueStops } from '../rollout/stops.js';
import { type Context, overridesGit } from '../types.js';
import { planVersions } from '../versions/index.js';
import { strandedWork } from '../versions/stranded.js';
import { withWatching } from './watching.js';

export function planInGit(context: Context, subject: Subject): Outcome {
  const { command } = context;
  const [state, merged] = readStateWithFormer(context, subject);
  const { temporalNamespace } = subject.worker;
  if (state.found === 'no-namespace' && !declaredNamespace(context.intent, temporalNamespace)) {
    return { items: [unknownNamespaceOf(state), ...(command ? [] : migrationOf(state))] };
  }
  if (command?.type === 'detach') return { items: planDetach(state, command), summary: summaryOf(state) };
  if (overridesGit(command)) return { items: planEmergency(state, command), summary: summaryOf(state) };
  if (command) return planRoutingAlone(state);

  const routing = withWatching(state, planRouting(state));
  const late = planLateWorkInGit(state, routing.items);
  const routingItems = [...routing.items, ...(late ? [late] : [])];
  const moves = planMoves(state, routingItems);
  const informed = { ...state, moving: moves, recalled: late?.buildId };
  const versions = planVersions(informed);
  const sizes = planSizes(informed, versions.items, routing.summary?.steering?.isRejected);
  const former = planFormerResource(state);
  const noted = recordVersions(state);
  const holding = planHolding({ ...state, moving: moves });
  const [taking, keeping] = isTakingOver(state) ? [holding, []] : [[], holding];
  const memory = {
    ...versions.memory,
    ...sizes.memory,
    ...routing.memory,
    ...rescueStops(state, versions.items, routing.memory),
    ...moves.memory,
    ...former.memory,
    ...noted.memory,
  };
  const unrouted = unroutedAfter(state, routingItems);
  const edits = [remember(state, { ...memory, unrouted, formerCurrent: formerCurrentOf(state) }), ...merged];
  return {
    items: [
      ...migrationOf(state),
      ...taking,
      ...planManager(state),
      ...routingItems,
      // Before any version is pruned, which may be the one that has the last note.
      ...inOneWrite([...keeping, ...noted.items]),
      ...rejectedImages(state),
      ...reportRivalry(state),
      ...strandedWork(state, [...routing.items, ...versions.items]),
      ...sizes.items,
      ...versions.items.map((item) => whileOthersRoute(state, item)),
      ...moves.items,
      ...unmatchedRules(state),
      ...staleAttachments(state),
      ...planRestored(state, versions.items),
      ...checkDeploymentName(state),
      ...former.items,
    ],
    edits: state.found === 'no-namespace' && state.copies.every(({ buildId }) => buildId === state.target) ? [] : edits,
    summary: { ...summaryOf(state), ...routing.summary, pods: podCounts(state), earlier: waysBack(state) },
    needsRoom: versions.needsRoom,
  };
}

/** For a person who steers a rollout, and should not wait for cleanup. */
function planRoutingAlone(state: WorkerState): Outcome {
  const { items, memory = {}, summary } = withWatching(state, planRouting(state));
  const isStored = state.entry !== undefined && state.found === 'deployment';
  const kept = { ...planFormerResource(state).memory, unrouted: unroutedAfter(state, items) };
  return {
    items: [...planManager(state), ...items],
    edits: isStored ? [remember(state, { ...kept, ...memory })] : [],
    summary: { ...summaryOf(state), ...summary },
  };
}
