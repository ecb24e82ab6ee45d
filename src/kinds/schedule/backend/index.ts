import { randomUUID } from 'node:crypto';
import { status } from '@grpc/grpc-js';
import { factOf, hasCode, unlessGone } from '../../../clients/temporal/errors.js';
import { schedulePages } from '../../../clients/temporal/feeds.js';
import { canonicalJson, sortedBy } from '../../../core/canonical.js';
import type { Fact, Scope } from '../../../core/facts.js';
import { shortHash } from '../../../core/hash.js';
import { type Backend, ConflictError } from '../../../core/ports.js';
import type { Clients } from '../../kind.js';
import { ALL_FIELDS, changedFields } from '../plan/changes.js';
import { nextTimes } from '../plan/times.js';
import {
  type Field,
  type Gap,
  type ListedSchedule,
  type LiveSchedule,
  OVERLAPS,
  type Part,
  type Read,
  type ScheduleAction,
  type ScheduleReads,
  type Settings,
  USUAL,
} from '../types.js';
import { marksOf, setMarks } from './marks.js';
import { decodeSchedule, setFields, stamp } from './messages.js';
import { onceAttributesAreKnown } from './new-attributes.js';
import { NOTES, noteOfGap, withNote } from './notes.js';
import { readQueue, readRun } from './work.js';

const IDENTITY = 'temporal-gitops';

type Action<T> = Extract<ScheduleAction, { type: T }>;

interface Edit {
  readonly settings: Settings;
  readonly fields: readonly Field[];
  readonly kept: readonly Part[];
}

function pauseEdit({ settings, kept }: LiveSchedule, paused: true | undefined): Edit {
  return { settings: { ...settings, paused }, fields: paused && !settings.paused ? ['paused'] : [], kept };
}

function noteOf(action: Action<'create-schedule' | 'update-schedule' | 'mark-schedule'>): string | undefined {
  if (action.type === 'update-schedule') return action.gap && noteOfGap(action.gap);
  return action.isHandOver ? NOTES.handOver : undefined;
}

/** A Schedule that starts leaves out a time before then that jitter puts off until later, though never as far as the next. */
function endOfGap({ until }: Gap, { changedAt, settings }: LiveSchedule): number {
  const upcoming = nextTimes(settings, changedAt, 1);
  if (!upcoming) return Math.max(until, changedAt);
  const [next = Number.POSITIVE_INFINITY] = upcoming;
  return Math.max(until, Math.min(changedAt + (settings.jitter ?? 0), next - 1));
}

export function scheduleBackend({
  temporal: connections,
}: Clients): Backend<Read<keyof ScheduleReads>, ScheduleAction> {
  function describe(ref: Scope & { readonly name: string }) {
    return connections.call(ref, (to) =>
      to.workflowService.describeSchedule({ namespace: ref.namespace, scheduleId: ref.name }),
    );
  }

  async function list(scope: Scope): Promise<ListedSchedule[]> {
    const found = new Map<string, ListedSchedule>();
    for await (const { schedules } of schedulePages(connections, scope)) {
      for (const { scheduleId, info, memo } of schedules) {
        const [name, workflowType] = [scheduleId ?? '', info?.workflowType?.name ?? ''];
        found.set(name, { name, workflowType, marks: marksOf(info?.spec, memo).marks });
      }
    }
    return sortedBy(found.values(), ({ name }) => name);
  }

  /** Each write has a new request ID: the server takes one that it has seen for done, even after a delete. */
  const common = ({ namespace, name }: ScheduleAction) => ({ namespace, scheduleId: name, requestId: randomUUID() });

  async function create(action: Action<'create-schedule'>): Promise<void> {
    const { name, settings, marks } = action;
    const workflow = { ...settings.workflow, id: settings.workflow.id ?? name };
    const request = {
      ...common(action),
      identity: marks.owner ?? IDENTITY,
      schedule: withNote(setMarks(setFields({}, { ...settings, workflow }, ALL_FIELDS), marks, []), noteOf(action)),
    };
    await onceAttributesAreKnown(connections, action, () =>
      connections.call(action, (to) => to.workflowService.createSchedule(request)),
    ).catch((error: unknown) => {
      throw hasCode(error, status.ALREADY_EXISTS) ? new ConflictError(error.message) : error;
    });
  }

  /** The gap ends at the Schedule's last update, which is the one that started it. So this comes before any other. */
  async function fillGap(action: ScheduleAction, live: LiveSchedule): Promise<void> {
    const { id, gap, changedAt, settings } = live;
    if (!gap) return;
    const { overlap, catchupWindow = USUAL.catchupWindow } = settings;
    const backfill = {
      startTime: stamp(Math.max(gap.from, changedAt - catchupWindow)),
      endTime: stamp(endOfGap(gap, live)),
      // The times come all at once, so any other policy would drop or cut short all but one.
      overlapPolicy: OVERLAPS.indexOf(overlap === 'AllowAll' ? overlap : 'BufferAll') + 1,
    };
    const request = {
      ...common(action),
      // Two Jobs that find the same gap fill it once.
      requestId: shortHash(canonicalJson([action.name, id, changedAt]), 16),
      identity: IDENTITY,
      patch: { backfillRequest: [backfill], unpause: NOTES.tookOver },
    };
    await connections.call(action, (to) => to.workflowService.patchSchedule(request));
  }

  async function replace(
    action: Action<'update-schedule' | 'mark-schedule'>,
    { conflictToken, schedule }: Pick<Awaited<ReturnType<typeof describe>>, 'conflictToken' | 'schedule'>,
  ): Promise<void> {
    const request = {
      ...common(action),
      identity: action.marks.owner ?? IDENTITY,
      conflictToken,
      schedule: schedule ?? {},
    };
    await onceAttributesAreKnown(connections, action, () =>
      connections.call(action, (to) => to.workflowService.updateSchedule(request)),
    ).catch((error: unknown) => {
      throw hasCode(error, status.FAILED_PRECONDITION) ? new ConflictError(error.message) : error;
    });
  }

  /** An update replaces the whole Schedule, so it starts from a describe. A stale token can get OK, so it ends with one. */
  async function update(action: Action<'update-schedule' | 'mark-schedule'>): Promise<void> {
    const { name, marks } = action;
    const changed = new ConflictError(`Schedule ${name} changed after it was read.`);
    let described = await describe(action);
    const before = decodeSchedule(described, name);
    if (before.id !== action.id || before.conflictToken !== action.conflictToken) throw changed;
    if (before.gap) {
      await fillGap(action, before);
      described = await describe(action);
    }
    const { settings, fields, kept } = action.type === 'mark-schedule' ? pauseEdit(before, action.paused) : action;
    const edited = setMarks(setFields(described.schedule ?? {}, settings, fields, kept), marks, kept);
    await replace(action, { conflictToken: described.conflictToken, schedule: withNote(edited, noteOf(action)) });
    const after = decodeSchedule(await describe(action), name);
    const isMarked =
      !after.hasMarkInPayload &&
      canonicalJson([after.marks, after.kept.toSorted()]) === canonicalJson([marks, kept.toSorted()]);
    if (!isMarked || changedFields(settings, after).some((field) => fields.includes(field))) {
      throw new ConflictError(`The server accepted the update of Schedule ${name}, but did not apply it.`);
    }
    await fillGap(action, after);
    // The scheduler caches a backfilled time that jitter put off, and tries it again with the next one. Temporal refuses
    // the repeat, but the overlap policy has dropped the next one for it by then. Any update empties that cache.
    if (after.gap && after.settings.jitter) await replace(action, await describe(action));
  }

  async function remove(action: Action<'delete-schedule'>): Promise<void> {
    const request = { namespace: action.namespace, scheduleId: action.name, identity: IDENTITY };
    await connections.call(action, (to) => to.workflowService.deleteSchedule(request)).catch(unlessGone);
  }

  return {
    read(read): Promise<Fact<ScheduleReads[keyof ScheduleReads]['gives']>> {
      switch (read.type) {
        case 'schedule':
          return factOf(async () => decodeSchedule(await describe(read), read.name));
        case 'schedule-list':
          return factOf(() => list(read));
        case 'schedule-queue':
          return factOf(() => readQueue(connections, read));
        case 'schedule-run':
          return readRun(connections, read);
      }
    },
    write(action) {
      switch (action.type) {
        case 'create-schedule':
          return create(action);
        case 'update-schedule':
        case 'mark-schedule':
          return update(action);
        case 'delete-schedule':
          return remove(action);
      }
    },
  };
}
