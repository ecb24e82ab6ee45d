import { rampEpochOf } from '../../deployment/notes.js';
import { servingBuild } from '../../deployment/state.js';
import type { Item } from '../../types.js';
import { awaitNoCrashes, LOOK_EVERY, pulseOf, whyBehind, whyDead } from '../dead.js';
import { readinessOf } from '../readiness.js';
import { awaitRecovery, MOST_SETBACKS, setbacksOf } from '../setbacks.js';
import { type Check, PASS, type Position, takes, waitFor } from './check.js';

/** A build whose workers die loses its ramp, whatever else the step waits for. */
export const alive: Check = {
  judge(position) {
    const { state, target, transition, isRamping } = position;
    if (!isRamping) return waitFor(awaitRecovery(position) ?? awaitSteadyPods(position));
    const setbacks = setbacksOf(position);
    // A pass was cut short between the note and the write.
    const noted = setbacks.find(({ epoch }) => epoch === rampEpochOf(state.deployment));
    if (noted) return { is: 'setback', cause: noted.cause };
    const { cause, wait, silent } = pulseOf(state, target, servingBuild(state));
    if (wait) return { is: 'wait', item: wait, silent };
    if (cause === undefined) return { is: 'pass', recheckAfter: LOOK_EVERY, silent };
    return transition.kind === 'rollout' && setbacks.length + 1 >= MOST_SETBACKS
      ? { is: 'reject', why: `it went down in ${MOST_SETBACKS} ramps, the last time because ${cause}` }
      : { is: 'setback', cause, silent };
  },
};

function awaitSteadyPods({ state, target, transition }: Position): Item | undefined {
  const crashing = transition.kind === 'rollout' ? awaitNoCrashes(state, target) : undefined;
  return crashing && (readinessOf(state, target, { goingBack: false, fullSize: false }).blocker ?? crashing);
}

/** A killed worker looks alive for a while. It must not get more traffic meanwhile, and nobody must be told to promote it. */
export const keepsUp: Check = {
  judge(position) {
    const { state, target, transition, isRamping, isPromoted } = position;
    const why = isRamping && !isPromoted && transition.kind === 'rollout' ? whyBehind(state, target) : undefined;
    const serving = servingBuild(state);
    // Temporal shares a queue's backlog out between the builds, so that of a dead Current would hold its own mend.
    if (why === undefined || (serving !== undefined && whyDead(state, serving))) return PASS;
    return waitFor({ reason: 'target-behind', message: `${takes(position)}, and gets no more while ${why}.` });
  },
};
