import { addressOf, connectionAt } from '../../../core/context.js';
import { matchesGlob } from '../../../core/glob.js';
import type { Row } from '../../../core/kind.js';
import type { KindRef } from '../../../core/kind-ref.js';
import { ledgerKey } from '../../../core/ledger.js';
import type { WorkerEntry } from '../entry.js';
import type { WorkerSummary } from '../summary.js';
import type { Context, Intent, OrphanRule, Read, Worker, WorkerTypes } from '../types.js';
import type { Sunset } from '../versions/policy.js';
import type { DeploymentRef } from './facts.js';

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

/** Whether we move a worker's traffic. */
export function routes({ routing }: Worker): boolean {
  return routing !== undefined && routing.rollout.strategy !== 'Manual';
}

/** Whether Git sets all of a worker's Deployments to zero replicas. */
export function isAtZero({ pods }: Worker): boolean {
  return pods?.deployments.every(({ replicas }) => replicas === 0) ?? false;
}

export function resourceRead({ apiVersion, kind, name }: KindRef): Read<'resource'> {
  return { type: 'resource', apiVersion, kind, name };
}

export function refOf({ connection, temporalNamespace, deploymentName }: Worker): DeploymentRef {
  return { connection, namespace: temporalNamespace, deployment: deploymentName };
}

/** What the ledger holds for a worker, apart from the decisions made about it. */
export function entryOf(
  { key, connection, temporalNamespace, deploymentName, ...worker }: Worker,
  server: string,
): WorkerEntry {
  const { scaledownDelay, deleteDelay, inactiveDelay, warnDrainingAfter } = worker.sunset;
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
    sunset: { scaledownDelay, deleteDelay, inactiveDelay, warnDrainingAfter },
    keep: worker.sunset.keep || undefined,
    drainingReplicas: worker.sunset.drainingReplicas,
    suspend: worker.suspend,
    retiredQueues: retiredQueues?.length ? retiredQueues : undefined,
    resource: resource && {
      apiVersion: resource.apiVersion,
      kind: resource.kind,
      name: resource.name,
      connection: resource.connection,
    },
  };
}

export function orphanRuleFor(intent: Intent, server: string, place: DeploymentName): OrphanRule | undefined {
  return intent.orphans.find(
    (rule) =>
      addressOf(intent, rule.connection) === server &&
      rule.temporalNamespace === place.temporalNamespace &&
      matchesGlob(rule.match, place.deploymentName),
  );
}

/** What names a Worker Deployment on its server. */
export type DeploymentName = Pick<Worker, 'temporalNamespace' | 'deploymentName'>;

export function isSamePlace(a: DeploymentName, b: DeploymentName): boolean {
  return a.temporalNamespace === b.temporalNamespace && a.deploymentName === b.deploymentName;
}

/** An entry's controller resource, unless a worker in Git has it now: one that moved to another server or namespace. */
function abandonedResource({ workers }: Intent, entry: WorkerEntry | undefined): WorkerEntry['resource'] {
  const held = entry?.resource;
  return held && !workers.some(({ resource }) => resource?.kind === held.kind && resource.name === held.name)
    ? held
    : undefined;
}

export function keyOf({ connection, temporalNamespace, deploymentName }: Worker, intent: Intent): string {
  return ledgerKey(addressOf(intent, connection), temporalNamespace, deploymentName);
}

export function subjectOf(context: Context, { key, spec, entry }: Row<WorkerTypes>): Subject | undefined {
  if (spec) return inGit(context, key, spec, entry);
  return entry ? inLedger(context, key, entry) : [...orphans(context)].find(({ id }) => id === key);
}

function inGit(context: Context, id: string, worker: Worker, entry: WorkerEntry | undefined): Subject {
  const server = addressOf(context.intent, worker.connection);
  if (!context.teardown) return { id, origin: 'git', server, worker, entry };
  // The ledger may also know a controller resource that the worker has moved off.
  const declared = entryOf(worker, server);
  const resource = declared.resource ?? abandonedResource(context.intent, entry);
  const leaving = retiring(context, { ...declared, resource }, worker.connection);
  return { id, origin: 'removed', server, worker: { ...leaving, pods: worker.pods }, entry };
}

function inLedger(context: Context, id: string, entry: WorkerEntry): Subject {
  const { server } = entry;
  if (entry.orphanSince === undefined) {
    const connection = connectionAt(context.intent, server, entry.connection) ?? '';
    const left = { ...entry, resource: abandonedResource(context.intent, entry) };
    return { id, origin: 'removed', server, entry, worker: retiring(context, left, connection) };
  }
  const rule = context.teardown ? undefined : orphanRuleFor(context.intent, server, entry);
  const worker = rule ? orphan(context, rule, entry.deploymentName) : retiring(context, entry, '');
  return { id, origin: 'orphan', server, entry, rule, worker };
}

export function* orphans(context: Context): Iterable<Subject> {
  if (context.teardown || context.intent.orphans.length === 0) return;
  const retained = Object.values(context.ledger.workers).filter(({ deletionPolicy }) => deletionPolicy === 'retain');
  const spared: readonly DeploymentName[] = [...context.intent.workers, ...retained];
  for (const rule of context.intent.orphans) {
    const listed = context.look({
      type: 'deployments',
      connection: rule.connection,
      namespace: rule.temporalNamespace,
    });
    if (listed.state !== 'known') continue;
    const server = addressOf(context.intent, rule.connection);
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
  const delays = { ...entry.sunset, ...(context.teardown && { scaledownDelay: 0, deleteDelay: 0, inactiveDelay: 0 }) };
  const keep = context.teardown ? 0 : (entry.keep ?? 0);
  const drainingReplicas = context.teardown ? undefined : entry.drainingReplicas;
  const sunset: Sunset = { ...delays, keep, drainingReplicas, maxVersions: Number.POSITIVE_INFINITY, headroom: 0 };
  return {
    key,
    connection,
    temporalNamespace,
    deploymentName,
    resource,
    sunset,
    suspend: entry.suspend,
    actAs,
    takeOverFrom,
    follower,
    deletionPolicy,
  };
}
