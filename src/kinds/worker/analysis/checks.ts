// An analysis is two of a step's checks: one rejects at any moment, and the other waits once the step's pause is over.
import { SECOND } from '../../../core/duration.js';
import { commandFor, servingBuild } from '../deployment/state.js';
import { type Check, PASS, type Position, takes, waitFor } from '../rollout/checks/check.js';
import { analyse, stepBegan, timeBefore, unlessPromotedPast } from './analyse.js';
import type { Analysed } from './verdict.js';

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
    const { against, doubt, isUnread } = (!isPromoted && analysisOf(position)) || {};
    if (against) {
      const message = `${takes(position)}, and goes no further while ${against}. The rollout waits for more evidence. To back the build out now, run ${commandFor(state, 'abort')}.`;
      return waitFor({ reason: 'analysis-unfavourable', message });
    }
    if (isUnread) {
      const message = `${takes(position)}. Only \`apply\` reads the analysis’s metrics, so the Jobs decide whether it goes on. \`status\` shows what they saw.`;
      return waitFor({ reason: 'analysis-unread', message });
    }
    if (doubt === undefined || rollout.analysis?.inconclusive === 'proceed') return PASS;
    const message = `${takes(position)}, and the analysis is inconclusive, because ${doubt}. The rollout waits for more evidence. To continue without it, run ${commandFor(state, 'promote')}.`;
    return waitFor({ reason: 'analysis-inconclusive', message });
  },
};

/** Compares the ramping build with Current over the present step. */
function analysisOf(position: Position): Analysed | undefined {
  const { state, target, transition, rollout, step, reached, percentage, isPromoted } = position;
  const { analysis } = rollout;
  if (!step || !transition.analysis || !analysis) return undefined;
  const since = stepBegan(state);
  const before = percentage >= 100 ? timeBefore(since, transition.steps) : undefined;
  const builds = { candidate: target, current: servingBuild(state) };
  const run = () => analyse(state, { ...builds, since, before, percentage, isFirst: reached === 0 }, analysis);
  return unlessPromotedPast(isPromoted, run);
}
