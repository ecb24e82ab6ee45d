import { existsSync } from 'node:fs';
import pLimit from 'p-limit';
import { afterAll, describe, test } from 'vitest';
import { oldestStart } from '../../../../src/kinds/worker/versions/backend/oldest.js';
import { cli } from '../../../support/cli.js';
import { ORDERS } from '../../../support/package.js';
import { atFullSize } from '../../../support/size.js';
import { startTemporal } from '../../../support/temporal.js';
import { waitUntil } from '../../../support/wait.js';
import { listedOn, NO_DRAINING, openShop, overrideOf, SET_OVERRIDE } from './shop.js';

const temporal = await startTemporal({ dynamicConfig: NO_DRAINING });
afterAll(() => temporal.stop());

const PERMISSION_DENIED = 7;
/** An SDK lets each later attempt of a failing task time out, so this is how long an attempt takes. */
const QUICK_TASKS = { workflowTaskTimeout: '3s' };
const overrides = (handles) => Promise.all(handles.map(overrideOf));
const hasNoOverride = async (handles) => (await overrides(handles)).every((build) => build === undefined);

describe.concurrent('a move', { timeout: 600_000 }, () => {
  test('is counted by plan and diff with no write, and takes perPass runs in a pass', async (context) => {
    const { expect } = context;
    const shop = await openShop(temporal, context);
    const { repo, proxy } = shop;
    const runs = await Promise.all([1, 2, 3, 4, 5, 6].map((index) => shop.begin(`run-${index}`)));
    const base = repo.commit({ orders: { buildId: 'v2' } }).path;
    await shop.commitMove(6, { workflowTypes: ['anotherType'] });
    expect((await repo.plan()).item('move-runs')).toBeUndefined();
    await shop.commitMove(6, { perPass: 4, workflowTypes: [(await runs[0].describe()).type] });

    const plan = await repo.plan();
    expect(plan.item('move-runs').message).toContain('6 workflows are still to move from v1 to v2');
    expect(plan.item('draining')).toMatchObject({ buildId: 'v1', pinnedWorkflows: 6 });
    expect(plan.item('draining').message).toMatch(/6 running workflows are pinned to it, and the oldest is .* old/);
    expect((await cli(['diff', base, repo.path])).stdout).toContain('6 workflows are still to move from v1 to v2');
    expect(proxy.writes()).toEqual([]);
    expect(proxy.calls.map(({ method }) => method)).not.toContain('QueryWorkflow');
    expect(existsSync(repo.ledger)).toBe(false);

    expect((await repo.sweep()).item('moving').message).toContain('2 workflows are still to move');
    expect((await overrides(runs)).filter((build) => build === 'v2')).toHaveLength(4);
    await shop.listed('v1', 2);
    await repo.sweep();
    expect(await overrides(runs)).toEqual(runs.map(() => 'v2'));
  });

  for (const fault of ['later-task', ...atFullSize('activity')]) {
    test(`rescues runs from a build with the fault ${fault}`, async (context) => {
      const { expect } = context;
      const shop = await openShop(temporal, context, { v1: fault });
      const runs = await Promise.all(['one', 'two'].map((id) => shop.begin(id, QUICK_TASKS)));
      if (fault === 'later-task') {
        // From its fourth attempt, a task's timeout grows, and the move does not wait for it.
        await shop.breakTask(runs[0], 4);
        await shop.breakTask(runs[1], 2);
      } else {
        for (const run of runs) {
          await run.signal('step', 'work');
          await waitUntil('a failure', async () => (await run.describe()).raw.pendingActivities[0]?.lastFailure);
        }
      }
      await shop.commitMove(2);

      const pass = await shop.repo.sweep();
      expect(pass.report.actions.filter(({ error }) => error)).toEqual([]);
      expect(pass.item('move-refused')).toBeUndefined();
      await Promise.all(runs.map(shop.idle));
      await shop.sweepUntil('the pins to go', () => hasNoOverride(runs));
      expect(await Promise.all(runs.map(shop.finish))).toEqual(['v2', 'v2']);
    });
  }

  test('leaves and names the runs that the target cannot replay, and tries none twice', async (context) => {
    const { expect } = context;
    const shop = await openShop(temporal, context, { v1: 'activity', v2: 'changed' });
    const ids = ['one', 'two', 'three', 'four', 'five'];
    const runs = await Promise.all(ids.map((id) => shop.begin(id, { fragile: true })));
    await shop.commitMove(5);

    expect((await shop.repo.sweep()).item('move-stopped').message).toContain('could not take 3');
    await shop.listed('v1', 5);
    const pass = await shop.sweepUntil('all to be named', ({ item }) =>
      /^5 workflows/.test(item('move-refused').message),
    );
    for (const id of ids) expect(pass.item('move-refused').message).toContain(id);
    await shop.repo.sweep();
    expect(await Promise.all(runs.map(shop.timesPinned))).toEqual([1, 1, 1, 1, 1]);
    expect(await hasNoOverride(runs)).toBe(true);
    expect(await Promise.all(runs.map(shop.finish))).toEqual(ids.map(() => 'v1'));
  });

  test('puts back a stuck run that the target cannot replay either', async (context) => {
    const { expect } = context;
    const faults = { v1: 'later-task', v2: 'changed' };
    const shop = await openShop(temporal, context, faults);
    const run = await shop.begin('stuck', { fragile: true, ...QUICK_TASKS });
    await shop.breakTask(run, 2);
    await shop.commitMove(1);

    const pass = await shop.sweepUntil('it to be refused', ({ item }) => item('move-refused'));
    expect(pass.item('move-refused').message).toBe('1 workflow cannot run on v2, and stays on v1: stuck.');
    expect(await overrideOf(run)).toBeUndefined();
    await shop.workers.v1.stop();
    faults.v1 = undefined;
    shop.workers.v1 = await shop.start('v1');
    expect(await shop.finish(run)).toBe('v1');
  });

  test('takes back a moved run whose task keeps failing on the target', async (context) => {
    const { expect } = context;
    const shop = await openShop(temporal, context, { v2: 'later-task' });
    const run = await shop.begin('fails', QUICK_TASKS);
    await shop.commitMove(1);
    await shop.repo.sweep();
    expect(await overrideOf(run)).toBe('v2');

    await shop.breakTask(run, 3);
    const pass = await shop.sweepUntil('it to go back', () => hasNoOverride([run]));
    expect(pass.report.actions.map(({ reason }) => reason)).toContain('move-undo');
    await shop.listed('v1', 1);
    expect((await shop.repo.sweep()).item('move-refused').message).toContain('fails');
    expect(await shop.finish(run)).toBe('v1');
    expect(await shop.timesPinned(run)).toBe(1);
  });

  for (const when of ['after', 'before']) {
    test(`converges when the process is killed ${when} each write`, async (context) => {
      const { expect } = context;
      const shop = await openShop(temporal, context, { v2: 'changed' });
      const { ns, repo, proxy } = shop;
      async function killAt(skip: number) {
        const pass = repo.spawn();
        const kill = () => pass.kill('SIGKILL').then(() => 'cut');
        const rule = proxy.inject({ on: SET_OVERRIDE, when, skip, fault: kill });
        await pass.done;
        rule.remove();
        expect(rule.hits).toBe(1);
      }

      // The writes are a pin for each run, and an undo for the one that v2 cannot replay.
      const rounds = await Promise.all(
        [0, 1, 2].map(async (skip) => ({
          skip,
          good: await shop.begin(`good-${skip}`),
          bad: await shop.begin(`bad-${skip}`, { fragile: true }),
        })),
      );
      // Each round's runs wait on a build that no rule matches.
      await ns.register(ORDERS, 'parked');
      for (const run of rounds.flatMap(({ good, bad }) => [good, bad])) await shop.pin(run, 'parked');
      for (const { skip, good, bad } of rounds) {
        await shop.setOptions(good, {}, 'versioning_override');
        await shop.pin(bad, 'v1');
        await shop.commitMove(2);
        await killAt(skip);
        await repo.sweep();
        expect(await overrides([good, bad])).toEqual(['v2', 'v1']);
        expect(await shop.finish(bad)).toBe('v1');
      }

      const moved = rounds.map(({ good }) => good);
      await shop.step(moved[0], 'nothing');
      await shop.listed('v2', 3);
      await killAt(0);
      await repo.sweep();
      expect(await overrides(moved)).toEqual([undefined, 'v2', 'v2']);

      repo.commit({ orders: { buildId: 'v2' } });
      await killAt(0);
      await repo.sweep();
      expect(await hasNoOverride(moved)).toBe(true);
      expect(await Promise.all(moved.map(shop.finish))).toEqual(['v2', 'v1', 'v1']);
    });
  }

  test('undoes its pin when a call fails, or no worker answers', async (context) => {
    const { expect } = context;
    const shop = await openShop(temporal, context);
    const { repo, proxy } = shop;
    const runs = [await shop.begin('one'), await shop.begin('two')];
    await shop.commitMove(2);
    const errorsOf = ({ report }) => report.actions.flatMap(({ error }) => error ?? []).join();

    const denied = { code: PERMISSION_DENIED, message: 'not allowed' };
    for (const on of [SET_OVERRIDE, 'QueryWorkflow']) {
      const isHit = ({ method, request }) => method === on && request.identity !== 'temporal-gitops-unpin';
      const rule = proxy.inject({ on: isHit, when: 'after', fault: denied, times: Infinity });
      expect(errorsOf(await repo.sweep())).toContain('not allowed');
      expect(await hasNoOverride(runs)).toBe(true);
      rule.remove();
    }

    const isOfOne = ({ method, request }) => method === 'QueryWorkflow' && request.execution.workflowId === 'one';
    const silence = proxy.inject({ on: isOfOne, fault: 'hang', times: Infinity });
    expect(errorsOf(await repo.sweep())).toContain('No worker of v2 replayed one in time.');
    expect(await overrides(runs)).toEqual([undefined, 'v2']);
    silence.remove();

    await shop.listed('v1', 1);
    proxy.inject({ on: SET_OVERRIDE, fault: () => shop.workers.v2.stop() });
    expect(errorsOf(await repo.sweep())).toMatch(/no poller|No worker of v2/);
    expect(await overrideOf(runs[0])).toBeUndefined();
    expect(await shop.finish(runs[0])).toBe('v1');
  });

  test('takes children and continue-as-new along, and removes the pins that they inherit', async (context) => {
    const { expect } = context;
    const shop = await openShop(temporal, context);
    const [parent, looping, elder] = await Promise.all(['parent', 'looping', 'elder'].map((id) => shop.begin(id)));
    const childOf = async ({ workflowId }) => {
      const child = shop.ns.client.workflow.getHandle(`${workflowId}-child`);
      await shop.idle(child);
      return child;
    };
    await shop.step(elder, 'child');
    const earlier = await childOf(elder);
    await shop.commitMove(4);
    await shop.repo.sweep();
    expect(await overrideOf(earlier)).toBe('v2');

    await shop.step(parent, 'child');
    const child = await childOf(parent);
    await shop.step(child, 'continue');
    await shop.step(looping, 'continue');
    await shop.step(looping, 'continue');
    expect(await overrides([child, looping])).toEqual(['v2', 'v2']);
    await shop.step(elder, 'nothing');
    await shop.step(earlier, 'nothing');
    const all = [parent, looping, elder, earlier, child];
    await shop.sweepUntil('the pins to go', () => hasNoOverride(all));

    await shop.step(looping, 'child');
    const later = await childOf(looping);
    expect(await overrideOf(later)).toBeUndefined();
    expect(await Promise.all([...all, later].map(shop.finish))).toEqual(Array(6).fill('v2'));
  });

  // temporalio/temporal#10763: each run of a cron workflow inherits the override of the one before.
  test('takes its pin off a cron workflow, which then follows Current', async (context) => {
    const { expect } = context;
    const shop = await openShop(temporal, context);
    const { client } = shop.ns;
    await client.workflow.start('journey', { workflowId: 'cron', taskQueue: ORDERS, cronSchedule: '@every 20s' });
    const cron = client.workflow.getHandle('cron');
    const hasBegun = async () => (await cron.describe()).raw.workflowExecutionInfo.versioningInfo?.behavior;
    /** Ends the present run once it has begun, and says which build it was on. */
    async function endRun() {
      await waitUntil('the run to begin', hasBegun);
      await shop.idle(cron);
      const { runId, raw } = await cron.describe();
      await cron.signal('step', 'finish');
      await waitUntil('the next run', async () => (await cron.describe()).runId !== runId);
      return raw.workflowExecutionInfo.versioningInfo.deploymentVersion.buildId;
    }
    await waitUntil('the first run to begin', hasBegun);
    await shop.commitMove(1);
    await shop.sweepUntil('the move', async () => (await overrideOf(cron)) === 'v2');
    await endRun();
    expect(await overrideOf(cron)).toBe('v2');

    // A short run is only ever seen open before its first task.
    await shop.workers.v2.stop();
    await shop.listed('v2', 1);
    await shop.sweepUntil('the pin to go', () => hasNoOverride([cron]));
    for (const buildId of ['v2', 'v3']) shop.workers[buildId] = await shop.start(buildId);
    await shop.ns.setCurrent(ORDERS, 'v3');
    await endRun();
    expect(await endRun()).toBe('v3');
  });

  for (const [what, workers] of [
    ['the move', { orders: { buildId: 'v2' } }],
    ['its worker', {}],
  ] as const) {
    test(`leaves only people's own overrides when ${what} leaves Git`, async (context) => {
      const { expect } = context;
      const shop = await openShop(temporal, context);
      const ids = ['plain', 'held', 'theirs', 'arrived', 'urgent'];
      const runs = await Promise.all(ids.map((id) => shop.begin(id)));
      const [, held, theirs, arrived, urgent] = runs;
      await shop.pin(held, 'v1');
      await shop.pin(theirs, 'v2');
      await shop.commitMove(4);
      await shop.repo.sweep();
      expect(await overrides(runs)).toEqual(ids.map(() => 'v2'));
      await shop.step(arrived, 'nothing');
      await shop.step(theirs, 'nothing');
      await shop.setOptions(urgent, { priority: { priorityKey: 1 } }, 'priority');
      await shop.listed('v2', 5);

      await shop.repo.commit(workers).sweep();
      expect(await overrides(runs)).toEqual([undefined, 'v1', 'v2', undefined, undefined]);
      expect(await Promise.all(runs.map(shop.finish))).toEqual(['v1', 'v1', 'v2', 'v2', 'v1']);
    });
  }
});

test('the oldest pinned run is found among more runs than one page lists', async ({ expect }) => {
  const ns = await temporal.namespace();
  await ns.register(ORDERS, 'v1');
  const first = await ns.startPinned(ORDERS, 'v1');
  const options = { taskQueue: ORDERS, versioningOverride: { pinnedTo: { deploymentName: ORDERS, buildId: 'v1' } } };
  const start = (index: number) => ns.client.workflow.start('pinnedWait', { ...options, workflowId: `run-${index}` });
  await pLimit(8).map(Array(204).keys(), start);
  await listedOn(ns, ORDERS, 'v1', 205);

  const connections = { call: (_, send) => send(temporal.connection) };
  const oldest = await oldestStart(connections, { namespace: ns.name, deployment: ORDERS, buildId: 'v1', after: 0 });
  expect(Math.abs(oldest - (await first.describe()).startTime.getTime())).toBeLessThanOrEqual(1);
});
