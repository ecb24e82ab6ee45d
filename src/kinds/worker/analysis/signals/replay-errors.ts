import { samples } from '../samples.js';
import { bySide, type Side, signal } from '../signal.js';

/** Earlier runs that fail only on the candidate may be too few to reject it, but more traffic would only hide them. */
export const replayErrors = signal({
  written: {},
  stored: {},
  figures: {},
  source: samples,
  judge({ older, reported = older }, { names }) {
    const fails = (side: Side) => older[side].failingTasks + reported[side].failingTasks > 0;
    const against = `workflows that started before this step have failing tasks only on ${names.candidate}, which suggests replay errors`;
    return { against: fails('candidate') && !fails('current') ? against : undefined, figures: bySide(() => ({})) };
  },
});
