import { summaryEffect } from '../../core/effect.js';
import { weakenedIf } from '../../core/guard.js';
import type { Comparison, KindDiff, KindReport, SpecChange } from '../kind.js';
import { partsOf } from '../owned/sender.js';
import { describeOwned, weakenedOwnership, withCauses } from '../owned/summary.js';
import { changedFields, describeChange, wantedOf } from './plan/changes.js';
import { owned } from './plan/rules.js';
import { showNextTimes } from './plan/times.js';
import { type ScheduleSummary, summarySchema } from './summary.js';
import { type Effect, type ScheduleTypes, USUAL } from './types.js';

const inWords = (times: readonly string[]) => times.join(', ') || 'none';

function describeTimes({
  next,
  nextBefore,
  timeZone,
}: Pick<ScheduleSummary, 'next' | 'nextBefore' | 'timeZone'>): string[] {
  return [
    nextBefore && `Next times before the change: ${inWords(nextBefore)}.`,
    next && `Next times${nextBefore ? ' after it' : ''}, in ${timeZone}: ${inWords(next)}.`,
  ].filter((line) => line !== undefined);
}

function describeLoss({ overwrites }: ScheduleSummary): string[] {
  return overwrites === undefined ? [] : [`This overwrites ${overwrites}, which no revert puts back.`];
}

function effects(comparison: Comparison<ScheduleTypes>, ofItems: Effect[]): Effect[] {
  const { row } = comparison;
  const [first, ...others] = withCauses(owned, comparison, ofItems);
  if (!first) return [];
  const message = [first.message, ...describeLoss(row), ...describeTimes(row)].join(' ');
  const loss = row.overwrites !== undefined && { irreversible: true, headline: `Schedule ${row.name} is overwritten.` };
  return [{ ...first, message, ...loss }, ...others];
}

function offlineEffects({ before, after }: SpecChange<ScheduleTypes>): Effect[] {
  const synced = { settings: before, kept: [], isPausedByUs: true };
  const wanted = wantedOf(after, synced);
  const changes = changedFields(wanted, synced).map((field) => describeChange(field, before, wanted));
  if (changes.length === 0) return [];
  const [earlier, next] = [before, after].map((schedule) => showNextTimes(schedule, Date.now()));
  const times = describeTimes({
    next,
    nextBefore: earlier?.join() === next?.join() ? undefined : earlier,
    timeZone: after.timeZone ?? USUAL.timeZone,
  });
  return [summaryEffect('change', [`Changes ${changes.join('; ')}.`, ...times].join(' '))];
}

export const report: KindReport<ScheduleTypes> = {
  ...partsOf(owned).report,
  schema: summarySchema,
  describe(row) {
    const { title, facts } = describeOwned(row, `in ${row.temporalNamespace}`);
    const starts =
      row.workflowType === undefined
        ? []
        : [`starts ${row.workflowType} on ${row.taskQueue}${row.paused ? ', but is paused' : ''}`];
    return { title, facts: [...facts, ...starts, ...describeLoss(row), ...describeTimes(row)] };
  },
};

export const diff: KindDiff<ScheduleTypes> = {
  effects,
  weakened: (change) => [
    ...weakenedOwnership(change),
    ...weakenedIf(
      change.after.adopt === true && !change.before.adopt,
      'adopt',
      [undefined, 'true'],
      'An unmarked Schedule of this ID is overwritten whatever it starts, and that cannot be undone.',
    ),
  ],
  withoutPermissions: (schedule) => ({ ...schedule, takeOverFrom: undefined, adopt: undefined }),
  weakenedInPackage: partsOf(owned).weakenedInPackage,
  offlineEffects,
  describeNew: (schedule) =>
    describeTimes({ next: showNextTimes(schedule, Date.now()), timeZone: schedule.timeZone ?? USUAL.timeZone }),
};
