import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startCluster } from '../test/support/cluster.js';
import { startOrders } from '../test/support/orders.js';
import { Repo, TAKE_OVER } from '../test/support/package.js';
import { tempDir } from '../test/support/paths.js';
import type { Env } from '../test/support/process.js';
import { startProxy } from '../test/support/proxy.js';
import { Shop } from '../test/support/shop.js';
import type { TestNamespace } from '../test/support/temporal.js';
import { sleep, waitUntil } from '../test/support/wait.js';
import { startWorker } from '../test/support/worker.js';
import type { Figure } from './figures.js';
import { deploymentOf, names, withServer } from './server.js';

/** A dead worker must stay in the list of pollers for as long as it would in production. */
const DEFAULT_POLLS = { 'matching.PollerHistoryTTL': undefined, 'matching.longPollExpirationInterval': undefined };
const halfFor = (pauseDuration: string) => ({
  strategy: 'Progressive',
  steps: [{ rampPercentage: 50, pauseDuration }],
  analysis: {},
});

/** When the ramp was last set or cleared, by the server's record. */
async function rampChanged({ ns, deployment }: Shop): Promise<number> {
  const { seconds, nanos } = (await ns.describe(deployment)).routingConfig.rampingVersionChangedTime;
  return Number(seconds) * 1000 + nanos / 1e6;
}

/** Counts the orders by what became of them. A good one takes a quarter of a second, and waits for nothing. */
async function harm(ns: TestNamespace): Promise<string> {
  const count = async (query: string) => (await ns.client.workflow.count(query)).count;
  const failed = await count("ExecutionStatus = 'Failed'");
  const stuck = await count("ExecutionStatus = 'Running'");
  const late = await count("ExecutionStatus = 'Completed' AND ExecutionDuration > '10s'");
  return `${failed} failed, ${stuck} stuck, ${late} late`;
}

/** Rolls out a bad build with the real watcher, and times it from the start of its ramp to the end. */
function backOut(what: string, most: number, env: Env, atRamp?: (shop: Shop) => void): Promise<Figure[]> {
  return withServer(async (temporal) => {
    const cluster = await startCluster({ cron: true });
    try {
      const shop = await Shop.open(cluster, await temporal.namespace(), { rollout: halfFor('10m') });
      shop.startOrders();
      const synced = shop.deploy('v2', env);
      await waitUntil('the ramp', async () => (await shop.ns.routing(shop.deployment)).ramping, { interval: 200 });
      const began = await rampChanged(shop);
      atRamp?.(shop);
      await synced;
      assert.equal(await shop.rampEnded(), 'v1');
      const seconds = ((await rampChanged(shop)) - began) / 1000;
      await shop.stopOrders();
      await sleep(20_000);
      const [ours, result] = [`${seconds.toFixed(0)} s`, await harm(shop.ns)];
      await shop.close();
      return [{ what, ours, baseline: '', result, target: `≤ ${most} s`, holds: seconds <= most }];
    } finally {
      await cluster.stop();
    }
  }, DEFAULT_POLLS);
}

export const backOutFailing = () => backOut('a build that fails every order', 60, { FAULT: 'workflow' });
export const backOutHanging = () => backOut('a build whose activity hangs', 60, { FAULT: 'hang' });

export function backOutCrashing(): Promise<Figure[]> {
  const CRASH_FILE = join(tempDir(), 'crash');
  const kill = () => writeFileSync(CRASH_FILE, '');
  return backOut('a build whose workers are killed at every start', 180, { CRASH_FILE }, kill);
}

/** The file keeps the worker from starting again, with no crash for Kubernetes to show. */
export function backOutKilled(): Promise<Figure[]> {
  const STALL_FILE = join(tempDir(), 'stall');
  function kill(shop: Shop) {
    writeFileSync(STALL_FILE, '');
    shop.containersOf('v2')[0].child.kill('SIGKILL');
  }
  return backOut('a build whose workers are killed, and stay down', 180, { STALL_FILE }, kill);
}

/** Temporal hears no more from a stopped process, while Kubernetes still calls its pod Ready. */
export function backOutFrozen(): Promise<Figure[]> {
  const freeze = (shop: Shop) => shop.containersOf('v2')[0].child.kill('SIGSTOP');
  return backOut('a build whose workers freeze', 180, {}, freeze);
}

const KEYS = names('w', 20);
/** By default the server gives a namespace this many visibility calls a second, and lets it save up as many. */
const LIMIT = 10;

/** How many of the calls at these times the server's default limit would refuse. The dev server has a higher one. */
function refused(times: readonly number[]): number {
  let [saved, last] = [LIMIT, times[0]];
  return times.filter((time) => {
    [saved, last] = [Math.min(LIMIT, saved + (LIMIT * (time - last)) / 1000), time];
    if (saved < 1) return true;
    saved--;
    return false;
  }).length;
}

/** Takes twenty good builds in one namespace through a step at once, and counts the visibility calls. */
export function visibility(): Promise<Figure[]> {
  return withServer(async (temporal) => {
    const ns = await temporal.namespace();
    const running = [];
    for (const deployment of KEYS.map(deploymentOf)) {
      running.push(...(await Promise.all(['v1', 'v2'].map((buildId) => startWorker(ns, { deployment, buildId })))));
      await ns.setCurrent(deployment, 'v1');
    }
    const streams = KEYS.map((key) => startOrders(ns, deploymentOf(key), { interval: 3000 }));
    const proxy = await startProxy(ns.address);
    const times: number[] = [];
    const on = /^(List|Count)(Workflow|Activity)|^ListWorkerDeployments/;
    proxy.inject({ on, times: Infinity, fault: () => void times.push(performance.now()) });
    try {
      const worker = { buildId: 'v2', ...TAKE_OVER, rollout: halfFor('2m') };
      const repo = new Repo({ name: ns.name, address: proxy.address });
      const { actions } = await repo
        .commit(Object.fromEntries(KEYS.map((key) => [key, worker])))
        .sync('--wait', '--timeout', '15m');
      assert.equal(actions.filter((action) => action === 'set-current v2').length, KEYS.length);
      const seconds = (times.at(-1) - times[0]) / 1000;
      const ours = `${(times.length / seconds).toFixed(1)} a second for ${seconds.toFixed(0)} s`;
      const [baseline, over] = [`the default limit: ${LIMIT}`, refused(times)];
      return [
        {
          what: 'visibility calls of 20 rollouts at once',
          ours,
          baseline,
          result: `${over} over it`,
          target: '0',
          holds: over === 0,
        },
      ];
    } finally {
      await Promise.all(streams.map((stream) => stream.stop()));
      await Promise.all([proxy, ...running].map((each) => each.stop()));
    }
  }, DEFAULT_POLLS);
}
