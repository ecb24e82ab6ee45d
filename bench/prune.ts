import { sleep, type TestNamespace } from '../test/support/temporal.js';
import { bareDeletes, cliPrune } from './baselines.js';
import { type Figure, faster, within } from './figures.js';
import { countFrom, median, product } from './measure.js';
import { seed } from './seed.js';
import { checkPruned, names, packageFor, REFILL, withServers } from './server.js';

type Prune = (ns: TestNamespace, keys: string[], leaked: string[]) => Promise<number>;

const ours: Prune = async (ns, keys) => (await product(['apply', packageFor(ns, keys)])).seconds;
const grpc: Prune = async (ns, keys, leaked) => (await bareDeletes(ns, keys, leaked)).seconds;

/**
 * Gives each contender's time. Each gets a new server, where each deployment has a Current, and one Drained version
 * among Inactive ones. Seeding is largely waiting, so the servers are seeded side by side. The contenders then run one
 * at a time, and no server stops before the last has run, so that each has the same idle neighbours.
 */
function race(deployments: number, versions: number, contenders: readonly Prune[]): Promise<Map<Prune, number>> {
  const [keys, leaked] = [names('w', deployments), names('v', versions)];
  return withServers(contenders.length, async (servers) => {
    const seeded = await Promise.all(servers.map((each) => seed(each, keys, [leaked[0], 'current'], leaked.slice(1))));
    await sleep(REFILL);
    const seconds = new Map<Prune, number>();
    for (const [index, prune] of contenders.entries()) {
      seconds.set(prune, await prune(seeded[index], keys, leaked));
      await checkPruned(seeded[index], keys, ['current'], leaked);
    }
    return seconds;
  });
}

async function alone(deployments: number, versions: number, prune: Prune): Promise<number> {
  return (await race(deployments, versions, [prune])).get(prune);
}

export async function pruneAgainstCli(deployments: number, versions: number, least: number): Promise<Figure[]> {
  const [seconds, cli] = [await alone(deployments, versions, ours), await alone(deployments, versions, cliPrune)];
  return [faster(`pruning ${deployments} deployments of ${versions} versions`, seconds, ['CLI loop', cli], least)];
}

export async function pruneAgainstGrpc(): Promise<Figure[]> {
  const rounds: Map<Prune, number>[] = [];
  for (let round = 0; round < countFrom('PRUNE_ROUNDS', 3); round++) {
    rounds.push(await race(20, 10, round % 2 === 0 ? [ours, grpc] : [grpc, ours]));
  }
  const [seconds, deletes] = [ours, grpc].map((prune) => median(rounds.map((round) => round.get(prune))));
  return [within('pruning 20 deployments of 10 versions', seconds, ['bare gRPC deletes', deletes], 1.3)];
}
