import type { SyncRef } from '../../clients/kubernetes/kinds.js';
import type { Status } from '../../clients/kubernetes/status.js';
import { toJson } from '../../core/printable.js';
import type { Format } from '../../report/format.js';
import { formatTable } from '../../report/format.js';
import type { Style } from '../../report/terminal.js';
import { healthPaint } from '../../report/terminal.js';

export function formatList(statuses: readonly (SyncRef & Status)[], format: Format, style: Style): string {
  const packages = statuses.map(({ namespace, name, health, report }) => ({
    namespace,
    name,
    health,
    time: report?.time,
  }));
  if (format === 'json') return `${toJson({ format: 1, packages }, 2)}\n`;
  if (packages.length === 0) return 'No package has been synced here.\n';
  const rows = packages.map(({ namespace, name, health, time = 'never' }) => [
    { text: `${namespace}/${name}` },
    { text: health.status, paint: healthPaint(health, style) },
    { text: time },
    { text: health.message },
  ]);
  return formatTable(['Package', 'Health', 'Reported', 'Why'], rows, format, style);
}
