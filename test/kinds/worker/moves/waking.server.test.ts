import { join } from 'node:path';
import { afterAll, describe, test } from 'vitest';
import { workerBackend } from '../../../../src/kinds/worker/backend.js';
import { skewed, tempDir, writeFiles } from '../../../support/cli.js';
import { ORDERS } from '../../../support/package.js';
import { startTemporal } from '../../../support/temporal.js';
import { waitUntil } from '../../../support/wait.js';
import { NO_DRAINING, openShop, overrideOf } from './shop.js';

const temporal = await startTemporal({ dynamicConfig: NO_DRAINING });
afterAll(() => temporal.stop());

const pinnedAmong = async (handles) => (await Promise.all(handles.map(overrideOf))).filter(Boolean);

/** Five runs that have each started a timer, and have had another task since. */
function sleeping(shop, step: 'nap' | 'sleep') {
  const begin = async (_, index: number) => {
    const run = await shop.begin(`run-${index}`);
    await shop.step(run, step);
    await shop.step(run, 'nothing');
    return run;
  };
  return Promise.all(Array.from({ length: 5 }, begin));
}

/** Runs that each wait for an activity on v1, which ends at `release`. They then take the step `work`. */
async function held(shop, context, length: number) {
  const folder = tempDir();
  const release = () => writeFiles(folder, { done: '' });
  context.onTestFinished(release);
  const begin = async (_, index: number) => {
    const args = [{ steps: ['hold', 'work'], file: join(folder, 'done') }];
    const run = await shop.ns.client.workflow.start('journey', { workflowId: `run-${index}`, taskQueue: ORDERS, args });
    await waitUntil('its activity', async () => (await run.describe()).raw.pendingActivities[0]?.lastStartedTime);
    return run;
  };
  return { runs: await Promise.all(Array.from({ length }, begin)), release };
}

describe.concurrent('idle runs that are about to wake', { timeout: 600_000 }, () => {
  test.for([0, -55, 55])(
    'lose only three to a bad build when their activities end, with our clock %i minutes out',
    async (minutes, context) => {
      const { expect } = context;
      const shop = await openShop(temporal, context, { v2: 'workflow' });
      const { runs, release } = await held(shop, context, 5);
      await shop.commitMove(5);
      const swept = await shop.repo.run(['apply'], [], skewed(minutes * 60_000));
      expect(swept.item('moving').message).toMatch(/^2 workflows are still to move.* about to wake/);

      release();
      await Promise.all(runs.map(shop.idle));
      const statuses = await Promise.all(runs.map(async (run) => (await run.describe()).status.name));
      expect(statuses.sort()).toEqual(['FAILED', 'FAILED', 'FAILED', 'RUNNING', 'RUNNING']);
    },
  );

  test('move while their timers are far off, go back as those near, and move once one has done well', async (context) => {
    const { expect } = context;
    const shop = await openShop(temporal, context);
    const runs = await sleeping(shop, 'sleep');
    await shop.commitMove(5);
    await shop.repo.sweep();
    expect(await pinnedAmong(runs)).toHaveLength(5);
    await shop.listed('v2', 5);

    const sweepLater = () => shop.repo.run(['apply'], [], skewed(55 * 60_000));
    await sweepLater();
    await shop.listed('v1', 2);
    await sweepLater();
    const overrides = await Promise.all(runs.map(overrideOf));
    expect(overrides.filter(Boolean)).toHaveLength(3);

    await shop.step(runs[overrides.indexOf('v2')], 'nothing');
    const query = `TemporalUsedWorkerDeploymentVersions = '${ORDERS}:v2'`;
    await waitUntil('its task to be listed', async () => (await shop.ns.client.workflow.count(query)).count);
    await sweepLater();
    expect(await Promise.all(runs.map(shop.finish))).toEqual(Array(5).fill('v2'));
  });

  test('all leave a build that fails such workflows', async (context) => {
    const { expect } = context;
    const shop = await openShop(temporal, context, { v1: 'workflow' });
    const runs = await sleeping(shop, 'nap');
    const doomed = await shop.begin('doomed');
    await shop.step(doomed, 'work');
    await shop.commitMove(5);
    await shop.repo.sweep();
    expect(await pinnedAmong(runs)).toHaveLength(5);
  });
});

test('a moved run shows its activity on the old build, and its return before any list does', async (context) => {
  const { expect } = context;
  const shop = await openShop(temporal, context);
  const { runs, release } = await held(shop, context, 1);
  await shop.commitMove(1);
  await shop.repo.sweep();
  await shop.listed('v2', 1);

  let listed: unknown;
  const workflowService = Object.create(temporal.connection.workflowService);
  // The list stays as it was at first, like one that trails.
  workflowService.listWorkflowExecutions = (request) =>
    (listed ??= temporal.connection.workflowService.listWorkflowExecutions(request));
  const { read } = workerBackend({ temporal: { call: (_, send) => send({ workflowService }) }, now: Date.now });
  const movedOff = async () =>
    (await read({ type: 'moved-off', namespace: shop.ns.name, deployment: ORDERS, buildId: 'v1' })).value;
  expect(await movedOff()).toEqual({ pins: 1, returned: 0, activities: 1 });
  await shop.setOptions(runs[0], {}, 'versioning_override');
  expect(await movedOff()).toEqual({ pins: 0, returned: 1, activities: 1 });
  release();
  await shop.idle(runs[0]);
  expect(await movedOff()).toEqual({ pins: 0, returned: 1, activities: 0 });
});
