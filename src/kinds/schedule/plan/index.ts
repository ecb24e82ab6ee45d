import { addressOf } from '../../../core/context.js';
import type { KindPlanner } from '../../../core/kind.js';
import { ledgerKey } from '../../../core/ledger.js';
import { editsOf, planOwned } from '../../owned/index.js';
import { specsByKey } from '../../owned/rows.js';
import { fateOf, leaverOf } from '../../owned/sender.js';
import { summariseOwned } from '../../owned/summary.js';
import { SCHEDULE_REASONS } from '../reasons.js';
import type { ScheduleSummary } from '../summary.js';
import {
  type Context,
  type Item,
  type LiveSchedule,
  type Schedule,
  type ScheduleEntry,
  type ScheduleTypes,
  USUAL,
} from '../types.js';
import { overwrittenBy } from './adoption.js';
import { marks } from './marked.js';
import { compare, destinationOf, ended, owned, usedUp } from './rules.js';
import { canEnd, firesAfter, showNextTimes } from './times.js';
import { troubleOf } from './trouble.js';
import { entriesOfTwins } from './twins.js';

export const planner: KindPlanner<ScheduleTypes> = {
  name: 'schedules',
  // The workflow that it starts may call an endpoint.
  dependsOn: ['namespaces', 'workers', 'nexusEndpoints'],
  reasons: SCHEDULE_REASONS,
  marks,
  key: (schedule, intent) => owned.keyOf(owned.entryOf(schedule, intent)),
  entryFromBase: (schedule, base) => ({ ...owned.entryOf(schedule, base), owner: base.identity, assumed: true }),
  discover: (context) => ({ keys: [...unrecordedTwins(context).keys()], notes: [] }),
  plan(context, given) {
    const row = given.spec || given.entry ? given : { ...given, entry: unrecordedTwins(context).get(given.key) };
    const inGit = context.teardown ? undefined : row.spec;
    const decision = planOwned(owned, context, row);
    if (!decision) return undefined;
    const { sighting } = decision;
    const live = sighting?.state === 'live' ? sighting.live : undefined;
    // Stored before the create, after which nothing would look for them again.
    const twins = (inGit && !row.entry?.identity ? entriesOfTwins(context, inGit) : []).map(
      (twin) => ({ table: 'schedules', key: owned.keyOf(twin), entry: twin }) as const,
    );
    const entry = live
      ? { ...decision.entry, limited: live.remainingActions !== undefined || undefined }
      : decision.entry;
    // Git's times say nothing of one that is another package's, or that has used up its actions and gone.
    const followsGit = !decision.isLeftAlone && (live || !entry.limited);
    const isUnread = sighting?.state === 'failed' && sighting.isUnread;
    const times = followsGit && !isUnread ? summariseTimes(context, inGit, live) : {};
    const ours = decision.isLeftAlone ? undefined : inGit;
    const end = inGit && live ? endOf(context, inGit, live) : [];
    const isWorking = ours && end.length === 0 && (live || decision.items.some(({ action }) => action));
    const overwrites = ours && live && overwrittenBy(ours, live, decision.entry);
    return {
      type: 'schedule',
      id: row.key,
      items: [...decision.items, ...end, ...(isWorking ? troubleOf(context, ours, live, destinationOf(ours)) : [])],
      edits: [...editsOf(owned, row, { ...decision, entry }), ...twins],
      summary: { ...summariseOwned(context, row, decision), ...times, overwrites },
    };
  },
  neighbours: {
    asLeaver: (_, { key, entry }) => entry && leaverOf(owned, key, entry),
    asResident: ({ name, connection, temporalNamespace }) => ({
      label: `Schedule ${name}`,
      connection,
      namespace: temporalNamespace,
    }),
    blockersOf(context, { connection, namespace }) {
      const fact =
        connection === undefined ? undefined : context.look({ type: 'schedule-list', connection, namespace });
      if (connection === undefined || fact?.state !== 'known') return [];
      const server = addressOf(context.intent, connection);
      return fact.value.map(({ name }) => ({
        type: owned.type,
        noun: owned.noun,
        name,
        fate: fateOf(owned, context, ledgerKey(server, namespace, name)),
        isWaivable: true,
      }));
    },
  },
};

/** A preview plans all its rows in one context, and looks only once. */
const twinsIn = new WeakMap<Context, Map<string, ScheduleEntry>>();

function unrecordedTwins(context: Context): Map<string, ScheduleEntry> {
  const known = twinsIn.get(context);
  if (known) return known;
  const entries = owned.entries(context);
  const fresh = [...specsByKey(owned, context.intent)].filter(([key]) => !entries[key]?.identity);
  const twins = new Map(
    fresh.flatMap(([, schedule]) => entriesOfTwins(context, schedule)).map((twin) => [owned.keyOf(twin), twin]),
  );
  twinsIn.set(context, twins);
  return twins;
}

function endOf({ now }: Context, schedule: Schedule, { remainingActions }: LiveSchedule): Item[] {
  if (remainingActions === 0) return [usedUp(schedule.name)];
  return canEnd(schedule) && !firesAfter(schedule, now) ? [ended(schedule.name)] : [];
}

function summariseTimes(
  { now, applying }: Context,
  schedule: Schedule | undefined,
  live: LiveSchedule | undefined,
): Partial<ScheduleSummary> {
  const settings = schedule ?? live?.settings;
  if (!settings) return {};
  const summary = {
    workflowType: settings.workflow.type,
    taskQueue: settings.workflow.taskQueue,
    paused: live?.settings.paused,
    timeZone: settings.timeZone ?? USUAL.timeZone,
  };
  const isChanging = live && (!schedule || compare(schedule, live).differences.length > 0);
  // A sweep's report is stored and read later, when the times may have passed.
  if (applying && live && !isChanging) return summary;
  const next = schedule ? showNextTimes(schedule, now, live?.exclusions)?.slice(0, live?.remainingActions) : [];
  const before = isChanging
    ? showNextTimes(live.settings, now, live.exclusions)?.slice(0, live.remainingActions)
    : undefined;
  return { ...summary, next: schedule && next, nextBefore: before?.join() === next?.join() ? undefined : before };
}
