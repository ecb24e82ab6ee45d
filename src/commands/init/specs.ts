// What Git would say of a Schedule or a Nexus endpoint that is on the server.
import { formatDuration, formatTime } from '../../core/duration.js';
import type { LiveEndpoint } from '../../kinds/nexus-endpoint/types.js';
import { type LiveSchedule, USUAL } from '../../kinds/schedule/types.js';

const span = (milliseconds?: number) => (milliseconds ? formatDuration(milliseconds) : undefined);
const time = (milliseconds?: number) => (milliseconds ? formatTime(milliseconds) : undefined);
const unless = <T>(usual: T, value: T | undefined) => (value === usual ? undefined : value);
const ifAny = <T extends object>(value: T | undefined) =>
  Object.values(value ?? {}).some((one) => one !== undefined) ? value : undefined;

/** A person's pause is not written, since Git would then pause the Schedule again when they end it. */
export function scheduleSpec(id: string, temporalNamespace: string, { settings, isPausedByUs }: LiveSchedule) {
  const { workflow } = settings;
  const { timeouts, retry } = workflow;
  return {
    scheduleId: id,
    temporalNamespace,
    cron: ifAny(settings.cron),
    intervals: ifAny(settings.intervals?.map(({ every, offset }) => ({ every: span(every), offset: span(offset) }))),
    timeZone: unless<string>(USUAL.timeZone, settings.timeZone),
    jitter: span(settings.jitter),
    startAt: time(settings.startAt),
    endAt: time(settings.endAt),
    overlap: unless<string>(USUAL.overlap, settings.overlap),
    catchupWindow: span(unless(USUAL.catchupWindow, settings.catchupWindow)),
    pauseOnFailure: settings.pauseOnFailure || undefined,
    paused: isPausedByUs || undefined,
    workflow: {
      type: workflow.type,
      taskQueue: workflow.taskQueue,
      id: unless(id, workflow.id),
      input: ifAny(workflow.input),
      timeouts: ifAny({ execution: span(timeouts?.execution), run: span(timeouts?.run), task: span(timeouts?.task) }),
      retry: retry && {
        ...retry,
        initialInterval: span(retry.initialInterval),
        maximumInterval: span(retry.maximumInterval),
        nonRetryableErrorTypes: ifAny(retry.nonRetryableErrorTypes),
      },
      memo: ifAny(workflow.memo),
      searchAttributes: ifAny(workflow.searchAttributes),
    },
  };
}

export function endpointSpec(temporalNamespace: string, { name, target, description }: LiveEndpoint) {
  return { name, target: { temporalNamespace, taskQueue: target?.taskQueue }, description: description || undefined };
}
