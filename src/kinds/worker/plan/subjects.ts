import type { Context } from '../../../core/context.js';
import type { DeploymentRef } from '../../../core/facts.js';
import { matchesGlob } from '../../../core/glob.js';
import type { Intent, OrphanRule, Sunset, Worker } from '../../../core/intent.js';
import { ledgerKey, type WorkerEntry } from '../../../core/ledger.js';
import type { WorkerSummary } from '../../../core/plan.js';

/** A Worker Deployment that a pass looks after. One that is not in Git has a `worker` with no target and no routing. */
export interface Subject {
  /** Its ledger key. */
  readonly id: string;
  readonly origin: WorkerSummary['origin'];
  readonly server: string;
  readonly worker: Worker;
  readonly entry?: WorkerEntry | undefined;
  /** For an orphan, the rule that matches it, if one still does. */
  readonly rule?: OrphanRule | undefined;
}

export function serverOf(intent: Intent, connection: string): string {
  return intent.connections.find(({ name }) => name === connection)?.hostPort ?? connection;
}

/** Whether we move a worker's traffic. */
export function routes({ routing }: Worker): boolean {
  return routing !== undefined && routing.rollout.strategy !== 'Manual';
}

export function refOf({ connection, temporalNamespace, deploymentName }: Worker): DeploymentRef {
  return { connection, namespace: temporalNamespace, deployment: deploymentName };
}

/** The workers in Git, those that left it, and orphans; or only the one with the given id. */
export function subjectsOf(context: Context, only?: string): Subject[] {
  const subjects = new Map<string, Subject>();
  for (const find of [inGit, inLedger, orphans]) {
    for (const subject of find(context)) {
      if (subject.id === only) return [subject];
      if (!subjects.has(subject.id)) subjects.set(subject.id, subject);
    }
  }
  return only === undefined ? [...subjects.values()] : [];
}

/** What the ledger holds for a worker, apart from the decisions made about it. */
export function entryOf(
  { key, connection, temporalNamespace, deploymentName, ...worker }: Worker,
  server: string,
): WorkerEntry {
  const { scaledownDelay, deleteDelay, inactiveDelay } = worker.sunset;
  const { actAs, takeOverFrom, follower, deletionPolicy, resource } = worker;
  const retiredQueues = worker.routing?.rollout.retiredQueues;
  return {
    key,
    server,
    connection,
    temporalNamespace,
    deploymentName,
    actAs,
    takeOverFrom,
    follower,
    deletionPolicy,
    sunset: { scaledownDelay, deleteDelay, inactiveDelay },
    keep: worker.sunset.keep || undefined,
    retiredQueues: retiredQueues?.length ? retiredQueues : undefined,
    resource: resource && {
      apiVersion: resource.apiVersion,
      kind: resource.kind,
      name: resource.name,
      connection: resource.connection,
    },
  };
}

export function orphanRuleFor(intent: Intent, server: string, place: Place): OrphanRule | undefined {
  return intent.orphans.find(
    (rule) =>
      serverOf(intent, rule.connection) === server &&
      rule.temporalNamespace === place.temporalNamespace &&
      matchesGlob(rule.match, place.deploymentName),
  );
}

type Place = Pick<Worker, 'temporalNamespace' | 'deploymentName'>;

export function isSamePlace(a: Place, b: Place): boolean {
  return a.temporalNamespace === b.temporalNamespace && a.deploymentName === b.deploymentName;
}

/** An entry's controller resource, unless a worker in Git has it now: one that moved to another server or namespace. */
function abandonedResource({ workers }: Intent, entry: WorkerEntry | undefined): WorkerEntry['resource'] {
  const held = entry?.resource;
  return held && !workers.some(({ resource }) => resource?.kind === held.kind && resource.name === held.name)
    ? held
    : undefined;
}

function* inGit(context: Context): Iterable<Subject> {
  for (const worker of context.intent.workers) {
    const server = serverOf(context.intent, worker.connection);
    const id = ledgerKey(server, worker.temporalNamespace, worker.deploymentName);
    const entry = context.ledger.workers[id];
    if (!context.teardown) yield { id, origin: 'git', server, worker, entry };
    else {
      // The ledger may also know a controller resource that the worker has moved off.
      const declared = entryOf(worker, server);
      const leaving = retiring(
        context,
        { ...declared, resource: declared.resource ?? abandonedResource(context.intent, entry) },
        worker.connection,
      );
      yield { id, origin: 'removed', server, worker: { ...leaving, pods: worker.pods }, entry };
    }
  }
}

function* inLedger(context: Context): Iterable<Subject> {
  for (const [id, entry] of Object.entries(context.ledger.workers)) {
    const { server } = entry;
    if (entry.orphanSince === undefined) {
      const same = context.intent.connections.filter(({ hostPort }) => hostPort === server);
      const connection = same.find(({ name }) => name === entry.connection) ?? same[0];
      const left = { ...entry, resource: abandonedResource(context.intent, entry) };
      yield { id, origin: 'removed', server, entry, worker: retiring(context, left, connection?.name ?? '') };
      continue;
    }
    const rule = context.teardown ? undefined : orphanRuleFor(context.intent, server, entry);
    const worker = rule ? orphan(context, rule, entry.deploymentName) : retiring(context, entry, '');
    yield { id, origin: 'orphan', server, entry, rule, worker };
  }
}

function* orphans(context: Context): Iterable<Subject> {
  if (context.teardown || context.intent.orphans.length === 0) return;
  const retained = Object.values(context.ledger.workers).filter(({ deletionPolicy }) => deletionPolicy === 'retain');
  const spared: readonly Place[] = [...context.intent.workers, ...retained];
  for (const rule of context.intent.orphans) {
    const listed = context.look({
      type: 'deployments',
      connection: rule.connection,
      namespace: rule.temporalNamespace,
    });
    if (listed.state !== 'known') continue;
    const server = serverOf(context.intent, rule.connection);
    for (const name of listed.value.filter((name) => matchesGlob(rule.match, name)).sort()) {
      const worker = orphan(context, rule, name);
      // On any server, because two addresses may be one server.
      if (spared.some((other) => isSamePlace(other, worker))) continue;
      yield { id: ledgerKey(server, rule.temporalNamespace, name), origin: 'orphan', server, rule, worker };
    }
  }
}

function orphan(context: Context, { connection, temporalNamespace, actAs, sunset }: OrphanRule, name: string): Worker {
  const policy = { actAs, takeOverFrom: [], sunset, follower: false, deletionPolicy: 'delete' } as const;
  return retiring(context, { key: name, temporalNamespace, deploymentName: name, ...policy }, connection);
}

function retiring(context: Context, entry: Omit<WorkerEntry, 'server' | 'connection'>, connection: string): Worker {
  const { key, temporalNamespace, deploymentName, resource, actAs, takeOverFrom, follower, deletionPolicy } = entry;
  const delays = context.teardown ? { scaledownDelay: 0, deleteDelay: 0, inactiveDelay: 0 } : entry.sunset;
  const keep = context.teardown ? 0 : (entry.keep ?? 0);
  const sunset: Sunset = { ...delays, keep, maxVersions: Number.POSITIVE_INFINITY, headroom: 0 };
  return {
    key,
    connection,
    temporalNamespace,
    deploymentName,
    resource,
    sunset,
    actAs,
    takeOverFrom,
    follower,
    deletionPolicy,
  };
}
