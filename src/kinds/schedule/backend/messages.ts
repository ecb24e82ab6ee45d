// Between our settings and Temporal's Schedule message.

import proto, { type temporal } from '@temporalio/proto';
import { fromPayload, OPAQUE, toPayload } from '../../../clients/temporal/payloads.js';
import { millis } from '../../../clients/temporal/time.js';
import { SECOND } from '../../../core/duration.js';
import { GROUP } from '../../../core/labels.js';
import { type Calendar, calendarsOf, FIELDS, formatCron, inOrder, range, runsIn } from '../plan/cron.js';
import { partsOf } from '../plan/kept.js';
import { type Field, type LiveSchedule, OVERLAPS, type Part, type Settings, USUAL } from '../types.js';
import { irreplaceableOf } from './irreplaceable.js';
import { areExclusionsFromGit, canMatch, exclusionsOf, keptIn, MEMO, marksOf } from './marks.js';
import { decodeNote, NOTES } from './notes.js';

type Message = temporal.api.schedule.v1.ISchedule;
type Payload = temporal.api.common.v1.IPayload;
type Payloads = Record<string, Payload>;

/** Stands for an encoded payload in settings. It is never sent. */
const ENCODED = { [`${GROUP}/encoded`]: true };

const parts = (milliseconds: number) => ({
  seconds: Math.floor(milliseconds / SECOND),
  nanos: (milliseconds % SECOND) * 1e6,
});
const span = (milliseconds?: number) =>
  milliseconds ? proto.google.protobuf.Duration.fromObject(parts(milliseconds)) : null;
export const stamp = (time?: number) => (time ? proto.google.protobuf.Timestamp.fromObject(parts(time)) : null);

function toPayloads(values: Readonly<Record<string, unknown>> = {}): Payloads {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, toPayload(value)]));
}

function structured(calendar: Calendar): temporal.api.schedule.v1.IStructuredCalendarSpec {
  const rangesOf = (values: readonly number[]) => runsIn(values).map(([start, end]) => ({ start, end, step: 1 }));
  return Object.fromEntries(FIELDS.map(({ name }) => [name, rangesOf(calendar[name])]));
}

/** Sets some fields of a message in place, so that all else, and what our protos do not know, is sent back as it came. */
export function setFields(
  message: Message,
  settings: Settings,
  fields: readonly Field[],
  kept: readonly Part[] = [],
): Message {
  message.spec ??= {};
  message.policies ??= {};
  message.state ??= {};
  message.action ??= {};
  message.action.startWorkflow ??= {};
  const { spec, policies, state } = message;
  const start = message.action.startWorkflow;
  const { workflow } = settings;
  const { timeouts, retry } = workflow;
  const payloadsOf = (field: 'memo' | 'searchAttributes', present: Payloads | null | undefined) => ({
    ...toPayloads(workflow[field]),
    ...Object.fromEntries(Object.entries(present ?? {}).filter(([key]) => kept.includes(`workflow.${field}.${key}`))),
  });

  const changes: Record<Field, () => readonly [target: object, values: object]> = {
    cron: () => [spec, { structuredCalendar: [], calendar: [], cronString: settings.cron ?? [] }],
    intervals: () => [
      spec,
      {
        interval: (settings.intervals ?? []).map(({ every, offset }) => ({
          interval: span(every),
          phase: span(offset),
        })),
      },
    ],
    // This drops the marks, which every write then sets.
    exclude: () => [
      spec,
      { excludeCalendar: [], excludeStructuredCalendar: calendarsOf(settings.exclude).map(structured) },
    ],
    timeZone: () => [spec, { timezoneName: settings.timeZone ?? '', timezoneData: null }],
    jitter: () => [spec, { jitter: span(settings.jitter) }],
    startAt: () => [spec, { startTime: stamp(settings.startAt) }],
    endAt: () => [spec, { endTime: stamp(settings.endAt) }],
    overlap: () => [policies, { overlapPolicy: OVERLAPS.indexOf(settings.overlap ?? USUAL.overlap) + 1 }],
    catchupWindow: () => [policies, { catchupWindow: span(settings.catchupWindow ?? USUAL.catchupWindow) }],
    pauseOnFailure: () => [policies, { pauseOnFailure: settings.pauseOnFailure ?? false }],
    paused: () => [state, { paused: settings.paused ?? false, notes: settings.paused ? NOTES.paused : '' }],
    'workflow.type': () => [start, { workflowType: { name: workflow.type } }],
    'workflow.taskQueue': () => [start, { taskQueue: { name: workflow.taskQueue } }],
    'workflow.id': () => [start, { workflowId: workflow.id }],
    'workflow.input': () => [start, { input: workflow.input ? { payloads: workflow.input.map(toPayload) } : null }],
    'workflow.timeouts': () => [
      start,
      {
        workflowExecutionTimeout: span(timeouts?.execution),
        workflowRunTimeout: span(timeouts?.run),
        workflowTaskTimeout: span(timeouts?.task),
      },
    ],
    'workflow.retry': () => [
      start,
      {
        retryPolicy: retry
          ? { ...retry, initialInterval: span(retry.initialInterval), maximumInterval: span(retry.maximumInterval) }
          : null,
      },
    ],
    'workflow.memo': () => [start, { memo: workflow.memo ? { fields: payloadsOf('memo', start.memo?.fields) } : null }],
    'workflow.searchAttributes': () => [
      start,
      {
        searchAttributes: workflow.searchAttributes
          ? { indexedFields: payloadsOf('searchAttributes', start.searchAttributes?.indexedFields) }
          : null,
      },
    ],
  };
  for (const field of fields) Object.assign(...changes[field]());
  return message;
}

function expressionsOf(
  calendars: readonly temporal.api.schedule.v1.IStructuredCalendarSpec[] | null | undefined,
): string[] {
  return (calendars ?? []).filter(canMatch).map((calendar) => {
    const fields = FIELDS.map(({ name }) => {
      const values = (calendar[name] ?? []).flatMap(({ start, end, step }) =>
        range(start ?? 0, Math.max(start ?? 0, end ?? 0), step || 1),
      );
      return [name, inOrder(values)] as const;
    });
    return formatCron(Object.fromEntries(fields) as unknown as Calendar);
  });
}

export function decodeSchedule(
  answer: temporal.api.workflowservice.v1.IDescribeScheduleResponse,
  name?: string,
): LiveSchedule {
  const { spec, action, policies, state } = answer.schedule ?? {};
  const createdAt = millis(answer.info?.createTime);
  if (createdAt === undefined) throw new Error('Temporal did not say when the Schedule was created.');
  const start = action?.startWorkflow ?? {};
  const { [MEMO.owner]: mark, ...memo } = start.memo?.fields ?? {};
  const retry = start.retryPolicy;
  const opaque = new Set<Field>();
  const encoded = new Set<string>();
  const valueIn = (field: Field, part: string) => (payload: Payload) => {
    const value = fromPayload(payload);
    if (value !== OPAQUE) return value;
    opaque.add(field);
    encoded.add(part);
    return ENCODED;
  };
  const valuesIn = (field: Field, payloads: Payloads) =>
    Object.fromEntries(
      Object.entries(payloads).map(([key, payload]) => [key, valueIn(field, `${field}.${key}`)(payload)]),
    );
  const exclude = expressionsOf(exclusionsOf(spec));
  const settings: Settings = {
    cron: expressionsOf(spec?.structuredCalendar),
    intervals: (spec?.interval ?? []).map(({ interval, phase }) => ({
      every: millis(interval) ?? SECOND,
      offset: millis(phase),
    })),
    exclude: exclude.length > 0 ? exclude : undefined,
    timeZone: spec?.timezoneName || undefined,
    jitter: millis(spec?.jitter),
    startAt: millis(spec?.startTime),
    endAt: millis(spec?.endTime),
    overlap: OVERLAPS[(policies?.overlapPolicy ?? 0) - 1],
    catchupWindow: millis(policies?.catchupWindow),
    pauseOnFailure: policies?.pauseOnFailure ?? false,
    paused: state?.paused ?? false,
    workflow: {
      type: start.workflowType?.name ?? '',
      taskQueue: start.taskQueue?.name ?? '',
      id: start.workflowId || undefined,
      input: (start.input?.payloads ?? []).map(valueIn('workflow.input', 'workflow.input')),
      timeouts: {
        execution: millis(start.workflowExecutionTimeout),
        run: millis(start.workflowRunTimeout),
        task: millis(start.workflowTaskTimeout),
      },
      retry: retry
        ? {
            initialInterval: millis(retry.initialInterval),
            backoffCoefficient: retry.backoffCoefficient || undefined,
            maximumInterval: millis(retry.maximumInterval),
            maximumAttempts: retry.maximumAttempts || undefined,
            nonRetryableErrorTypes: retry.nonRetryableErrorTypes ?? [],
          }
        : undefined,
      memo: valuesIn('workflow.memo', memo),
      searchAttributes: valuesIn('workflow.searchAttributes', start.searchAttributes?.indexedFields ?? {}),
    },
  };
  const { marks, isFirstMark } = marksOf(spec, answer.memo, start.memo);
  const recorded = keptIn(spec) ?? (marks.owner === undefined ? undefined : []);
  const kept = partsOf(settings, name).filter((part) =>
    part === 'exclude' ? !areExclusionsFromGit(spec) : encoded.has(part) || (recorded?.includes(part) ?? true),
  );
  const live = {
    // To the nanosecond, because one pass can create namesakes on two servers within a millisecond.
    id: `${new Date(createdAt).toISOString().slice(0, 19)}.${`${answer.info?.createTime?.nanos ?? 0}`.padStart(9, '0')}Z`,
    marks,
    isFirstMark,
    hasMarkInPayload: mark ? (true as const) : undefined,
    conflictToken: Buffer.from(answer.conflictToken ?? []).toString('base64'),
    settings,
    opaque: [...opaque],
    kept,
    remainingActions: state?.limitedActions ? Number(state.remainingActions ?? 0) : undefined,
    upcoming: answer.info?.futureActionTimes?.flatMap((time) => millis(time) ?? []),
    ...decodeNote(state ?? {}),
    ...runsOf(answer.info ?? {}, createdAt),
  };
  return { ...live, irreplaceable: irreplaceableOf(answer, live) };
}

function runsOf(
  { updateTime, recentActions, runningWorkflows }: temporal.api.schedule.v1.IScheduleInfo,
  createdAt: number,
) {
  const changedAt = millis(updateTime) ?? createdAt;
  const recent = (recentActions ?? []).map(({ actualTime, startWorkflowResult, startWorkflowStatus }) => ({
    workflowId: startWorkflowResult?.workflowId,
    startedAt: millis(actualTime),
    isCompleted:
      startWorkflowStatus === proto.temporal.api.enums.v1.WorkflowExecutionStatus.WORKFLOW_EXECUTION_STATUS_COMPLETED,
  }));
  const fired = (recentActions ?? []).flatMap(({ scheduleTime }) => millis(scheduleTime) ?? []);
  return {
    createdAt,
    firedAt: fired.length > 0 ? Math.max(...fired) : undefined,
    changedAt,
    running: (runningWorkflows ?? []).map(({ workflowId }) => ({
      workflowId: workflowId ?? '',
      startedAt: recent.findLast((run) => run.workflowId === workflowId)?.startedAt,
    })),
    hasCompletedRun: recent.some(({ isCompleted, startedAt = 0 }) => isCompleted && startedAt >= changedAt),
  };
}
