import { activityBacklog } from './activity-backlog.js';
import { activityCalls } from './activity-calls.js';
import { activityCounters } from './activity-counters.js';
import { activitySlots } from './activity-slots.js';
import { enoughRuns } from './enough-runs.js';
import { failureRate } from './failure-rate.js';
import { hangs } from './hangs.js';
import { metrics } from './metrics.js';
import { replayErrors } from './replay-errors.js';
import { slowdown } from './slowdown.js';

/** Any one of them can reject a build. Their words and fields come in this order, and the first doubt is the one shown. */
export const SIGNALS = [
  enoughRuns,
  replayErrors,
  failureRate,
  slowdown,
  hangs,
  activityCalls,
  activityCounters,
  activitySlots,
  activityBacklog,
  metrics,
];
