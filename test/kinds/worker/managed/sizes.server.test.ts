import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { noCluster } from '../../../support/cluster.js';
import { tempDir } from '../../../support/paths.js';
import { missing } from '../../../support/programs.js';
import { IS_FULL_SIZE } from '../../../support/size.js';
import { waitUntil } from '../../../support/wait.js';
import { finish, PATIENT, useInstallations } from './installation.js';

const AWAKE = 'autoscaling.keda.sh/force-activation';
const BARE = { autoscaler: 'none', exposed: false };

/** Sweeps until the package has this health, and gives its message. */
async function sweepTo(shop, status: string): Promise<string> {
  async function message() {
    await shop.sweep();
    const { annotations } = (await shop.kube.get('ConfigMap', 'shop-temporal-status')).metadata;
    return annotations['temporal-gitops.dev/health'] === status && annotations['temporal-gitops.dev/health-message'];
  }
  return waitUntil(`the package to be ${status}`, message, { ...PATIENT, interval: 3000 });
}

describe.skipIf(noCluster() || missing('helm', 'lua')).concurrent('a version’s pods', { timeout: 900_000 }, () => {
  const install = useInstallations();

  test('are Degraded if they crash under waiting work, and if they are gone', async (context) => {
    const { expect } = context;
    const shop = await install(context);
    const crashFile = join(tempDir(), 'crash');
    await shop.deploy({ ...BARE, tag: 'v1', crashFile });
    const run = await shop.pin('v1');
    await shop.deploy({ ...BARE, tag: 'v2' });

    writeFileSync(crashFile, '');
    await shop.ns.waitUnpolled(shop.deployment, await shop.buildId('v1'));
    await run.signal('finish');
    expect(await sweepTo(shop, 'Degraded')).toMatch(/v1-\w+ has work to do, but .*(crash|exit)/i);

    await shop.kube.kubectl(['delete', 'deployment', (await shop.copy('v1')).metadata.name]);
    expect(await sweepTo(shop, 'Degraded')).toContain('temporal-gitops restore orders');
  });

  test.runIf(IS_FULL_SIZE)('follow Git’s replicas while they serve, and then drainingReplicas', async (context) => {
    const { expect } = context;
    const shop = await install(context);
    const sunset = { drainingReplicas: 1 };
    const sizeOf = async (tag) => (await shop.copy(tag)).spec.replicas;
    await shop.deploy({ ...BARE, tag: 'v1', replicas: 1, worker: { sunset } });
    const run = await shop.pin('v1');

    const rollout = { strategy: 'Progressive', steps: [{ rampPercentage: 10, pauseDuration: '1h' }] };
    await shop.deploy({ ...BARE, tag: 'v2', replicas: 2, worker: { sunset, rollout } });
    await shop.sweepUntil('v1 to grow', async () => (await sizeOf('v1')) === 2);
    expect((await shop.versions()).v1).toBe('Current');

    await shop.deploy({ ...BARE, tag: 'v2', replicas: 2, worker: { sunset } });
    await shop.sweepUntil('v1 to shrink', async () => (await sizeOf('v1')) === 1);
    expect([await sizeOf('v2'), (await finish(run)).tag]).toEqual([2, 'v1']);
  });

  // Nothing reconciles a ScaledObject here, so the test takes a Deployment to zero as KEDA would.
  test.runIf(IS_FULL_SIZE)('stay at zero under KEDA, until it misses their work', async (context) => {
    const { expect } = context;
    const shop = await install(context);
    const values = { autoscaler: 'keda', exposed: false, replicas: 0 };
    const isKeptAwake = async (tag) => AWAKE in (await shop.copy(tag, 'ScaledObject')).metadata.annotations;
    await shop.deploy({ ...values, tag: 'v1' });
    const run = await shop.pin('v1');
    await shop.deploy({ ...values, tag: 'v2' });
    await shop.sweepUntil('both to be free', async () => !(await isKeptAwake('v1')) && !(await isKeptAwake('v2')));
    for (const tag of ['v1', 'v2']) {
      await shop.kube.patch('Deployment', (await shop.copy(tag)).metadata.name, { spec: { replicas: 0 } });
      await shop.ns.waitUnpolled(shop.deployment, await shop.buildId(tag));
    }
    await sweepTo(shop, 'Healthy');
    expect([await shop.isAtZero('v1'), await shop.isAtZero('v2')]).toEqual([true, true]);

    const ended = finish(run);
    await shop.sweepUntil('v1 to wake', async () => !(await shop.isAtZero('v1')));
    expect([(await ended).tag, await shop.isAtZero('v2')]).toEqual(['v1', true]);
    expect(shop.history('v1').slice(-2)).toEqual(['keep-awake', 'restore-replica']);
  });
});
