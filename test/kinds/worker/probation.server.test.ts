import { rmSync } from 'node:fs';
import { afterAll, test } from 'vitest';
import { fleet, steps } from '../../engine/fleet.js';
import { startOrders } from '../../support/orders.js';
import { ORDERS, TAKE_OVER } from '../../support/package.js';
import { startTemporal, waitUntil } from '../../support/temporal.js';

const temporal = await startTemporal({ dynamicConfig: { 'matching.PollerHistoryTTL': undefined } });
afterAll(() => temporal.stop());

const MAIL = 'shop/mail';

test.concurrent('one rejection backs a group out, and a commit that mends it releases all', async (context) => {
  const { expect, onTestFinished } = context;
  const { ns, repo } = await fleet(temporal, context);
  const builds = [ORDERS, MAIL].flatMap((name) => ['v1', 'v2'].map((build) => [name, build]));
  const pollers = await Promise.all([...builds, [MAIL, 'v3']].map(([name, build]) => ns.poll(name, build)));
  onTestFinished(() => Promise.all(pollers.map((poller) => poller.stop())));
  await Promise.all([ORDERS, MAIL].map((name) => ns.setCurrent(name, 'v1')));
  const commit = (mail: string, pause: string) => {
    const member = (buildId: string) => ({
      buildId,
      ...TAKE_OVER,
      rollout: { ...steps(pause, 50), group: 'checkout' },
    });
    return repo.commit({ orders: member('v2'), mail: member(mail) });
  };
  const routing = () => Promise.all([ORDERS, MAIL].map((name) => ns.routing(name)));

  expect((await commit('v2', '1h').sync()).code).toBe(0);
  expect(await routing()).toMatchObject([{ ramping: 'v2' }, { ramping: 'v2' }]);

  const abort = await repo.run(['abort', 'mail']);
  expect([abort.code, abort.actions]).toEqual([0, ['clear-ramp v2', 'clear-ramp v2']]);
  expect(abort.item('group-rejected').message).toContain('v2 of worker mail, in the group checkout, is rejected');

  const mended = await commit('v3', '0s').sync();
  expect(mended.actions.map((action) => action.split(' ')[0])).toEqual([
    'set-ramp',
    'set-ramp',
    'set-current',
    'set-current',
  ]);
  expect(mended.report.health.status).toBe('Healthy');
  expect(await routing()).toMatchObject([{ current: 'v2' }, { current: 'v3' }]);
});

test.concurrent('a build that goes bad in its bake is rolled back, also by a new ledger', async (context) => {
  const { expect, onTestFinished } = context;
  const { ns, repo, start } = await fleet(temporal, context, 'v1');
  const orders = startOrders(ns, ORDERS, { interval: 200, orderOf: () => ({ takes: 0 }) });
  onTestFinished(orders.stop);
  await start('v2', { env: { FAULT: 'workflow' } });
  await waitUntil(
    'v1 to have a record',
    async () => (await ns.client.workflow.count("ExecutionStatus = 'Completed'")).count >= 20,
  );

  const promoted = await repo.commit({ orders: { buildId: 'v2', rollout: { analysis: { bake: '1h' } } } }).sync();
  expect([promoted.actions, promoted.report.health.status]).toEqual([['set-current v2'], 'Progressing']);

  rmSync(repo.ledger);
  const watched = await repo.sweep('--wait', '--timeout', '3m');
  expect([watched.code, watched.actions]).toEqual([1, ['set-current v1']]);
  expect(watched.item('rejected').message).toContain('v2 is rejected: as Current it failed more often');
  expect((await ns.routing(ORDERS)).current).toBe('v1');
});
