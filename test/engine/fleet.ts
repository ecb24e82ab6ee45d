import { ORDERS, Repo } from '../support/package.js';
import { startWorker } from '../support/worker.js';

export function steps(pauseDuration: string, ...percentages: number[]) {
  return { strategy: 'Progressive', steps: percentages.map((rampPercentage) => ({ rampPercentage, pauseDuration })) };
}

/** A namespace with real workers, which stop with the test. Each of `builds` is deployed in turn, and goes on polling. */
export async function fleet(temporal, { onTestFinished }, ...builds: string[]) {
  const ns = await temporal.namespace();
  const repo = new Repo(ns);
  const workers = new Map();
  const stops = [];
  onTestFinished(() => Promise.all(stops.map((stop) => stop())));

  async function start(buildId: string | undefined, options = {}) {
    const worker = await startWorker(ns, { deployment: ORDERS, buildId, ...options });
    let stopping: Promise<void>;
    const stop = () => {
      stopping ??= worker.stop();
      return stopping;
    };
    stops.push(stop);
    return { stop };
  }

  for (const buildId of builds) {
    workers.set(buildId, await start(buildId));
    const { code, stdout } = await repo.commit({ orders: { buildId } }).sync();
    if (code !== 0) throw new Error(stdout);
  }
  return { ns, repo, start, workers };
}
