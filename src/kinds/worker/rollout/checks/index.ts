import { idleRunsAsked } from '../../analysis/ask-idle-runs.js';
import { willSee } from '../../analysis/blind.js';
import { conclusive, notWorse } from '../../analysis/checks.js';
import { alive, keepsUp } from './alive.js';
import { approved } from './approval.js';
import { bakeOver } from './bake-over.js';
import type { Check } from './check.js';
import { pauseOver } from './pause-duration.js';
import { notPaused } from './paused.js';
import { earlierProbesPassed, noProbeFailed, stepProbePassed } from './probes.js';
import { withinLimit } from './ramp-limit.js';

/** What must pass before the target gets more traffic. The first that does not decides, so one that rejects goes early. */
export const CHECKS: readonly Check[] = [
  noProbeFailed,
  withinLimit,
  alive,
  notWorse,
  willSee,
  notPaused,
  earlierProbesPassed,
  idleRunsAsked,
  pauseOver,
  keepsUp,
  conclusive,
  approved,
  stepProbePassed,
  bakeOver,
];
