import { openCluster } from '../../clients/kubernetes/index.js';
import type { SyncRef } from '../../clients/kubernetes/kinds.js';
import { toJson } from '../../core/printable.js';
import { InputError } from '../../core/problem.js';
import { shortCommit } from '../../core/words.js';
import { type Format, formatTable } from '../../report/format.js';
import type { OutputOptions } from '../../report/print.js';
import { paletteOf, type Style, styleOf } from '../../report/terminal.js';
import { actionMessage, actionTarget } from '../../report/wording.js';
import type { History, HistoryEntry } from '../../stored/history.js';

interface HistoryOptions extends OutputOptions {
  readonly since?: number;
  readonly worker?: string;
}

export async function showHistory(sync: SyncRef, { since = 0, worker, output }: HistoryOptions): Promise<void> {
  const cluster = await openCluster(sync, { env: process.env });
  const all = await cluster.readHistory();
  if (!all && !(await cluster.readIntent())) {
    const mend = 'Check the name and the kubeconfig’s context, or sync the package.';
    throw new InputError({ message: `This cluster has no package ${sync.namespace}/${sync.name}.`, mend });
  }
  const entries = (all ?? []).filter(
    (entry) => Date.parse(entry.time) >= since && (worker ?? entry.worker) === entry.worker,
  );
  process.stdout.write(formatHistory(entries, output, styleOf(process.stdout)));
}

function formatHistory(entries: readonly HistoryEntry[], format: Format, style: Style): string {
  if (format === 'json') return `${toJson({ format: 1, entries } satisfies History, 2)}\n`;
  if (entries.length === 0) return 'Nothing is recorded.\n';
  const { dim, red, cyan } = paletteOf(style);
  const rows = entries.map(({ time, commit = '-', type, action = type, message, error, ...target }) => [
    { text: time, paint: dim },
    { text: shortCommit(commit), paint: dim },
    {
      text: action,
      paint: error !== undefined || type === 'rejection' ? red : type === 'command' ? cyan : undefined,
    },
    { text: actionTarget(target) },
    { text: actionMessage({ message, error }) },
  ]);
  return formatTable(['Time', 'Commit', 'What', 'On', 'Why'], rows, format, style);
}
