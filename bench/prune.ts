import { sleep, type TestNamespace } from '../test/support/temporal.js';
import { bare, cliPrune } from './baselines.js';
import { type Figure, faster, within } from './figures.js';
import { product } from './measure.js';
import { seed } from './seed.js';
import { checkPruned, names, packageFor, REFILL, withServer } from './server.js';

type Prune = (ns: TestNamespace, keys: string[], leaked: string[]) => Promise<number>;

const ours: Prune = async (ns, keys) => (await product(['apply', packageFor(ns, keys)])).seconds;
const grpc: Prune = async (ns, keys, leaked) => (await bare('delete', ns, keys, leaked)).seconds;

/** Each contender gets a new server, where each deployment has a Current, and one Drained version among Inactive ones. */
function race(deployments: number, versions: number, prune: Prune): Promise<number> {
  const [keys, leaked] = [names('w', deployments), names('v', versions)];
  return withServer(async (temporal) => {
    const ns = await seed(temporal, keys, [leaked[0], 'current'], leaked.slice(1));
    await sleep(REFILL);
    const seconds = await prune(ns, keys, leaked);
    await checkPruned(ns, keys, ['current'], leaked);
    return seconds;
  });
}

export async function pruneSmall(): Promise<Figure[]> {
  const [seconds, cli] = [await race(10, 5, ours), await race(10, 5, cliPrune)];
  return [faster('pruning 10 deployments of 5 versions', seconds, ['CLI loop', cli], 3)];
}

export async function pruneLarge(): Promise<Figure[]> {
  const [seconds, deletes, cli] = [await race(20, 10, ours), await race(20, 10, grpc), await race(20, 10, cliPrune)];
  return [
    faster('pruning 20 deployments of 10 versions', seconds, ['CLI loop', cli], 4),
    within('the same', seconds, ['bare gRPC deletes', deletes], 1.3),
  ];
}
