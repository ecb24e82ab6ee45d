// What Git would say of a Schedule that is on the server.

import { formatDuration, formatTime } from '../../core/duration.js';
import { type Fact, whyUnread } from '../../core/facts.js';
import { listed } from '../../core/words.js';
import type { Declarable } from '../owned/init.js';
import { writeExclusion } from './manifest/exclusions.js';
import { changedFields, wantedOf } from './plan/changes.js';
import { shortest } from './plan/month-end.js';
import { firesAfter } from './plan/times.js';
import { type LiveSchedule, type ScheduleFields, USUAL } from './types.js';

export function declarable(name: string, namespace: string, fact: Fact<LiveSchedule>): Declarable<ScheduleFields> {
  const place = { kind: 'TemporalSchedule', noun: 'Schedule', nameField: 'scheduleId', name, namespace };
  if (fact.state !== 'known') return { ...place, refusal: `it could not be read: ${whyUnread(fact)}` };
  const live = fact.value;
  return {
    ...place,
    owner: live.marks.owner,
    spec: scheduleSpec(name, namespace, live),
    refusal: live.opaque.length > 0 ? `a payload in ${listed(live.opaque)} is not plain JSON.` : undefined,
    whyNotAsRendered({ schedules: [wanted] = [] }) {
      if (!wanted) return undefined;
      const changed = changedFields(wantedOf(wanted, live), live);
      if (changed.length > 0) return `a manifest cannot say its ${listed(changed)} exactly.`;
      return firesAfter(wanted, Date.now()) ? undefined : 'it will never fire again.';
    },
  };
}

const span = (milliseconds?: number) => (milliseconds ? formatDuration(milliseconds) : undefined);
const time = (milliseconds?: number) => (milliseconds ? formatTime(milliseconds) : undefined);
const unless = <T>(usual: T, value: T | undefined) => (value === usual ? undefined : value);
const ifAny = <T extends object>(value: T | undefined) =>
  Object.values(value ?? {}).some((one) => one !== undefined) ? value : undefined;

/** A person's pause is not written, since Git would then pause the Schedule again when they end it. */
function scheduleSpec(id: string, temporalNamespace: string, { settings, isPausedByUs }: LiveSchedule) {
  const { workflow } = settings;
  const { timeouts, retry } = workflow;
  return {
    scheduleId: id,
    temporalNamespace,
    cron: ifAny(shortest(settings.cron)),
    intervals: ifAny(settings.intervals?.map(({ every, offset }) => ({ every: span(every), offset: span(offset) }))),
    exclude: ifAny(shortest(settings.exclude).map(writeExclusion)),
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
