// The check that docs/architecture.md shows.
import { type Check, PASS, waitFor } from '../../../../src/kinds/worker/rollout/checks/check.js';

export const weekday: Check = {
  judge({ state, target, transition }) {
    if (transition.kind === 'rollback') return PASS;
    if (target.endsWith('-dirty')) return { is: 'reject', why: 'it was not built from a commit' };
    const isWeekend = new Date(state.context.now).getUTCDay() % 6 === 0;
    return isWeekend ? waitFor({ reason: 'pausing', message: `${target} waits for Monday.` }) : PASS;
  },
};
