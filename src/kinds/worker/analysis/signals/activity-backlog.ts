// Activities that wait for a build whose few slots are all hung or slow. Too few of them start for the other signals.
import { formatDuration, MINUTE, SECOND } from '../../../../core/duration.js';
import { countField } from '../../../../core/schema-fields.js';
import { samples } from '../samples.js';
import { bySide, signal } from '../signal.js';
import { slowdown } from './slowdown.js';

/** How much longer than `maxSlowdown` allows an activity must wait, to count against the build and to reject it. */
const NOTICED = 15 * SECOND;
/** An autoscaler has had time to add pods by then. */
const TOO_LONG = 5 * MINUTE;

export const activityBacklog = signal({
  written: {},
  stored: slowdown.stored,
  figures: {
    waitingActivities: countField('If it runs only activities: those that wait for one of its workers.'),
  },
  source: samples,
  judge({ activities }, { names, settings: { maxSlowdown } }) {
    if (!activities) return { figures: bySide(() => ({})) };
    const { fleets, now, since } = activities;
    const figures = bySide((side) => ({ waitingActivities: fleets[side].backlog }));
    // A backlog from before the step is not its doing.
    const waited = Math.min(fleets.candidate.backlogAge, now - since);
    const isInherited = activities.isAfter && fleets.candidate.backlogAge > now - since;
    const over = waited - maxSlowdown * fleets.current.backlogAge;
    if (over <= NOTICED || isInherited) return { figures };
    const words = `activities waited ${formatDuration(Math.floor(waited / SECOND) * SECOND)} for ${names.candidate}, far longer than for Current`;
    return { rejection: over > TOO_LONG ? words : undefined, against: words, figures };
  },
});
