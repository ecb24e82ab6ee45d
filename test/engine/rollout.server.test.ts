import { rmSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { ORDERS, Repo, TAKE_OVER } from '../support/package.js';
import { sleep, startTemporal } from '../support/temporal.js';
import { spawnWorker } from '../support/worker.js';
import { fleet, steps } from './fleet.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

describe.concurrent('rolling out', () => {
  test('no traffic moves to a build whose workers are dead, though the server lists and would allow it', async (context) => {
    const usual = await startTemporal({ dynamicConfig: { 'matching.PollerHistoryTTL': undefined } });
    context.onTestFinished(() => usual.stop());
    const ns = await usual.namespace();
    await ns.history(ORDERS, ['v1']);
    await (await spawnWorker(ns, { deployment: ORDERS, buildId: 'v2' })).kill('SIGKILL');
    const repo = new Repo(ns).commit({ orders: { buildId: 'v2', ...TAKE_OVER } });
    // A poller counts as recent for 90 s.
    await sleep(95_000);
    expect(await ns.isPolled(ORDERS, 'v2')).toBe(true);
    expect(await repo.sweep()).toMatchObject({ actions: ['set-manager'], reasons: { v2: 'awaiting-target' } });
    await ns.setCurrent(ORDERS, 'v2');
    expect((await ns.routing(ORDERS)).current).toBe('v2');
  });

  test('the first build skips the steps, and we claim the manager identity', async (context) => {
    const { ns, repo, start } = await fleet(temporal, context);
    await start('v1');
    const { actions } = await repo.commit({ orders: { buildId: 'v1', rollout: steps('1h', 10) } }).sync();
    expect(actions).toEqual(['set-manager', 'set-current v1']);
    expect(await ns.routing(ORDERS)).toMatchObject({ current: 'v1', manager: 'temporal-gitops/shop/shop' });
  });

  test('the first build ramps if unversioned workers serve its queue', async (context) => {
    const { ns, repo, start } = await fleet(temporal, context);
    await Promise.all([start(undefined), start('v1')]);
    await repo.commit({ orders: { buildId: 'v1', rollout: steps('1h', 10) } }).sync();
    expect(await ns.routing(ORDERS)).toMatchObject({ current: undefined, ramping: 'v1', percentage: 10 });
  });

  test('the hook starts a ramp and ends, and a sweep with --wait carries it on through its gate and checks', async (context) => {
    const { ns, repo, start } = await fleet(temporal, context, 'v1');
    await start('v2');
    const probes = {
      gate: { workflowType: 'gate', input: { outcome: 'pass', note: 'smoke' } },
      check: { workflowType: 'check' },
    };
    repo.commit({ orders: { buildId: 'v2', rollout: { ...steps('1h', 10, 50), ...probes } } });
    await context.expect.poll(async () => (await repo.sync()).item('pausing')).toBeDefined();
    expect(await ns.routing(ORDERS)).toMatchObject({ current: 'v1', ramping: 'v2', percentage: 10 });
    expect((await repo.sweep()).actions).toEqual([]);
    const gate = ns.client.workflow.getHandle(`temporal-gitops:${ORDERS}:v2:gate:attempt-1:${ORDERS}`);
    expect(JSON.stringify(await gate.result())).toContain('smoke');

    const rest = await repo
      .commit({ orders: { buildId: 'v2', rollout: { ...steps('2s', 10, 50), ...probes } } })
      .sweep('--wait');
    expect(rest.actions).toEqual(['start-workflow v2', 'set-ramp v2', 'start-workflow v2', 'set-current v2']);
    expect(rest.stderr).toContain('v2 takes 50%');
    expect(await ns.routing(ORDERS)).toMatchObject({ current: 'v2', ramping: undefined });
  });

  test('a check that fails clears the ramp, and the build stays rejected until attempt is raised', async (context) => {
    const { ns, repo, start } = await fleet(temporal, context, 'v1');
    await start('v2');
    const rollout = (outcome: string, attempt: number) => ({
      ...steps('0s', 20),
      check: { workflowType: 'check', input: { outcome } },
      attempt,
    });
    const failed = await repo.commit({ orders: { buildId: 'v2', rollout: rollout('fail', 1) } }).sync('--wait');
    expect(failed).toMatchObject({ code: 1, actions: ['set-ramp v2', 'start-workflow v2', 'clear-ramp v2'] });
    expect(failed.item('rejected').message).toMatch(/check "check" at 20% failed.*attempt to 2/);
    expect(await repo.sync()).toMatchObject({ code: 1, actions: [] });
    rmSync(repo.ledger);
    expect(await repo.sync()).toMatchObject({ code: 1, actions: [] });
    expect(await ns.routing(ORDERS)).toMatchObject({ current: 'v1', ramping: undefined });

    expect(
      (await repo.commit({ orders: { buildId: 'v2', rollout: rollout('pass', 2), ...TAKE_OVER } }).sync('--wait')).code,
    ).toBe(0);
    expect((await ns.routing(ORDERS)).current).toBe('v2');
  });

  test('a gate that fails moves no traffic', async (context) => {
    const { repo, start } = await fleet(temporal, context, 'v1');
    await start('v2', { env: { GATE: 'fail' } });
    const result = await repo
      .commit({ orders: { buildId: 'v2', rollout: { gate: { workflowType: 'gate' } } } })
      .sync('--wait');
    expect(result).toMatchObject({
      code: 1,
      actions: ['start-workflow v2'],
      reasons: { v1: 'current', v2: 'rejected' },
    });
  });

  test('a version of two queues is promoted only when both poll, and a sync that gives up names the queue', async (context) => {
    const { ns, repo, start } = await fleet(temporal, context, 'v1');
    await Promise.all([start('v1', { taskQueue: 'mail' }), start('v2')]);
    const late = await repo.commit({ orders: { buildId: 'v2' } }, { hookTimeout: '3s' }).sync();
    expect(late).toMatchObject({ code: 1, actions: [] });
    expect(late.item('target-timeout').message).toMatch(/no recent poller on mail \(.*retiredQueues/);
    expect(await repo.sweep()).toMatchObject({ code: 0, reasons: { v2: 'awaiting-target' } });

    const sync = repo.commit({ orders: { buildId: 'v2' } }).sync();
    await start('v2', { taskQueue: 'mail' });
    expect((await sync).code).toBe(0);
    expect((await ns.routing(ORDERS)).current).toBe('v2');
  });

  test('a dropped queue holds the rollout while a workflow sleeps on it, unless it is in retiredQueues', async (context) => {
    const { ns, repo, start } = await fleet(temporal, context, 'v1');
    const mail = await start('v1', { taskQueue: 'mail' });
    await ns.client.workflow.execute('pinnedShort', { workflowId: 'warm', taskQueue: 'mail' });
    await ns.client.workflow.start('autoUpgradeWait', { workflowId: 'asleep', taskQueue: 'mail' });
    await context.expect
      .poll(async () => (await ns.client.workflow.count("TemporalWorkflowVersioningBehavior = 'AutoUpgrade'")).count)
      .toBe(1);
    await Promise.all([mail.stop(), start('v2')]);
    await context.expect
      .poll(async () => (await repo.commit({ orders: { buildId: 'v2' } }).plan()).item('awaiting-target')?.message)
      .toMatch(/on mail \(workflow\)\./);
    expect(
      (await repo.commit({ orders: { buildId: 'v2', rollout: { retiredQueues: ['mail'] } } }).sync()).actions,
    ).toEqual(['set-current v2']);
  });

  test('an old cluster’s manager identity fails the sync and names takeOverFrom, which then replaces it', async (context) => {
    const { ns, repo, start } = await fleet(temporal, context, 'v1');
    await Promise.all([ns.setManager(ORDERS, 'old-cluster/1234'), start('v2')]);
    const held = await repo.commit({ orders: { buildId: 'v2' } }).sync();
    expect(held).toMatchObject({ code: 1, actions: [] });
    expect(held.item('rollout-held').message).toMatch(/old-cluster\/1234.*takeOverFrom/);
    const taken = await repo.commit({ orders: { buildId: 'v2', takeOverFrom: ['old-cluster/*'] } }).sync();
    expect(taken.actions).toEqual(['set-manager', 'set-current v2']);
  });
});
