import { MINUTE } from '../../../../core/duration.js';
import { namesSeveral, versionsNamed } from '../../deployment/build-names.js';
import { commandFor } from '../../deployment/state.js';
import { type Check, PASS, takes, waitFor } from './check.js';

/** The record of having passed the step does not count, because Git may have asked for an approval since. */
export const approved: Check = {
  needsRecord: (_, step) => step.approval === true,
  judge(position) {
    const { state, target, rollout, step, isPromoted } = position;
    if (isPromoted || !step?.approval) return PASS;
    const { approved: name } = rollout;
    const named = name === undefined ? [] : versionsNamed(state, name);
    if (named.length === 1 && named[0] === target) return PASS;
    const unclear = name && named.includes(target) ? ` ${namesSeveral(name, named)}, so it approves none.` : '';
    const message = `${takes(position)}, and waits for an approval.${unclear} Run ${commandFor(state, 'promote')}, or set rollout.approved to ${target} in Git.`;
    return waitFor({ reason: 'awaiting-approval', message, recheckAfter: MINUTE });
  },
};
