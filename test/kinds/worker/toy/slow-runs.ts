// The signal that docs/architecture.md shows.
import * as z from 'zod';
import { raised } from '../../../../src/core/guard.js';
import { countField } from '../../../../src/core/schema-fields.js';
import { bySide, SIDES, signal } from '../../../../src/kinds/worker/analysis/signal.js';

export const slowRuns = signal({
  written: {
    maxSlowRuns: z.int().min(0).default(3).describe('How many more slow runs than Current a build may have.'),
  },
  stored: { maxSlowRuns: z.number().default(3) },
  figures: { slowRuns: countField('Those that took over a minute.') },
  source: {
    type: 'slow-runs',
    async gather({ count, where }) {
      const counts = SIDES.map((side) => count(where[side], where.closed, "ExecutionDuration > '1m'"));
      const [candidate = 0, current = 0] = await Promise.all(counts);
      return { candidate, current };
    },
  },
  judge: (slow, { settings }) => ({
    rejection: slow.candidate - slow.current > settings.maxSlowRuns ? 'it was slow too often' : undefined,
    figures: bySide((side) => ({ slowRuns: slow[side] })),
    words: bySide((side) => `${slow[side]} slow`),
  }),
  weakened: (before, after) =>
    raised('rollout.analysis.maxSlowRuns', [before.maxSlowRuns, after.maxSlowRuns], 'A build may be slow more often.'),
});
