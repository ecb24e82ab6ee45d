import type { Listing } from '../test/support/cluster/mock.js';
import { type Figure, memory } from './figures.js';
import { barePeak, countFrom } from './measure.js';
import { type MockFleet, withMockFleet } from './mock-fleet.js';

/** The product paces its calls for each Temporal namespace, so spreading the workers over several shortens a run. */
const fleetSize = () => ({
  workers: countFrom('GROWTH_WORKERS', 500),
  temporalNamespaces: countFrom('GROWTH_NAMESPACES', 50),
});

/** Every object of the package has the sync label, so selecting by that alone narrows nothing. */
function isNarrowed({ name, requirements }: Listing): boolean {
  const picksSome = requirements.some(
    ({ key, values, negated }) => values && !negated && key !== 'temporal-gitops.dev/sync',
  );
  return name !== undefined || picksSome;
}

/** How often a sweep listed the kind that it listed most, and how many lists it made in all. */
async function listsOfSweep({ kubernetes, sweep }: MockFleet) {
  const before = kubernetes.listings.length;
  await sweep();
  const listings = kubernetes.listings.slice(before);
  const whole = listings.filter((listing) => !isNarrowed(listing));
  const counts = new Map<string, number>();
  for (const { plural } of whole) counts.set(plural, (counts.get(plural) ?? 0) + 1);
  const most = Math.max(0, ...counts.values());
  const columns = {
    ours: `${most} of any one kind`,
    baseline: '',
    result: `${whole.length} whole lists in all, and ${listings.length - whole.length} narrowed`,
  };
  return { most, columns };
}

export function growthIdle(): Promise<Figure[]> {
  const shape = { ...fleetSize(), managed: true, versions: 10, prunable: 0 };
  return withMockFleet(shape, async (fleet) => {
    const first = await listsOfSweep(fleet);
    const idle = await listsOfSweep(fleet);
    return [
      {
        what: `Kubernetes lists in the first sweep of ${shape.workers} managed workers of 10 versions`,
        ...first.columns,
      },
      { what: 'the same in the next sweep, which is idle', ...idle.columns, target: '≤ 1', holds: idle.most <= 1 },
    ];
  });
}

async function pruningSweep(kind: 'external' | 'managed'): Promise<Figure> {
  const prunable = countFrom('GROWTH_PRUNABLE', 5);
  // Any more than 95 would be deleted to make room under the cap.
  const versions = 95 + prunable;
  const shape = { ...fleetSize(), managed: kind === 'managed', versions, prunable };
  const peak = await withMockFleet(shape, ({ sweep }) => sweep());
  const what = `peak memory of a Job that prunes ${prunable} of ${versions} versions from each of ${shape.workers} ${kind} workers`;
  return memory(what, peak, await barePeak(), 256);
}

export const growthExternal = async () => [await pruningSweep('external')];
export const growthManaged = async () => [await pruningSweep('managed')];
