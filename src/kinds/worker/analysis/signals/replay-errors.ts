// A nondeterminism error that Current does not have rejects a build, however few the runs.
import { countField } from '../../../../core/schema-fields.js';
import { count } from '../../../../core/words.js';
import { EXAMPLES, samples } from '../samples.js';
import { bySide, type Side, signal } from '../signal.js';

/** `build` is the last that completed a task of it. */
interface Run {
  readonly workflowId: string;
  readonly runId: string;
  readonly type: string;
  readonly build?: string | undefined;
}

const areAlike = (one: Run) => (other: Run) => one.type === other.type && one.build === other.build;
const idsOf = (runs: readonly Run[]) => [...new Set(runs.map(({ workflowId }) => workflowId))];

export const replayErrors = signal({
  written: {},
  stored: {},
  figures: {
    replayedRuns: countField(
      'The idle runs that answered a query: for Current before the ramp, and for the new build with it.',
    ),
    replayErrors: countField('The earlier runs that were seen to have a nondeterminism error.'),
  },
  source: samples,
  judge({ older, reported = older, nondeterministic = [] }, { names, current, replays }) {
    const { runs: idle = [], isLate, isAsked } = replays ?? {};
    const sound = idle.filter(({ before }) => before === 'replayed');
    const failedBefore = idle.filter(({ before }) => before === 'nondeterministic');
    const failingOn = (side: Side) => nondeterministic.filter((run) => run.side === side);
    const ofCurrent = [...failingOn('current'), ...(isLate ? [] : failedBefore)];
    const errors = [...failingOn('candidate'), ...sound.filter(({ after }) => after === 'nondeterministic')];

    /** Whether Current can replay a run, as far as it and its like show. */
    function canCurrent(run: Run): boolean | undefined {
      const hasAnswered = !isLate && sound.some(({ runId }) => runId === run.runId);
      // Current may have answered for its own run from its cache, although its code is nondeterministic by itself.
      if (ofCurrent.some(areAlike(run))) return hasAnswered && run.build !== current;
      return hasAnswered || run.build === current || sound.some(areAlike(run)) || undefined;
    }
    const proven = idsOf(errors.filter(canCurrent));
    // Where the ramp was on at the first asking, either build may have given the answer.
    const suspects = idsOf([...errors, ...(isLate ? failedBefore : [])].filter((run) => canCurrent(run) !== false));
    const silent = idsOf(sound.filter(({ after }) => after === 'failed' || after === 'unanswered'));
    const excused = idsOf(failingOn('candidate').filter((run) => canCurrent(run) === false)).length;
    const failing = (side: Side) => Math.max(older[side].failingTasks, reported[side].failingTasks);

    const against = [
      suspects.length > 0 && `${count(suspects.length, 'earlier run')} cannot be replayed, and Current may be able to`,
      silent.length > 0 && `${count(silent.length, 'idle run')} that Current could replay gave no answer, or an error`,
      failing('candidate') > excused &&
        failing('current') === 0 &&
        `workflows that started before this step have failing tasks only on ${names.candidate}, which suggests replay errors`,
    ].find((one) => one !== false);
    const figures = {
      candidate: {
        replayedRuns: isAsked ? sound.filter(({ after }) => after === 'replayed').length : 0,
        replayErrors: suspects.length,
      },
      current: { replayedRuns: sound.length, replayErrors: idsOf(ofCurrent).length },
    };
    const isDue = !isAsked && sound.some(({ after }) => after !== 'closed');
    return {
      rejection:
        proven.length > 0
          ? `it could not replay ${count(proven.length, 'earlier run')} that Current can, because of a nondeterminism error`
          : undefined,
      against,
      doubt: isDue ? 'its idle runs have not been asked in this step yet' : undefined,
      figures,
      ...(suspects.length > 0 && { words: bySide((side) => count(figures[side].replayErrors, 'replay error')) }),
      workflowIds: [...new Set([...proven, ...suspects, ...silent])].slice(0, EXAMPLES),
    };
  },
});
