// A Schedule's note says who paused it, and how far a hand-over has come. It is the one thing that a backfill can change
// in the same write, so no kill can leave it unknown whether the backfill was made.
import type { temporal } from '@temporalio/proto';
import type { Gap, LiveSchedule } from '../types.js';

/** Stored on the server: these never change. */
export const NOTES = {
  paused: 'Paused from Git by temporal-gitops.',
  handOver: 'Paused by temporal-gitops while its job moves between two names.',
  tookOver: 'Took over the job of a renamed Schedule.',
} as const;

const GAP = /^Started by temporal-gitops, which has yet to backfill it from (\S+) to at least (\S+)\.$/;

export function noteOfGap({ from, until }: Gap): string {
  return `Started by temporal-gitops, which has yet to backfill it from ${new Date(from).toISOString()} to at least ${new Date(until).toISOString()}.`;
}

export function decodeNote({
  paused,
  notes,
}: temporal.api.schedule.v1.IScheduleState): Pick<LiveSchedule, 'isPausedByUs' | 'isInHandOver' | 'gap'> {
  const isInHandOver = paused === true && notes === NOTES.handOver;
  const [from, until] =
    GAP.exec(notes ?? '')
      ?.slice(1)
      .map(Date.parse) ?? [];
  return {
    isPausedByUs: isInHandOver || (paused === true && notes === NOTES.paused),
    isInHandOver: isInHandOver || undefined,
    gap: !paused && from && until ? { from, until } : undefined,
  };
}

/** Sets the note of a message in place, if one is given. */
export function withNote(message: temporal.api.schedule.v1.ISchedule, notes: string | undefined) {
  return notes === undefined
    ? message
    : Object.assign(message, { state: Object.assign(message.state ?? {}, { notes }) });
}
