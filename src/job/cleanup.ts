// The hourly Job that deletes kept Secrets. It never calls Temporal, and reports only in its log and in Events.
import { openCluster } from '../clients/kubernetes/index.js';
import { partName } from '../core/names.js';
import { printable } from '../core/printable.js';
import { InputError } from '../core/problem.js';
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
  const stored = await cluster.readIntent();
  // No engine prunes its CronJob, which would run for ever after the package has been uninstalled or renamed.
  if (!stored) return cluster.kept.removeCleanup();
  const intent = decodeIntent(stored.text, `ConfigMap ${sync.namespace}/${partName(sync.name, 'intent')}`);
  if (intent.dryRun) return;

  const notes = await clearKept(cluster.kept, intent, 'cleanup', async ({ message }, send) => {
    await send();
    process.stdout.write(`${printable(message)}\n`);
    await cluster
      .recordEvent({ type: 'Normal', reason: 'DeleteKept', message })
      .catch(warnOf('An Event was not recorded'));
  });
  printProblems(notes, 'warning');
  for (const { message } of notes) await cluster.recordEvent({ type: 'Warning', reason: 'KeptStuck', message });
  if (notes.length > 0 && !onlyReportsFailure(options)) process.exitCode = 1;
}
