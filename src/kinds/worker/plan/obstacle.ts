// Whether the package's workers are ready for the work that a Schedule or a Nexus endpoint is about to send.

import { addressOf } from '../../../core/context.js';
import { MINUTE } from '../../../core/duration.js';
import type { Destination, Obstacle } from '../../../core/neighbours.js';
import { catchMissingFact, requireFact, requirePresent } from '../../../core/require-fact.js';
import { anyRecent, serverNow } from '../deployment/clock.js';
import type { Deployment, Queue } from '../deployment/facts.js';
import { unlessParked } from '../deployment/state.js';
import { isAtZero, refOf, resourceRead } from '../deployment/subjects.js';
import type { Context, Worker } from '../types.js';

interface Progress {
  readonly worker: Worker;
  readonly deployment: Deployment | undefined;
  readonly current: string | undefined;
  /** Git's build is not Current yet, or another build has a share of the new work. */
  readonly isRollingOut: boolean;
}

export function unreadyWorker(context: Context, destination: Destination, isNew: boolean): Obstacle | undefined {
  const { intent } = context;
  const inNamespace = intent.workers.filter(({ temporalNamespace }) => temporalNamespace === destination.namespace);
  const server = destination.connection && addressOf(intent, destination.connection);
  const onServer = inNamespace.filter(({ connection }) => addressOf(intent, connection) === server);
  // Two addresses may be one server.
  const workers = onServer.length > 0 ? onServer : inNamespace;
  const [first] = workers;
  if (!first) return undefined;
  return catchMissingFact(
    () => {
      const { namespace, queue: name, queueType } = destination;
      const queue = context.look({ type: 'queue', connection: first.connection, namespace, queue: name, queueType });
      const facts = workers.map((worker) => ({ worker, fact: context.look({ type: 'deployment', ...refOf(worker) }) }));
      const progress = facts.map(({ worker, fact }) =>
        progressOf(context, worker, requireFact(fact, `Worker Deployment ${worker.deploymentName}`)),
      );
      return judge(context, progress, requirePresent(queue, `task queue ${name}`), name, isNew);
    },
    (message): Obstacle => ({ type: 'unserved', condition: `its workers can be seen to serve (${message})` }),
  );
}

function progressOf(context: Context, worker: Worker, deployment: Deployment | undefined): Progress {
  const current = unlessParked(deployment?.current);
  const isRamping = (deployment?.ramp?.percentage ?? 0) > 0;
  return { worker, deployment, current, isRollingOut: isRamping || !hasBuildInGit(context, worker, current) };
}

/** True of a worker for which Git names no build. */
function hasBuildInGit(
  { cluster, look }: Context,
  { buildId, resource }: Worker,
  current: string | undefined,
): boolean {
  if (buildId !== undefined || !resource) return buildId === undefined || buildId === current;
  if (!current?.startsWith(resource.buildPrefix ?? '')) return false;
  if (!cluster) return true;
  const live = requireFact(look(resourceRead(resource)), `${resource.kind} ${resource.name}`);
  return live?.statusIsCurrent === true && live.targetBuildId === current;
}

function judge(
  context: Context,
  progress: readonly Progress[],
  queue: Queue,
  name: string,
  isNew: boolean,
): Obstacle | undefined {
  const owner = progress.find(({ worker }) => worker.deploymentName === queue.current?.deployment);
  const polls = ({ worker }: Progress) =>
    queue.pollers.some(({ build }) => build?.deployment === worker.deploymentName);
  // Until a worker has the queue, any new build may be the one that brings it.
  const rollingOut = progress.find(
    (one) =>
      one.isRollingOut &&
      (one === owner || (!isAtZero(one.worker) && (!owner || polls(one) || (isNew && one.current === undefined)))),
  );
  if (rollingOut) {
    const { key, buildId, resource } = rollingOut.worker;
    const condition =
      buildId === undefined ? `the rollout of worker ${key} has ended` : `worker ${key} has ${buildId} as Current`;
    const isReported = (buildId ?? resource) !== undefined && !isAtZero(rollingOut.worker);
    return { type: isReported ? 'coming' : 'unserved', condition };
  }

  const unrouted = progress.find((one) =>
    one === owner
      ? queue.current?.buildId !== one.current
      : !owner && !queue.current && polls(one) && one.current !== undefined,
  );
  if (unrouted) {
    const age = serverNow(context, refOf(unrouted.worker)) - (unrouted.deployment?.currentChangedAt ?? 0);
    const condition = `task queue ${name} routes to the Current version of worker ${unrouted.worker.key}`;
    return { type: age < MINUTE ? 'settling' : 'unserved', condition };
  }
  if (owner) {
    // Workers that an autoscaler or someone else runs may be at zero until work arrives.
    const mustPoll = owner.worker.pods?.deployments.every(({ maxReplicas }) => maxReplicas === undefined);
    const ofCurrent = queue.pollers.filter(
      ({ build }) => build?.deployment === owner.worker.deploymentName && build.buildId === owner.current,
    );
    if (!mustPoll || anyRecent({ context, ref: refOf(owner.worker) }, ofCurrent)) return undefined;
    return { type: 'unserved', condition: `worker ${owner.worker.key} polls task queue ${name}` };
  }
  const isServedByOthers = queue.current !== undefined || queue.pollers.some(({ build }) => build === undefined);
  const absent = isServedByOthers ? undefined : progress.find(({ current }) => current === undefined);
  return absent && { type: 'unserved', condition: `worker ${absent.worker.key} has a Current version` };
}
