import { afterAll, expect, test } from 'vitest';
import { cli, tempDir } from '../../support/cli.js';
import { NO_DELAYS, ORDERS } from '../../support/package.js';
import { startTemporal } from '../../support/temporal.js';
import { waitUntil } from '../../support/wait.js';
import { deployment, stream, sync } from './packages.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

test('diff and plan know a rejected build’s images with no ledger, before and after its version is pruned', async () => {
  const ns = await temporal.namespace();
  const orders = { temporalNamespace: ns.name, sunset: NO_DELAYS, takeOverFrom: ['temporal-gitops/shop/shop'] };
  const commit = (image: string, value = 'info') =>
    tempDir({
      'all.yaml': stream(
        sync({ workers: { orders } }, ns.address),
        deployment('orders', image, { worker: 'orders', env: [{ name: 'LOG_LEVEL', value }] }),
      ),
    });
  const [good, bad, again] = [commit('orders:v1'), commit('orders:v2'), commit('orders:v2', 'debug')];
  const json = async (...args: string[]) => JSON.parse((await cli([...args, '-o', 'json'])).stdout);
  const [v1, v2] = await Promise.all([good, bad].map(async (path) => (await json('plan', path)).workers[0].target));
  const ledger = ['--ledger', `${tempDir()}/ledger.json`];
  await ns.history(ORDERS, [v1]);
  await ns.register(ORDERS, v2);
  expect((await cli(['abort', 'orders', bad, ...ledger])).code).toBe(0);
  await cli(['apply', bad, ...ledger]);

  const { stdout } = await cli(['diff', bad, again]);
  expect(stdout.replace(/\s+/g, ' ')).toMatch(/has orders:v2, as v2-\w+ had.* It has the images of a rejected build\./);

  await ns.waitUnpolled(ORDERS, v2);
  await waitUntil('the prune', async () => {
    await cli(['apply', good, ...ledger]);
    return !(v2 in (await ns.versions(ORDERS)));
  });
  expect((await json('plan', again)).workers[0].items).toContainEqual(
    expect.objectContaining({ reason: 'rejected-images', level: 'warning' }),
  );
});
