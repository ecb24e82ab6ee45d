import { addressOf } from '../../../core/context.js';
import type { KindPlanner } from '../../../core/kind.js';
import { ledgerKey } from '../../../core/ledger.js';
import { editsOf, planOwned } from '../../owned/index.js';
import { fateOf } from '../../owned/sender.js';
import { summariseOwned } from '../../owned/summary.js';
import { NEXUS_ENDPOINT_REASONS } from '../reasons.js';
import type { EndpointTypes } from '../types.js';
import { withLastWrite } from './cloud.js';
import { marks } from './marked.js';
import { owned } from './rules.js';

export const planner: KindPlanner<EndpointTypes> = {
  name: 'nexusEndpoints',
  dependsOn: ['namespaces', 'workers'],
  reasons: NEXUS_ENDPOINT_REASONS,
  marks,
  key: (endpoint, intent) => owned.keyOf(owned.entryOf(endpoint, intent)),
  entryFromBase: (endpoint, base) => ({ ...owned.entryOf(endpoint, base), owner: base.identity, assumed: true }),
  plan(context, row) {
    const planned = planOwned(owned, context, row);
    if (!planned) return undefined;
    const decision = withLastWrite(context, planned);
    const { entry, sighting } = decision;
    const live = sighting?.state === 'live' ? sighting.live : undefined;
    return {
      type: 'nexus-endpoint',
      id: row.key,
      items: decision.items,
      edits: editsOf(owned, row, decision),
      summary: {
        ...summariseOwned(context, row, decision),
        backend: entry.cloud ? 'cloud' : 'self-hosted',
        taskQueue: row.spec?.taskQueue ?? live?.target?.taskQueue,
      },
    };
  },
  neighbours: {
    asResident: ({ name, connection, temporalNamespace }) => ({
      label: `Nexus endpoint ${name}`,
      connection,
      namespace: temporalNamespace,
    }),
    blockersOf(context, { connection, namespace, isCloud }) {
      const { intent } = context;
      const server = isCloud ? intent.cloud?.hostPort : connection && addressOf(intent, connection);
      if (server === undefined) return [];
      const fact = context.look({ type: 'nexus-endpoints-to', namespace, ...(!isCloud && { connection }) });
      const inGit = context.teardown ? [] : owned.specs(intent);
      return (fact.state === 'known' ? fact.value : []).map((live) => {
        const key = ledgerKey(server, '', live.name);
        const fate = fateOf(owned, context, key);
        const target = inGit.find((spec) => planner.key(spec, intent) === key)?.temporalNamespace;
        const isMoving = fate === 'stays' && target !== undefined && target !== live.target?.namespace;
        return {
          type: owned.type,
          noun: owned.noun,
          name: live.name,
          fate: isMoving ? 'moves' : fate,
          isWaivable: false,
        };
      });
    },
  },
};
