import { describe, expect, test } from 'vitest';
import { noCluster } from '../../support/cluster.js';
import { NO_DELAYS } from '../../support/package.js';
import { useShops } from './shop.js';

describe.skipIf(noCluster()).concurrent('hooks in a cluster', () => {
  const shop = useShops();

  test('the sync goes on past prepare while the Temporal namespace is still to be created', async (context) => {
    const { ns, app, files } = await shop(context);
    const namespace = `${ns.name}-later`;
    app.commit(files({ orders: {} }, { defaults: { temporalNamespace: namespace, sunset: NO_DELAYS } }));
    const create = () =>
      ns.service.registerNamespace({ namespace, workflowExecutionRetentionPeriod: { seconds: 86_400 } });
    const { phase, hooks } = await app.sync({ beforeWave: (wave) => wave > 0 && create().catch(() => {}) });
    expect(hooks['shop-temporal-prepare']).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('unknown-namespace'),
    });
    expect(hooks['shop-temporal-sync']).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('unknown-deployment'),
    });
    expect(phase).toBe('Succeeded');
  });

  test('a dry run reports a missing namespace and a damaged ledger, and blocks neither sync', async (context) => {
    const { kube, app, files, status } = await shop(context);
    await app.deploy(files({ orders: {} }, { dryRun: true, defaults: { temporalNamespace: 'never' } }));
    expect(await status()).toMatchObject({
      outcome: 'failed',
      workers: [{ items: [{ reason: 'unknown-namespace' }] }],
    });

    const metadata = {
      name: 'shop-temporal-ledger',
      labels: (await kube.get('ConfigMap', 'shop-temporal-intent')).metadata.labels,
    };
    await kube.apply([{ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'ledger.json': '{' } }]);
    expect((await app.sync()).phase).toBe('Succeeded');
    expect(await status()).toMatchObject({ outcome: 'failed', notes: [{ reason: 'not-started' }] });
  });
});
