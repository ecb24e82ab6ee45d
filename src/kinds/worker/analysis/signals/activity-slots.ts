// Activities that hang or crawl keep their workers' slots. It decides only where the callers show too little.
import { countField } from '../../../../core/schema-fields.js';
import { doCallersTell } from '../activities.js';
import { freshBeats, shareOf, sumOf, throughputOf } from '../beats.js';
import { samples } from '../samples.js';
import { bySide, signal } from '../signal.js';
import { activityCalls } from './activity-calls.js';

/** Fewer busy slots than this may be chance. */
const FEW = 5;
/** The work of this many intervals has hung for long enough that Current's last beat would show a dependency's hang too. */
const PILED_UP = 1.5;

export const activitySlots = signal({
  written: {},
  stored: activityCalls.stored,
  figures: { busySlots: countField('The slots in use at the last heartbeats of a build that runs only activities.') },
  source: samples,
  judge({ activities }, { names, percentage, settings: { minSamples, maxSlowdown } }) {
    if (!activities) return { figures: bySide(() => ({})) };
    const busy = bySide((side) => sumOf(freshBeats(activities, side), (beat) => beat.busy));
    const figures = bySide((side) => ({ busySlots: busy[side] }));
    const throughput = throughputOf(activities, percentage);
    const allowed = Math.max(FEW, maxSlowdown * shareOf(activities, percentage) * (busy.current + 1));
    if (doCallersTell(activities, minSamples) || !throughput || busy.candidate <= allowed) return { figures };
    // Current is idle now, so only work that does not get done tells.
    if (activities.isAfter && !throughput.isShort) return { figures };
    const isSure = throughput.isShort && busy.candidate > PILED_UP * throughput.due;
    return {
      rejection: isSure ? 'its activities hang: they keep their workers’ slots, and too few finish' : undefined,
      against: `the activities of ${names.candidate} keep far more slots busy than Current’s, so they may hang or be slow`,
      figures,
      words: bySide((side) => `${busy[side]} slots busy`),
    };
  },
});
