import { describe, expect, test } from 'vitest';
import { noCluster } from '../../../support/cluster.js';
import { ageLedger } from '../../../support/package.js';
import { missing } from '../../../support/programs.js';
import { finish, tagOf, useInstallations } from './installation.js';

const [DEPLOYS, CAP] = [30, 10];

describe.skipIf(noCluster() || missing('helm'))('old managed versions', { timeout: 2_400_000 }, () => {
  const install = useInstallations(CAP);

  test(`never block ${DEPLOYS} deploys against a cap of ${CAP}`, async (context) => {
    const shop = await install(context);
    // With no headroom and a day's delay, only `prepare` stands between a new build and the server's own eviction.
    const worker = { sunset: { deleteDelay: '24h', headroom: 0 } };
    const tags = Array.from({ length: DEPLOYS }, (_, index) => `v${index + 1}`);
    const deploy = (tag: string) => shop.deploy({ tag, worker, autoscaler: 'none', exposed: false });
    await deploy('v1');
    const oldest = await shop.pin('v1');
    for (const tag of tags.slice(1)) {
      await deploy(tag);
      expect((await shop.versions())[tag]).toBe('Current');
    }

    const left = ['v1', ...tags.slice(1 - CAP)].sort();
    expect(Object.keys(await shop.versions()).sort()).toEqual(left);
    // A pass that did not itself delete a record needs two readings before the version's objects follow.
    await shop.sweepUntil('the last objects to go', async () => {
      await ageLedger(shop.kube);
      return Object.keys(await shop.inventory()).length === left.length;
    });
    expect(Object.keys(await shop.inventory()).sort()).toEqual(left);
    const deletes = shop.writes().filter(({ action }) => action === 'delete-version');
    expect(deletes.map(({ phase, reason, buildId }) => [phase, reason, tagOf(buildId)])).toEqual(
      tags.slice(1, 1 - CAP).map((tag) => ['prepare', 'delete-for-headroom', tag]),
    );
    expect(await finish(oldest)).toEqual({ tag: 'v1', config: 'settings of v1' });
  });
});
