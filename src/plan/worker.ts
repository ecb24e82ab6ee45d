import type { Item } from '../model/item.js';
import type { LedgerEdit, WorkerEntry } from '../model/ledger.js';
import type { SubjectPlan, WorkerSummary } from '../model/plan.js';
import type { Proof } from '../model/proof.js';
import { hasMoved, missingNamesake } from './address.js';
import type { Context } from './context.js';
import { planFormerResource } from './former-resource.js';
import { abandonedRecords } from './history.js';
import { planLateWork } from './late-work.js';
import { planManager } from './manager.js';
import { deciding, unreadable } from './needs.js';
import { whyNotOrphaned } from './orphan.js';
import { checkMigration, staleAttachments } from './pods.js';
import { copiesFor, viewOf, viewWithFormer } from './read-view.js';
import { planRetirement } from './retire.js';
import type { Retirement } from './retire-current.js';
import { type Emergency, planEmergency } from './routing/emergency.js';
import { planRouting, rolloutUnreadable } from './routing/index.js';
import { watchIdentity } from './routing/shared-identity.js';
import { serverWarnings } from './server-warnings.js';
import { entryOf, isSamePlace, orphanRuleFor, refOf, routes, type Subject } from './subjects.js';
import { isDeclaredNamespace, unknownNamespace } from './unknown-namespace.js';
import { planVersions } from './versions.js';
import { servingBuild, type View } from './view.js';

interface Outcome {
  readonly items: readonly Item[];
  readonly edits?: readonly LedgerEdit[];
  readonly summary?: Partial<WorkerSummary>;
  readonly nearCap?: boolean;
}

export function planWorker(context: Context, subject: Subject, emergency?: Emergency): SubjectPlan {
  const { id, origin, server, worker } = subject;
  const { key, temporalNamespace, deploymentName, sunset } = worker;
  const lacking = emergency || routes(worker) ? rolloutUnreadable : unreadable;
  const {
    items,
    edits = [],
    summary,
    nearCap,
  } = deciding<Outcome>(
    () => (origin === 'git' ? planInGit(context, subject, emergency) : planOutOfGit(context, subject)),
    (message) => ({ items: [lacking(message), ...migrationAlone(context, subject)] }),
  );
  const cap = origin === 'git' ? { maxVersions: sunset.maxVersions, headroom: sunset.headroom } : undefined;
  const identity = { key, server, temporalNamespace, deploymentName, origin, target: worker.buildId, cap };
  const warnings = emergency ? [] : serverWarnings(context, subject);
  return { type: 'worker', id, items: [...items, ...warnings], edits, nearCap, summary: { ...identity, ...summary } };
}

function planInGit(context: Context, subject: Subject, emergency: Emergency | undefined): Outcome {
  const [view, merged] = viewWithFormer(context, subject);
  const { temporalNamespace } = subject.worker;
  if (view.found === 'no-namespace' && !isDeclaredNamespace(context.intent, temporalNamespace)) {
    return { items: [unknownNamespace(temporalNamespace, subject.server)] };
  }
  if (emergency) return { items: [planEmergency(view, emergency)], summary: summaryOf(view) };

  const versions = planVersions(view);
  const routing = planRouting(view);
  const migration =
    servingBuild(view) === undefined
      ? deciding(
          () => checkMigration(view),
          (message) => [unreadable(message)],
        )
      : [];
  const former = planFormerResource(view);
  const identity = watchIdentity(view, routing.items);
  const memory = { ...versions.memory, ...routing.memory, ...former.memory, ...identity.memory };
  const edits = [remember(view, memory), ...merged];
  return {
    items: [
      ...migration,
      ...planManager(view),
      ...routing.items,
      ...versions.items,
      ...staleAttachments(view),
      ...former.items,
      ...identity.items,
    ],
    edits: view.found === 'no-namespace' && view.copies.every(({ buildId }) => buildId === view.target) ? [] : edits,
    summary: { ...summaryOf(view), move: routing.move },
    nearCap: versions.nearCap,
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
          message: 'It is not in Git. Its retirement waits for a sync of this commit to finish.',
        },
      ],
    };
  }
  if (origin === 'orphan' && !rule) return leave('No orphans rule matches it now, so it is left as it is.');
  if (entry && hasMoved(context, entry)) return leave(`It is still in Git, under a new address of ${server}.`, []);
  const namesake = entry && missingNamesake(context, entry);
  if (namesake) {
    const message = `Temporal does not show worker ${namesake.key} at its new address yet, which may be the same server as ${server}.`;
    return { items: [{ reason: 'missing', message }] };
  }
  if (worker.deletionPolicy === 'retain') {
    // The entry is what keeps an orphans rule off it, also one that reaches its server by another address.
    const { intent } = context;
    const edits = intent.connections.some(({ hostPort }) => orphanRuleFor(intent, hostPort, worker)) ? [] : undefined;
    return leave('It left Git with deletionPolicy: retain, so it is left as it is.', edits);
  }
  if (worker.connection === '') {
    const message = `Worker ${worker.key} left Git, and so did its connection "${entry?.connection}". Declare a connection with hostPort ${server} until it is retired.`;
    return { items: [{ reason: 'connection-gone', message }] };
  }

  // In a teardown it may be in Git still, and then it answers for its earlier addresses too.
  const declared = context.intent.workers.some(
    (one) => isSamePlace(one, worker) && one.connection === worker.connection,
  );
  const [view, merged] = declared ? viewWithFormer(context, subject) : [viewOf(context, subject), []];
  const summary = summaryOf(view);
  if (view.resource?.state === 'known' && !view.resource.value.ours) {
    return leave(
      `${worker.resource?.kind} ${worker.resource?.name} no longer carries this package’s label, so it is left as it is.`,
    );
  }
  const spared = rule && whyNotOrphaned(view, rule);
  if (spared) return { items: [spared], summary, edits: spared.reason === 'orphan-recent' ? [forget(id)] : [] };

  const late = planLateWork(view);
  const versions = planVersions({ ...view, recalled: late?.buildId });
  const { item, memory, finished } = deciding<Retirement>(
    () => (late ? { item: late } : planRetirement(view, versions)),
    (message) => ({ item: unreadable(message) }),
  );
  if (finished && !context.cluster && entry?.copies) {
    return {
      items: [{ reason: 'retire-draining', message: 'Only a pass with --cluster can delete its Deployments.' }],
      summary,
    };
  }
  const lasting = {
    orphanSince: rule && (entry?.orphanSince ?? context.now),
    leftAt: entry?.leftAt ?? context.now,
    formerCurrent: servingBuild(view) === undefined ? entry?.formerCurrent : undefined,
    retiredQueues: entry?.retiredQueues,
  };
  // In a teardown it is planned again for as long as Git has it, and only the entry says why its server does not answer.
  const isForgotten = finished && !(declared && entry?.namespaceDeleted);
  const edit = isForgotten ? forget(id, finished) : remember(view, { ...lasting, ...versions.memory, ...memory });
  const claim = view.authority.heldBy ? [] : planManager(view).map((one): Item => ({ ...one, concern: 'cleanup' }));
  const retiring = [item, ...versions.items].map(
    (one): Item => (one.reason === 'restore-replica' ? { ...one, concern: 'cleanup' } : one),
  );
  return { items: [...claim, ...retiring], edits: [edit, ...merged], summary };
}

/** The guard for a first version needs only the cluster, so it holds while Temporal is down too. */
function migrationAlone(context: Context, subject: Subject): Item[] {
  if (context.look({ type: 'deployment', ...refOf(subject.worker) }).state !== 'failed') return [];
  return deciding(
    () => (copiesFor(context, subject).length > 0 ? [] : checkMigration({ ...subject, context })),
    () => [],
  );
}

function summaryOf({ deployment, target, authority: { emergency } }: View): Partial<WorkerSummary> {
  const { current, ramp, manager, versions } = deployment;
  const hold = emergency && { buildId: emergency.buildId, by: emergency.by, since: emergency.since };
  return { target, current, ramp, manager, hold, versions: versions.length };
}

function remember(view: View, memory: Partial<WorkerEntry>): LedgerEdit {
  const { worker, entry, context } = view;
  const hasCopies = worker.pods !== undefined || view.copies.length > 0 || (!context.cluster && entry?.copies);
  const fields: Partial<WorkerEntry> = {
    formerServers: entry?.formerServers,
    formerSyncs: context.cluster
      ? [...new Set(view.copies.flatMap((copy) => copy.formerSync ?? []))]
      : entry?.formerSyncs,
    createdAt: view.deployment.createdAt,
    copies: hasCopies ? true : undefined,
    abandoned: abandonedRecords(view.history),
    ...memory,
    ...(view.found !== 'deployment' && whileMissing(view)),
  };
  const said = Object.entries(fields).filter(
    ([, value]) => value !== undefined && !(Array.isArray(value) && value.length === 0),
  );
  // A teardown waives the delays for as long as it lasts, not for good.
  const policy =
    context.teardown && entry
      ? { ...entryOf(worker, view.server), sunset: entry.sunset, keep: entry.keep }
      : entryOf(worker, view.server);
  return { table: 'workers', key: view.id, entry: { ...policy, ...Object.fromEntries(said) } };
}

/** What was known of a deployment stays known while Temporal does not show it. */
function whileMissing({ context, entry, origin }: View): Partial<WorkerEntry> {
  const { createdAt, abandoned, rejected, rollback, builds, namespaceDeleted } = entry ?? {};
  const known = { createdAt, abandoned, rejected, rollback, missingSince: entry?.missingSince ?? context.now };
  return origin === 'git' ? known : { ...known, builds, namespaceDeleted };
}

/** With no `proof`, it is Git that lets the worker go, and nothing is taken to be gone. */
function forget(key: string, proof?: Proof): LedgerEdit {
  return { table: 'workers', key, ...(proof?.length && { proof }) };
}
