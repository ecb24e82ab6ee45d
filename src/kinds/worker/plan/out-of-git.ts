import { catchMissingFact, unreadable } from '../../../core/require-fact.js';
import { hasMoved, missingNamesake } from '../deployment/address.js';
import { isOthersToKeep } from '../deployment/hand-routed.js';
import { forget, remember } from '../deployment/ledger-edits.js';
import { planManager } from '../deployment/manager.js';
import { readState, readStateWithFormer } from '../deployment/read-state.js';
import { type Outcome, summaryOf } from '../deployment/state.js';
import { isSamePlace, orphanRuleFor, type Subject } from '../deployment/subjects.js';
import { planHolding, reportRivalry } from '../deployment/tenancy.js';
import { mayHaveMoves, planMoves, planRetainedMoves } from '../moves/plan/index.js';
import { planSizes } from '../pods/sizes.js';
import type { Retirement } from '../retirement/current.js';
import { letGo, planHandBack } from '../retirement/hand-back.js';
import { planRetirement } from '../retirement/index.js';
import { formerCurrentOf, planLateWork } from '../retirement/late-work.js';
import { whyNotOrphaned } from '../retirement/orphan.js';
import { recordStops } from '../rollout/stops.js';
import type { Context, Item, LedgerEdit } from '../types.js';
import { planVersions } from '../versions/index.js';
import { strandedWork } from '../versions/stranded.js';

const RETAINED: Item = {
  reason: 'retained',
  message: 'This worker left Git with deletionPolicy: retain, so nothing of it is removed.',
};

export function planOutOfGit(context: Context, subject: Subject): Outcome {
  const { id, origin, server, worker, entry, rule } = subject;
  const leave = (message: string, edits = [forget(id)]): Outcome => ({
    items: [{ reason: 'retained', message }],
    edits,
  });
  if (!context.removals) {
    const message = 'This worker is not in Git. Nothing of it is removed until this commit has been synced.';
    return { items: [{ reason: 'removal-deferred', message }] };
  }
  if (origin === 'orphan' && !rule)
    return leave('No rule under orphans matches this Worker Deployment any more, so it is left as it is.');
  if (entry && hasMoved(context, entry)) {
    // In a teardown, the plan of a worker that stays takes over no entry from an earlier address.
    const stays = context.intent.workers.some((one) => isSamePlace(one, worker) && one.deletionPolicy === 'retain');
    if (context.teardown && stays) return planRetained(context, asRetained(subject));
    return leave(
      `Nothing is removed, because this worker is still in Git. Only the address of ${server} has changed.`,
      [],
    );
  }
  const namesake = entry && missingNamesake(context, entry);
  if (namesake) {
    const message = `Nothing is removed from ${server} yet. The new address of worker ${namesake.key} may be the same server, and Temporal does not show the worker there so far.`;
    return { items: [{ reason: 'missing', message }] };
  }
  if (worker.deletionPolicy === 'retain') return planRetained(context, subject);
  if (worker.connection === '') {
    const message = `Worker ${worker.key} cannot be retired, because its connection "${entry?.connection}" left Git with it. Declare a connection with hostPort ${server} until it is retired.`;
    return { items: [{ reason: 'connection-gone', message }] };
  }

  // In a teardown it may be in Git still, and then this plan covers its earlier addresses too.
  const declared = context.intent.workers.some(
    (one) => isSamePlace(one, worker) && one.connection === worker.connection,
  );
  const [state, merged] = declared ? readStateWithFormer(context, subject) : [readState(context, subject), []];
  const summary = summaryOf(state);
  if (state.resource?.state === 'known' && !state.resource.value.ours) {
    return leave(
      `${worker.resource?.kind} ${worker.resource?.name} is left as it is, because it no longer carries this package’s label.`,
    );
  }
  // The ledger may be from before its policy changed. In a teardown Git still states the policy.
  if (state.tenancy.isRetained && !declared) {
    if (!entry || origin === 'orphan') return { items: [RETAINED], edits: entry ? [forget(id)] : [] };
    return planRetained(context, asRetained(subject));
  }
  const spared = rule && whyNotOrphaned(state, rule);
  if (spared) return { items: [spared.item], summary, edits: spared.startsAnew ? [forget(id)] : [] };
  if (rule && state.authority.barred) {
    const kept: Item = {
      reason: 'orphan-claimed',
      message: `It is not in Git, but is kept. ${state.authority.barred}`,
    };
    return { items: [...planHolding(state), ...reportRivalry(state), kept], summary };
  }
  if (state.tenancy.is === 'theirs' || isOthersToKeep(state)) return planHandBack(state);

  // The removal may be reverted, which must not undo a rejection or a pause.
  const stops = recordStops(state, {});
  const moves = planMoves(state);
  const late = planLateWork(state);
  const informed = { ...state, moving: moves, recalled: late?.buildId };
  const versions = planVersions(informed);
  const { item, memory, finished } = catchMissingFact<Retirement>(
    () => (late ? { item: late } : planRetirement(state, versions)),
    (message) => ({ item: unreadable(message) }),
  );
  if (finished && !context.cluster && entry?.copies) {
    const message = 'Only its Kubernetes Deployments are left. To delete them, run apply with --cluster.';
    return { items: [{ reason: 'retire-draining', message }], summary };
  }
  const keptFields = {
    orphanSince: rule && (entry?.orphanSince ?? context.now),
    leftAt: entry?.leftAt ?? context.now,
    formerCurrent: formerCurrentOf(state),
    retiredQueues: entry?.retiredQueues,
    ...stops.memory,
  };
  // In a teardown it is planned again for as long as Git has it, and only the entry says why its server does not answer.
  const isForgotten = finished && !(declared && entry?.namespaceDeleted);
  const edit = isForgotten
    ? forget(id, finished)
    : remember(state, { ...keptFields, ...versions.memory, ...moves.memory, ...memory });
  const claim = state.authority.heldBy ? [] : planManager(state).map((one): Item => ({ ...one, concern: 'cleanup' }));
  // Parking Current takes a slot under the cap, so `keep` is ignored if that is refused.
  const parkingFailed = item.action?.type === 'park-current' && context.hasFailed(item.action);
  const withoutKeep = { ...worker, sunset: { ...worker.sunset, keep: 0 } };
  const retiring = [
    item,
    ...planSizes(informed, versions.items).items,
    ...(parkingFailed ? planVersions({ ...state, moving: moves, worker: withoutKeep }) : versions).items,
  ];
  return {
    items: [
      ...planHolding(state),
      ...claim,
      ...stops.items,
      ...moves.items,
      ...retiring,
      ...strandedWork(state, retiring),
    ],
    edits: [edit, ...merged],
    summary,
  };
}

function asRetained({ worker, entry, ...subject }: Subject): Subject {
  const retained = { deletionPolicy: 'retain' } as const;
  return { ...subject, worker: { ...worker, ...retained }, entry: entry && { ...entry, ...retained } };
}

function planRetained(context: Context, subject: Subject): Outcome {
  const { intent } = context;
  const { id, worker, entry } = subject;
  // The entry is what keeps an orphans rule off it, also one that reaches its server by another address. It stays when
  // the rule goes, because that may be a mistake which is then reverted.
  const isSpared = entry?.spared || intent.connections.some(({ hostPort }) => orphanRuleFor(intent, hostPort, worker));
  const spared = isSpared || undefined;
  // In a teardown the policy is Git's, and an old ledger may have another.
  const kept = entry && { ...entry, spared, deployed: undefined, deletionPolicy: worker.deletionPolicy };
  let edits: LedgerEdit[] = kept ? [{ table: 'workers', key: id, entry: kept }] : [];
  if (worker.connection !== '' && mayHaveMoves(context, subject)) {
    const state = readState(context, subject);
    const { items, memory, isOver } = planRetainedMoves(state);
    edits = [remember(state, { spared, deployed: undefined, ...memory })];
    // Another installation's pins are its own to settle, and would hold a teardown up for ever.
    if (!isOver && state.tenancy.is !== 'theirs') return { items, edits, summary: summaryOf(state) };
  }
  const writes = worker.connection === '' || worker.follower ? [] : recordRetained(context, subject);
  return { items: [RETAINED, ...(writes ?? [])], edits: isSpared || writes?.length !== 0 ? edits : [forget(id)] };
}

/** What Temporal must still be told before the ledger forgets the worker. Undefined if that could not be read. */
function recordRetained(context: Context, subject: Subject): Item[] | undefined {
  return catchMissingFact(
    () => {
      const state = readState(context, subject);
      if (state.tenancy.is === 'unknown') return undefined;
      if (state.tenancy.is === 'ours' && isOthersToKeep(state)) {
        // Its entry under another address of the server may know better, and would write the note back at every pass.
        const isTwice =
          Object.values(context.ledger.workers).filter((one) => isSamePlace(one, state.worker)).length > 1;
        return letGo(state).filter(({ action }) => !isTwice || action?.type !== 'write-notes');
      }
      return [...planHolding(state), ...recordStops(state, {}).items];
    },
    () => undefined,
  );
}
