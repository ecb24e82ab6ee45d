// What is particular to a Schedule. `kinds/owned` decides when each write is made.

import type { Harmless } from '../../../core/action.js';
import { addressOf, connectionAt } from '../../../core/context.js';
import { ledgerKey } from '../../../core/ledger.js';
import { areNamesakes, survey } from '../../owned/rows.js';
import { correcting, type Drift, type Sender, waitingToCreate } from '../../owned/sender.js';
import type { Found } from '../../owned/types.js';
import {
  type Context,
  type Item,
  type LiveSchedule,
  MAX_DELETES,
  type Read,
  type Schedule,
  type ScheduleAction,
  type ScheduleEntry,
  type ScheduleTypes,
} from '../types.js';
import { keptOnAdoption, whyNotAdopted } from './adoption.js';
import { changedFields, describeChange, isRedirecting, wantedOf } from './changes.js';
import { refusedAsDouble } from './doubles.js';
import { gapOf, mayRepeat, predecessorsOf, stopping, waitingForSuccessor } from './hand-over.js';
import { isSameJobAndTimes, jobHashOf, jobOf } from './job.js';
import { declares, fieldOf } from './kept.js';
import { firesAfter } from './times.js';
import { entriesOfTwins, waitingForTwin } from './twins.js';

const refOf = ({ connection, temporalNamespace: namespace, name }: Schedule) => ({ connection, namespace, name });

export const destinationOf = ({ connection, temporalNamespace: namespace, workflow }: Schedule) =>
  ({ connection, namespace, queue: workflow.taskQueue, queueType: 'workflow' }) as const;

export const ended = (name: string): Item => ({
  reason: 'schedule-ended',
  message: `Schedule ${name} has no time left at which to fire. Take it out of Git, or give it later times.`,
});

export const usedUp = (name: string): Item => ({
  reason: 'schedule-ended',
  message: `Schedule ${name} was limited to a number of actions, and fires no more. Take it out of Git. If you put it back once it is gone from Temporal, it is created without that limit.`,
});

export function compare(schedule: Schedule, live: LiveSchedule): Drift {
  const wanted = wantedOf(schedule, live);
  const fields = changedFields(wanted, live);
  return {
    differences: fields.map((field) => describeChange(field, live.settings, wanted)),
    redirects: isRedirecting(fields, wanted),
  };
}

function update(schedule: Schedule, live: LiveSchedule, isHeld: boolean): (ScheduleAction & Harmless) | undefined {
  const settings = wantedOf(schedule, live);
  const changed = changedFields(settings, live);
  // A pause never waits. The rest waits together, so that the Schedule is never half of one commit and half of another.
  const fields = changed.filter((field) => !isHeld || (field === 'paused' && settings.paused));
  const kept = live.kept.filter((part) => !declares(schedule, part) || (isHeld && changed.includes(fieldOf(part))));
  if (fields.length === 0 && kept.length === live.kept.length) return undefined;
  const { id, conflictToken, marks } = live;
  return { type: 'update-schedule', ...refOf(schedule), id, conflictToken, settings, fields, kept, marks };
}

/** A write that changes no setting. Like any other, it fills the Schedule's gap first. */
function touching(schedule: Schedule, { id, conflictToken, marks }: LiveSchedule, message: string): Item {
  const action = { type: 'mark-schedule', ...refOf(schedule), id, conflictToken, marks } as const;
  return { reason: 'schedule-hand-over', message, action };
}

function changes(context: Context, schedule: Schedule, { live }: Found<ScheduleTypes>): Item[] {
  const { name } = schedule;
  if (live.gap)
    return [touching(schedule, live, `Backfills the times that Schedule ${name} missed while it was renamed.`)];
  const drift = compare(schedule, live);
  const isStarting = live.settings.paused && !wantedOf(schedule, live).paused;
  const predecessors = isStarting ? predecessorsOf(owned, context, schedule) : [];
  const first = stopping(owned, context, schedule, predecessors);
  if (first) return [first];
  if (isStarting && mayRepeat(live, predecessors))
    return [touching(schedule, live, `Keeps Schedule ${name} from repeating a time that its old name has fired.`)];
  // Carrying on another's job sends no new work, and to wait for a rollout now would leave the job undone.
  const redirects = drift.redirects && !(predecessors.length > 0 && jobOf(live.settings) === jobOf(schedule));
  const gap = gapOf(live, predecessors);
  const withGap = (item: Item): Item =>
    gap && item.action?.type === 'update-schedule' && item.action.fields.includes('paused')
      ? { ...item, action: { ...item.action, gap } }
      : item;
  if (drift.differences.length > 0)
    return correcting(owned, context, schedule, live, { ...drift, redirects }).map(withGap);
  const action = live.kept.length > 0 ? update(schedule, live, false) : undefined;
  const message = `Records that Git now declares more of Schedule ${schedule.name}.`;
  return action ? [{ reason: 'schedule-mark', message, action }] : [];
}

export const owned: Sender<ScheduleTypes> = {
  table: 'schedules',
  type: 'schedule',
  noun: 'Schedule',
  limitField: 'schedules.maxDeletes',
  limits: ({ scheduleDeletion }) => scheduleDeletion ?? { maxDeletes: MAX_DELETES },
  specs: ({ schedules = [] }) => schedules,
  entries: ({ ledger }) => ledger.schedules,
  entryOf: ({ name, connection, temporalNamespace, policy }, intent) => ({
    name,
    server: addressOf(intent, connection),
    connection,
    temporalNamespace,
    policy,
  }),
  keyOf: ({ server, temporalNamespace, name }) => ledgerKey(server, temporalNamespace, name),
  readOf({ intent }, entry) {
    const connection = connectionAt(intent, entry.server, entry.connection);
    return connection === undefined
      ? undefined
      : { type: 'schedule', connection, namespace: entry.temporalNamespace, name: entry.name };
  },
  remember: (_, __, { entry, live }) => ({ ...entry, job: jobHashOf(live.settings) }),
  differences: (_, schedule, { live }) => compare(schedule, live).differences,
  destinationOf,
  update,
  whyNotAdopted,
  keptOnAdoption,
  whyNotCreated(context, schedule, entry, error) {
    const waiting = () => waitingToCreate(owned, context, schedule, error !== undefined);
    if (error !== undefined) return entry.identity ? undefined : waiting();
    // After a change of `hostPort`, the ledger has the limit under the old address.
    const isNamesake = (other: ScheduleEntry) => other.limited && areNamesakes(owned, other, entry);
    if (Object.values(owned.entries(context)).some(isNamesake)) return usedUp(schedule.name);
    if (firesAfter(schedule, context.now))
      return waiting() ?? waitingForTwin(context, schedule) ?? refusedAsDouble(context, schedule);
    const message = `Schedule ${schedule.name} is not created, because all its times are in the past. Correct them, or take it out of Git.`;
    return entry.identity ? ended(schedule.name) : { reason: 'schedule-never-fires', message };
  },
  whyNotWritten: (context, { entry, live }, isLeaving) =>
    isLeaving ? waitingForSuccessor(owned, context, entry, live) : undefined,
  hasEnded: (items) => items.some(({ reason }) => reason === 'schedule-ended'),
  create(context, schedule, marks) {
    const isRenamed =
      context.applying &&
      predecessorsOf(owned, context, schedule).length + entriesOfTwins(context, schedule).length > 0;
    const handOver = isRenamed && !schedule.paused && { settings: { ...schedule, paused: true }, isHandOver: true };
    return { type: 'create-schedule', ...refOf(schedule), settings: schedule, marks, ...handOver };
  },
  mark: (read, { id, conflictToken }, marks, isIdled) => ({
    ...(read as Read<'schedule'>),
    type: 'mark-schedule',
    id,
    conflictToken,
    marks,
    ...(isIdled && { paused: true }),
  }),
  changes,
  isReplaced(context, { entry, live }) {
    const entries = owned.entries(context);
    let [isElsewhere, isAwaitedHere] = [false, false];
    for (const [key, schedule] of survey(owned, context).specs) {
      if (schedule.temporalNamespace !== entry.temporalNamespace) continue;
      const isHere = addressOf(context.intent, schedule.connection) === entry.server;
      if (!entries[key]?.identity || entries[key].creation) isAwaitedHere ||= isHere;
      else if (isSameJobAndTimes(schedule, live)) {
        if (isHere) return true;
        isElsewhere = true;
      }
    }
    // Another address may be the same server. It may also have a job of its own, while the replacement here is still to come.
    return isElsewhere && !isAwaitedHere;
  },
  contents: (_, { live }) => ({ what: live.irreplaceable }),
  isWorking: ({ settings }) => !settings.paused,
  remove: (_, __, item) => ({
    ...item,
    message: `${item.message} The workflows that it has started go on.`,
    action: { ...(item.removes as Read<'schedule'>), type: 'delete-schedule', destructive: true as const },
  }),
};
