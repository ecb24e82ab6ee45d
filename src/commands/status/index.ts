import { setTimeout as sleep } from 'node:timers/promises';
import { type Cluster, listStatuses, openCluster } from '../../clients/kubernetes/index.js';
import type { SyncRef } from '../../clients/kubernetes/kinds.js';
import { DamagedRecord } from '../../clients/kubernetes/records.js';
import type { Status } from '../../clients/kubernetes/status.js';
import { formatDuration, SECOND } from '../../core/duration.js';
import { InputError } from '../../core/problem.js';
import type { Health } from '../../kinds/report.js';
import { formatReport } from '../../report/format.js';
import { prose } from '../../report/gfm.js';
import { type OutputOptions, printProblems, printReport } from '../../report/print.js';
import { healthPaint, page, paragraph, styleOf } from '../../report/terminal.js';
import { describeHealth } from '../../report/wording.js';
import { formatList } from './list.js';

const POLL = SECOND;
/** Moves the cursor home and clears the screen. */
const CLEAR = '\x1b[H\x1b[2J';

interface StatusOptions extends OutputOptions {
  readonly namespace?: string;
  readonly watch?: boolean;
  readonly wait?: boolean;
  readonly timeout?: number;
}

export async function showStatus(sync: SyncRef | undefined, options: StatusOptions): Promise<void> {
  const { watch, wait, timeout, output } = options;
  if (timeout !== undefined && !wait) throw new InputError({ field: '--timeout', message: 'needs --wait.' });
  if (!sync) {
    if (watch || wait)
      throw new InputError({ message: '--watch and --wait follow one package.', mend: 'Give its NAMESPACE/NAME.' });
    const statuses = await listStatuses(process.env, options.namespace);
    return void process.stdout.write(formatList(statuses, output, styleOf(process.stdout)));
  }
  const cluster = await openCluster(sync, { env: process.env });
  const status = await (watch || wait ? readToFollow(cluster) : cluster.readStatus());
  if (status && (watch || wait)) return follow(cluster, status, options);
  if (status?.report) return printReport({ ...status.report, series: status.series }, options);
  throw new InputError({
    message: `This cluster has no report from a Job of ${sync.namespace}/${sync.name}.`,
    mend: status ? 'Give --wait to wait for one.' : 'Check the name and the kubeconfig’s context, or sync the package.',
  });
}

/** The next pass replaces a damaged report, so it is worth waiting for. */
function readToFollow(cluster: Cluster): Promise<Status | undefined> {
  return cluster.readStatus().catch((error: unknown): Status => {
    if (!(error instanceof DamagedRecord)) throw error;
    return { health: { status: 'Progressing', message: error.message } };
  });
}

function healthLines(health: Health, stream: NodeJS.WriteStream): string {
  const style = styleOf(stream);
  return page([paragraph(describeHealth(health), 0, style, healthPaint(health, style))]);
}

/** `--watch` shows each new report. `--wait` alone shows each new health on standard error, and the last report. */
async function follow(cluster: Cluster, first: Status, { watch, wait, timeout, output }: StatusOptions): Promise<void> {
  const deadline = Date.now() + (timeout ?? Number.POSITIVE_INFINITY);
  const formatted = ({ report, health, series }: Status) => {
    if (report) return formatReport({ ...report, series }, output, styleOf(process.stdout));
    if (output === 'json') return '';
    return output === 'text' ? healthLines(health, process.stdout) : `${prose(describeHealth(health))}\n`;
  };
  let [status, shown] = [first, ''];
  for (;;) {
    const text = watch ? formatted(status) : healthLines(status.health, process.stderr);
    if (text !== shown && watch) process.stdout.write((process.stdout.isTTY && output === 'text' ? CLEAR : '') + text);
    else if (text !== shown) process.stderr.write(text);
    shown = text;
    const isSettled = status.health.status === 'Healthy' || status.health.status === 'Degraded';
    if (wait && (isSettled || Date.now() >= deadline)) {
      if (!watch) process.stdout.write(formatted(status));
      if (!isSettled)
        printProblems(
          [{ message: `The package is still ${status.health.status} after ${formatDuration(timeout ?? 0)}.` }],
          'error',
        );
      process.exitCode = status.health.status === 'Healthy' ? 0 : 1;
      return;
    }
    await sleep(POLL);
    const next = await readToFollow(cluster);
    if (!next) throw new InputError({ message: 'The package has been removed from the cluster.' });
    status = next;
  }
}
