// A Schedule that is renamed while the ledger is lost or old leaves no entry behind to say that it has left Git. It is found
// by its marks, as a twin: it has this package's identity, Git does not declare it, and it does the job of one that is new.
import { addressOf } from '../../../core/context.js';
import { ledgerKey } from '../../../core/ledger.js';
import { memoized } from '../../../core/memo.js';
import { describeClaimed, standingOf } from '../../../core/tenure.js';
import { decodeMarks } from '../../owned/marks.js';
import type { Context, Item, ListedSchedule, LiveSchedule, Schedule, ScheduleEntry } from '../types.js';
import { jobOf } from './job.js';

/** Every new Schedule asks, so each list is searched once. */
const undeclaredIn = memoized((list: readonly ListedSchedule[], { intent }: Context, namespace: string) => {
  const declared = new Set(
    intent.schedules?.filter((one) => one.temporalNamespace === namespace).map(({ name }) => name),
  );
  return list.filter(
    ({ name, marks }) =>
      !declared.has(name) && marks.owner === intent.identity && decodeMarks(marks).terms?.policy === 'delete',
  );
});

/** Gives the error if it cannot be told. Those that this installation holds and has an entry for are no news. */
function twinsOf(context: Context, schedule: Schedule): { name: string; live: LiveSchedule }[] | string {
  if (context.installation === undefined || context.teardown || context.command) return [];
  const { connection, temporalNamespace: namespace } = schedule;
  const list = context.look({ type: 'schedule-list', connection, namespace });
  if (list.state !== 'known') return list.state === 'failed' ? list.error : [];
  const undeclared = undeclaredIn(list.value, context, namespace);
  const [server, entries] = [addressOf(context.intent, connection), context.ledger.schedules];
  const isNews = ({ name, marks }: ListedSchedule) =>
    !entries[ledgerKey(server, namespace, name)]?.identity ||
    decodeMarks(marks).tenure.holder?.installation !== context.installation;
  const twins = [];
  for (const { name } of undeclared.filter((one) => one.workflowType === schedule.workflow.type && isNews(one))) {
    const fact = context.look({ type: 'schedule', connection, namespace, name });
    if (fact.state === 'failed') return fact.error;
    if (fact.state === 'known' && jobOf(fact.value.settings) === jobOf(schedule))
      twins.push({ name, live: fact.value });
  }
  return twins;
}

/** Entries for the twins that the ledger would not remove, as if Git had declared them until now. */
export function entriesOfTwins(context: Context, schedule: Schedule): ScheduleEntry[] {
  const twins = twinsOf(context, schedule);
  const { connection, temporalNamespace } = schedule;
  const server = addressOf(context.intent, connection);
  return (typeof twins === 'string' ? [] : twins).flatMap(({ name, live }): ScheduleEntry[] => {
    const entry = context.ledger.schedules[ledgerKey(server, temporalNamespace, name)];
    if (standingTo(context, live).is === 'theirs') return [];
    // A ledger that was restored as a new installation has the entry, but would leave the Schedule to its holder.
    if (entry?.identity) return entry.claimed ? [] : [{ ...entry, claimed: true }];
    const identity = { id: live.id, acquired: 'created' } as const;
    // One that was adopted is retained by default, so its marks must say what Git stated.
    const { terms, leftAt } = decodeMarks(live.marks);
    const stated = terms?.acquired === 'adopted' && { policy: terms.policy };
    return [{ name, server, connection, temporalNamespace, identity, ...stated, leftAt, claimed: true }];
  });
}

function standingTo(context: Context, { marks }: LiveSchedule) {
  return standingOf(context, decodeMarks(marks).tenure, { isRecorded: false, isFree: false });
}

/** A new Schedule waits while its twin fires and is not yet this installation's to remove. */
export function waitingForTwin(context: Context, schedule: Schedule): Item | undefined {
  const twins = twinsOf(context, schedule);
  if (typeof twins === 'string')
    return {
      reason: 'schedule-unreadable',
      message: `Schedule ${schedule.name} is not created until the Schedules in ${schedule.temporalNamespace} can be read: ${twins}`,
    };
  for (const { name, live } of twins) {
    const standing = standingTo(context, live);
    if (standing.is !== 'claimed' || live.settings.paused) continue;
    const message = `Schedule ${schedule.name} is not created yet, because ${name} does the same job. ${describeClaimed(`Schedule ${name}`, standing.until)}`;
    return { reason: 'schedule-claimed', message, until: standing.until };
  }
  return undefined;
}
