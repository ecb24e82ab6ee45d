import proto from '@temporalio/proto';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { literal } from '../../../../clients/temporal/counts.js';
import { unlessGone } from '../../../../clients/temporal/errors.js';
import { millis } from '../../../../clients/temporal/time.js';
import { isCountable } from '../../../../core/names.js';
import { VERSION, versionLiteral } from '../../deployment/backend/counts.js';
import type { VersionRef } from '../../deployment/facts.js';
import type { Run, Whereabouts } from './run.js';

// A replay says nothing of a run's next step, and idle runs that wake together would all take it before any pass looks.
// A signal cannot be foreseen, but a timer and the end of an activity can.

const { WorkflowExecutionStatus: Status } = proto.temporal.api.enums.v1;

/** A run's description does not list its timers, so this many of its last events are searched for them. */
const MOST_EVENTS = 200;

/** When an idle run is due to wake, if that is within `soon` and the old build `from` can be left to run it. */
export type WakeReader = (run: Run, at: Whereabouts, from: string, soon: number) => Promise<number | undefined>;

export function wakeReader(now: () => number): WakeReader {
  const verdicts = new Map<string, Promise<boolean>>();
  return async (run, { type, attempt, activityAt }, from, soon) => {
    if (attempt > 0) return undefined;
    // The end of an activity that has already lasted long is no easier to foresee than a signal.
    const wakesAt = activityAt > now() - soon ? activityAt : await nextTimer(run).catch(unlessGone);
    if (wakesAt === undefined || wakesAt > now() + soon) return undefined;
    const key = JSON.stringify([run.ref.connection, run.ref.namespace, run.ref.deployment, from, type]);
    const isFailing = verdicts.get(key) ?? failedTheLast(run.connections, { ...run.ref, buildId: from }, type);
    verdicts.set(key, isFailing);
    return (await isFailing) ? undefined : wakesAt;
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

/** Whether the workflow of a type that ended last on a build failed. The move is then a rescue, and must not wait. */
async function failedTheLast(connections: Connections, build: VersionRef, type: string): Promise<boolean> {
  const ofType = isCountable(type) ? ` AND WorkflowType = ${literal(type)}` : '';
  const query = `${VERSION} = ${versionLiteral(build)}${ofType} AND ExecutionStatus IN ('Completed', 'ContinuedAsNew', 'Failed')`;
  const request = { namespace: build.namespace, query, pageSize: 1 };
  const page = await connections.call(build, (to) => to.workflowService.listWorkflowExecutions(request), 'visibility');
  return page.executions[0]?.status === Status.WORKFLOW_EXECUTION_STATUS_FAILED;
}
