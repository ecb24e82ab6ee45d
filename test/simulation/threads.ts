import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Failure, simulate } from './simulate.js';

const BATCH = 100;
const MOST_FAILURES = 200;
const PROGRESS_EVERY = 10_000;

/** A thread has no TypeScript loader, so it gets the bundle as text. */
const THREAD = `
const { parentPort, workerData: { bundle, url } } = require('node:worker_threads');
const loaded = { exports: {} };
require('node:vm').compileFunction(bundle, ['module', 'require'])(loaded, require('node:module').createRequire(url));
parentPort.on('message', async (batch) => parentPort.postMessage(await loaded.exports.simulate(...batch)));`;

/** Plays `count` seeds in `jobs` threads, each of which takes the next batch when it is free. */
export async function playInThreads(
  bundle: string,
  { first, count, jobs }: { first: number; count: number; jobs: number },
  progress: (line: string) => void,
): ReturnType<typeof simulate> {
  const seen = new Map<string, number>();
  const failures: Failure[] = [];
  let [taken, played] = [0, 0];

  async function work(): Promise<void> {
    const workerData = { bundle, url: import.meta.url };
    const resourceLimits = { maxYoungGenerationSizeMb: 192 };
    const thread = new Worker(THREAD, { eval: true, execArgv: [], workerData, resourceLimits });
    while (taken < count && failures.length < MOST_FAILURES) {
      thread.postMessage([first + taken, Math.min(BATCH, count - taken), BATCH]);
      taken += BATCH;
      const [batch] = await once(thread, 'message');
      played += batch.played;
      failures.push(...batch.failures);
      for (const [what, times] of batch.seen) seen.set(what, (seen.get(what) ?? 0) + times);
      if (played % PROGRESS_EVERY === 0) progress(`${played} played, ${failures.length} failed.`);
    }
    await thread.terminate();
  }

  await Promise.all(Array.from({ length: Math.min(jobs, Math.ceil(count / BATCH)) }, work));
  return { played, seen, failures: failures.sort((a, b) => a.seed - b.seed) };
}
