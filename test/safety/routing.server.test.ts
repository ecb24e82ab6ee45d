import { afterAll, describe, expect, test } from 'vitest';
import { fleet, steps } from '../engine/fleet.js';
import { cli, skewed } from '../support/cli.js';
import { isNoNote, ORDERS, Repo, TAKE_OVER } from '../support/package.js';
import { proxyFor } from '../support/proxy.js';
import { sleep, startTemporal } from '../support/temporal.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

describe.concurrent('routing', () => {
  test('a ramp that was set by hand passes no gate, and no earlier check', async (context) => {
    const { ns, repo, start } = await fleet(temporal, context, 'v1');
    await Promise.all([start('v2', { env: { GATE: 'fail' } }), start('v3')]);
    const rollout = { ...steps('0s', 10, 50), gate: { workflowType: 'gate' }, check: { workflowType: 'check' } };
    await ns.setRamping(ORDERS, 'v2', 10);
    const bad = await repo.commit({ orders: { buildId: 'v2', rollout } }).sweep('--wait');
    expect(bad).toMatchObject({ code: 1, actions: ['start-workflow v2', 'clear-ramp v2'] });

    await ns.setRamping(ORDERS, 'v3', 50);
    const { report } = await repo.commit({ orders: { buildId: 'v3', rollout } }).sweep('--wait');
    expect(report.actions.filter(isNoNote).map(({ message }) => message)).toEqual([
      expect.stringContaining('the gate'),
      expect.stringContaining('at 10%'),
      expect.stringContaining('at 50%'),
      expect.stringContaining('v3 becomes Current'),
    ]);
  });

  test('a clock that is ahead shortens no pause or delay, hides no poller, and is named', async (context) => {
    const { ns, repo, start } = await fleet(temporal, context, 'v1', 'v2');
    await start('v3');
    await ns.waitForStatus(ORDERS, 'v1', 'Drained');
    const sunset = { scaledownDelay: '5m' };
    repo.commit({ orders: { buildId: 'v3', sunset, rollout: steps('1m', 10, 20, 30) } });
    expect((await repo.run(['apply'], [], skewed(65_000))).actions).toEqual(['set-ramp v3']);
    const later = await repo.run(['apply'], [], skewed(3_600_000));
    expect(later).toMatchObject({ actions: [], reasons: { v3: 'pausing', v1: 'sunset-delay' } });
    expect(later.item('clock-skew')).toMatchObject({
      level: 'warning',
      message: expect.stringMatching(/about 1h.* ahead of/),
    });
    expect((await repo.plan()).item('clock-skew')).toBeUndefined();

    const revert = await repo.commit({ orders: { buildId: 'v1', sunset } }).run(['apply'], [], skewed(120_000));
    expect(revert.actions).toEqual(['clear-ramp v3', 'set-current v1']);
  });

  test('an emergency rollback is reported with who ran it', async (context) => {
    const { repo } = await fleet(temporal, context, 'v1', 'v2');
    const held = await repo.run(['rollback', 'orders'], [], { USER: 'oncall' });
    expect(held.report.workers[0].hold).toMatchObject({ buildId: 'v1', by: expect.stringMatching(/^oncall@/) });
    const text = (await cli(['plan', repo.path])).stdout.replace(/\s+/g, ' ');
    expect(text).toMatch(/An emergency rollback by oncall@\S+ has kept traffic on v1 since 20\S+Z\./);
    expect(text).not.toContain('temporal-gitops-emergency');
  });

  test('SIGTERM between the two calls that take a queue back leaves a Current', async (context) => {
    const { ns, start } = await fleet(temporal, context, 'v1');
    await start('v2', { deployment: 'shop/sales', taskQueue: ORDERS });
    const proxy = await proxyFor(context, ns.address);
    const repo = new Repo({ ...ns, address: proxy.address });
    await repo.commit({ sales: { buildId: 'v2' } }).sync();
    const pass = repo.commit({ orders: { buildId: 'v1', ...TAKE_OVER } }).spawn();
    const fault = () => pass.child.kill('SIGTERM') && sleep(500);
    const rule = proxy.inject({ on: 'SetWorkerDeploymentCurrentVersion', when: 'after', fault });
    const report = JSON.parse((await pass.done).stdout);
    expect([rule.hits, (await ns.routing(ORDERS)).current]).toEqual([1, 'v1']);
    expect([report.actions.filter(isNoNote), report.notes]).toMatchObject([
      [{ action: 'reclaim-queues' }],
      [{ reason: 'interrupted' }],
    ]);
  });
});
