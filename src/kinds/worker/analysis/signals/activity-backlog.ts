// Activities that wait for a build whose few slots are all hung or slow. Too few of them start for the other signals.
import * as z from 'zod';
import { formatDuration, MINUTE, SECOND } from '../../../../core/duration.js';
import type { Activities } from '../activities.js';
import { freshBeats } from '../beats.js';
import type { Side } from '../facts.js';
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
    activityWaitSeconds: z.number().min(0).describe('How long activities wait for a build that runs only those.'),
  },
  source: samples,
  judge({ activities }, { names, settings: { maxSlowdown } }) {
    if (!activities) return { figures: bySide(() => ({})) };
    const { fleets, now, since, isAfter } = activities;
    const waits = bySide((side) => waitOf(activities, side));
    const figures = bySide((side) => ({ activityWaitSeconds: waits[side] / SECOND }));
    // A backlog from before the step is not its doing.
    const waited = Math.min(waits.candidate, fleets.candidate.backlogAge, now - since);
    const isInherited = isAfter && fleets.candidate.backlogAge > now - since;
    const over = waited - maxSlowdown * waits.current;
    if (over <= NOTICED || isInherited) return { figures };
    const words = `activities waited ${formatDuration(Math.floor(waited / SECOND) * SECOND)} for ${names.candidate}, far longer than for Current`;
    return { rejection: over > TOO_LONG ? words : undefined, against: words, figures };
  },
});

/**
 * Temporal gives both builds the age of their queue's one backlog, whichever of them it waits for. So a build is cleared
 * of it by what its own latest calls waited, or by having free slots while the other has none.
 */
function waitOf(activities: Activities, side: Side): number {
  const { calls, fleets, now, isAfter } = activities;
  const isPast = isAfter && side === 'current';
  const waits = calls[side].flatMap(({ startedAt, waited }) =>
    isPast || startedAt > now - MINUTE ? (waited ?? []) : [],
  );
  const median = waits.sort((a, b) => a - b)[Math.floor(waits.length / 2)];
  const isFull = (one: Side) => freshBeats(activities, one).map((beat) => beat.isFull);
  const [ours, theirs] = [isFull(side), isFull(side === 'current' ? 'candidate' : 'current')];
  const isClear = ours.includes(false) && theirs.length > 0 && theirs.every(Boolean);
  return median ?? (isClear ? 0 : fleets[side].backlogAge);
}
