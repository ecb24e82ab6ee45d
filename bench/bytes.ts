import assert from 'node:assert/strict';
import { type MockKubernetes, startMockKubernetes } from '../test/support/cluster/mock.js';
import { temporalSync } from '../test/support/package.js';
import type { TestTemporal } from '../test/support/temporal.js';
import type { Figure } from './figures.js';
import { withMockFleet } from './mock-fleet.js';
import { renderOffline, runSweep } from './mock-sweep.js';
import { names, withServer } from './server.js';

/** Ten times the rows may cost this many times the bytes. */
export const MOST_GROWTH = 12;

const bytesOf = ({ requests }: MockKubernetes) => requests.reduce((sum, { bytes }) => sum + bytes, 0);

/** What the first sweep of some workers costs. It claims each of them, and prunes one version. */
export function bytesForWorkers(workers: number): Promise<number> {
  const shape = { workers, managed: false, versions: 4, prunable: 1, temporalNamespaces: workers };
  return withMockFleet(shape, ({ sweep, kubernetes }) => sweep().then(() => bytesOf(kubernetes)));
}

/** A kind that a sweep creates on the real server. */
interface Created {
  kind: string;
  spec: object;
  /** Throws unless it exists. */
  find(temporal: TestTemporal, name: string): Promise<unknown>;
}

const SCHEDULE: Created = {
  kind: 'TemporalSchedule',
  spec: { temporalNamespace: 'default', cron: ['0 2 29 2 *'], workflow: { type: 'Invoice', taskQueue: 'billing' } },
  find: ({ connection }, scheduleId) =>
    connection.workflowService.describeSchedule({ namespace: 'default', scheduleId }),
};

const NAMESPACE: Created = {
  kind: 'TemporalNamespace',
  spec: { retention: '24h' },
  find: ({ connection }, namespace) => connection.workflowService.describeNamespace({ namespace }),
};

const ENDPOINT: Created = {
  kind: 'TemporalNexusEndpoint',
  spec: { target: { temporalNamespace: 'default', taskQueue: 'billing' } },
  async find({ connection }, name) {
    const { endpoints } = await connection.operatorService.listNexusEndpoints({ name, pageSize: 1 });
    assert.equal(endpoints.length, 1, `${name} was not created`);
  },
};

function bytesToCreate({ kind, spec, find }: Created, count: number): Promise<number> {
  return withServer(async (temporal) => {
    const wanted = names('row-', count);
    const sync = temporalSync({ name: '', address: temporal.address }, {}, { defaults: undefined, workers: undefined });
    const declared = wanted.map((name) => ({ apiVersion: sync.apiVersion, kind, metadata: { name }, spec }));
    const kubernetes = await startMockKubernetes();
    for (const object of await renderOffline([sync, ...declared])) kubernetes.add(object);
    await runSweep(kubernetes).finally(() => kubernetes.stop());
    await Promise.all(wanted.map((name) => find(temporal, name)));
    return bytesOf(kubernetes);
  });
}

async function growth(what: string, fewer: number, bytesFor: (count: number) => Promise<number>): Promise<Figure[]> {
  const [few, many] = [await bytesFor(fewer), await bytesFor(10 * fewer)];
  const size = (bytes: number) => `${(bytes / 1e6).toFixed(2)} MB`;
  return [
    {
      what: `bytes to and from Kubernetes for ${10 * fewer} new ${what}`,
      ours: size(many),
      baseline: `${fewer} of them: ${size(few)}`,
      result: `${(many / few).toFixed(2)}× as many`,
      target: `≤ ${MOST_GROWTH}×`,
      holds: many / few <= MOST_GROWTH,
    },
  ];
}

export const scheduleBytes = () => growth('Schedules', 50, (count) => bytesToCreate(SCHEDULE, count));
export const namespaceBytes = () => growth('namespaces', 10, (count) => bytesToCreate(NAMESPACE, count));
export const endpointBytes = () => growth('Nexus endpoints', 30, (count) => bytesToCreate(ENDPOINT, count));
export const workerBytes = () => growth('workers', 50, bytesForWorkers);
