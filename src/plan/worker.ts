import type { Item } from '../model/item.js';
import type { LedgerEdit, WorkerEntry } from '../model/ledger.js';
import type { SubjectPlan, WorkerSummary } from '../model/plan.js';
import { hasMoved } from './address.js';
import type { Context } from './context.js';
import { planFormerResource } from './former-resource.js';
import { planManager } from './manager.js';
import { deciding, unreadable } from './needs.js';
import { whyNotOrphaned } from './orphan.js';
import { checkMigration, staleAttachments } from './pods.js';
import { copiesFor, viewOf, viewWithFormer } from './read-view.js';
import { planRetirement } from './retire.js';
import type { Retirement } from './retire-current.js';
import { type Emergency, planEmergency } from './routing/emergency.js';
import { planRouting, rolloutUnreadable } from './routing/index.js';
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
  return { type: 'worker', id, items, edits, nearCap, summary: { ...identity, ...summary } };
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
  const edits = [remember(view, { ...versions.memory, ...routing.memory, ...former.memory }), ...merged];
  return {
    items: [
      ...migration,
      ...planManager(view),
      ...routing.items,
      ...versions.items,
      ...staleAttachments(view),
      ...former.items,
    ],
    edits: view.found === 'no-namespace' ? [] : edits,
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

  const versions = planVersions(view);
  const { item, pollerlessSince } = deciding<Retirement>(
    () => planRetirement(view, versions.items),
    (message) => ({ item: unreadable(message) }),
  );
  if (item.reason === 'retired' && !context.cluster && entry?.copies) {
    return {
      items: [{ reason: 'retire-draining', message: 'Only a pass with --cluster can delete its Deployments.' }],
      summary,
    };
  }
  const orphanSince = rule && (entry?.orphanSince ?? context.now);
  const edit =
    item.reason === 'retired' ? forget(id) : remember(view, { ...versions.memory, pollerlessSince, orphanSince });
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

function summaryOf({ deployment: { current, ramp, manager, versions }, target }: View): Partial<WorkerSummary> {
  return { target, current, ramp, manager, versions: versions.length };
}

function remember(view: View, memory: Partial<WorkerEntry>): LedgerEdit {
  const { worker, entry, context } = view;
  const hasCopies = worker.pods !== undefined || view.copies.length > 0 || (!context.cluster && entry?.copies);
  const fields: Partial<WorkerEntry> = {
    formerServers: entry?.formerServers,
    createdAt: view.deployment.createdAt,
    copies: hasCopies ? true : undefined,
    ...memory,
  };
  const said = Object.entries(fields).filter(
    ([, value]) => value !== undefined && !(Array.isArray(value) && value.length === 0),
  );
  // A teardown waives the delays for as long as it lasts, not for good.
  const policy =
    context.teardown && entry
      ? { ...entryOf(worker, view.server), sunset: entry.sunset }
      : entryOf(worker, view.server);
  return { table: 'workers', key: view.id, entry: { ...policy, ...Object.fromEntries(said) } };
}

function forget(key: string): LedgerEdit {
  return { table: 'workers', key };
}
