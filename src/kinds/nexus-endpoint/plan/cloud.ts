import { isLagging, recentFailure } from '../../../core/operation.js';
import type { OwnedPlan } from '../../owned/index.js';
import type { Context, EndpointTypes, Item } from '../types.js';

type Plan = OwnedPlan<EndpointTypes>;

/** A finished operation is remembered while reads may trail it, and while it is the only record of why the endpoint is broken. */
export function withLastWrite(context: Context, plan: Plan): Plan {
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
