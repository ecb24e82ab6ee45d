import { hasPassed } from '../../deployment/clock.js';
import { mayBeBaking } from '../../deployment/probation.js';
import { servingBuild } from '../../deployment/state.js';
import { latestBakeEnd } from '../bake.js';
import { LOOK_EVERY, whyDead } from '../dead.js';
import { hasFailedProbation } from '../stops.js';
import { type Check, PASS, waitFor } from './check.js';

/** A Current that still bakes has not passed. If the next build were judged against it, a fault that both have would pass. */
export const bakeOver: Check = {
  judge({ state, target, transition, rollout, next, isFull }) {
    const takesAll = (transition.steps[next]?.rampPercentage ?? 100) >= 100;
    if (!rollout.analysis?.bake || transition.kind === 'rollback' || !takesAll || isFull) return PASS;
    const current = servingBuild(state);
    if (current === undefined || !mayBeBaking(state, current)) return PASS;
    // The next build may be the mend of a Current that is stuck in its bake, or has nothing to go back to.
    const isStuck = hasPassed(state, latestBakeEnd(state, rollout)) || hasFailedProbation(state, rollout.attempt);
    if (isStuck || whyDead(state, current)) return PASS;
    const message = `${target} takes all new work only after the bake of ${current}, so that it is judged against a build that has passed.`;
    return waitFor({ reason: 'awaiting-bake', message, recheckAfter: LOOK_EVERY });
  },
};
