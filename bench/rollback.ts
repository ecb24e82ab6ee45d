import assert from 'node:assert/strict';
import { join } from 'node:path';
import { isNoNote } from '../test/support/package.js';
import { tempDir } from '../test/support/paths.js';
import { sleep } from '../test/support/wait.js';
import { spawnWorker } from '../test/support/worker.js';
import { type Figure, longerBy } from './figures.js';
import { medians, product } from './measure.js';
import { deploymentOf, packageFor, REFILL, withServer } from './server.js';

const deployment = deploymentOf('orders');

export function rollback(): Promise<Figure[]> {
  return withServer(async (temporal) => {
    const ns = await temporal.namespace();
    const ledger = join(tempDir(), 'ledger.json');
    const workers = await Promise.all(['v1', 'v2'].map((buildId) => spawnWorker(ns, { deployment, buildId })));

    async function sync(buildId: string, expected?: string[]): Promise<number> {
      const path = packageFor(ns, ['orders'], { buildId, sunset: { deleteDelay: '24h', inactiveDelay: '24h' } });
      // The server spaces a deployment's changes a second apart, and one pass must not wait for the one before.
      await sleep(REFILL);
      const { seconds, stdout } = await product(['apply', path, '--phase', 'sync', '--ledger', ledger, '-o', 'json']);
      if (expected)
        assert.deepEqual(
          JSON.parse(stdout)
            .actions.filter(isNoNote)
            .map(({ reason }) => reason),
          expected,
        );
      assert.equal((await ns.routing(deployment)).current, buildId);
      return seconds;
    }

    try {
      await sync('v1');
      await sync('v2');
      const seconds = await medians(5, {
        idle: () => sync('v2', []),
        back: () => sync('v1', ['rollback']).finally(() => sync('v2')),
      });
      return [longerBy('a rollback pass', seconds.back, ['a pass with nothing to do', seconds.idle], 2)];
    } finally {
      await Promise.all(workers.map((worker) => worker.kill('SIGKILL')));
    }
  });
}
