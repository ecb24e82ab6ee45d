import { isDeepStrictEqual } from 'node:util';
import { formatDuration } from '../../core/duration.js';
import type { Effect } from '../../core/effect.js';
import { summaryEffect } from '../../core/effect.js';
import type { Intent } from '../../core/intent.js';
import type { Reported } from '../../core/report.js';
import type { Comparison } from '../kind.js';
import { workerReason } from './reasons.js';
import type { Worker } from './types.js';
import { describeSteps } from './words.js';

type WorkerReport = Reported<'workers'>;

export function workerEffects({ row, earlier, head, base }: Comparison<'workers'>, ofItems: Effect[]): Effect[] {
  const declared = (intent?: Intent) => intent?.workers.find(({ key }) => key === row.key);
  const moves = row.origin === 'git' ? move(row, earlier, declared(head), declared(base)) : [];
  return [...retirement(row, earlier), ...moves, ...ofItems];
}

/** The planner gives a retirement's next step. A reviewer needs its end. */
function retirement(worker: WorkerReport, earlier: WorkerReport | undefined): Effect[] {
  const isRetiring = ({ origin, items }: WorkerReport) =>
    origin !== 'git' && !items.some((item) => workerReason(item)?.notRetiring);
  if (!isRetiring(worker)) return [];
  const { deploymentName, temporalNamespace } = worker;
  const message = `It is retired: traffic is taken off ${deploymentName} in ${temporalNamespace} and, once their work has ended, its versions and the Worker Deployment are deleted.`;
  const cause = earlier && isRetiring(earlier) ? 'due' : 'change';
  return [{ ...summaryEffect(cause, message), verdict: 'delete', irreversible: true }];
}

function move(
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
    return [summaryEffect(isDue ? 'due' : 'change', message + afterwards)];
  }
  const build = ({ buildId, resource }: Worker) => buildId ?? (resource?.buildPrefix && `${resource.buildPrefix}…`);
  if (!declared?.resource || (declaredBefore && build(declaredBefore) === build(declared))) return [];
  if (!declaredBefore && current !== undefined) return [];
  const router = declared.routing ? 'our rollout then moves traffic to it' : 'routes to it by its own strategy';
  return [
    summaryEffect(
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
