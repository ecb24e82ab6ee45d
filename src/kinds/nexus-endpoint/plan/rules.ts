// What is particular to a Nexus endpoint. `core/owned` decides when each write is made.

import { addressOf } from '../../../core/context.js';
import type { Read } from '../../../core/facts.js';
import type { Intent } from '../../../core/intent.js';
import type { Item } from '../../../core/item.js';
import { ledgerKey, tableOf } from '../../../core/ledger.js';
import { nextPoll } from '../../../core/operation.js';
import type { OwnedKind } from '../../../core/owned/types.js';
import { connectionTo } from '../../../core/owned/types.js';
import { type EndpointEntry, type LiveEndpoint, MAX_DELETES, type NexusEndpoint } from '../types.js';

const siteOf = ({ cloud, connection, temporalNamespace: namespace, name }: NexusEndpoint) => ({
  connection: cloud ? undefined : connection,
  namespace,
  name,
});
const targetOf = ({ temporalNamespace: namespace, taskQueue }: NexusEndpoint) => ({ namespace, taskQueue });
const describeTarget = (target: LiveEndpoint['target']) =>
  target ? `task queue ${target.taskQueue} in ${target.namespace}` : 'a URL';

export function serverOf({ cloud, connection = '' }: NexusEndpoint, intent: Intent): string {
  return cloud ? (intent.cloud?.hostPort ?? '') : addressOf(intent, connection);
}

function differences(endpoint: NexusEndpoint, live: LiveEndpoint) {
  const { description, allowedCallers, temporalNamespace, taskQueue } = endpoint;
  return {
    target: live.target?.namespace !== temporalNamespace || live.target.taskQueue !== taskQueue,
    description: description !== undefined && description !== live.description,
    callers: allowedCallers !== undefined && allowedCallers.toSorted().join() !== live.allowedCallers.toSorted().join(),
  };
}

export const owned: OwnedKind<NexusEndpoint, LiveEndpoint, EndpointEntry> = {
  type: 'nexus-endpoint',
  noun: 'Nexus endpoint',
  limitField: 'nexusEndpoints.maxDeletes',
  loss: 'Calls to it then fail, from every namespace.',
  maxDeletes: ({ nexusEndpointDeletion }) => nexusEndpointDeletion?.maxDeletes ?? MAX_DELETES,
  specs: ({ nexusEndpoints = [] }) => nexusEndpoints,
  entries: ({ ledger }) => tableOf(ledger, 'nexusEndpoints'),
  entryOf(endpoint, intent) {
    const { name, connection, temporalNamespace, policy, cloud } = endpoint;
    return { name, server: serverOf(endpoint, intent), connection, temporalNamespace, policy, cloud };
  },
  // A name is unique on its server, whatever the namespace.
  keyOf: ({ server, name }) => ledgerKey(server, '', name),
  readOf({ intent }, entry) {
    const read = { type: 'nexus-endpoint', namespace: entry.temporalNamespace, name: entry.name } as const;
    if (entry.cloud) return intent.cloud?.hostPort === entry.server ? read : undefined;
    const connection = connectionTo(intent, entry);
    return connection === undefined ? undefined : { ...read, connection };
  },
  destinationOf: ({ connection, temporalNamespace: namespace, taskQueue: queue }) => ({
    connection,
    namespace,
    queue,
    queueType: 'nexus',
  }),
  compare(endpoint, live) {
    const { target, description, callers } = differences(endpoint, live);
    const words = [
      target && `target from ${describeTarget(live.target)} to ${describeTarget(targetOf(endpoint))}`,
      description && 'description',
      callers && `allowedCallers from [${live.allowedCallers.join(', ')}] to [${endpoint.allowedCallers?.join(', ')}]`,
    ];
    return { differences: words.filter((one) => one !== false), redirects: target };
  },
  whyNotAdopted: (endpoint, { target }) =>
    target?.namespace === endpoint.temporalNamespace ? undefined : `sends its calls to ${describeTarget(target)}`,
  whyNotWritten(context, { name, trouble }, isLeaving) {
    if (trouble === 'changing') return settling(`Cloud is changing Nexus endpoint ${name}.`, nextPoll(context));
    const message = `Cloud has Nexus endpoint ${name} in a state in which it cannot be used. Repair it there, or delete it there so that it is created again.`;
    return trouble === 'broken' && !isLeaving ? { reason: 'nexus-endpoint-failed', message } : undefined;
  },
  create: (endpoint, marks) => ({
    type: 'create-nexus-endpoint',
    ...siteOf(endpoint),
    change: {
      target: targetOf(endpoint),
      description: { text: endpoint.description ?? '', ...marks },
      allowedCallers: endpoint.allowedCallers,
    },
  }),
  update(endpoint, live, owner, isHeld) {
    const differs = differences(endpoint, live);
    const text = endpoint.description ?? live.description;
    const isRewritten = text !== undefined && (differs.description || live.owner !== owner);
    const change = {
      target: differs.target && !isHeld ? targetOf(endpoint) : undefined,
      description: isRewritten ? { text, owner, creation: live.creation } : undefined,
      allowedCallers: differs.callers ? endpoint.allowedCallers : undefined,
    };
    if (!(change.target ?? change.description ?? change.allowedCallers)) return undefined;
    return { type: 'update-nexus-endpoint', ...siteOf(endpoint), id: live.id, resourceVersion: live.version, change };
  },
  remove: (read, { id, version }) => ({
    ...(read as Read<'nexus-endpoint'>),
    type: 'delete-nexus-endpoint',
    id,
    resourceVersion: version,
  }),
};

export function settling(message: string, until: number): Item {
  return { reason: 'nexus-endpoint-settling', message, until };
}
