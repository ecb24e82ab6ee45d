// What a report shows that a receiver may have to be told.
import { groupBy } from '../../core/groups.js';
import type { Intent, ReasonCode, Report, Reported, ReportItem } from '../../kinds/index.js';
import { REASONS } from '../../kinds/reasons.js';
import { reportedRows } from '../../kinds/registry.js';
import type { Notification, ToldRow } from '../../stored/outbox.js';
import type { Stage } from '../sinks/sink.js';

export type Subject = NonNullable<Notification['subject']>;
type WorkerRow = Report['workers'][number];

/** An event, without the fields that every event of a package has. `run` names the next command. */
export interface News extends Pick<Notification, 'event' | 'subject' | 'buildId' | 'reason' | 'message'> {
  readonly run: 'status' | 'history' | 'promote' | 'resume' | 'release';
}

type Standing = ToldRow['standing'][number] & { readonly news: News };

/** How one row stands. The package's own notes are a row with no subject. */
export interface View {
  readonly key: string;
  readonly subject?: Subject | undefined;
  /** What it does not show has ended. That is not so if a read failed, or the pass saw only a part. */
  readonly isComplete: boolean;
  readonly current?: string | undefined;
  /** An emergency rollback has set Current, and is announced as such. */
  readonly isHeld?: boolean | undefined;
  readonly scopes?: readonly string[] | undefined;
  readonly exists?: true | undefined;
  /** The item that says that nothing is left of it. */
  readonly gone?: ReportItem | undefined;
  readonly standing: readonly Standing[];
  readonly faults: readonly ReportItem[];
  /** Each pass waits anew for what an earlier one gave up on. These faults last for as long as it does. */
  readonly pending: readonly string[];
}

const GONE: readonly ReasonCode[] = ['retired', 'namespace-gone', 'schedule-gone', 'nexus-endpoint-gone'];
/** What a rollout waits for, and the command that ends the wait. An analysis can go from one doubt to the other and back. */
const WAITS: Partial<Record<ReasonCode, readonly [what: string, run: News['run']]>> = {
  'awaiting-approval': ['approval', 'promote'],
  'analysis-inconclusive': ['analysis', 'promote'],
  'analysis-unfavourable': ['analysis', 'status'],
  paused: ['pause', 'resume'],
  manual: ['manual', 'status'],
};

/** A write does not name its server, so neither does a key. A worker and its former Worker Deployment then share one. */
export function keyOf({ type, name, temporalNamespace }: Subject): string {
  return JSON.stringify([type, temporalNamespace, name]);
}

export function subjectAt(
  type: string,
  place: Partial<Record<'worker' | 'name' | 'temporalNamespace', string | undefined>>,
): Subject {
  const { worker, name, temporalNamespace } = place;
  return { type, name: worker ?? name ?? temporalNamespace ?? '', temporalNamespace };
}

export function viewsOf(report: Report, stage: Stage, intent: Intent): View[] {
  const attempts = new Map(intent.workers.map(({ key, routing }) => [key, routing?.rollout.attempt]));
  const rows = reportedRows(report).map(({ kind, row }) => ({
    row,
    subject: subjectAt(kind.type, kind.report.placeOf(row)),
  }));
  const views = [...groupBy(rows, ({ subject }) => keyOf(subject))].map(([key, same]): View => {
    const subject = same[0]?.subject;
    const inGit = same.find(({ row }) => row.origin === 'git')?.row;
    const worker = inGit && 'deploymentName' in inGit ? inGit : undefined;
    const items = same.flatMap(({ row }) => row.items);
    const isRead = !items.some(({ reason }) => REASONS[reason].unread);
    const gone = same.map(({ row }) => row.items.find(({ reason }) => GONE.includes(reason)));
    return {
      key,
      subject,
      isComplete: isRead && stage !== 'partial',
      exists: (inGit && isRead && isThere(inGit)) || undefined,
      gone: gone.includes(undefined) ? undefined : gone[0],
      standing: [],
      ...(worker && routingOf(worker, attempts.get(worker.key))),
      // A person's command that is refused says nothing about the package.
      faults: stage === 'partial' ? [] : items.filter((item) => isFault(item, worker)),
      pending: items.flatMap(({ reason }) => REASONS[reason].timesOutAs ?? []),
    };
  });
  if (stage !== 'ended') return views;
  // A Job that was stopped is no fault, since the next one carries on.
  const faults = report.notes.filter((item) => isFault(item) && !REASONS[item.reason].cutShort);
  return [...views, { key: 'package', isComplete: isWhole(report, stage), standing: [], faults, pending: [] }];
}

/** Whether a report has every row, so that one which it lacks has left the package. */
export function isWhole({ phase, notes }: Report, stage: Stage): boolean {
  const isCutShort = notes.some(({ health, reason }) => health === 'Degraded' || REASONS[reason].partial);
  return stage === 'ended' && phase !== 'prepare' && !isCutShort;
}

function isThere(row: Reported): boolean {
  if ('deploymentName' in row) return row.versions !== undefined;
  const isLeaving = row.items.some(({ reason }) => REASONS[reason].concern === 'removal');
  return !isLeaving && ('state' in row ? row.state === 'Active' : 'exists' in row && row.exists === true);
}

function isSwitching({ items }: WorkerRow): boolean {
  return items.some(({ action }) => action === 'set-current');
}

/** A build that is backed out harms no work, unless it is Current and the one before cannot take the traffic back. */
function isFault({ health, reason, buildId }: ReportItem, worker?: WorkerRow): boolean {
  if (health !== 'Degraded') return false;
  return !REASONS[reason].backsOut || (worker !== undefined && buildId === worker.current && !isSwitching(worker));
}

function routingOf(row: WorkerRow, attempt: number | undefined): Partial<View> {
  const { target, current, ramp, hold, versions, items } = row;
  const [step, inGit] = [`ramp ${ramp?.buildId} ${ramp?.percentage}`, `target ${target}`];
  const standing = items.flatMap(({ reason, buildId, message }): Standing[] => {
    const about = { reason, buildId, message };
    const key = (what: string) => JSON.stringify([what, buildId, attempt]);
    if (REASONS[reason].backsOut) {
      // A rejection is for good, even while something else, such as an emergency rollback, is reported in its place.
      const scope = reason === 'rejected' && buildId === target ? inGit : undefined;
      return [{ key: key(reason), scope, news: { event: 'rejected', ...about, run: 'status' } }];
    }
    const [what, run] = WAITS[reason] ?? [];
    if (!what || !run) return [];
    // Only a pause can begin twice in one step.
    const scope = what === 'pause' ? undefined : step;
    return [{ key: key(`${what} ${step}`), scope, news: { event: 'waiting', ...about, run } }];
  });
  const isHeld = hold !== undefined && hold.buildId === current;
  if (isHeld) {
    const { buildId, by, since } = hold;
    const message = `An emergency rollback${by ? ` by ${by}` : ''} keeps traffic on ${buildId}. Git cannot change the routing until someone runs release.`;
    const news = { event: 'rolled-back', reason: 'emergency-hold', buildId, message, run: 'release' } as const;
    standing.push({ key: JSON.stringify(['hold', buildId, since]), news });
  }
  // A plan that is about to change Current may be reported after its write.
  const isKnown = versions !== undefined && !isSwitching(row);
  return { standing, scopes: [step, inGit], isHeld, current: isKnown ? (current ?? '') : undefined };
}
