import type { temporal } from '@temporalio/proto';
import { millis } from '../../../../clients/temporal/time.js';

/** The activities that were scheduled among some events, and that completed, failed or timed out. It keeps no payload. */
export function endedActivitiesIn(events: readonly temporal.api.history.v1.IHistoryEvent[]) {
  const byId = new Map(events.map((event) => [String(event.eventId), event]));
  return events.flatMap((event) => {
    const failed = event.activityTaskFailedEventAttributes ?? event.activityTaskTimedOutEventAttributes;
    const end = event.activityTaskCompletedEventAttributes ?? failed;
    const [scheduled, started] = [end?.scheduledEventId, end?.startedEventId].map((id) => byId.get(String(id)));
    const [from, to] = [millis(scheduled?.eventTime), millis(event.eventTime)];
    if (from === undefined || to === undefined) return [];
    const { activityType, taskQueue } = scheduled?.activityTaskScheduledEventAttributes ?? {};
    return {
      from,
      to,
      type: activityType?.name ?? '',
      queue: taskQueue?.name ?? '',
      hasFailed: Boolean(failed),
      // These are of its last attempt, if a worker took one. A history names a worker only by its identity.
      startedAt: millis(started?.eventTime),
      identity: started?.activityTaskStartedEventAttributes?.identity ?? '',
    };
  });
}
