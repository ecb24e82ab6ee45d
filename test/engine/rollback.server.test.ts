import { afterAll, describe, expect, test } from 'vitest';
import { ORDERS } from '../support/package.js';
import { IS_FULL_SIZE } from '../support/size.js';
import { startTemporal, waitUntil } from '../support/temporal.js';
import { startStream } from '../support/worker.js';
import { fleet, steps } from './fleet.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

const gate = { workflowType: 'gate' };
const slow = { ...steps('1h', 20), gate };

describe.concurrent('rolling back', () => {
  test.runIf(IS_FULL_SIZE)(
    'under a stream of workflows: a ramp, a revert in mid-ramp, a promotion and a revert',
    async (context) => {
      const { ns, repo, start } = await fleet(temporal, context, 'v1');
      const stream = startStream(ns, ORDERS, { interval: 1000 });
      const served = async (buildId: string) => {
        const before = stream.completed.length;
        await waitUntil(`${buildId} to serve`, () =>
          stream.completed.slice(before).some((run) => run.buildId === buildId),
        );
      };
      const deploy = (buildId: string, rollout: object, ...flags: string[]) =>
        repo.commit({ orders: { buildId, rollout } }).sync(...flags);

      await start('v2');
      await deploy('v2', steps('1h', 50));
      await served('v2');
      expect((await deploy('v1', slow)).actions).toEqual(['clear-ramp v2']);
      await start('v3');
      await deploy('v3', steps('1s', 30), '--wait');
      await served('v3');
      expect((await deploy('v1', slow)).actions).toEqual(['set-current v1']);
      await served('v1');
      expect(new Set((await stream.finish()).map(({ workflowType }) => workflowType)).size).toBe(2);
    },
  );

  test('a revert is all at once with no gate, and going forward again runs the gate again', async (context) => {
    const { ns, repo, start } = await fleet(temporal, context, 'v1');
    await start('v2');
    const forward = () => repo.commit({ orders: { buildId: 'v2', rollout: { gate } } }).sync('--wait');
    expect((await forward()).actions).toEqual(['start-workflow v2', 'set-current v2']);
    await ns.startPinned(ORDERS, 'v2');

    repo.commit({ orders: { buildId: 'v1', rollout: slow } });
    await context.expect
      .poll(async () => (await repo.plan()).item('rollback').message)
      .toMatch(/1 workflow stays pinned to v2/);
    expect((await repo.sync()).actions).toEqual(['set-current v1']);
    expect((await forward()).actions).toEqual(['start-workflow v2', 'set-current v2']);
  });

  test('a progressive rollback keeps its own steps across separate passes', async (context) => {
    const { ns, repo } = await fleet(temporal, context, 'v1', 'v2');
    const pass = async (...pauses: string[]) => {
      const own = [30, 70].map((rampPercentage, index) => ({ rampPercentage, pauseDuration: pauses[index] }));
      const rollback = { strategy: 'Progressive', steps: own, maxVersionAge: '1h' };
      const { actions } = await repo
        .commit({ orders: { buildId: 'v1', rollout: { ...steps('9h', 5, 40), gate }, rollback } })
        .sweep();
      return [actions, (await ns.routing(ORDERS)).percentage];
    };
    expect(await pass('1h', '1h')).toEqual([['set-ramp v1'], 30]);
    expect(await pass('1h', '1h')).toEqual([[], 30]);
    expect(await pass('0s', '1h')).toEqual([['set-ramp v1'], 70]);
    expect(await pass('0s', '0s')).toEqual([['set-current v1'], 0]);
  });

  test('maxVersionAge 0s makes a revert a rollout, and Manual suppresses it without a warning', async (context) => {
    const { repo } = await fleet(temporal, context, 'v1', 'v2');
    const manual = await repo
      .commit({ orders: { buildId: 'v1', rollout: { strategy: 'Manual' }, rollback: steps('1h', 50) } })
      .sync();
    expect(manual).toMatchObject({ code: 0, actions: [], stderr: '' });
    const off = await repo
      .commit({ orders: { buildId: 'v1', rollout: steps('1h', 20), rollback: { maxVersionAge: '0s' } } })
      .sync();
    expect(off.report.actions).toMatchObject([{ action: 'set-ramp', reason: 'ramp' }]);
  });

  test('a sync ends while a gate hangs, and a revert does not wait for it', async (context) => {
    const { ns, repo, start } = await fleet(temporal, context, 'v1');
    await start('v2', { env: { GATE: 'hang' } });
    expect(await repo.commit({ orders: { buildId: 'v2', rollout: slow } }).sync()).toMatchObject({
      code: 0,
      reasons: { v2: 'probe-running' },
    });
    expect(await repo.commit({ orders: { buildId: 'v1', rollout: slow } }).sync()).toMatchObject({
      code: 0,
      actions: ['end-probe v2'],
    });
    expect(await ns.routing(ORDERS)).toMatchObject({ current: 'v1', ramping: undefined });
  });

  test('the emergency rollback goes past the previous build only if told to, and holds until release', async (context) => {
    const { ns, repo, workers } = await fleet(temporal, context, 'v1', 'v2', 'v3');
    await workers.get('v2').stop();
    await ns.waitUnpolled(ORDERS, 'v2');
    const refused = await repo.run(['rollback', 'orders']);
    expect([refused.code, refused.actions]).toEqual([1, []]);
    expect(refused.item('no-fallback').message).toMatch(/^v2 is the build to go back to, but .* latest first: v1\.$/);
    expect(await repo.run(['rollback', 'orders'], ['--to', 'v1'])).toMatchObject({
      code: 0,
      actions: ['set-manager v1', 'set-current v1'],
    });
    expect(await repo.run(['rollback', 'orders'])).toMatchObject({ code: 0, actions: [] });

    const held = await repo.commit({ orders: { buildId: 'v3', takeOverFrom: ['*'] } }).sweep();
    expect(held).toMatchObject({ code: 1, actions: [] });
    expect(held.item('rollout-held').message).toContain('temporal-gitops release orders');
    const released = await repo.run(['release', 'orders']);
    expect(released.item('not-held').message).toBe('Routing follows Git, and no emergency rollback holds it.');
    expect(await ns.routing(ORDERS)).toMatchObject({ current: 'v1', manager: 'temporal-gitops/shop/shop' });
    expect((await repo.sync()).actions).toContain('set-current v3');
  });

  test('the emergency rollback clears a ramp, and changes nothing if there is nowhere to go', async (context) => {
    const { ns, repo, start } = await fleet(temporal, context, 'v1');
    expect(await repo.run(['rollback', 'orders'])).toMatchObject({
      code: 1,
      actions: [],
      reasons: { orders: 'no-fallback' },
    });
    await start('v2');
    await repo.commit({ orders: { buildId: 'v2', rollout: steps('1h', 20) } }).sync();
    expect((await repo.run(['rollback', 'orders'])).actions).toEqual(['set-manager v1', 'clear-ramp v2']);
    expect(await ns.routing(ORDERS)).toMatchObject({ current: 'v1', ramping: undefined });
  });
});
