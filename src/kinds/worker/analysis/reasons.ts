import { about } from '../deployment/about.js';
export const ANALYSIS_REASONS = about('deploy', {
  analysis: ['keep', 'The message gives the figures that the analysis has gathered in the present step.'],
  'analysis-inconclusive': [
    'wait',
    'The step’s pause is over, but the analysis does not have enough evidence to pass or reject the build.',
    'Wait for more traffic, or run `promote`. For a worker with little traffic, set `inconclusive: proceed`.',
    { level: 'warning', awaits: 'pause' },
  ],
  'analysis-blind': [
    'keep',
    'Current has had no work that an analysis can see, so the next one will probably see none either.',
    'Test the build with a `gate` or a `check`, or give it `metrics`. Then set `inconclusive: proceed`.',
    { level: 'warning' },
  ],
  'analysis-unread': [
    'wait',
    'The step’s pause is over, and the verdict needs Prometheus metrics, which a plan and a person’s command do not read.',
    undefined,
    { awaits: 'pause' },
  ],
  'idle-runs-asked': [
    'change',
    'Open auto-upgrade runs were replayed by a query, and their answers are recorded in the new build’s metadata.',
  ],
  'analysis-unfavourable': [
    'wait',
    'The step’s pause is over, and something counts against the build, though not yet enough to reject it.',
    'Look at the workflows that the message names, and wait for more evidence or run `abort`.',
    { level: 'warning', awaits: 'pause' },
  ],
});
