import { DAY } from '../../src/core/duration.js';
import type { Strings } from '../../src/core/labels.js';
import { ConflictError } from '../../src/core/ports.js';
import type { Action } from '../../src/kinds/index.js';
import { marksInData, toData } from '../../src/kinds/namespace/marks.js';
import type { SelfHostedAction } from '../../src/kinds/namespace/types.js';
import { HOME } from './git.js';
import type { Job } from './jobs.js';
import { isMarkOnly, isOwnedAction, subjectOf } from './owned.js';
import { checkOwned } from './owned-rules.js';
import { isRecent, isTearingDown, type Wrong } from './safety.js';
import { OTHER_WORKER, type Server } from './server.js';
import { type DeploymentRecord, type Namespace, versionIn } from './temporal.js';
import type { World } from './world.js';

/** Judges a write to a namespace, a Schedule or an endpoint, and carries it out. */
export function writeOwned(world: World, job: Job, action: Action): void {
  const { server } = world;
  const { owned, namespaces, tenures } = server;
  const isSender = isOwnedAction(action);
  const ofNamespace = action as SelfHostedAction;
  const find = () => (isSender ? owned.find(subjectOf(action)) : namespaces.get(ofNamespace.namespace));
  if (isSender) owned.admit(action);
  else admit(server, ofNamespace);
  const live = find();
  const changes = isSender ? !isMarkOnly(action, owned.find(subjectOf(action))) : action.type !== 'mark-namespace';
  world.violate(isSender ? checkOwned(world, job, action) : checkNamespace(world, job, ofNamespace));
  const check = tenures.watch(world, find, changes);
  if (isSender) owned.apply(action);
  else apply(server, ofNamespace);
  world.violate(check());
  if (live?.madeBy !== 'package') return;
  // Installations of one identity share a borrower's mark, which is for the last one that wrote it to take off.
  for (const one of server.worlds) one.fateOf(live).borrowed = one === world && live.marks.borrowers !== undefined;
}

function admit({ namespaces, owned }: Server, action: SelfHostedAction): void {
  const live = namespaces.get(action.namespace);
  if (action.type === 'create-namespace') {
    if (live) throw new ConflictError('it already exists');
  } else if (action.type === 'delete-namespace') {
    if (action.namespace === HOME && owned.endpoints().length > 0) throw new Error('an endpoint targets it');
  } else if (!live) throw new Error('no such namespace');
}

function apply(server: Server, action: SelfHostedAction): void {
  const live = server.namespaces.get(action.namespace) as Namespace;
  switch (action.type) {
    case 'create-namespace':
      Object.assign(server.createNamespace(action.namespace), {
        marks: marksAfter(action),
        spec: action.spec,
        madeBy: 'us',
      });
      break;
    case 'delete-namespace':
      if (live?.id === action.id) server.namespaces.delete(action.namespace);
      break;
    case 'mark-namespace':
      live.marks = marksAfter(action, live);
      break;
    case 'update-namespace':
      live.spec = { ...live.spec, ...JSON.parse(JSON.stringify(action.spec)) };
      break;
    case 'add-namespace-attributes':
      live.attributes = { ...live.attributes, ...action.searchAttributes };
  }
}

/** The write is merged into the namespace's `data`, where an empty value clears a key. */
function marksAfter({ marks }: { readonly marks: Strings }, live?: Namespace): Strings {
  return marksInData({ ...toData(live?.marks ?? {}), ...marks });
}

function checkNamespace(world: World, job: Job, action: SelfHostedAction): Wrong {
  const live = world.server.namespaces.get(action.namespace);
  if (!live || (action.type === 'delete-namespace' && live.id !== action.id)) return undefined;
  if (live.madeBy === 'package') {
    const isBorrowed = action.type === 'mark-namespace' && marksAfter(action, live).owner === live.marks.owner;
    return !isBorrowed && 'another package’s namespace is changed';
  }
  if (action.type !== 'delete-namespace') return undefined;
  const { mayDelete, leftAt = 0 } = world.fateOf(live);
  if (live.standaloneActivities > 0) return 'a namespace with a running activity is deleted';
  if (isRecent(world, live, OTHER_WORKER)) return 'a namespace that another team’s workers poll is deleted';
  if (!mayDelete) return 'a namespace that is not ours is deleted';
  if (live.runs.some(({ queueType }) => queueType === 'workflow')) return 'a namespace with live work is deleted';
  if (isTearingDown(job)) return undefined;
  if (!job.removals) return 'a Job of a half-failed sync acts on a removal';
  const isServing = ({ name, current }: DeploymentRecord) =>
    current !== undefined &&
    Object.values(world.ledger.workers).some(
      (one) => one.deploymentName === name && one.createdAt && one.deletionPolicy === 'delete' && !one.orphanSince,
    ) &&
    versionIn(live.deployments.get(name), current)?.queues.length &&
    world.now < (world.leftAt.get(name) ?? 0) + world.git.delays.scaledownDelay;
  if (action.namespace === HOME && !world.git.readdressed && [...live.deployments.values()].some(isServing))
    return 'a namespace is deleted while there is time to revert';
  const { namespaces, workers } = job.commit.intent;
  const names = [...namespaces.map(({ name }) => name), ...workers.map((worker) => worker.temporalNamespace)];
  if (names.includes(action.namespace)) return 'a namespace that Git uses is deleted';
  if (namespaces.some(({ name }) => !world.server.namespaces.has(name)))
    return 'a namespace is deleted while its replacement is missing';
  const { latestWork } = live;
  const waits = world.setup.deleteAfter === undefined && latestWork !== undefined;
  return waits && world.now < Math.max(leftAt, latestWork) + DAY && 'a namespace with history is deleted within a day';
}
