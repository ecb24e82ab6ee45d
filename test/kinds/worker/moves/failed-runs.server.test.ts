import { rmSync } from 'node:fs';
import { afterAll, describe, test } from 'vitest';
import { startTemporal } from '../../../support/temporal.js';
import { waitUntil } from '../../../support/wait.js';
import { NO_DRAINING, openShop, overrideOf } from './shop.js';

const temporal = await startTemporal({ dynamicConfig: NO_DRAINING });
afterAll(() => temporal.stop());

/** A new ledger is another installation, which would otherwise wait before it writes. */
const NO_WAIT = { takeOverFrom: ['temporal-gitops/shop/shop'] };

/** With a way back to a good build, the first failure would hold the other runs there. */
const NO_WAY_BACK = { proof: 'replay' };

const statusOf = async (handle) => (await handle.describe()).status.name;
const failedAmong = async (handles) => (await Promise.all(handles.map(statusOf))).filter((one) => one === 'FAILED');
const pinnedAmong = async (handles) => (await Promise.all(handles.map(overrideOf))).filter(Boolean);
const begin = (shop, length: number, options = {}) =>
  Promise.all(Array.from({ length }, (_, index) => shop.begin(`run-${index}`, options)));

/** The runs each have a task pending, on a build with no workers. */
async function stranded(shop, length: number, step: string) {
  const runs = await begin(shop, length);
  await shop.workers.v1.stop();
  await Promise.all(runs.map((run) => run.signal('step', step)));
  await shop.commitMove(length);
  return runs;
}

describe.concurrent('a move to a build that fails workflows', { timeout: 600_000 }, () => {
  test('stops after three, and stays stopped with no ledger and no histories', async (context) => {
    const { expect } = context;
    const shop = await openShop(temporal, context, { v2: 'workflow' });
    const { repo, proxy } = shop;
    const runs = await stranded(shop, 8, 'work');

    const pass = await repo.sync();
    expect(await failedAmong(runs)).toHaveLength(3);
    expect(pass.report.health.status).toBe('Degraded');
    expect(pass.item('move-failed').message).toMatch(/^3 workflows failed on v2 after being moved there: run-/);
    expect(pass.stdout + pass.stderr).not.toMatch(/workflows? moved|hunter2/);

    // As if their retention had ended.
    proxy.rewrite('ListWorkflowExecutions', (answer) => {
      answer.executions = answer.executions.filter(({ closeTime }) => !closeTime);
    });
    await repo.sweep();
    rmSync(repo.ledger);
    expect((await repo.sweep()).report.health.status).toBe('Degraded');
    expect(await failedAmong(runs)).toHaveLength(3);

    await shop.commitMove(5, { ...NO_WAY_BACK, acceptFailures: 1 }, NO_WAIT);
    expect((await repo.sweep()).item('move-failed').message).toMatch(/^4 workflows/);
    expect(await failedAmong(runs)).toHaveLength(4);
  });

  for (const [step, when] of [
    ['order', 'a task later'],
    ['repeat', 'after they continue as new'],
  ]) {
    test(`stops after three that fail ${when}`, async (context) => {
      const shop = await openShop(temporal, context, { v2: 'workflow' });
      const runs = await stranded(shop, 5, step);
      context.expect((await shop.repo.sweep()).item('move-failed').message).toMatch(/^3 workflows/);
      context.expect(await pinnedAmong(runs)).toHaveLength(3);
    });
  }

  test('counts the failures of earlier passes, even of one that was killed', async (context) => {
    const { expect } = context;
    const shop = await openShop(temporal, context, { v2: 'workflow' });
    const { ns, repo, proxy } = shop;
    const runs = await stranded(shop, 5, 'work');
    await shop.commitMove(5, { ...NO_WAY_BACK, perPass: 2 }, NO_WAIT);
    const killed = repo.spawn();
    proxy.inject({
      on: ({ request }) => request?.upsertEntries?.['temporal-gitops.dev/failed-moves'],
      fault: () => killed.kill('SIGKILL').then(() => 'cut'),
    });
    await killed.done;
    rmSync(repo.ledger);
    await waitUntil(
      'two failures',
      async () => (await ns.client.workflow.count("ExecutionStatus = 'Failed'")).count === 2,
    );

    expect((await repo.sweep()).item('move-failed').message).toContain('No more are moved to v2');
    expect(await failedAmong(runs)).toHaveLength(3);
  });

  test('takes the idle runs back once three have failed at their first task', async (context) => {
    const { expect } = context;
    const shop = await openShop(temporal, context, { v2: 'workflow' });
    const runs = await begin(shop, 5);
    await shop.commitMove(5, { proof: 'replay' });
    expect((await shop.repo.sweep()).report.health.status).toBe('Healthy');
    await shop.listed('v2', 5);
    await Promise.all(runs.slice(0, 3).map((run) => run.signal('step', 'work')));
    await shop.listed('v2', 2);

    expect((await shop.repo.sweep()).item('move-failed').message).toContain('run-0, run-1, run-2.');
    await shop.listed('v1', 2);
    await shop.repo.sweep();
    expect(await Promise.all(runs.slice(3).map(shop.finish))).toEqual(['v1', 'v1']);
  });

  test('takes the idle runs back to a good build as soon as one has failed', async (context) => {
    const { expect } = context;
    const shop = await openShop(temporal, context, { v2: 'workflow' });
    const [first, ...others] = await begin(shop, 4);
    await shop.commitMove(4);
    await shop.repo.sweep();
    await shop.listed('v2', 4);
    await first.signal('step', 'work');
    await shop.listed('v2', 3);

    await shop.repo.sweep();
    await shop.listed('v1', 3);
    expect((await shop.repo.sweep()).item('move-waiting').message).toContain('a moved workflow has failed on v2');
    await Promise.all(others.map((run) => shop.step(run, 'work')));
    expect(await Promise.all(others.map(shop.finish))).toEqual(['v1', 'v1', 'v1']);
  });

  test('risks only three runs that can have no trial', async (context) => {
    const { expect } = context;
    const shop = await openShop(temporal, context);
    const runs = await begin(shop, 5, { workflowTaskTimeout: '2m' });
    await shop.workers.v1.stop();
    // The old build has failed each run's task, and holds its next attempt.
    await Promise.all(runs.map((run) => run.signal('step', 'work')));
    await shop.holdFailingTasks('v1', 5);
    await shop.commitMove(5);

    expect((await shop.repo.sweep()).item('moving').message).toMatch(/^2 workflows are still to move.* no trial/);
    await shop.listed('v2', 3);
    await shop.repo.sweep();
    expect(await pinnedAmong(runs)).toHaveLength(3);
  });
});

test('a move goes on past runs that complete on the new build, once that build no longer fails its own', async (context) => {
  const shop = await openShop(temporal, context, { v2: 'workflow' });
  const runs = await begin(shop, 5);
  await shop.commitMove(5);
  for (const id of ['a', 'b', 'c']) {
    const own = await shop.begin(id);
    await own.signal('step', 'work');
    await own.result().catch(() => {});
  }
  const ended = (runs: number) =>
    waitUntil(
      'their ends',
      async () => (await shop.ns.client.workflow.count("ExecutionStatus != 'Running'")).count === runs,
    );
  await ended(3);
  context.expect((await shop.repo.sweep()).item('move-waiting').message).toContain('the last 3 journey workflows');
  context.expect(await pinnedAmong(runs)).toEqual([]);

  await shop.finish(await shop.begin('d'));
  await ended(4);
  await shop.workers.v1.stop();
  await Promise.all(runs.map((run) => run.signal('step', 'finish')));
  context.expect((await shop.repo.sweep()).report.health.status).toBe('Healthy');
  context.expect(await Promise.all(runs.map(async (run) => (await run.result()).buildId))).toEqual(Array(5).fill('v2'));
});
