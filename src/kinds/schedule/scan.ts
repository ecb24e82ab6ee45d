import * as z from 'zod';
import { formatDuration, formatTime } from '../../core/duration.js';
import { type Fact, itemsIn, type Scope, whyUnread } from '../../core/facts.js';
import { textField } from '../../core/schema-fields.js';
import { listed } from '../../core/words.js';
import type { Declarable } from '../owned/init.js';
import { scannedOwnerField } from '../owned/summary.js';
import { writeExclusion } from './manifest/exclusions.js';
import { changedFields, wantedOf } from './plan/changes.js';
import { shortest } from './plan/month-end.js';
import { firesAfter } from './plan/times.js';
import { type Context, type LiveSchedule, type ScheduleFields, USUAL } from './types.js';

/** Public: part of what `scan -o json` prints. */
export const scannedScheduleSchema = z.object({
  id: textField('The Schedule’s ID.'),
  workflowType: textField('The workflow type that it starts.').optional(),
  taskQueue: textField('The task queue of that workflow.').optional(),
  paused: z.boolean().optional().describe('Whether it is paused.'),
  owner: scannedOwnerField,
  error: textField('Why it could not be described. Then only its ID is known.').optional(),
});

/** A namespace's Schedules. Only the `listing` is printed, because what `init` may declare holds users' payloads. */
export function scanSchedules({ look }: Pick<Context, 'look'>, scope: Scope) {
  const list = look({ type: 'schedule-list', ...scope });
  const found = itemsIn(list)
    .map(({ name: id }) => ({ id, fact: look({ type: 'schedule', ...scope, name: id }) }))
    // The list still has a Schedule for a moment after its delete.
    .filter(({ fact }) => fact.state !== 'absent');
  const schedules = found.map(({ id, fact }) => {
    if (fact.state !== 'known') return { id, error: whyUnread(fact) };
    const { workflow, paused } = fact.value.settings;
    return { id, workflowType: workflow.type, taskQueue: workflow.taskQueue, paused, owner: fact.value.marks.owner };
  });
  return {
    listing: list.state === 'failed' ? { schedulesError: list.error } : { schedules },
    declarable: found.map(({ id, fact }) => declarable(id, scope.namespace, fact)),
  };
}

// What Git would say of a Schedule that is on the server.

function declarable(name: string, namespace: string, fact: Fact<LiveSchedule>): Declarable<ScheduleFields> {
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
