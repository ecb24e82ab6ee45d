import { unlessGone } from '../../../../clients/temporal/errors.js';
import { millis } from '../../../../clients/temporal/time.js';
import type { Scope } from '../../../../core/facts.js';
import { failedInARow } from './failures.js';
import type { Run, Whereabouts } from './run.js';

// A replay says nothing of a run's next step, and idle runs that wake together would all take it before any pass looks.
// A signal cannot be foreseen, but a timer and the end of an activity can.

/** A run's description does not list its timers, so this many of its last events are searched for them. */
const MOST_EVENTS = 200;

/** When an idle run is due to wake, if the old build `from` can be left to run it. An activity counts if it began within `soon`. */
export type WakeReader = (run: Run, at: Whereabouts, from: string, soon: number) => Promise<number | undefined>;

export function wakeReader(serverTime: (scope: Scope) => number): WakeReader {
  const streaks = new Map<string, Promise<number>>();
  return async (run, { type, attempt, activityAt }, from, soon) => {
    if (attempt > 0) return undefined;
    // The end of an activity that has already lasted long is no easier to foresee than a signal.
    const wakesAt = activityAt > serverTime(run.ref) - soon ? activityAt : await nextTimer(run).catch(unlessGone);
    if (wakesAt === undefined) return undefined;
    const key = JSON.stringify([run.ref.connection, run.ref.namespace, run.ref.deployment, from, type]);
    const failed = streaks.get(key) ?? failedInARow(run.connections, { ...run.ref, buildId: from }, type);
    streaks.set(key, failed);
    // Off a build that failed the last such workflow, the move is a rescue, and must not wait.
    return (await failed) > 0 ? undefined : wakesAt;
  };
}

async function nextTimer(run: Run): Promise<number | undefined> {
  const ended = new Set<string>();
  const times: number[] = [];
  let [events, hadTask] = [0, false];
  for await (const event of run.eventsFromLast()) {
    const { timerStartedEventAttributes: timer, workflowExecutionStartedEventAttributes: start } = event;
    const end = event.timerFiredEventAttributes ?? event.timerCanceledEventAttributes;
    if (end) ended.add(String(end.startedEventId));
    hadTask ||= Boolean(event.workflowTaskScheduledEventAttributes);
    // A cron workflow loses nothing lasting with one run, since the next one starts anyway.
    const backoff = hadTask || start?.cronSchedule ? undefined : start?.firstWorkflowTaskBackoff;
    const delay = ended.has(String(event.eventId)) ? undefined : (timer?.startToFireTimeout ?? backoff);
    if (delay) times.push((millis(event.eventTime) ?? 0) + (millis(delay) ?? 0));
    if (++events >= MOST_EVENTS) break;
  }
  return times.length > 0 ? Math.min(...times) : undefined;
}
