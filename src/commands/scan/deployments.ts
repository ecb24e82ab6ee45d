import { count, isOrAre, listed } from '../../core/words.js';
import { Observer } from '../../engine/observer.js';
import { openContext, planKind } from '../../engine/plan/by-row.js';
import { toReport } from '../../engine/plan/outcome.js';
import type { Intent, Report, ReportItem, World } from '../../kinds/index.js';
import { REASONS } from '../../kinds/reasons.js';
import { kindNamed } from '../../kinds/registry.js';
import { refOf } from '../../kinds/worker/deployment/subjects.js';
import { EMPTY_LEDGER } from '../../stored/ledger.js';
import { type Activity, activityOf } from './activity.js';
import { type ScannedDeployment, STATES, type State } from './schema.js';

const meaningOf = ({ reason }: ReportItem) => REASONS[reason].inScan;

/** Plans the intent's workers and judges their activity. Both share their reads, which go out in the same few rounds. */
export async function scanDeployments(world: World, intent: Intent) {
  const { subjects, activities } = await new Observer(world).settle((observed) => {
    const { context, reads } = openContext({ intent, observed, ledger: EMPTY_LEDGER, now: Date.now(), options: {} });
    // The list lags, so it can name a deployment that has been deleted.
    const present = intent.workers.filter(
      (one) => context.look({ type: 'deployment', ...refOf(one) }).state !== 'absent',
    );
    return {
      subjects: planKind(context, kindNamed('workers')),
      activities: new Map(present.map((worker) => [worker.key, activityOf(context, worker)])),
      reads: reads(),
    };
  });
  const run = { phase: 'plan', now: Date.now(), connections: [], actions: [] } as const;
  const { workers } = toReport(intent, { subjects, notes: [] }, run);
  return {
    deployments: workers.flatMap((worker) => {
      const activity = activities.get(worker.key);
      return activity ? [describeDeployment(worker, activity)] : [];
    }),
    warnings: workers.flatMap(({ items }) => items.filter((item) => meaningOf(item) === 'server')),
  };
}

function describeDeployment(worker: Report['workers'][number], activity: Activity): ScannedDeployment {
  const { deploymentName: name, current, manager, versions, cap } = worker;
  const items = worker.items.filter((item) => meaningOf(item) !== 'server');
  const builds = (test: (item: ReportItem) => unknown) => items.filter(test).flatMap(({ buildId }) => buildId ?? []);
  const deletable = builds(({ action }) => action === 'delete-version');
  const stuck = builds((item) => meaningOf(item) === 'stuck');
  const overdue = builds((item) => meaningOf(item) === 'overdue');
  const polled = builds((item) => meaningOf(item) === 'polled' || meaningOf(item) === 'overdue');
  const waiting = builds((item) => meaningOf(item) === 'waiting');
  const pinned = items.reduce((sum, { pinnedWorkflows = 0 }) => sum + pinnedWorkflows, 0);
  const failure = items.find((item) => meaningOf(item) === 'unreadable');
  const room = cap && versions !== undefined ? cap.maxVersions - versions : Number.POSITIVE_INFINITY;
  const isNearCap = room < Math.max(1, cap?.headroom ?? 0);

  const holds: Partial<Record<State, boolean>> = {
    unreadable: failure !== undefined,
    'near-cap': isNearCap,
    leaking: deletable.length + stuck.length + overdue.length > 0,
    [activity.state]: true,
  };
  const sentences = [
    activity.message,
    activity.state !== 'unreadable' && failure?.message,
    isNearCap && `It has room for ${count(Math.max(0, room), 'more version')}.`,
    deletable.length > 0 && `Pruning would delete ${listed(deletable)}.`,
    stuck.length > 0 && `Draining is taking unusually long for ${listed(stuck)}.`,
    polled.length > 0 && `Pruning waits for the workers of ${listed(polled)} to stop polling.`,
    pinned > 0 &&
      `${count(pinned, 'workflow')} ${isOrAre(pinned)} pinned to ${listed(builds((item) => item.pinnedWorkflows))}.`,
    waiting.length > 0 &&
      `Pruning waits until ${listed(waiting)} ${waiting.length === 1 ? 'has' : 'have'} been unused for longer.`,
  ];
  const message = sentences.filter(Boolean).join(' ');
  return {
    name,
    states: STATES.filter((state) => holds[state]),
    message,
    current,
    manager,
    versions,
    deletable,
    items,
  };
}
