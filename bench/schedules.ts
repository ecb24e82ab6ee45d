import assert from 'node:assert/strict';
import { join } from 'node:path';
import { IN_FLIGHT } from '../src/core/ports.js';
import { startMockKubernetes } from '../test/support/cluster/mock.js';
import { temporalSync } from '../test/support/package.js';
import { root } from '../test/support/paths.js';
import { type Figure, within } from './figures.js';
import { medians, timed } from './measure.js';
import { renderOffline, runSweep } from './mock-sweep.js';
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
    const kubernetes = await startMockKubernetes();
    for (const object of await renderOffline([temporalSync(ns, {}), ...manifests])) kubernetes.add(object);
    // The first sweep creates them.
    await runSweep(kubernetes);
    const bare = [join(root, 'bench/bare-sweep.cjs'), ns.address, ns.name, JSON.stringify(kubernetes.access)];
    // The server's own time for these calls varies by a fifth from one run to the next, so there are many rounds.
    const seconds = await medians(25, {
      async ours() {
        const { seconds, stdout } = await runSweep(kubernetes);
        assert.equal(stdout.match(/is as Git declares it/g)?.length, IDS.length, stdout.slice(0, 2000));
        return seconds;
      },
      grpc: async () => (await timed(process.execPath, [...bare, `${IN_FLIGHT}`])).seconds,
      unlimited: async () => (await timed(process.execPath, [...bare, `${IDS.length}`])).seconds,
    }).finally(() => kubernetes.stop());
    return [
      within(
        'an idle sweep of 500 Schedules',
        seconds.ours,
        [`bare calls, ${IN_FLIGHT} at once as ours are`, seconds.grpc],
        1.3,
      ),
      within('the same', seconds.ours, ['bare calls, all at once', seconds.unlimited]),
    ];
  });
}
