// Events are the difference between what the receivers have been told and what a pass has done and seen. So whatever a
// killed Job did not record is found by the next one.
import type { HistoryEntry } from '../../stored/history.js';
import type { Outbox, ToldRow } from '../../stored/outbox.js';
import { keyOf, type News, type Subject, subjectAt, type View } from './views.js';

export type Told = Pick<Outbox, 'rows' | 'faults'>;
export type Write = News & { readonly subject: Subject };

export interface Observation {
  readonly writes?: readonly Write[];
  readonly views?: readonly View[];
  /** The keys of the rows that have left the package. */
  readonly left?: readonly string[];
}

const UNTOLD: ToldRow = { standing: [], faults: [] };
const DELETED_BY: Readonly<Record<string, string>> = {
  'delete-deployment': 'worker',
  'delete-namespace': 'namespace',
  'delete-cloud-namespace': 'namespace',
  'delete-schedule': 'schedule',
  'delete-nexus-endpoint': 'nexus-endpoint',
};

/** The event that a write amounts to, if any. */
export function writeOf(entry: HistoryEntry): Write | undefined {
  const { type, action = '', reason, buildId, message, error } = entry;
  if (type !== 'write' || error !== undefined) return undefined;
  const deleted = DELETED_BY[action];
  if (deleted) return { event: 'deleted', subject: subjectAt(deleted, entry), reason, message, run: 'history' };
  if (action !== 'set-current' || (reason !== 'promote' && reason !== 'rollback')) return undefined;
  const event = reason === 'promote' ? 'promoted' : 'rolled-back';
  return { event, subject: subjectAt('worker', entry), reason, buildId, message, run: 'status' };
}

/** The events that an observation adds, and what the receivers will have been told after them. */
export function eventsOf(told: Told, { writes = [], views = [], left = [] }: Observation): Told & { news: News[] } {
  const rows = { ...told.rows };
  const news: News[] = [];
  for (const write of writes) {
    const key = keyOf(write.subject);
    const row = rows[key] ?? UNTOLD;
    const isDelete = write.event === 'deleted';
    if (isDelete ? row.exists !== false : row.current !== write.buildId) news.push(write);
    rows[key] = isDelete ? { ...UNTOLD, faults: row.faults, exists: false } : withCurrent(row, write.buildId);
  }
  for (const view of views) {
    const row = rows[view.key] ?? UNTOLD;
    news.push(...newsIn(view, row).map((one) => ({ ...one, subject: view.subject })));
    rows[view.key] = withView(row, view);
  }
  for (const key of left) delete rows[key];

  const faults = newFaults(
    views,
    Object.values(told.rows).flatMap((row) => row.faults),
  );
  const isSound = Object.values(rows).every((row) => row.faults.length === 0);
  if (isSound && told.faults.length > 0)
    news.push({ event: 'recovered', message: `These faults have ended: ${told.faults.join(', ')}.`, run: 'status' });
  return {
    rows,
    faults: isSound ? [] : [...new Set([...told.faults, ...faults.keys()])],
    news: [...news, ...faults.values()],
  };
}

/** One event for each reason code that no row had, so that a server that is down is one event however many rows it has. */
function newFaults(views: readonly View[], told: readonly string[]): Map<string, News> {
  const all = views.flatMap(({ subject, faults }) => faults.map((item) => ({ subject, ...item })));
  const news = new Map<string, News>();
  for (const { subject, reason, buildId, message } of all) {
    if (told.includes(reason) || news.has(reason)) continue;
    const others = all.filter((one) => one.reason === reason).length - 1;
    const more = others > 0 ? ` (And ${others} more.)` : '';
    news.set(reason, { event: 'degraded', subject, reason, buildId, message: message + more, run: 'status' });
  }
  return news;
}

function newsIn({ current, isHeld, gone, standing }: View, row: ToldRow): News[] {
  const news = standing.filter(({ key }) => !row.standing.some((one) => one.key === key)).map((one) => one.news);
  if (current && row.current !== undefined && current !== row.current && !isHeld) {
    const [event, reason] =
      current === row.previous ? (['rolled-back', 'rollback'] as const) : (['promoted', 'promote'] as const);
    const message = `${current} has become Current${row.current ? `, in place of ${row.current}` : ''}.`;
    news.unshift({ event, reason, buildId: current, message, run: 'status' });
  }
  if (gone && row.exists) news.push({ event: 'deleted', reason: gone.reason, message: gone.message, run: 'history' });
  return news;
}

/** A Current that is unset for a moment, as in a retirement that is reverted, is no change. */
function withCurrent(row: ToldRow, current: string | undefined): ToldRow {
  if (!current) return { ...row, current: row.current ?? current };
  return current === row.current ? row : { ...row, current, previous: row.current || undefined };
}

function withView(row: ToldRow, view: View): ToldRow {
  const { isComplete, pending } = view;
  const lasting = row.standing.filter(
    ({ scope }) => !isComplete || (scope !== undefined && view.scopes?.includes(scope)),
  );
  const standing = new Map([...lasting, ...view.standing].map(({ key, scope }) => [key, { key, scope }]));
  const faults = row.faults.filter((reason) => !isComplete || pending.includes(reason));
  return {
    ...withCurrent(row, view.current),
    exists: view.gone ? false : (view.exists ?? row.exists),
    standing: [...standing.values()],
    faults: [...new Set([...faults, ...view.faults.map(({ reason }) => reason)])].sort(),
  };
}
