import { isDeepStrictEqual } from 'node:util';
import { formatDuration, SECOND } from '../../core/duration.js';
import type { Intent, Worker } from '../../core/intent.js';
import type { ReasonCode } from '../../core/item.js';
import { ledgerKey } from '../../core/ledger.js';
import type { Report, ReportItem } from '../../core/report.js';
import { describeWork } from '../../core/words.js';
import { describeSteps } from '../../report/wording.js';
import type { Effect } from './schema.js';

/** One side of the comparison. */
interface Planned {
  readonly intent: Intent;
  readonly report: Report;
}

type WorkerReport = Report['workers'][number];
type Subject = Pick<Effect, 'subject' | 'name'>;

/** Waits that end in a delete with no further commit. */
const COUNTDOWNS: ReadonlySet<ReasonCode> = new Set([
  'sunset-delay',
  'inactive-delay',
  'pollers',
  'pollers-overdue',
  'namespace-delay',
  'namespace-busy',
  'namespace-deleting',
] as const);

/** Git can make these again. */
const KUBERNETES_ONLY: ReadonlySet<ReasonCode> = new Set(['delete-copy'] as const);

/** What HEAD's plan does, each marked as caused by the change or as due at BASE too. */
export function effectsOf(head: Planned, base: Planned | undefined): Effect[] {
  // Under a dry run nothing is ever due, so the commit that ends it causes everything.
  const before = base?.intent.dryRun && !head.intent.dryRun ? undefined : base;
  // A wait that starts "now" ends later in the later plan.
  const slack = before ? Math.abs(Date.parse(head.report.time) - Date.parse(before.report.time)) + 2 * SECOND : 0;
  const compare = (subject: Subject, items: readonly ReportItem[], earlier: readonly ReportItem[] = []) =>
    items.flatMap((item) => itemEffect(subject, item, earlier, slack));

  const workerId = (worker: WorkerReport) => ledgerKey(worker.server, worker.temporalNamespace, worker.deploymentName);
  const workers = new Map(before?.report.workers.map((worker) => [workerId(worker), worker]));
  const effects = [
    ...head.report.namespaces.flatMap((namespace) => {
      const { name, server } = namespace;
      const earlier = before?.report.namespaces.find((other) => other.name === name && other.server === server);
      const subject = { subject: 'namespace', name } as const;
      return [
        ...compare(subject, namespace.items, earlier?.items).map((effect) =>
          effect.irreversible && !/running workflow/.test(effect.message)
            ? { ...effect, message: `${effect.message} It has ${describeWork(namespace)}.` }
            : effect,
        ),
        ...(namespace.origin === 'git' && namespace.policy === 'delete' && earlier && earlier.policy !== 'delete'
          ? [summary(subject, 'change', 'Its policy becomes delete: taking it out of Git will then delete it.')]
          : []),
      ];
    }),
    ...head.report.workers.flatMap((worker) => {
      const earlier = workers.get(workerId(worker));
      const subject = { subject: 'worker', name: worker.key } as const;
      const declared = (side?: Planned) => side?.intent.workers.find(({ key }) => key === worker.key);
      return [
        ...retirement(subject, worker, earlier),
        ...(worker.origin === 'git' ? move(subject, worker, earlier, declared(head), declared(base)) : []),
        ...compare(subject, worker.items, earlier?.items),
      ];
    }),
    ...compare(
      { subject: 'package', name: head.report.name },
      head.report.notes.filter(({ reason }) => reason !== 'not-seen'),
      before?.report.notes,
    ),
  ];
  return effects.toSorted((a, b) => Number(b.irreversible) - Number(a.irreversible));
}

function isIrreversible({ reason, verdict }: ReportItem): boolean {
  return COUNTDOWNS.has(reason) || (verdict === 'delete' && !KUBERNETES_ONLY.has(reason));
}

function itemEffect(subject: Subject, item: ReportItem, earlier: readonly ReportItem[], slack: number): Effect[] {
  const siblings = earlier.filter(({ buildId }) => buildId === item.buildId);
  const isDue = siblings.some(
    ({ reason, until }) =>
      reason === item.reason &&
      (until === item.until || Math.abs(Date.parse(until ?? '') - Date.parse(item.until ?? '')) <= slack),
  );
  // What is kept is news only if it was going to be deleted, or if it stays behind after leaving Git.
  const isSpared = siblings.some(isIrreversible) || item.reason === 'retained' || item.reason === 'namespace-retained';
  if (item.verdict === 'keep' && item.level === 'info' && (isDue || !isSpared)) return [];
  return [{ ...subject, cause: isDue ? 'due' : 'change', irreversible: isIrreversible(item), ...item }];
}

function summary(subject: Subject, cause: Effect['cause'], message: string): Effect {
  return { ...subject, cause, irreversible: false, verdict: 'change', level: 'info', message };
}

/** The planner gives a retirement's next step. A reviewer needs its end. */
function retirement(subject: Subject, worker: WorkerReport, earlier: WorkerReport | undefined): Effect[] {
  const isRetiring = ({ origin, items }: WorkerReport) =>
    origin !== 'git' &&
    !items.some(({ reason }) => ['retained', 'retired', 'orphan-claimed', 'follower'].includes(reason));
  if (!isRetiring(worker)) return [];
  const { deploymentName, temporalNamespace } = worker;
  const message = `It is retired: traffic is taken off ${deploymentName} in ${temporalNamespace} and, once their work has ended, its versions and the Worker Deployment are deleted.`;
  const cause = earlier && isRetiring(earlier) ? 'due' : 'change';
  return [{ ...summary(subject, cause, message), verdict: 'delete', irreversible: true }];
}

function move(
  subject: Subject,
  worker: WorkerReport,
  earlier: WorkerReport | undefined,
  declared: Worker | undefined,
  declaredBefore: Worker | undefined,
): Effect[] {
  const { current, target } = worker;
  const afterwards = current === undefined || !declared ? '' : ` ${sunsetOf(current, declared)}`;
  if (worker.move) {
    const isDue = earlier?.target === target && isDeepStrictEqual(earlier?.move, worker.move);
    const way = `${current === undefined ? '' : `from ${current} `}to ${target ?? 'the controller’s next build'}`;
    const message = `${worker.move.kind === 'rollout' ? 'Rollout' : 'Rollback'} ${way}: ${describeSteps(worker.move)}.`;
    return [summary(subject, isDue ? 'due' : 'change', message + afterwards)];
  }
  const build = ({ buildId, resource }: Worker) => buildId ?? (resource?.buildPrefix && `${resource.buildPrefix}…`);
  if (!declared?.resource || (declaredBefore && build(declaredBefore) === build(declared))) return [];
  if (!declaredBefore && current !== undefined) return [];
  const router = declared.routing ? 'our rollout then moves traffic to it' : 'routes to it by its own strategy';
  return [
    summary(
      subject,
      'change',
      `The controller starts build ${build(declared) ?? 'of the new image'}, and ${router}.${afterwards}`,
    ),
  ];
}

function sunsetOf(build: string, { sunset, follower }: Worker): string {
  if (follower) return `${build} then drains.`;
  const delay = sunset.scaledownDelay + sunset.deleteDelay;
  const when = delay > 0 ? `${formatDuration(delay)} after` : 'once';
  const kept = sunset.keep > 0 ? `, unless it is kept for a rollback (keep: ${sunset.keep})` : '';
  return `${build} then drains, and is deleted ${when} its last pinned workflow ends${kept}.`;
}
