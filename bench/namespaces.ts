import assert from 'node:assert/strict';
import { cli } from '../test/support/cli.js';
import { temporalSync } from '../test/support/package.js';
import { tempDir } from '../test/support/paths.js';
import { startProxy } from '../test/support/proxy.js';
import type { TestTemporal } from '../test/support/temporal.js';
import type { Figure } from './figures.js';
import { names, withServer } from './server.js';

const MOST = 11;

function packageOf(address: string, wanted: readonly string[]): string {
  const sync = temporalSync({ name: '', address }, {}, { defaults: undefined, workers: undefined });
  const declared = wanted.map((name) => ({
    apiVersion: sync.apiVersion,
    kind: 'TemporalNamespace',
    metadata: { name, namespace: 'shop' },
    spec: { retention: '24h' },
  }));
  return tempDir({ 'package.yaml': [sync, ...declared].map((resource) => JSON.stringify(resource)).join('\n---\n') });
}

/** How many calls one `apply` makes to create these namespaces. It fails unless they all exist afterwards. */
async function callsToCreate(temporal: TestTemporal, wanted: readonly string[]): Promise<number> {
  const proxy = await startProxy(temporal.address);
  const args = ['apply', packageOf(proxy.address, wanted), '--timeout', '5m'];
  const { code, stdout, stderr } = await cli(args).finally(() => proxy.stop());
  const service = temporal.connection.workflowService;
  const described = await Promise.allSettled(wanted.map((namespace) => service.describeNamespace({ namespace })));
  const made = described.filter(({ status }) => status === 'fulfilled').length;
  const outcome = `apply exited with ${code} after ${proxy.calls.length} calls, and made ${made} of ${wanted.length} namespaces`;
  assert.ok(code === 0 && made === wanted.length, `${outcome}:\n${stderr.slice(-2000)}\n${stdout.slice(-2000)}`);
  return proxy.calls.length;
}

export function namespaces(fewer = 10, more = 100): Promise<Figure[]> {
  return withServer(async (temporal) => {
    const few = await callsToCreate(temporal, names('few-', fewer));
    const many = await callsToCreate(temporal, names('many-', more));
    return [
      {
        what: `creating ${more} namespaces`,
        ours: `${many} calls`,
        baseline: `${fewer} namespaces: ${few} calls`,
        result: `${(many / few).toFixed(2)}× as many`,
        target: `≤ ${MOST}×`,
        holds: many / few <= MOST,
      },
    ];
  });
}
