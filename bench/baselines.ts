import assert from 'node:assert/strict';
import { join } from 'node:path';
import { root } from '../test/support/paths.js';
import type { TestNamespace } from '../test/support/temporal.js';
import { type Timed, timed } from './measure.js';
import { deploymentOf } from './server.js';

/** Adds up the time of the `temporal worker deployment` commands that `script` runs, one after another. */
async function cliLoop(ns: TestNamespace, script: (temporal: (...args: string[]) => Promise<string>) => Promise<void>) {
  let total = 0;
  await script(async (...args) => {
    const place = ['--address', ns.address, '--namespace', ns.name];
    const { seconds, stdout } = await timed('temporal', ['worker', 'deployment', ...args, ...place]);
    total += seconds;
    return stdout;
  });
  return total;
}

export function cliDescribes(ns: TestNamespace, keys: readonly string[]): Promise<number> {
  return cliLoop(ns, async (temporal) => {
    for (const name of keys.map(deploymentOf)) {
      assert.equal(JSON.parse(await temporal('describe', '--name', name, '-o', 'json')).name, name);
    }
  });
}

/** As a clean-up script would: list, describe each, and delete all but Current. It counts no pinned work. */
export function cliPrune(ns: TestNamespace): Promise<number> {
  return cliLoop(ns, async (temporal) => {
    for (const { name } of JSON.parse(await temporal('list', '-o', 'json'))) {
      const { versionSummaries, routingConfig } = JSON.parse(await temporal('describe', '--name', name, '-o', 'json'));
      for (const { BuildID } of versionSummaries.filter(
        ({ BuildID }) => BuildID !== routingConfig.currentVersionBuildID,
      )) {
        await temporal('delete-version', '--deployment-name', name, '--build-id', BuildID);
      }
    }
  });
}

export function bareDeletes(ns: TestNamespace, keys: readonly string[], builds: readonly string[]): Promise<Timed> {
  const lists = [keys.map(deploymentOf), builds].map((list) => JSON.stringify(list));
  return timed(process.execPath, [join(root, 'bench', 'bare-prune.cjs'), ns.address, ns.name, ...lists]);
}
