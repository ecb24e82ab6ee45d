import { addressOf } from '../../../core/context.js';
import { itemsIn } from '../../../core/facts.js';
import type { KindPlanner } from '../../../core/kind.js';
import { ledgerKey } from '../../../core/ledger.js';
import type { Home } from '../../../core/neighbours.js';
import { isLagging, recentFailure } from '../../../core/operation.js';
import { editsOf, type OwnedPlan, planOwned } from '../../owned/index.js';
import { ifMarked } from '../../owned/marks.js';
import { survey } from '../../owned/rows.js';
import { fateOf, partsOf } from '../../owned/sender.js';
import { summariseOwned } from '../../owned/summary.js';
import { NEXUS_ENDPOINT_REASONS } from '../reasons.js';
import type { Context, EndpointTypes, Item } from '../types.js';
import { owned } from './rules.js';

export const planner: KindPlanner<EndpointTypes> = {
  ...partsOf(owned).planner,
  dependsOn: ['namespaces', 'workers'],
  reasons: NEXUS_ENDPOINT_REASONS,
  marks: {
    homeOf: ({ cloud, connection, temporalNamespace: namespace }) => ({
      connection: cloud ? undefined : connection,
      namespace,
    }),
    markedIn: (context, home) =>
      listIn(context, home).flatMap(({ key, name, marks }) =>
        ifMarked(context.intent.identity, key, `Nexus endpoint ${name}`, marks),
      ),
  },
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
    asResident: partsOf(owned).asResident,
    blockersOf(context, { connection, namespace, isCloud }) {
      if (!isCloud && connection === undefined) return [];
      return listIn(context, isCloud ? { namespace } : { connection, namespace }).map(({ key, name, target }) => {
        const fate = fateOf(owned, context, key);
        const wanted = context.teardown ? undefined : survey(owned, context).specs.get(key)?.temporalNamespace;
        const isMoving = fate === 'stays' && wanted !== undefined && wanted !== target?.namespace;
        return { type: owned.type, noun: owned.noun, name, fate: isMoving ? 'moves' : fate, isWaivable: false };
      });
    },
  },
};

/** Those that target the namespace. With no connection, they are Cloud's. */
function listIn({ intent, look }: Context, home: Home) {
  const server = home.connection === undefined ? intent.cloud?.hostPort : addressOf(intent, home.connection);
  if (server === undefined) return [];
  return itemsIn(look({ type: 'nexus-endpoints-to', ...home })).map((one) => ({
    ...one,
    key: ledgerKey(server, '', one.name),
  }));
}

type Plan = OwnedPlan<EndpointTypes>;

/** A finished operation is remembered while reads may trail it, and while it is the only record of why the endpoint is broken. */
function withLastWrite(context: Context, plan: Plan): Plan {
  const { progress, sighting, entry, items } = plan;
  if (progress.state !== 'ended' || entry.operation?.endedAt === undefined) return plan;
  const { failure } = progress.result;
  const isOurs = sighting?.state === 'live' && !plan.isLeftAlone && !plan.mayGo;
  if (failure !== undefined && isOurs && sighting.live.trouble === 'broken') {
    const explain = (item: Item) => ({ ...item, message: `${item.message} Its last write failed: ${failure}` });
    return { ...plan, items: items.map(explain) };
  }
  if (recentFailure(context, progress) !== undefined) {
    // A read that trails a failed create may not show the endpoint as broken yet.
    const isHidden = progress.type === 'create-nexus-endpoint' && isOurs && plan.isInPlace;
    const message = `Cloud could not create Nexus endpoint ${entry.name}: ${failure}`;
    return isHidden ? { ...plan, items: [{ reason: 'nexus-endpoint-failed', message }] } : plan;
  }
  return isLagging(context, progress) ? plan : { ...plan, entry: { ...entry, operation: undefined } };
}
