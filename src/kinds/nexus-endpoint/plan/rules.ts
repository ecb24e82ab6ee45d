// What is particular to a Nexus endpoint. `kinds/owned` decides when each write is made.

import type { Harmless } from '../../../core/action.js';
import { addressOf, connectionAt } from '../../../core/context.js';
import { NAMESPACE_ANNOTATION } from '../../../core/labels.js';
import { ledgerKey } from '../../../core/ledger.js';
import { nextPoll } from '../../../core/operation.js';
import { correcting, type Drift, type Sender, waitingToCreate } from '../../owned/sender.js';
import {
  type EndpointAction,
  type EndpointTypes,
  type Intent,
  type LiveEndpoint,
  MAX_DELETES,
  type NexusEndpoint,
  type Read,
} from '../types.js';

const siteOf = ({ cloud, connection, temporalNamespace: namespace, name }: NexusEndpoint) => ({
  connection: cloud ? undefined : connection,
  namespace,
  name,
});
const targetOf = ({ temporalNamespace: namespace, taskQueue }: NexusEndpoint) => ({ namespace, taskQueue });
const describeTarget = (target: LiveEndpoint['target']) =>
  target ? `task queue ${target.taskQueue} in ${target.namespace}` : 'a URL';

function serverOf({ cloud, connection = '' }: NexusEndpoint, intent: Intent): string {
  return cloud ? (intent.cloud?.hostPort ?? '') : addressOf(intent, connection);
}

type Compared = Pick<LiveEndpoint, 'target' | 'description' | 'allowedCallers'>;

function differences(endpoint: NexusEndpoint, live: Compared) {
  const { description, allowedCallers, temporalNamespace, taskQueue } = endpoint;
  return {
    target: live.target?.namespace !== temporalNamespace || live.target.taskQueue !== taskQueue,
    description: description !== undefined && description !== live.description,
    callers: allowedCallers !== undefined && allowedCallers.toSorted().join() !== live.allowedCallers.toSorted().join(),
  };
}

export function compare(endpoint: NexusEndpoint, live: Compared): Drift {
  const { target, description, callers } = differences(endpoint, live);
  const words = [
    target && `target from ${describeTarget(live.target)} to ${describeTarget(targetOf(endpoint))}`,
    description && 'description',
    callers && `allowedCallers from [${live.allowedCallers.join(', ')}] to [${endpoint.allowedCallers?.join(', ')}]`,
  ];
  return { differences: words.filter((one) => one !== false), redirects: target };
}

function update(endpoint: NexusEndpoint, live: LiveEndpoint, isHeld: boolean): (EndpointAction & Harmless) | undefined {
  const differs = differences(endpoint, live);
  const change = {
    target: differs.target && !isHeld ? targetOf(endpoint) : undefined,
    description: differs.description ? endpoint.description : undefined,
    allowedCallers: differs.callers ? endpoint.allowedCallers : undefined,
  };
  if ((change.target ?? change.description ?? change.allowedCallers) === undefined) return undefined;
  const { id, version: resourceVersion, marks } = live;
  return { type: 'update-nexus-endpoint', ...siteOf(endpoint), id, resourceVersion, change, marks };
}

const destinationOf = ({ connection, temporalNamespace: namespace, taskQueue: queue }: NexusEndpoint) =>
  ({ connection, namespace, queue, queueType: 'nexus' }) as const;

export const owned: Sender<EndpointTypes> = {
  table: 'nexusEndpoints',
  type: 'nexus-endpoint',
  noun: 'Nexus endpoint',
  limitField: 'nexusEndpoints.maxDeletes',
  limits: ({ nexusEndpointDeletion }) => nexusEndpointDeletion ?? { maxDeletes: MAX_DELETES },
  specs: ({ nexusEndpoints = [] }) => nexusEndpoints,
  entries: ({ ledger }) => ledger.nexusEndpoints,
  entryOf(endpoint, intent) {
    const { name, connection, temporalNamespace, policy, cloud } = endpoint;
    const statesDescription = endpoint.description !== undefined || undefined;
    const statesCallers = endpoint.allowedCallers !== undefined || undefined;
    const server = serverOf(endpoint, intent);
    return { name, server, connection, temporalNamespace, policy, cloud, statesDescription, statesCallers };
  },
  // A name is unique on its server, whatever the namespace.
  keyOf: ({ server, name }) => ledgerKey(server, '', name),
  readOf({ intent }, entry) {
    const read = { type: 'nexus-endpoint', namespace: entry.temporalNamespace, name: entry.name } as const;
    if (entry.cloud) return intent.cloud?.hostPort === entry.server ? read : undefined;
    const connection = connectionAt(intent, entry.server, entry.connection);
    return connection === undefined ? undefined : { ...read, connection };
  },
  operationsOf: ({ look }, { cloud, temporalNamespace: namespace }) =>
    cloud && {
      resultOf: (operationId) => look({ type: 'nexus-endpoint-operation', namespace, operationId }),
      failed: { change: 'nexus-endpoint-failed', delete: 'nexus-endpoint-failed' },
    },
  differences: (_, endpoint, { live }) => compare(endpoint, live).differences,
  destinationOf,
  update,
  whyNotAdopted: (endpoint, { target }) =>
    target?.namespace === endpoint.temporalNamespace && target.taskQueue === endpoint.taskQueue
      ? undefined
      : `already exists and sends its calls to ${describeTarget(target)}, so it may be another team’s and is left alone. Use another name or, to adopt it, annotate it ${NAMESPACE_ANNOTATION.takeOverFrom}: "*" for one sync.`,
  whyNotWritten(context, { live: { name, trouble } }, isLeaving) {
    if (trouble === 'changing')
      return {
        reason: 'nexus-endpoint-settling',
        message: `Cloud is changing Nexus endpoint ${name}.`,
        until: nextPoll(context),
      };
    const message = `Cloud has Nexus endpoint ${name} in a state in which it cannot be used. Repair it there, or delete it there so that it is created again.`;
    return trouble === 'broken' && !isLeaving ? { reason: 'nexus-endpoint-failed', message } : undefined;
  },
  whyNotCreated: (context, endpoint, { identity }, error) =>
    error !== undefined && identity ? undefined : waitingToCreate(owned, context, endpoint, error !== undefined),
  create: (_, endpoint, marks) => ({
    type: 'create-nexus-endpoint',
    ...siteOf(endpoint),
    project: endpoint.project,
    change: {
      target: targetOf(endpoint),
      description: endpoint.description ?? '',
      allowedCallers: endpoint.allowedCallers,
    },
    marks,
  }),
  mark: (read, { id, version: resourceVersion, description }, marks) =>
    description === undefined
      ? undefined
      : {
          ...(read as Read<'nexus-endpoint'>),
          type: 'update-nexus-endpoint',
          id,
          resourceVersion,
          change: { description },
          marks,
        },
  changes: (context, endpoint, { live }) => correcting(owned, context, endpoint, live, compare(endpoint, live)),
  contents(_, { entry, live }) {
    if (live.allowedCallers.length > 0 && !entry.statesCallers) return { what: 'its allowedCallers are not from Git' };
    return live.description && !entry.statesDescription ? { what: 'its description is not from Git' } : {};
  },
  remove: (_, { live: { id, version: resourceVersion } }, item) => ({
    ...item,
    message: `${item.message} Calls to it then fail, from every namespace.`,
    action: {
      ...(item.removes as Read<'nexus-endpoint'>),
      type: 'delete-nexus-endpoint',
      destructive: true as const,
      id,
      resourceVersion,
    },
  }),
};
