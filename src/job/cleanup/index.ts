// The Job that deletes kept objects. It never calls Temporal, and reports only in its log and in Events.
import type { ClusterEvent } from '../../clients/kubernetes/events.js';
import { openCluster } from '../../clients/kubernetes/index.js';
import { printable } from '../../core/printable.js';
import { InputError, messageOf } from '../../core/problem.js';
import { printProblems, warnOf } from '../../report/print.js';
import { type ApplyOptions, onlyReportsFailure } from '../failure.js';
import { untilStopped } from '../pass.js';
import { clearKept } from './clear.js';

export async function runCleanup(path: string | undefined, options: ApplyOptions): Promise<void> {
  const { intent: sync } = options;
  if (path !== undefined || !sync)
    throw new InputError({ field: '--clean-up', message: 'goes with --intent, and not with a PATH.' });
  const cluster = await openCluster(sync, { env: process.env, signal: untilStopped() });

  async function tell(event: ClusterEvent): Promise<void> {
    if (event.type === 'Warning') printProblems([{ message: event.message }], 'warning');
    else process.stdout.write(`${printable(event.message)}\n`);
    await cluster.recordEvent(event).catch(warnOf('An Event was not recorded'));
  }

  try {
    await clearKept(cluster.kept, sync, tell);
  } catch (error) {
    const message = `What was kept from being pruned stays until the next cleanup. ${messageOf(error)}`;
    await tell({ type: 'Warning', reason: 'KeptStuck', message });
    if (!onlyReportsFailure(options)) process.exitCode = 1;
  }
}
