import { describe, expect, test } from 'vitest';
import { noCluster } from '../../support/cluster.js';
import { missing } from '../../support/programs.js';
import { waitUntil } from '../../support/wait.js';
import { deployment, object } from '../package/package.js';
import { postSync, SWEEP, useShops } from './shop.js';

const securityContext = {
  allowPrivilegeEscalation: false,
  runAsNonRoot: true,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};
const orders = deployment({ container: { image: 'pause:v1', securityContext } });
const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'orders' };
const hpa = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'orders', { spec: { scaleTargetRef, maxReplicas: 3 } });

describe.skipIf(noCluster() || missing('lua')).concurrent('an autoscaler that has no metrics', () => {
  const shop = useShops();

  async function polled(context, health = {}) {
    const made = await shop(context, { app: () => ({ health }) });
    const poller = await made.ns.poll(made.deployment(), 'v1');
    context.onTestFinished(() => Promise.all([poller.stop(), made.kube.deleteWorkloads()]));
    const commit = (...more) =>
      made.app.commit(made.files({}, { workers: { orders: { buildId: 'v1' } } }, orders, ...more));
    return { ...made, commit, current: async () => (await made.ns.routing(made.deployment())).current };
  }

  test('fails no sync, with or without a PostSync hook', async (context) => {
    const { kube, app, commit, current } = await polled(context);
    commit(hpa);
    expect(await app.sync()).toMatchObject({ phase: 'Succeeded', message: '' });
    expect([await current(), await kube.names('CronJob')]).toEqual(['v1', [SWEEP]]);

    const hasFailed = async () => JSON.stringify(await kube.list(hpa.kind)).includes('FailedGetResourceMetric');
    await waitUntil('the HPA to give up', hasFailed);
    commit(hpa, postSync);
    expect(await app.sync()).toMatchObject({
      phase: 'Succeeded',
      applied: expect.arrayContaining(['ConfigMap/notify']),
    });
    expect(await app.status()).toMatchObject({ sync: 'Synced', health: 'Healthy' });
  });

  test('does not keep the hook from running, even where our health check is not installed', async (context) => {
    const { app, commit, current } = await polled(context, { [hpa.kind]: undefined });
    commit(hpa);
    const { message, hooks } = await app.sync();
    expect(message).toMatch(/^HorizontalPodAutoscaler\/orders-v1\S+ is Degraded$/);
    expect([hooks['shop-temporal-sync']?.code, await current()]).toEqual([0, 'v1']);
  });
});
