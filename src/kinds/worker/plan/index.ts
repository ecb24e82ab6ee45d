import { addressOf, declaredNamespace } from '../../../core/context.js';
import { known } from '../../../core/facts.js';
import type { KindPlanner, Row } from '../../../core/kind.js';
import type { KindRef } from '../../../core/kind-ref.js';
import { catchMissingFact, unreadable } from '../../../core/require-fact.js';
import { serverWarnings } from '../deployment/server-warnings.js';
import { type Outcome, unlessParked } from '../deployment/state.js';
import {
  entryOf,
  keyOf,
  orphans,
  refOf,
  resourceRead,
  routes,
  type Subject,
  subjectOf,
} from '../deployment/subjects.js';
import { unknownNamespace } from '../deployment/unknown-names.js';
import { deleteResource } from '../pods/facts.js';
import { migrationAlone } from '../pods/migration.js';
import { WORKER_REASONS } from '../reasons.js';
import { isNamedBy } from '../rollout/mates.js';
import { rolloutUnreadable } from '../rollout/route.js';
import { activityOf } from '../scan/activity.js';
import type { Context, Item, Leaver, SubjectPlan, WorkerTypes } from '../types.js';
import { planInGit } from './in-git.js';
import { marks } from './marked.js';
import { unreadyWorker } from './obstacle.js';
import { noOtherWorkers } from './other-workers.js';
import { planOutOfGit } from './out-of-git.js';
import { canNeedWatching } from './watching.js';

export const planner: KindPlanner<WorkerTypes> = {
  name: 'workers',
  dependsOn: ['namespaces'],
  reasons: WORKER_REASONS,
  marks,
  key: keyOf,
  entryFromBase: (worker, base) => ({
    ...entryOf(worker, addressOf(base, worker.connection)),
    ...(worker.pods && { copies: true }),
    assumed: true,
  }),
  discover: (context) => ({ keys: [...orphans(context)].map(({ id }) => id), notes: orphanListFailures(context) }),
  plan(context, row) {
    const subject = subjectOf(context, row);
    return subject && planWorker(context, subject);
  },
  pass: {
    warningsHoldTeardown: true,
    // Those that route go first, so that a revert never waits for other workers' cleanup.
    choose: (rows, { command, intent }) =>
      rows
        .filter(({ spec }) => !command || (spec && isNamedBy(command, intent, spec)))
        .toSorted((a, b) => Number(!a.spec?.routing) - Number(!b.spec?.routing)),
    watch: { isPossible: ({ workers }) => workers.some(canNeedWatching), isDue: ({ watched }) => watched === true },
    isLinked: ({ routing }) => routing?.rollout.group !== undefined,
    // A worker with 100 versions holds about 2 MB of reads.
    rowsAtOnce: 24,
    withoutCluster: ({ workers }) =>
      workers.some(({ pods, resource }) => pods ?? resource)
        ? 'The cluster was not read, so pods and the controller’s status are unknown. Commands read it with --cluster.'
        : undefined,
  },
  neighbours: {
    asLeaver,
    asResident: ({ key, connection, temporalNamespace }) => ({
      label: `worker ${key}`,
      connection,
      namespace: temporalNamespace,
    }),
    obstacleTo: unreadyWorker,
    noOthersIn: noOtherWorkers,
  },
};

function orphanListFailures({ intent, teardown, look }: Context): Item[] {
  return (teardown ? [] : intent.orphans).flatMap(({ connection, temporalNamespace: namespace }): Item[] => {
    const listed = look({ type: 'deployments', connection, namespace });
    if (listed.state === 'failed')
      return [
        { reason: 'unreadable', message: `Could not list the Worker Deployments of ${namespace}: ${listed.error}` },
      ];
    if (listed.state !== 'absent' || declaredNamespace(intent, namespace)) return [];
    return [unknownNamespace(namespace, addressOf(intent, connection))];
  });
}

function asLeaver(context: Context, row: Row<WorkerTypes>): Leaver | undefined {
  const subject = subjectOf(context, row);
  if (subject?.origin !== 'removed') return undefined;
  const { id, server, worker, entry } = subject;
  const isRetained = worker.deletionPolicy === 'retain';
  return {
    label: `worker ${worker.key}`,
    server,
    connection: worker.connection,
    temporalNamespace: worker.temporalNamespace,
    resource: worker.follower || isRetained ? undefined : worker.resource && heldResource(context, worker.resource),
    namespaceDeleted: {
      table: 'workers',
      key: id,
      entry: { ...(entry ?? entryOf(worker, server)), namespaceDeleted: true },
    },
    inUseUntil() {
      if (worker.connection === '' || entry?.createdAt === undefined || isRetained) return undefined;
      const until = (entry.leftAt ?? context.now) + worker.sunset.scaledownDelay;
      if (context.now >= until) return undefined;
      const fact = context.look({ type: 'deployment', ...refOf(worker) });
      return fact.state === 'known' && unlessParked(fact.value.current) === undefined ? undefined : until;
    },
  };
}

function heldResource(context: Context, { apiVersion, kind, name }: KindRef): Leaver['resource'] {
  const ref = { apiVersion, kind, name };
  const removes = resourceRead(ref);
  function look() {
    const fact = context.look(removes);
    if (fact.state !== 'known') return fact;
    return known({ ...fact.value, deletion: { action: deleteResource({ ...ref, uid: fact.value.uid }), removes } });
  }
  return { ...ref, look };
}

function planWorker(context: Context, subject: Subject): SubjectPlan {
  const { command } = context;
  const { id, origin, server, worker } = subject;
  const { key, temporalNamespace, deploymentName, sunset } = worker;
  const unreadItem = command || routes(worker) ? rolloutUnreadable : unreadable;
  const {
    items,
    edits = [],
    summary,
    needsRoom,
  } = catchMissingFact<Outcome>(
    () => (origin === 'git' ? planInGit(context, subject) : planOutOfGit(context, subject)),
    (message) => ({ items: [unreadItem(message), ...migrationAlone(context, subject)] }),
  );
  const cap = origin === 'git' ? { maxVersions: sunset.maxVersions, headroom: sunset.headroom } : undefined;
  const scanned = context.intent.isScan && { activity: activityOf(context, subject) };
  const identity = { key, server, temporalNamespace, deploymentName, origin, target: worker.buildId, cap, ...scanned };
  const warnings = command ? [] : serverWarnings(context, subject);
  return { type: 'worker', id, items: [...items, ...warnings], edits, needsRoom, summary: { ...identity, ...summary } };
}
