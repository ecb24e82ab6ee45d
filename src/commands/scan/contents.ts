import pLimit from 'p-limit';
import { type Fact, type Scope, whyUnread } from '../../core/facts.js';
import type { FactOf, World } from '../../kinds/index.js';
import type { LiveEndpoint } from '../../kinds/nexus-endpoint/types.js';
import type { LiveSchedule } from '../../kinds/schedule/types.js';
import type { ScannedNamespace } from './schema.js';

const SCHEDULES_AT_ONCE = 16;

/** A namespace's Schedules and the endpoints that target it. They hold users' payloads, so only `listingOf` is printed. */
export interface Contents {
  readonly namespace: string;
  readonly schedules: readonly { readonly id: string; readonly fact: Fact<LiveSchedule> }[];
  readonly schedulesError?: string | undefined;
  readonly endpoints: readonly LiveEndpoint[];
  readonly endpointsError?: string | undefined;
}

const itemsOf = <T>(fact: Fact<readonly T[]>) => (fact.state === 'known' ? fact.value : []);
const errorOf = (fact: Fact<unknown>) => (fact.state === 'failed' ? fact.error : undefined);

export async function readContents(world: World, scope: Scope): Promise<Contents> {
  const [list, endpoints] = await Promise.all([
    world.schedules.read({ type: 'schedule-list', ...scope }) as Promise<FactOf<'schedule-list'>>,
    world.nexusEndpoints.read({ type: 'nexus-endpoints-to', ...scope }) as Promise<FactOf<'nexus-endpoints-to'>>,
  ]);
  const schedules = await pLimit(SCHEDULES_AT_ONCE).map(itemsOf(list), async ({ name: id }) => ({
    id,
    fact: (await world.schedules.read({ type: 'schedule', ...scope, name: id })) as FactOf<'schedule'>,
  }));
  return {
    namespace: scope.namespace,
    // The list still has a Schedule for a moment after its delete.
    schedules: schedules.filter(({ fact }) => fact.state !== 'absent'),
    schedulesError: errorOf(list),
    endpoints: itemsOf(endpoints).toSorted((a, b) => (a.name < b.name ? -1 : 1)),
    endpointsError: errorOf(endpoints),
  };
}

type Listing = Pick<ScannedNamespace, 'schedules' | 'schedulesError' | 'nexusEndpoints' | 'nexusEndpointsError'>;

export function listingOf({ schedules, schedulesError, endpoints, endpointsError }: Contents): Listing {
  const scheduleRows = schedules.map(({ id, fact }) => {
    if (fact.state !== 'known') return { id, error: whyUnread(fact) };
    const { workflow, paused } = fact.value.settings;
    return { id, workflowType: workflow.type, taskQueue: workflow.taskQueue, paused, owner: fact.value.marks.owner };
  });
  const endpointRows = endpoints.map(({ name, target, marks }) => ({
    name,
    taskQueue: target?.taskQueue ?? '',
    owner: marks.owner,
  }));
  return {
    ...(schedulesError === undefined ? { schedules: scheduleRows } : { schedulesError }),
    ...(endpointsError === undefined ? { nexusEndpoints: endpointRows } : { nexusEndpointsError: endpointsError }),
  };
}
