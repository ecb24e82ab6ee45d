import { known } from '../../../../src/core/facts.js';
import { NO_SAMPLES } from '../../../../src/kinds/worker/analysis/cohorts.js';
import { analysisSchema } from '../../../../src/kinds/worker/analysis/schema.js';
import { judgeStep } from '../../../../src/kinds/worker/analysis/verdict.js';

export const settingsOf = (more = {}) =>
  analysisSchema.parse({ minSamples: 20, maxFailureIncrease: 5, ignoreWorkflowTypes: [], ...more });
const DEFAULTS = settingsOf();

/** What all the signals make of some evidence. `is` is the strongest thing that any of them says. */
export function judged(samples: object, trial = {}, metrics = undefined) {
  const names = { candidate: 'v2', current: 'v1' };
  const analysed = judgeStep((type) => known(type === 'metrics' ? metrics : { ...NO_SAMPLES, ...samples }), {
    ...{ names, current: 'v1', percentage: 50, isFirst: true, settings: DEFAULTS },
    ...trial,
  });
  const { rejection, against, doubt } = analysed;
  return { ...analysed, is: rejection ? 'rejected' : against ? 'held' : doubt ? 'inconclusive' : 'passing' };
}
