import * as z from 'zod';
import { SECOND } from '../../../../core/duration.js';
import { raised } from '../../../../core/guard.js';
import { pooledSlownessOf, slownessOf, timesOf } from '../durations.js';
import type { Timings } from '../progress.js';
import { EXAMPLES, samples } from '../samples.js';
import { bySide, type Side, signal } from '../signal.js';
import { failureRate } from './failure-rate.js';

const DEFAULT = 3;

/** Whether the runs of any one workflow type hang on the candidate, or are far slower there. */
export const slowdown = signal({
  written: {
    maxSlowdown: z
      .number()
      .min(1)
      .default(DEFAULT)
      .describe('How many times as long as on the Current version a workflow type, or its activities, may take.'),
  },
  stored: { ...failureRate.stored, maxSlowdown: z.number().min(1).default(DEFAULT) },
  figures: {
    medianSeconds: z
      .number()
      .min(0)
      .optional()
      .describe(
        'The median duration of the runs that ended or, for a type that has none, of its runs’ longest activities.',
      ),
  },
  source: samples,
  judge({ timings, now }, { settings: { maxSlowdown, maxFailureIncrease } }) {
    // A run that hangs does as much harm as one that fails, so the same margin holds.
    const limits = { maxSlowdown, margin: maxFailureIncrease / 100 };
    const found = (['runs', 'activities'] as const).flatMap((work) =>
      [
        ...timings.map((of) => [of.type, slownessOf(of[work], now, limits)] as const),
        [
          'several types',
          pooledSlownessOf(
            timings.map((of) => of[work]),
            now,
            limits,
          ),
        ] as const,
      ].flatMap(([type, slowness]) => (slowness ? { ...slowness, what: `its ${work} of ${type}` } : [])),
    );
    const figures = bySide((side) => ({ medianSeconds: medianOf(timings, side) }));
    const worst = found.find(({ isSure }) => isSure) ?? found[0];
    if (!worst) return { figures };
    const { what, words, late, isSure } = worst;
    const slower = `over ${maxSlowdown} times slower than Current’s: ${words}`;
    return {
      ...(isSure ? { rejection: `${what} hang, or are ${slower}` } : { against: `${what} may hang, or be ${slower}` }),
      figures,
      workflowIds: late.slice(0, EXAMPLES).map(({ workflowId }) => workflowId),
    };
  },
  weakened: (before, after) =>
    raised(
      'rollout.analysis.maxSlowdown',
      [before.maxSlowdown, after.maxSlowdown],
      'A build may be slower before it is rejected.',
    ),
});

function medianOf(timings: readonly Timings[], side: Side): number | undefined {
  const times = timings.flatMap(({ runs, activities }) => {
    const doEnd = [...runs.candidate, ...runs.current].some(({ to }) => to !== undefined);
    return timesOf((doEnd ? runs : activities)[side]).map((time) => time / SECOND);
  });
  return times.sort((a, b) => a - b)[Math.floor(times.length / 2)];
}
