import { MINUTE } from '../../../core/duration.js';
import { queuesOfListed } from '../deployment/queues.js';
import type { WorkerState } from '../deployment/state.js';
import type { Analysis } from './schema.js';
import type { Window } from './signal.js';
import { type Analysed, judgeStep } from './verdict.js';

/** Two builds, and the time in which each is judged. */
export interface Comparison {
  readonly candidate: string;
  /** Unset for unversioned workers. */
  readonly current: string | undefined;
  /** The candidate's runs count from this time on. So do Current's, unless `before` is set. */
  readonly since: number;
  /** Where the candidate has all the work, the time in which Current last had some. */
  readonly before?: Window | undefined;
  readonly percentage: number;
  readonly isFirst: boolean;
}

/** It covers the step before `moment`, and takes nothing from the ledger, which may be lost. */
export function timeBefore(moment: number, steps: readonly { readonly pauseDuration: number }[]): Window {
  return { since: moment - Math.max(10 * MINUTE, ...steps.map((step) => step.pauseDuration)), until: moment };
}

/** Compares two builds by every signal. A source that cannot be read abandons the decision, unless another signal rejects. */
export function analyse(state: WorkerState, comparison: Comparison, settings: Analysis): Analysed {
  const { candidate: buildId, current, since, before, percentage, isFirst } = comparison;
  const queues = queuesOfListed(state, buildId)
    .flatMap(({ queue, queueType }) => (queueType === 'workflow' ? queue : []))
    .sort();
  const ignoredTypes = settings.ignoreWorkflowTypes;
  const step = { ...state.ref, buildId, current, queues, since, before, ignoredTypes, settings };
  const names = { candidate: buildId, current: current ?? 'unversioned workers' };
  return judgeStep((type) => state.context.look({ type, ...step }), { names, percentage, isFirst, settings });
}
