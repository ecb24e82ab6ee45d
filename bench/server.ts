import assert from 'node:assert/strict';
import { temporalSync } from '../test/support/package.js';
import { tempDir } from '../test/support/paths.js';
import { startTemporal, type TestNamespace, type TestTemporal } from '../test/support/temporal.js';

export const names = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${prefix}${index + 1}`);

export const deploymentOf = (key: string) => `shop/${key}`;

/** A server of its own, so that no benchmark pays for what another left. Only its timers differ from the defaults. */
export async function withServer<T>(use: (temporal: TestTemporal) => Promise<T>, dynamicConfig = {}): Promise<T> {
  const partitions = {
    'matching.numTaskqueueReadPartitions': undefined,
    'matching.numTaskqueueWritePartitions': undefined,
  };
  const temporal = await startTemporal({ dynamicConfig: { ...partitions, ...dynamicConfig } });
  return use(temporal).finally(() => temporal.stop());
}

/** Several such servers at once. */
export function withServers<T>(count: number, use: (servers: TestTemporal[]) => Promise<T>): Promise<T> {
  if (count === 0) return use([]);
  return withServer((first) => withServers(count - 1, (others) => use([first, ...others])));
}

/** A package whose workers are external and keep nothing, unless `worker` says otherwise. */
export function packageFor(place: { name: string; address: string }, keys: readonly string[], worker = {}): string {
  const sync = temporalSync(place, Object.fromEntries(keys.map((key) => [key, worker])));
  return tempDir({ 'sync.json': JSON.stringify(sync) });
}

/** Fails unless each deployment lists only `kept`, and describing each of `gone` gives NOT_FOUND. */
export async function checkPruned(ns: TestNamespace, keys: readonly string[], kept: string[], gone: readonly string[]) {
  for (const deployment of keys.map(deploymentOf)) {
    assert.deepEqual(Object.keys(await ns.versions(deployment)).sort(), kept, `${deployment} has the wrong versions`);
    for (const buildId of gone) {
      assert.equal(await ns.describeVersion(deployment, buildId), undefined, `${deployment}:${buildId} is still there`);
    }
  }
}

/** How long the server takes to forget earlier calls, so that a contender starts with its whole rate limit. */
export const REFILL = 2500;
