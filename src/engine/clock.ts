import { setTimeout as delay } from 'node:timers/promises';
import type { Clock } from './options.js';

/** This machine's clock, moved by `lead` to agree with the cluster's. Then all of a package's Jobs share one clock. */
export function systemClock(lead = 0): Clock {
  return {
    lead,
    now: () => Date.now() + lead,
    sleep: (milliseconds, signal) => delay(milliseconds, undefined, { signal }).catch(() => {}),
  };
}
