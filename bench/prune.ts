import { sleep, type TestNamespace } from '../test/support/temporal.js';
import { bare, cliPrune } from './baselines.js';
import { type Figure, faster, within } from './figures.js';
import { product } from './measure.js';
import { seed } from './seed.js';
import { checkPruned, names, packageFor, REFILL, withServer } from './server.js';

type Prune = (ns: TestNamespace, keys: string[], drained: string[]) => Promise<number>;

const ours: Prune = async (ns, keys) => (await product(['apply', packageFor(ns, keys)])).seconds;
const grpc: Prune = async (ns, keys, drained) => (await bare('delete', ns, keys, drained)).seconds;

/** Each contender gets a new server, with the same Drained versions and one Current in each deployment. */
function race(deployments: number, versions: number, prune: Prune): Promise<number> {
  const [keys, drained] = [names('w', deployments), names('v', versions)];
  return withServer(async (temporal) => {
    const ns = await seed(temporal, keys, [...drained, 'current']);
    await sleep(REFILL);
    const seconds = await prune(ns, keys, drained);
    await checkPruned(ns, keys, ['current'], drained);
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
