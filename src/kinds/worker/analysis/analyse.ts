import { MINUTE } from '../../../core/duration.js';
import { catchMissingFact } from '../../../core/require-fact.js';
import { ofKind, requireNotes } from '../deployment/notes.js';
import { queuesOfListed } from '../deployment/queues.js';
import type { WorkerState } from '../deployment/state.js';
import type { Analysis } from './schema.js';
import type { Window } from './signal.js';
import { type Analysed, judgeStep } from './verdict.js';

export interface Builds {
  readonly candidate: string;
  /** Unset for unversioned workers. */
  readonly current: string | undefined;
}

/** Two builds, and the time in which each is judged. */
export interface Comparison extends Builds {
  /** The candidate's runs count from this time on. So do Current's, unless `before` is set. */
  readonly since: number;
  /** Where the candidate has all the work, the time in which Current last had some. */
  readonly before?: Window | undefined;
  readonly percentage: number;
  readonly isFirst: boolean;
}

/** When the present step's evidence begins. If Current goes back during it, earlier runs have nothing to be compared with. */
export function stepBegan({ deployment: { rampChangedAt = 0, currentChangedAt = 0 } }: WorkerState): number {
  return Math.max(rampChangedAt, currentChangedAt);
}

/** It covers the step before `moment`, and takes nothing from the ledger, which may be lost. */
export function timeBefore(moment: number, steps: readonly { readonly pauseDuration: number }[]): Window {
  return { since: moment - Math.max(10 * MINUTE, ...steps.map((step) => step.pauseDuration)), until: moment };
}

/** Compares two builds by every signal. A source that cannot be read abandons the decision, unless another signal rejects. */
export function analyse(state: WorkerState, comparison: Comparison, settings: Analysis): Analysed {
  const { candidate, current, since, before, percentage, isFirst } = comparison;
  const step = { ...stepOf(state, comparison, settings, since), before };
  const names = { candidate, current: current ?? 'unversioned workers' };
  const note = replaysOf(state, comparison);
  const replays = note && { runs: note.runs, isAsked: note.asked?.since === since, isLate: note.isLate === true };
  const trial = { names, percentage, isFirst, current, replays, settings };
  return judgeStep((type) => state.context.look({ type, ...step }), trial);
}

/** A person may promote past an analysis that cannot be read, but not past one that has not been read yet. */
export function unlessPromotedPast(isPromoted: boolean, run: () => Analysed): Analysed | undefined {
  return isPromoted ? catchMissingFact(run, (_, unread) => (unread ? run() : undefined)) : run();
}

export function stepOf(state: WorkerState, { candidate, current }: Builds, settings: Analysis, since: number) {
  const queuesOfType = (type: string) =>
    queuesOfListed(state, candidate)
      .flatMap(({ queue, queueType }) => (queueType === type ? queue : []))
      .sort();
  const [queues, activityQueues] = [queuesOfType('workflow'), queuesOfType('activity')];
  const { minSamples, ignoreWorkflowTypes: ignoredTypes } = settings;
  return {
    ...state.ref,
    buildId: candidate,
    current,
    queues,
    activityQueues,
    since,
    minSamples,
    ignoredTypes,
    settings,
  };
}

/** What idle runs have answered, unless they were first asked under another Current. */
export function replaysOf(state: WorkerState, { candidate, current }: Builds) {
  return ofKind(requireNotes(state, [candidate]), 'replays').find((note) => note.current === current);
}
