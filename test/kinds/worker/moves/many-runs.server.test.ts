import pLimit from 'p-limit';
import { afterAll, test } from 'vitest';
import { skewed } from '../../../support/cli.js';
import { ORDERS } from '../../../support/package.js';
import { startTemporal } from '../../../support/temporal.js';
import { NO_DRAINING, openShop, overrideOf } from './shop.js';

const temporal = await startTemporal({ dynamicConfig: NO_DRAINING });
afterAll(() => temporal.stop());

/** More than a sample takes. */
const RUNS = 64;
const DESCRIBE = 'DescribeWorkflowExecution';

const pinnedAmong = async (handles) => (await Promise.all(handles.map(overrideOf))).filter(Boolean).length;

/** Idle runs that have all been moved to v2. The first `sleepers` wake in an hour. */
async function moved(context, sleepers = 0) {
  const shop = await openShop(temporal, context);
  const runs = await pLimit(8).map(Array.from({ length: RUNS }), (_, index) => shop.begin(`run-${index}`));
  for (const run of runs.slice(0, sleepers)) await shop.step(run, 'sleep');
  await shop.commitMove(RUNS);
  await shop.sweepUntil('every run to move', async () => (await pinnedAmong(runs)) === RUNS);
  await shop.listed('v2', RUNS);
  const methods = () => shop.proxy.calls.map(({ method }) => method);
  return { shop, runs, methods };
}

test.concurrent('a sweep samples idle runs, but misses none that has arrived or must go back', async (context) => {
  const { expect } = context;
  const { shop, runs, methods } = await moved(context);
  shop.proxy.reset();
  expect((await shop.repo.sweep()).item('move-pinned').message).toMatch(/^64 workflows moved to v2/);
  expect(methods().filter((method) => method === DESCRIBE).length).toBeLessThan(RUNS - 10);

  await shop.step(runs[0], 'nothing');
  await shop.sweepUntil('its pin to go', async () => !(await overrideOf(runs[0])));
  await shop.repo.commit({ orders: { buildId: 'v2' } }).sweep();
  expect(await pinnedAmong(runs)).toBe(0);
});

test.concurrent('a deploy looks at no moved run before traffic moves, and no sample hides those that wake', async (context) => {
  const { expect } = context;
  const { shop, runs, methods } = await moved(context, 5);
  shop.workers.v3 = await shop.start('v3');
  shop.repo.commit({ orders: { buildId: 'v3', moves: [{ from: 'v1', to: 'v2' }] } });
  shop.proxy.reset();
  await shop.repo.run(['apply'], ['--phase', 'prepare']);
  await shop.repo.sync();
  expect((await shop.ns.routing(ORDERS)).current).toBe('v3');
  expect(methods().indexOf(DESCRIBE)).toBeGreaterThan(methods().indexOf('SetWorkerDeploymentCurrentVersion'));

  await shop.repo.run(['apply'], [], skewed(55 * 60_000));
  expect([await pinnedAmong(runs.slice(0, 5)), await pinnedAmong(runs)]).toEqual([3, RUNS - 2]);
});
