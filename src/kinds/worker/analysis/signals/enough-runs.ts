import * as z from 'zod';
import { lowered } from '../../../../core/guard.js';
import { countField } from '../../../../core/schema-fields.js';
import { count } from '../../../../core/words.js';
import { comparable } from '../cohorts.js';
import { samples } from '../samples.js';
import { bySide, signal } from '../signal.js';

/** A build does not pass before enough of its runs have failed, or have got as far as Current's do. */
export const enoughRuns = signal({
  written: {
    minSamples: z
      .int()
      .min(1)
      .default(20)
      .describe('How many workflow runs the new build must finish in each step before it can pass that step.'),
  },
  stored: { minSamples: z.number().min(0) },
  figures: { runs: countField('The runs that met the build during the step.') },
  source: samples,
  judge(evidence, { names, percentage, isFirst, settings: { minSamples } }) {
    if (evidence.activities) return { figures: bySide(() => ({})) };
    const { unseen, started } = evidence;
    const { totals } = comparable(evidence, percentage);
    const { runs, behind } = isFirst ? totals.candidate : started.candidate;
    const seen = Math.round(runs - behind);
    const tooFew = `${names.candidate} has finished ${seen} of the ${count(minSamples, 'run')} that a step needs`;
    return {
      doubt: unseen.length > 0 ? `it cannot see ${unseen.join(', or ')}` : seen < minSamples ? tooFew : undefined,
      figures: bySide((side) => ({ runs: totals[side].runs })),
      words: bySide((side) => `${count(totals[side].runs, 'run')} on ${names[side]}`),
      unseen,
    };
  },
  weakened: (before, after) =>
    lowered(
      'rollout.analysis.minSamples',
      [before.minSamples, after.minSamples],
      'A build passes a step on the evidence of fewer workflows.',
    ),
});
