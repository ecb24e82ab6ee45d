import type { Context } from '../../../core/context.js';
import type { Item } from '../../../core/item.js';
import type { LedgerEdit } from '../../../core/ledger.js';
import type { SubjectPlan } from '../../../core/plan.js';
import type { Proof } from '../../../core/proof.js';
import { catchMissingFact, unreadable } from '../../../core/require-fact.js';
import type { WorkerEntry } from '../entry.js';
import { workerReason } from '../reasons.js';
import type { WorkerSummary } from '../summary.js';
import { hasMoved, missingNamesake } from './address.js';
import { abandonedRecords } from './history.js';
import { planManager } from './manager.js';
import { planMoves } from './moves/index.js';
import { planRetainedMoves } from './moves/retained.js';
import { checkMigration, staleAttachments } from './pods.js';
import { copiesFor, readState, readStateWithFormer } from './read-state.js';
import type { Retirement } from './retirement/current.js';
import { planFormerResource } from './retirement/former-resource.js';
import { planRetirement } from './retirement/index.js';
import { planLateWork } from './retirement/late-work.js';
import { whyNotOrphaned } from './retirement/orphan.js';
import { planEmergency } from './rollout/emergency.js';
import { planRouting, rolloutUnreadable } from './rollout/index.js';
import { watchIdentity } from './rollout/shared-identity.js';
import { serverWarnings } from './server-warnings.js';
import { checkServing, whileOthersRoute } from './serving.js';
import { servingBuild, type WorkerState } from './state.js';
import { entryOf, isSamePlace, orphanRuleFor, refOf, routes, type Subject } from './subjects.js';
import { checkDeploymentName } from './unknown-deployment.js';
import { isDeclaredNamespace, unknownNamespaceOf } from './unknown-namespace.js';
import { planVersions } from './versions/version-cap.js';

interface Outcome {
  readonly items: readonly Item[];
  readonly edits?: readonly LedgerEdit[];
  readonly summary?: Partial<WorkerSummary>;
  readonly nearCap?: boolean;
}

export function planWorker(context: Context, subject: Subject): SubjectPlan<'workers'> {
  const { emergency } = context;
  const { id, origin, server, worker } = subject;
  const { key, temporalNamespace, deploymentName, sunset } = worker;
  const lacking = emergency || routes(worker) ? rolloutUnreadable : unreadable;
  const {
    items,
    edits = [],
    summary,
    nearCap,
  } = catchMissingFact<Outcome>(
    () => (origin === 'git' ? planInGit(context, subject) : planOutOfGit(context, subject)),
    (message) => ({ items: [lacking(message), ...migrationAlone(context, subject)] }),
  );
  const cap = origin === 'git' ? { maxVersions: sunset.maxVersions, headroom: sunset.headroom } : undefined;
  const identity = { key, server, temporalNamespace, deploymentName, origin, target: worker.buildId, cap };
  const warnings = emergency ? [] : serverWarnings(context, subject);
  return { type: 'worker', id, items: [...items, ...warnings], edits, nearCap, summary: { ...identity, ...summary } };
}

function planInGit(context: Context, subject: Subject): Outcome {
  const { emergency } = context;
  const [state, merged] = readStateWithFormer(context, subject);
  const { temporalNamespace } = subject.worker;
  if (state.found === 'no-namespace' && !isDeclaredNamespace(context.intent, temporalNamespace)) {
    return { items: [unknownNamespaceOf(state), ...(emergency ? [] : migrationOf(state))] };
  }
  if (emergency?.type === 'rollback' || emergency?.type === 'release')
    return { items: [planEmergency(state, emergency)], summary: summaryOf(state) };
  if (emergency) return planRoutingAlone(state);

  const moves = planMoves(state);
  const versions = planVersions({ ...state, moving: moves.memory });
  const routing = planRouting(state);
  const serving = catchMissingFact(
    () => checkServing(state),
    (message) => (routing.items.some((item) => workerReason(item)?.unread) ? [] : [unreadable(message)]),
  );
  const former = planFormerResource(state);
  const identity = watchIdentity(state, routing.items);
  const memory = { ...versions.memory, ...routing.memory, ...moves.memory, ...former.memory, ...identity.memory };
  const edits = [remember(state, memory), ...merged];
  return {
    items: [
      ...migrationOf(state),
      ...planManager(state),
      ...routing.items,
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

function planOutOfGit(context: Context, subject: Subject): Outcome {
  const { id, origin, server, worker, entry, rule } = subject;
  const leave = (message: string, edits = [forget(id)]): Outcome => ({
    items: [{ reason: 'retained', message }],
    edits,
  });
  if (!context.removals) {
    return {
      items: [
        {
          reason: 'removal-deferred',
          message: 'This worker is not in Git. Nothing of it is removed until this commit has been synced.',
        },
      ],
    };
  }
  if (origin === 'orphan' && !rule)
    return leave('No rule under orphans matches this Worker Deployment any more, so it is left as it is.');
  if (entry && hasMoved(context, entry))
    return leave(
      `Nothing is removed, because this worker is still in Git. Only the address of ${server} has changed.`,
      [],
    );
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

  // In a teardown it may be in Git still, and then it answers for its earlier addresses too.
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
  const spared = rule && whyNotOrphaned(state, rule);
  if (spared) return { items: [spared.item], summary, edits: spared.startsAnew ? [forget(id)] : [] };

  const moves = planMoves(state);
  const late = planLateWork(state);
  const versions = planVersions({ ...state, moving: moves.memory, recalled: late?.buildId });
  const { item, memory, finished } = catchMissingFact<Retirement>(
    () => (late ? { item: late } : planRetirement(state, versions)),
    (message) => ({ item: unreadable(message) }),
  );
  if (finished && !context.cluster && entry?.copies) {
    return {
      items: [
        {
          reason: 'retire-draining',
          message: 'Only its Kubernetes Deployments are left. To delete them, run apply with --cluster.',
        },
      ],
      summary,
    };
  }
  const lasting = {
    orphanSince: rule && (entry?.orphanSince ?? context.now),
    leftAt: entry?.leftAt ?? context.now,
    formerCurrent: servingBuild(state) === undefined ? entry?.formerCurrent : undefined,
    retiredQueues: entry?.retiredQueues,
    // The removal may be reverted, which must not undo a rejection or a pause.
    rejected: entry?.rejected,
    steering: entry?.steering,
  };
  // In a teardown it is planned again for as long as Git has it, and only the entry says why its server does not answer.
  const isForgotten = finished && !(declared && entry?.namespaceDeleted);
  const edit = isForgotten
    ? forget(id, finished)
    : remember(state, { ...lasting, ...versions.memory, ...moves.memory, ...memory });
  const claim = state.authority.heldBy ? [] : planManager(state).map((one): Item => ({ ...one, concern: 'cleanup' }));
  // Parking Current takes a slot under the cap, so `keep` yields if that is refused.
  const isCramped = item.action?.type === 'park-current' && context.hasFailed(item.action);
  const unkept = { ...worker, sunset: { ...worker.sunset, keep: 0 } };
  const retiring = [
    item,
    ...(isCramped ? planVersions({ ...state, moving: moves.memory, worker: unkept }) : versions).items,
  ];
  return { items: [...claim, ...moves.items, ...retiring], edits: [edit, ...merged], summary };
}

function planRetained(context: Context, subject: Subject): Outcome {
  const { intent } = context;
  const { id, worker, entry } = subject;
  const edits: LedgerEdit[] = [];
  if (worker.connection !== '' && (entry?.moves || entry?.pinsUnknown)) {
    const state = readState(context, subject);
    const { items, memory, isOver } = planRetainedMoves(state);
    edits.push(remember(state, { rejected: entry.rejected, steering: entry.steering, ...memory }));
    if (!isOver) return { items, edits, summary: summaryOf(state) };
  }
  // The entry is what keeps an orphans rule off it, also one that reaches its server by another address.
  const isThreatened = intent.connections.some(({ hostPort }) => orphanRuleFor(intent, hostPort, worker));
  return {
    items: [
      { reason: 'retained', message: 'This worker left Git with deletionPolicy: retain, so nothing of it is removed.' },
    ],
    edits: isThreatened ? edits : [forget(id)],
  };
}

function migrationOf(state: WorkerState): Item[] {
  if (servingBuild(state) !== undefined) return [];
  return catchMissingFact(
    () => checkMigration(state),
    (message) => [unreadable(message)],
  );
}

/** The guard for a first version needs only the cluster, so it holds while Temporal is down too. */
function migrationAlone(context: Context, subject: Subject): Item[] {
  if (context.look({ type: 'deployment', ...refOf(subject.worker) }).state !== 'failed') return [];
  return catchMissingFact(
    () => (copiesFor(context, subject).length > 0 ? [] : checkMigration({ ...subject, context })),
    () => [],
  );
}

function summaryOf({ deployment, target, authority: { emergency } }: WorkerState): Partial<WorkerSummary> {
  const { current, ramp, manager, versions } = deployment;
  const hold = emergency && { buildId: emergency.buildId, by: emergency.by, since: emergency.since };
  return { target, current, ramp, manager, hold, versions: versions.length };
}

function remember(state: WorkerState, memory: Partial<WorkerEntry>): LedgerEdit {
  const { worker, entry, context } = state;
  const hasCopies = worker.pods !== undefined || state.copies.length > 0 || (!context.cluster && entry?.copies);
  const fields: Partial<WorkerEntry> = {
    formerServers: entry?.formerServers,
    formerSyncs: context.cluster
      ? [...new Set(state.copies.flatMap((copy) => copy.formerSync ?? []))]
      : entry?.formerSyncs,
    createdAt: state.deployment.createdAt,
    copies: hasCopies ? true : undefined,
    abandoned: abandonedRecords(state.history),
    ...memory,
    ...(state.found !== 'deployment' && whileMissing(state)),
  };
  const said = Object.entries(fields).filter(
    ([, value]) => value !== undefined && !(Array.isArray(value) && value.length === 0),
  );
  // A teardown waives the delays for as long as it lasts, not for good.
  const policy =
    context.teardown && entry
      ? { ...entryOf(worker, state.server), sunset: entry.sunset, keep: entry.keep }
      : entryOf(worker, state.server);
  return { table: 'workers', key: state.id, entry: { ...policy, ...Object.fromEntries(said) } };
}

/** What was known of a deployment stays known while Temporal does not show it. */
function whileMissing({ context, entry, origin }: WorkerState): Partial<WorkerEntry> {
  const { createdAt, abandoned, rejected, rollback, passed, steering, builds, namespaceDeleted } = entry ?? {};
  const known = {
    createdAt,
    abandoned,
    rejected,
    rollback,
    passed,
    steering,
    missingSince: entry?.missingSince ?? context.now,
  };
  return origin === 'git' ? known : { ...known, builds, namespaceDeleted };
}

/** With no `proof`, it is Git that lets the worker go, and nothing is taken to be gone. */
function forget(key: string, proof?: Proof): LedgerEdit {
  return { table: 'workers', key, ...(proof?.length && { proof }) };
}
