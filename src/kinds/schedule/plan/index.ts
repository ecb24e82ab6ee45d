import type { Context } from '../../../core/context.js';
import { addressOf } from '../../../core/context.js';
import type { Read } from '../../../core/facts.js';
import type { Item } from '../../../core/item.js';
import type { KindPlanner } from '../../../core/kind.js';
import { ledgerKey, tableOf } from '../../../core/ledger.js';
import { currentEntry, editsOf, fatesOf, ownedLeaver, planOwned } from '../../../core/owned/index.js';
import { summariseOwned } from '../../../core/owned/summary.js';
import type { Drift, OwnedDecision, OwnedKind } from '../../../core/owned/types.js';
import { connectionTo, nameKeyOf } from '../../../core/owned/types.js';
import { SCHEDULE_REASONS } from '../reasons.js';
import type { ScheduleSummary } from '../summary.js';
import { type LiveSchedule, MAX_DELETES, type Schedule, type ScheduleEntry, USUAL } from '../types.js';
import { overwrittenBy, reviewAdoption, whyAnothers } from './adoption.js';
import { changedFields, describeChange, isRedirecting, wantedOf } from './changes.js';
import { declares, fieldOf } from './kept.js';
import { canEnd, firesAfter, showNextTimes } from './times.js';
import { troubleOf } from './trouble.js';

const refOf = ({ connection, temporalNamespace: namespace, name }: Schedule) => ({ connection, namespace, name });

const ended = (name: string): Item => ({
  reason: 'schedule-ended',
  message: `Schedule ${name} has no time left at which to fire. Take it out of Git, or give it later times.`,
});

const usedUp = (name: string): Item => ({
  reason: 'schedule-ended',
  message: `Schedule ${name} was limited to a number of actions, and fires no more. Take it out of Git. If you put it back once it is gone from Temporal, it is created without that limit.`,
});

export const owned: OwnedKind<Schedule, LiveSchedule, ScheduleEntry> = {
  type: 'schedule',
  noun: 'Schedule',
  limitField: 'schedules.maxDeletes',
  loss: 'The workflows that it has started go on.',
  maxDeletes: ({ scheduleDeletion }) => scheduleDeletion?.maxDeletes ?? MAX_DELETES,
  specs: ({ schedules = [] }) => schedules,
  entries: ({ ledger }) => tableOf(ledger, 'schedules'),
  entryOf: ({ name, connection, temporalNamespace, policy }, intent) => ({
    name,
    server: addressOf(intent, connection),
    connection,
    temporalNamespace,
    policy,
  }),
  keyOf: ({ server, temporalNamespace, name }) => ledgerKey(server, temporalNamespace, name),
  readOf({ intent }, entry) {
    const connection = connectionTo(intent, entry);
    return connection === undefined
      ? undefined
      : { type: 'schedule', connection, namespace: entry.temporalNamespace, name: entry.name };
  },
  destinationOf: ({ connection, temporalNamespace: namespace, workflow }) => ({
    connection,
    namespace,
    queue: workflow.taskQueue,
    queueType: 'workflow',
  }),
  compare(schedule, live) {
    const wanted = wantedOf(schedule, live);
    const fields = changedFields(wanted, live);
    return {
      differences: fields.map((field) => describeChange(field, live.settings, wanted)),
      redirects: isRedirecting(fields, wanted),
    };
  },
  whyNotCreated(context, schedule, entry) {
    // After a change of `hostPort`, the ledger has the limit under the old address.
    const isNamesake = (other: ScheduleEntry) => other.limited && nameKeyOf(owned, other) === nameKeyOf(owned, entry);
    if (Object.values(owned.entries(context)).some(isNamesake)) return usedUp(schedule.name);
    if (firesAfter(schedule, context.now)) return undefined;
    const message = `Schedule ${schedule.name} is not created, because all its times are in the past. Correct them, or take it out of Git.`;
    return entry.identity ? ended(schedule.name) : { reason: 'schedule-never-fires', message };
  },
  whyNotAdopted: (schedule, live) => (schedule.adopt ? undefined : whyAnothers(schedule, live)),
  create: (schedule, marks) => ({ type: 'create-schedule', ...refOf(schedule), settings: schedule, marks }),
  update(schedule, live, owner, isHeld) {
    const settings = wantedOf(schedule, live);
    const changed = changedFields(settings, live);
    // A pause never waits. The rest waits together, so that the Schedule is never half of one commit and half of another.
    const fields = changed.filter((field) => !isHeld || (field === 'paused' && settings.paused));
    // Our mark on another's job would let a later commit overwrite it with no annotation.
    if (isHeld && fields.length === 0 && live.owner === undefined && whyAnothers(schedule, live)) return undefined;
    const kept = live.kept.filter(
      (part) => !declares(schedule.workflow, part) || (isHeld && changed.includes(fieldOf(part))),
    );
    const isMarked = live.owner === owner && !live.hasMarkInPayload && kept.length === live.kept.length;
    if (fields.length === 0 && isMarked) return undefined;
    const { id, conflictToken } = live;
    const marks = { ...live.marks, owner };
    return { type: 'update-schedule', ...refOf(schedule), id, conflictToken, settings, fields, kept, marks };
  },
  remove: (read) => ({ ...(read as Read<'schedule'>), type: 'delete-schedule' }),
};

export const planner: KindPlanner<'schedules'> = {
  name: 'schedules',
  // The workflow that it starts may call an endpoint.
  dependsOn: ['namespaces', 'workers', 'nexusEndpoints'],
  reasons: SCHEDULE_REASONS,
  key: (schedule, intent) => owned.keyOf(owned.entryOf(schedule, intent)),
  entryFromBase: (schedule, base) => ({ ...owned.entryOf(schedule, base), owner: base.identity, assumed: true }),
  plan(context, row) {
    const inGit = context.teardown ? undefined : row.spec;
    const decision = decide(context, inGit, planOwned(owned, context, row.spec, currentEntry(owned, context, row)));
    const live = decision.fact?.state === 'known' ? decision.fact.value : undefined;
    const entry = live
      ? { ...decision.entry, limited: live.remainingActions !== undefined || undefined }
      : decision.entry;
    // Git's times say nothing of one that is another package's, or that has used up its actions and gone.
    const followsGit = !decision.isLeftAlone && (live || !entry.limited);
    // A plan that has not asked the server yet is made again before anyone sees it.
    const times =
      followsGit && decision.fact?.state !== 'unread' ? summariseTimes(context, inGit, live, decision.drift) : {};
    const ours = decision.isLeftAlone ? undefined : inGit;
    const end = inGit && live ? endOf(context, inGit, live) : [];
    const isWorking = ours && end.length === 0 && (live || decision.items.some(({ action }) => action));
    const overwrites = ours && live && overwrittenBy(ours, live, decision.entry);
    return {
      type: 'schedule',
      id: row.key,
      items: [
        ...decision.items,
        ...end,
        ...(isWorking ? troubleOf(context, ours, live, owned.destinationOf(ours)) : []),
      ],
      edits: editsOf('schedules', row, { ...decision, entry }),
      summary: { ...summariseOwned(context, row, decision), ...times, overwrites },
    };
  },
  asResident: ({ name, connection, temporalNamespace }) => ({
    label: `Schedule ${name}`,
    connection,
    namespace: temporalNamespace,
  }),
  asLeaver: (_, row) => ownedLeaver('schedules', owned.noun, row),
  blockersOf(context, { connection, namespace }) {
    const fact = connection === undefined ? undefined : context.look({ type: 'schedule-list', connection, namespace });
    if (connection === undefined || fact?.state !== 'known') return [];
    const [fateOf, server] = [fatesOf(owned, context), addressOf(context.intent, connection)];
    return fact.value.map(({ name }) => ({
      type: owned.type,
      noun: owned.noun,
      name,
      fate: fateOf(ledgerKey(server, namespace, name)),
      isWaivable: true,
    }));
  },
};

function decide(
  { intent }: Context,
  schedule: Schedule | undefined,
  decision: OwnedDecision<LiveSchedule, ScheduleEntry>,
): OwnedDecision<LiveSchedule, ScheduleEntry> {
  if (!schedule || decision.fact?.state !== 'known') return decision;
  const live = decision.fact.value;
  const isInSync = decision.items.some(({ reason }) => reason === 'schedule-in-sync');
  const action = isInSync ? owned.update(schedule, live, intent.identity, false) : undefined;
  if (!action) return reviewAdoption(schedule, live, decision);
  const message = `Brings the marks of Schedule ${schedule.name} up to date.`;
  return { ...decision, items: [{ reason: 'schedule-update', message, action }] };
}

function endOf({ now }: Context, schedule: Schedule, { remainingActions }: LiveSchedule): Item[] {
  if (remainingActions === 0) return [usedUp(schedule.name)];
  return canEnd(schedule) && !firesAfter(schedule, now) ? [ended(schedule.name)] : [];
}

function summariseTimes(
  { now, applying }: Context,
  schedule: Schedule | undefined,
  live: LiveSchedule | undefined,
  drift: Drift | undefined,
): Partial<ScheduleSummary> {
  const settings = schedule ?? live?.settings;
  if (!settings) return {};
  const summary = {
    workflowType: settings.workflow.type,
    taskQueue: settings.workflow.taskQueue,
    paused: live?.settings.paused,
    timeZone: settings.timeZone ?? USUAL.timeZone,
  };
  const isChanging = live && drift?.differences.length !== 0;
  // A sweep's report is stored and read later, when the times may have passed.
  if (applying && live && !isChanging) return summary;
  const next = schedule ? showNextTimes(schedule, now, live?.exclusions)?.slice(0, live?.remainingActions) : [];
  const before = isChanging
    ? showNextTimes(live.settings, now, live.exclusions)?.slice(0, live.remainingActions)
    : undefined;
  return { ...summary, next: schedule && next, nextBefore: before?.join() === next?.join() ? undefined : before };
}
