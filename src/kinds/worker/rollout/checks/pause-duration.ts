import { formatTime } from '../../../../core/duration.js';
import { hasPassed, serverNow } from '../../deployment/clock.js';
import { type Check, PASS, takes, waitFor } from './check.js';

export const pauseOver: Check = {
  judge(position) {
    const { state, step, isPromoted } = position;
    if (!step || isPromoted) return PASS;
    const until = (state.deployment.rampChangedAt ?? serverNow(state.context, state.ref)) + step.pauseDuration;
    if (hasPassed(state, until)) return PASS;
    const message = `${takes(position)} of new work. This step’s pause ends at ${formatTime(until)}.`;
    return waitFor({ reason: 'pausing', message, until });
  },
};
