// The hourly Job that deletes kept Secrets. It never calls Temporal, and reports only in its log and in Events.
import type { ClusterEvent } from '../clients/kubernetes/events.js';
import { type Cluster, openCluster } from '../clients/kubernetes/index.js';
import type { SyncRef } from '../clients/kubernetes/kinds.js';
import { partName } from '../core/names.js';
import { printable } from '../core/printable.js';
import { InputError, messageOf } from '../core/problem.js';
import { printProblems, warnOf } from '../report/print.js';
import { decodeIntent } from '../stored/intent.js';
import { type ApplyOptions, onlyReportsFailure } from './failure.js';
import { clearKept } from './kept-objects.js';
import { untilStopped } from './pass.js';

export async function runCleanup(path: string | undefined, options: ApplyOptions): Promise<void> {
  const { intent: sync } = options;
  if (path !== undefined || !sync)
    throw new InputError({ field: '--clean-up', message: 'goes with --intent, and not with a PATH.' });
  const cluster = await openCluster(sync, { env: process.env, signal: untilStopped() });
  const troubles = await cleanUp(cluster, sync).catch((error: unknown) => [{ message: messageOf(error) }]);
  printProblems(troubles, 'warning');
  for (const { message } of troubles) await record(cluster, { type: 'Warning', reason: 'KeptStuck', message });
  if (troubles.length > 0 && !onlyReportsFailure(options)) process.exitCode = 1;
}

async function cleanUp(cluster: Cluster, sync: SyncRef): Promise<readonly { readonly message: string }[]> {
  const stored = await cluster.readIntent();
  if (!stored) {
    // No engine prunes its CronJob, which would run for ever after the package has been uninstalled or renamed.
    await cluster.kept.removeCleanup();
    return [];
  }
  const intent = decodeIntent(stored.text, `ConfigMap ${sync.namespace}/${partName(sync.name, 'intent')}`);
  if (intent.dryRun) return [];
  return clearKept(cluster.kept, intent, 'cleanup', async ({ message }, send) => {
    await send();
    process.stdout.write(`${printable(message)}\n`);
    await record(cluster, { type: 'Normal', reason: 'DeleteKept', message });
  });
}

function record(cluster: Cluster, event: ClusterEvent): Promise<void> {
  return cluster.recordEvent(event).catch(warnOf('An Event was not recorded'));
}
