import assert from 'node:assert/strict';
import { join } from 'node:path';
import { temporalSync } from '../test/support/package.js';
import { root, tempDir } from '../test/support/paths.js';
import { type Figure, within } from './figures.js';
import { medians, product, timed } from './measure.js';
import { names, withServer } from './server.js';

const IDS = names('nightly-', 500);

export function schedules(): Promise<Figure[]> {
  return withServer(async (temporal) => {
    const ns = await temporal.namespace();
    const manifests = IDS.map((name, index) => ({
      apiVersion: 'temporal-gitops.dev/v1alpha1',
      kind: 'TemporalSchedule',
      metadata: { name },
      spec: {
        temporalNamespace: ns.name,
        cron: [`${index % 60} 2 29 2 *`],
        timeZone: 'Europe/Berlin',
        workflow: { type: 'Invoice', taskQueue: 'billing' },
      },
    }));
    const documents = [temporalSync(ns, {}), ...manifests].map((manifest) => JSON.stringify(manifest));
    const path = tempDir({ 'all.yaml': documents.join('\n---\n') });
    const sweep = ['apply', path, '--phase', 'sweep', '--ledger', join(tempDir(), 'ledger.json'), '-o', 'json'];
    await product(sweep);
    const bare = [join(root, 'bench/bare.cjs'), 'schedules', ns.address, ns.name, JSON.stringify(IDS)];
    const seconds = await medians(5, {
      async ours() {
        const { seconds, stdout } = await product(sweep);
        const reasons = JSON.parse(stdout).schedules.flatMap(({ items }) => items.map(({ reason }) => reason));
        assert.deepEqual(reasons, Array(IDS.length).fill('schedule-in-sync'));
        return seconds;
      },
      grpc: async () => (await timed(process.execPath, bare)).seconds,
    });
    return [within('an idle sweep of 500 Schedules', seconds.ours, ['bare gRPC describes', seconds.grpc], 1.3)];
  });
}
