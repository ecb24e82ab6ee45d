import { routingWrite } from '../../deployment/state.js';
import { type Check, EPSILON, PASS, takes, waitFor } from './check.js';

/** The ramp stays at or below Git's highest step, and at or below the first step that lacks its record. */
export const withinLimit: Check = {
  judge(position) {
    const { state, target, transition, unproven } = position;
    // An installation that may not lower the ramp still judges the build.
    if (transition.kind === 'rollback' || state.authority.heldBy) return PASS;
    const percentage = (unproven ?? transition.steps.at(-1))?.rampPercentage;
    if (percentage === undefined || position.percentage <= percentage + EPSILON) return PASS;
    const isLast = unproven === undefined || unproven === transition.steps.at(-1);
    // A pass stores the entry before it writes, so only a plan that was given no ledger stops here.
    if (!isLast && state.entry?.createdAt === undefined) {
      const message = `${takes(position)} of new work. To see which steps it has passed, give --cluster or --ledger.`;
      return waitFor({ reason: 'pausing', message });
    }
    const why = isLast ? 'that is the highest step in Git' : 'there is no record that it passed that step';
    return waitFor({
      reason: 'lower-ramp',
      message: `Lowers the ramp to ${target} from ${position.percentage}% to ${percentage}%, because ${why}.`,
      action: { type: 'set-ramp', ...routingWrite(state), buildId: target, percentage, ignoreMissingQueues: true },
    });
  },
};
