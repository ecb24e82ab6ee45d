// An analysis is two of a step's checks: one rejects at any moment, and the other waits once the step's pause is over.
import { SECOND } from '../../../core/duration.js';
import { catchMissingFact, requirePresent } from '../../../core/require-fact.js';
import { queuesOfListed } from '../deployment/queues.js';
import { commandFor, servingBuild } from '../deployment/state.js';
import { type Check, PASS, type Position, takes, waitFor } from '../rollout/checks/check.js';
import type { Analysis } from './schema.js';
import { type Analysed, judgeStep } from './verdict.js';

export const notWorse: Check = {
  judge(position) {
    const analysed = analysisOf(position);
    if (!analysed) return PASS;
    const { summary, words, rejection, doubt } = analysed;
    const why = `at ${position.percentage}% ${rejection}. There were ${words}`;
    if (rejection) return { is: 'reject', why, summary: { analysis: summary } };
    return {
      is: 'pass',
      summary: { analysis: summary },
      note: { reason: 'analysis', message: `In this step there have been ${words}.` },
      remark: doubt && `The analysis was inconclusive, because ${doubt}.`,
      recheckAfter: 10 * SECOND,
    };
  },
};

export const conclusive: Check = {
  needsRecord: (transition) => transition.analysis === true,
  judge(position) {
    const { state, rollout, isPromoted } = position;
    const doubt = !isPromoted && rollout.analysis?.inconclusive === 'wait' ? analysisOf(position)?.doubt : undefined;
    if (doubt === undefined) return PASS;
    const message = `${takes(position)}, and the analysis is inconclusive, because ${doubt}. The rollout waits for more evidence. To continue without it, run ${commandFor(state, 'promote')}.`;
    return waitFor({ reason: 'analysis-inconclusive', message });
  },
};

function analysisOf(position: Position): Analysed | undefined {
  const { transition, rollout, step, isPromoted } = position;
  const { analysis } = rollout;
  if (!step || !transition.analysis || !analysis) return undefined;
  const run = () => analyse(position, analysis);
  if (!isPromoted) return run();
  // A person may promote past an analysis that cannot be read, but not past one that has not been read yet.
  return catchMissingFact(run, (_, unread) => (unread ? run() : undefined));
}

/** Compares the ramping build with Current over the present step. */
function analyse({ state, target: buildId, percentage, reached }: Position, settings: Analysis): Analysed {
  const { context, ref, deployment } = state;
  const current = servingBuild(state);
  const queues = queuesOfListed(state, buildId)
    .flatMap(({ queue, queueType }) => (queueType === 'workflow' ? queue : []))
    .sort();
  const since = deployment.rampChangedAt ?? 0;
  const step = { ...ref, buildId, current, queues, since, ignoredTypes: settings.ignoreWorkflowTypes, settings };
  const names = { candidate: buildId, current: current ?? 'unversioned workers' };
  return judgeStep((type) => requirePresent(context.look({ type, ...step }), `the runs of ${buildId}`), {
    names,
    percentage,
    isFirst: reached === 0,
    settings,
  });
}
