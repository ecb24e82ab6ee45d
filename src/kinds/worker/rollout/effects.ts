import { isDeepStrictEqual } from 'node:util';
import { formatDuration } from '../../../core/duration.js';
import { summaryEffect } from '../../../core/effect.js';
import { valueAt } from '../../../manifests/krm/index.js';
import type { Comparison, SpecChange } from '../../kind.js';
import { unlessParked } from '../deployment/state.js';
import { podTemplatesOf } from '../pods/manifest/pod-templates.js';
import { workerReason } from '../reasons.js';
import type { Effect, Intent, Package, Reported, Worker, WorkerTypes } from '../types.js';
import { transitionOf } from './policy.js';
import { controllerResourceOf, expectedWay, rolloutInGit } from './strategy.js';
import type { Transition } from './summary.js';

/** The effects for a worker in Git: how traffic reaches its build, and then those of its items. */
export function rolloutEffects(comparison: Comparison<WorkerTypes>, worker: Worker, ofItems: Effect[]): Effect[] {
  const { row } = comparison;
  if (row.items.some((item) => workerReason(item)?.stopsRollout)) return ofItems;
  const transitions = row.move
    ? [plannedTransition(comparison, row.move, worker)]
    : unplannedTransition(comparison, worker);
  // A build has no pollers before the merge that starts it, so that is shown only for one that already runs.
  const isRunning = row.items.some(
    ({ buildId, status }: Reported['items'][number]) => buildId === row.target && status === 'Inactive',
  );
  const isYetToStart = transitions.some(({ cause }) => cause === 'change') && !isRunning;
  return [...transitions, ...ofItems.filter((item) => !(isYetToStart && workerReason(item)?.awaits === 'startup'))];
}

/** A new build in Git, where nothing is known of what serves now. */
export function offlineEffects({ before, after, basePackage, headPackage }: SpecChange<WorkerTypes>): Effect[] {
  if (!isNewBuild(before, basePackage, after, headPackage)) return [];
  const { way } = wayInGit(after, headPackage, undefined);
  const from = buildOf(before);
  const change = `${from === undefined ? '' : `from ${from} `}to ${buildOf(after) ?? 'a new one'}: ${way}.`;
  const proviso = 'A first build skips the steps, and a return to an earlier build follows the rollback settings.';
  const message = `The build in Git changes ${change}${after.routing ? ` ${proviso}` : ''}`;
  return [{ ...summaryEffect('change', message), headline: `Worker ${after.key} changes its build ${change}` }];
}

export function declaredIn(intent: Intent | undefined, row: Reported): Worker | undefined {
  return intent?.workers.find(
    ({ temporalNamespace, deploymentName, key }) =>
      key === row.key && temporalNamespace === row.temporalNamespace && deploymentName === row.deploymentName,
  );
}

function plannedTransition({ row, earlier }: Comparison<WorkerTypes>, transition: Transition, worker: Worker): Effect {
  const isDue = earlier?.target === row.target && isDeepStrictEqual(earlier?.move, transition);
  const { way, caveat } = expectedWay(transition, row, worker);
  const from = unlessParked(row.current);
  const to = row.target ?? 'the controller’s next build';
  const [noun, verb] = transition.kind === 'rollout' ? ['Rollout', 'rolls out'] : ['Rollback', 'rolls back'];
  const lead = from === undefined ? `${to} is the first build to serve` : `${noun} from ${from} to ${to}`;
  const route = from === undefined ? `gets its first build, ${to}` : `${verb} from ${from} to ${to}`;
  return {
    ...summaryEffect(isDue ? 'due' : 'change', sentences(`${lead}: ${way}.`, caveat, sunsetOf(from, worker))),
    headline: `Worker ${row.key} ${route}: ${way}.`,
  };
}

/** A new build for which our plan has no transition: someone else routes to it, or the controller has not named it yet. */
function unplannedTransition(
  { row, base, basePackage, headPackage }: Comparison<WorkerTypes>,
  worker: Worker,
): Effect[] {
  const before = declaredIn(base, row);
  const from = unlessParked(row.current);
  const isNew =
    before && basePackage
      ? isNewBuild(before, basePackage, worker, headPackage)
      : from === undefined && (worker.resource ?? worker.pods) !== undefined;
  if (!isNew || row.versions === undefined || (from !== undefined && from === worker.buildId)) return [];
  const to = buildOf(worker) ?? 'of the new template';
  const { way, caveat, movesTraffic } = wayInGit(worker, headPackage, row);
  const lead = worker.resource ? `The controller starts build ${to}` : `Git names build ${to}`;
  const message = sentences(`${lead}: ${way}.`, caveat, movesTraffic ? sunsetOf(from, worker) : '');
  const headline = `Worker ${row.key} gets build ${to}${from === undefined ? '' : `, after ${from}`}: ${way}.`;
  return [{ ...summaryEffect('change', message), headline }];
}

function wayInGit(worker: Worker, pkg: Package, row: Reported | undefined) {
  const rollout = rolloutInGit(worker, pkg);
  const only = (way: string, movesTraffic: boolean) => ({ way, caveat: '', movesTraffic });
  if (!rollout) return only(`${worker.resource ? 'the controller' : 'another installation'} moves its traffic`, true);
  if (rollout.strategy === 'Manual') return only('no traffic moves, because the strategy is Manual', false);
  return { ...expectedWay(transitionOf(rollout), row, worker), movesTraffic: true };
}

function buildOf({ buildId, resource }: Worker): string | undefined {
  return buildId ?? (resource?.buildPrefix && `${resource.buildPrefix}…`);
}

function isNewBuild(before: Worker, base: Package, after: Worker, head: Package): boolean {
  if (after.buildId !== undefined) return after.buildId !== before.buildId;
  // The controller makes its build IDs from the pod template.
  const templates = (worker: Worker, pkg: Package) => {
    const resource = controllerResourceOf(worker, pkg);
    return resource && podTemplatesOf(resource).map((path) => valueAt(resource.value, path));
  };
  return after.resource !== undefined && !isDeepStrictEqual(templates(before, base), templates(after, head));
}

function sunsetOf(build: string | undefined, { sunset, follower }: Worker): string {
  if (build === undefined) return '';
  if (follower) return `${build} then drains.`;
  const delay = sunset.scaledownDelay + sunset.deleteDelay;
  const when = delay > 0 ? `${formatDuration(delay)} after` : 'once';
  const kept = sunset.keep > 0 ? `, unless it is kept for a rollback (keep: ${sunset.keep})` : '';
  return `${build} then drains, and is deleted ${when} its last pinned workflow ends${kept}.`;
}

function sentences(...parts: readonly string[]): string {
  return parts.filter(Boolean).join(' ');
}
