import { count, isOrAre, listed } from '../../../core/words.js';
import type { Item, WorkerTypes } from '../types.js';
import { type Activity, type ScannedDeployment, STATES, type State } from './schema.js';

type ReportItem = ScannedDeployment['items'][number];
type Scanned = WorkerTypes['summary'] & { readonly items: readonly ReportItem[] };

/** What a scan makes of a decision. `server` is about no one deployment. */
const MEANINGS: Partial<Record<Item['reason'], 'stuck' | 'overdue' | 'polled' | 'waiting' | 'unreadable' | 'server'>> =
  {
    unreadable: 'unreadable',
    'server-too-old': 'server',
    'draining-long': 'stuck',
    'sunset-delay': 'waiting',
    'inactive-delay': 'waiting',
    pollers: 'polled',
    'pollers-overdue': 'overdue',
    'clock-skew': 'server',
  };

const meaningOf = ({ reason }: ReportItem) => MEANINGS[reason as Item['reason']];

/** What the plan of a scan's intent says of each deployment, and of the server. */
export function describeDeployments(workers: readonly Scanned[]) {
  return {
    deployments: workers.flatMap((worker) => (worker.activity ? describeDeployment(worker, worker.activity) : [])),
    warnings: workers.flatMap(({ items }) => items.filter((item) => meaningOf(item) === 'server')),
  };
}

function describeDeployment(worker: Scanned, activity: Activity): ScannedDeployment {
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
  const stranded = items.filter(({ reason }) => reason === 'stranded');
  const room = cap && versions !== undefined ? cap.maxVersions - versions : Number.POSITIVE_INFINITY;
  const isNearCap = room < Math.max(1, cap?.headroom ?? 0);

  const holds: Partial<Record<State, boolean>> = {
    unreadable: failure !== undefined,
    stranded: stranded.length > 0,
    'near-cap': isNearCap,
    leaking: deletable.length + stuck.length + overdue.length > 0,
    [activity.state]: true,
  };
  const sentences = [
    activity.message,
    activity.state !== 'unreadable' && failure?.message,
    ...stranded.map(({ message }) => message),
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
