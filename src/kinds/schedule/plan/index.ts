import { addressOf } from '../../../core/context.js';
import { formatTime } from '../../../core/duration.js';
import { itemsIn } from '../../../core/facts.js';
import type { KindPlanner } from '../../../core/kind.js';
import { ledgerKey } from '../../../core/ledger.js';
import { memoized } from '../../../core/memo.js';
import type { Home } from '../../../core/neighbours.js';
import { editsOf, planOwned } from '../../owned/index.js';
import { ifMarked } from '../../owned/marks.js';
import { survey } from '../../owned/rows.js';
import { fateOf, partsOf } from '../../owned/sender.js';
import { summariseOwned } from '../../owned/summary.js';
import { SCHEDULE_REASONS } from '../reasons.js';
import type { ScheduleSummary } from '../summary.js';
import { type Context, type Item, type LiveSchedule, type Schedule, type ScheduleTypes, USUAL } from '../types.js';
import { overwrittenBy } from './adoption.js';
import { wantedOf } from './changes.js';
import { compare, destinationOf, ended, owned, usedUp } from './rules.js';
import { canEnd, firesAfter, showNextTimes } from './times.js';
import { troubleOf } from './trouble.js';
import { entriesOfTwins } from './twins.js';

export const planner: KindPlanner<ScheduleTypes> = {
  ...partsOf(owned).planner,
  // The workflow that it starts may call an endpoint.
  dependsOn: ['namespaces', 'workers', 'nexusEndpoints'],
  reasons: SCHEDULE_REASONS,
  marks: {
    homeOf: ({ connection, temporalNamespace }) => ({ connection, namespace: temporalNamespace }),
    markedIn: (context, home) =>
      listIn(context, home).flatMap(({ key, name, marks }) =>
        ifMarked(context.intent.identity, key, `Schedule ${name} in ${home.namespace}`, marks),
      ),
  },
  discover: (context) => ({ keys: [...unrecordedTwins(context).keys()], notes: [] }),
  plan(context, given) {
    const row = given.spec || given.entry ? given : { ...given, entry: unrecordedTwins(context).get(given.key) };
    const inGit = context.teardown ? undefined : row.spec;
    const decision = planOwned(owned, context, row);
    if (!decision) return undefined;
    const { sighting } = decision;
    const live = sighting?.state === 'live' ? sighting.live : undefined;
    // Stored before the create, after which nothing would look for them again. An old ledger may know an earlier namesake.
    const isNew = !row.entry?.identity || sighting?.state === 'missing';
    const twins = (inGit && isNew ? entriesOfTwins(context, inGit) : []).map(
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
    // It goes with its namespace, whose server may never answer for it again. So our delete of that forgets it.
    asLeaver(_, { key, entry }) {
      if (!entry) return undefined;
      const { name, server, connection = '', temporalNamespace } = entry;
      const namespaceDeleted = { table: 'schedules', key } as const;
      return {
        label: `Schedule ${name}`,
        server,
        connection,
        temporalNamespace,
        namespaceDeleted,
        inUseUntil: () => undefined,
      };
    },
    asResident: (schedule) => ({
      ...partsOf(owned).asResident(schedule),
      startsOn: schedule.paused ? undefined : schedule.workflow.taskQueue,
    }),
    blockersOf: (context, home) =>
      listIn(context, home).map(({ key, name }) => ({
        type: owned.type,
        noun: owned.noun,
        name,
        fate: fateOf(owned, context, key),
        isWaivable: true,
      })),
  },
};

function listIn({ intent, look }: Context, { connection, namespace }: Home) {
  if (connection === undefined) return [];
  const list = itemsIn(look({ type: 'schedule-list', connection, namespace }));
  return list.map((one) => ({ ...one, key: ledgerKey(addressOf(intent, connection), namespace, one.name) }));
}

/** A preview plans all its rows in one context, and looks only once. */
const unrecordedTwins = memoized((context: Context) => {
  const fresh = [...survey(owned, context).specs].filter(([key]) => !context.ledger.schedules[key]?.identity);
  const twins = fresh.flatMap(([, schedule]) => entriesOfTwins(context, schedule));
  return new Map(twins.map((twin) => [owned.keyOf(twin), twin]));
});

function endOf({ now }: Context, schedule: Schedule, { remainingActions }: LiveSchedule): Item[] {
  if (remainingActions === 0) return [usedUp(schedule.name)];
  return canEnd(schedule) && !firesAfter(schedule, now) ? [ended(schedule.name)] : [];
}

function summariseTimes(
  { now, applying }: Context,
  schedule: Schedule | undefined,
  live: LiveSchedule | undefined,
): Partial<ScheduleSummary> {
  const settings = schedule && live ? wantedOf(schedule, live) : (schedule ?? live?.settings);
  if (!settings) return {};
  const summary = {
    workflowType: settings.workflow.type,
    taskQueue: settings.workflow.taskQueue,
    paused: live?.settings.paused,
    timeZone: settings.timeZone ?? USUAL.timeZone,
  };
  const isChanging = live && (!schedule || compare(schedule, live).differences.length > 0);
  // A sweep's report is stored and read later, when the times may have passed. So `status` does not print these.
  if (applying && live && !isChanging) return { ...summary, upcoming: live.upcoming?.slice(0, 5).map(formatTime) };
  const next = schedule ? showNextTimes(settings, now)?.slice(0, live?.remainingActions) : [];
  const before = isChanging ? showNextTimes(live.settings, now)?.slice(0, live.remainingActions) : undefined;
  return { ...summary, next: schedule && next, nextBefore: before?.join() === next?.join() ? undefined : before };
}
