import { countField } from '../../../../core/schema-fields.js';
import { listed } from '../../../../core/words.js';
import { comparable, failuresOf } from '../cohorts.js';
import { samples } from '../samples.js';
import { bySide, signal } from '../signal.js';

/** A build does not pass while a type has only runs that hang, even if it is too soon, or there is too little, to reject it. */
export const hangs = signal({
  written: {},
  stored: {},
  figures: {
    finishedRuns: countField('Those that completed, or are open and have got as far as Current’s runs do.'),
  },
  source: samples,
  judge(evidence, { names, percentage }) {
    const { totals } = comparable(evidence, percentage);
    const finished = bySide((side) => Math.max(0, totals[side].runs - totals[side].behind - failuresOf(totals[side])));
    const { stuckTypes } = evidence;
    const against = `no run of ${listed(stuckTypes)} on ${names.candidate} has got as far as Current’s do`;
    return {
      against: stuckTypes.length > 0 ? against : undefined,
      figures: bySide((side) => ({ finishedRuns: finished[side] })),
      ...(totals.candidate.behind > 0 && { words: bySide((side) => `${finished[side]} finished`) }),
    };
  },
});
