import { DAY, HOUR } from '../../../core/duration.js';
import { catchMissingFact, requireFact } from '../../../core/require-fact.js';
import { servingBuild } from '../deployment/state.js';
import { type Check, PASS } from '../rollout/checks/check.js';
import { stepOf } from './analyse.js';

/** Holds nothing. Before the ramp, it has a plan or a diff say so if Current's last day gives an analysis nothing to see. */
export const willSee: Check = {
  judge({ state, transition, rollout: { analysis }, step }) {
    const { context } = state;
    const current = servingBuild(state);
    if (context.applying || step || !transition.analysis || !analysis || current === undefined) return PASS;
    const since = context.now - (context.now % HOUR) - DAY;
    const read = () =>
      context.look({ type: 'traffic', ...stepOf(state, { candidate: current, current: undefined }, analysis, since) });
    const traffic = catchMissingFact(
      () => requireFact(read(), `the work of ${current}`),
      () => undefined,
    );
    if (traffic === undefined || traffic === 'seen') return PASS;
    const cause =
      traffic === 'none'
        ? `${current} has had no work in the last day that an analysis would count`
        : `${current} runs only activities, no workflow was found that calls them, and Temporal has no heartbeats of its workers`;
    const result =
      transition.steps.length === 0
        ? 'the bake will find nothing there'
        : analysis.inconclusive === 'proceed'
          ? 'each step will go on after its pause, with no such evidence'
          : 'each step will wait until someone runs `promote`';
    const message = `The analysis will see nothing in Temporal, because ${cause}. Unless that changes, ${result}.`;
    return { is: 'pass', note: { reason: 'analysis-blind', message }, summary: { isAnalysisBlind: true } };
  },
};
