import { isDeepStrictEqual } from 'node:util';
import { formatDuration, HOUR } from '../../../core/duration.js';
import { raised, UNSET, type Weakening, weakenedIf, widened } from '../../../core/guard.js';
import type { SpecChange } from '../../kind.js';
import { weakenedAnalysis } from '../analysis/schema.js';
import type { Routing, WorkerTypes } from '../types.js';
import { type Probe, type Rollout, type Step, transitionOf, withoutApprovals } from './policy.js';
import { rolloutInGit } from './strategy.js';
import { describeStep, describeSteps } from './words.js';

/** The ways in which a change lets a bad build get more traffic, or get it sooner. */
export function weakenedRouting({ before, after, basePackage, headPackage }: SpecChange<WorkerTypes>): Weakening[] {
  const [rolloutBefore, rolloutAfter] = [rolloutInGit(before, basePackage), rolloutInGit(after, headPackage)];
  return [
    ...(rolloutBefore && rolloutAfter ? weakenedRollout(rolloutBefore, rolloutAfter) : []),
    ...(rolloutBefore && !rolloutAfter && !after.follower && !after.resource ? lostRollout(rolloutBefore) : []),
    ...(before.routing && after.routing ? weakenedRollback(before.routing, after.routing) : []),
  ];
}

function weakenedRollout(before: Rollout, after: Rollout): Weakening[] {
  if (after.strategy === 'Manual') return [];
  // A check runs at the end of a step, so there is none without steps.
  const checkOf = ({ steps, check }: Rollout) => (steps.length > 0 ? check : undefined);
  const skipsApproval = after.approved !== undefined && after.approved !== before.approved;
  return [
    ...weakenedIf(
      before.strategy === 'Manual',
      'rollout.strategy',
      [before.strategy, after.strategy],
      'Traffic moves to the build in Git without anyone moving it.',
    ),
    ...weakenedSteps('rollout.steps', before.steps, after.steps),
    ...weakenedProbe('gate', before.gate, after.gate),
    ...weakenedProbe('check', checkOf(before), checkOf(after)),
    ...weakenedAnalysis(before.analysis, after.analysis),
    ...weakenedIf(
      skipsApproval && before.steps.some(({ approval }) => approval),
      'rollout.approved',
      [before.approved, after.approved],
      'That build passes the steps that need an approval without waiting for anyone.',
    ),
    ...weakenedIf(
      before.group !== undefined && after.group !== before.group,
      'rollout.group',
      [before.group, after.group],
      'Its build can become Current although another worker of that group is rejected.',
    ),
    ...raised('rollout.attempt', [before.attempt, after.attempt], 'A build that was rejected is tried again.'),
    ...widened(
      'rollout.retiredQueues',
      [before.retiredQueues, after.retiredQueues],
      'A build can take traffic without polling those task queues, and work on them may be stranded.',
    ),
  ];
}

/** For a worker whose traffic Git no longer moves, such as one that becomes external and has no `buildId`. */
function lostRollout(before: Rollout): Weakening[] {
  const risk = 'Git no longer moves this worker’s traffic, so nothing here checks a new build before it serves.';
  return weakenedIf(before.strategy !== 'Manual', 'rollout', [describeSteps(transitionOf(before)), UNSET], risk);
}

function weakenedRollback(before: Routing, after: Routing): Weakening[] {
  const stepsOf = ({ rollback, rollout }: Routing) =>
    withoutApprovals(rollback.strategy === 'SameAsRollout' ? rollout.steps : rollback.steps);
  const followsRollout = [before, after].every(({ rollback }) => rollback.strategy === 'SameAsRollout');
  // Unset, the age has no limit for the previous Current, and is an hour for other builds.
  const [from, to] = [before.rollback.maxVersionAge, after.rollback.maxVersionAge];
  const isLonger = to === undefined ? from !== undefined : to > (from ?? HOUR);
  return [
    ...(followsRollout ? [] : weakenedSteps('rollback.steps', stepsOf(before), stepsOf(after))),
    ...weakenedIf(
      isLonger,
      'rollback.maxVersionAge',
      [from, to],
      'A return to an older build counts as a rollback, for which no gate or check runs.',
      (age) => (age === undefined ? UNSET : formatDuration(age)),
    ),
  ];
}

/** Steps are weaker if a build can get past one of the old percentages after fewer steps, less time or fewer approvals. */
function weakenedSteps(field: string, before: readonly Step[], after: readonly Step[]): Weakening[] {
  const hasLess = (amountOf: (step: Step) => number) =>
    before.some(({ rampPercentage }) => {
      const total = (steps: readonly Step[]) =>
        steps.reduce((sum, step) => sum + (step.rampPercentage <= rampPercentage ? amountOf(step) : 0), 0);
      return total(after) < total(before);
    });
  const risks = [
    after.length === 0 && before.length > 0
      ? 'A build takes all traffic at once.'
      : (hasLess(() => 1) || hasLess(({ pauseDuration }) => pauseDuration)) && 'A build takes more traffic sooner.',
    hasLess(({ approval }) => (approval ? 1 : 0)) && 'It passes a share at which it used to wait for an approval.',
  ].filter(Boolean);
  return weakenedIf(risks.length > 0, field, [before, after], risks.join(' '), showSteps);
}

function showSteps(steps: readonly Step[]): string {
  return steps.length > 0 ? `[${steps.map(describeStep).join(', ')}]` : 'none';
}

/** Nothing tells whether another workflow or input proves as much, so any change counts. The input is never shown. */
function weakenedProbe(which: 'gate' | 'check', before: Probe | undefined, after: Probe | undefined): Weakening[] {
  if (!before) return [];
  const field = `rollout.${which}`;
  const show = ({ workflowType, taskQueue }: Probe) => (taskQueue ? `${workflowType} on ${taskQueue}` : workflowType);
  if (!after) {
    const when = which === 'gate' ? 'before a build takes traffic' : 'at the end of a step';
    return [{ field, before: show(before), after: 'none', risk: `No workflow has to pass ${when}.` }];
  }
  const inputOf = ({ input, inputFrom }: Probe) => [isDeepStrictEqual(input, {}) ? undefined : input, inputFrom];
  const hasSameInput = isDeepStrictEqual(inputOf(before), inputOf(after));
  const runsAsWidely = after.taskQueue === undefined || after.taskQueue === before.taskQueue;
  return weakenedIf(
    !hasSameInput || !runsAsWidely || before.workflowType !== after.workflowType,
    field,
    [show(before), show(after) + (hasSameInput ? '' : ' with another input')],
    `The new ${which} may pass a build that the old one would have rejected.`,
  );
}
