import { formatDuration, SECOND } from '../../core/duration.js';
import type { Phase } from '../../core/plan.js';
import type { Level } from '../../core/reason.js';
import type { Intent, Item, NextStep, Report, SubjectPlan } from '../../kinds/index.js';
import { concernOf, REASONS } from '../../kinds/reasons.js';
import { kindOfPlan, reportedRows } from '../../kinds/registry.js';
import type { Stage } from './stages.js';

// Each phase allows only some actions, waits only for some results, and fails only for some.

/** How long a sync hook stays for a test's result. A quick one ends in the sync; a revert never waits longer. */
const RESULT_GRACE = 10 * SECOND;

/** What the policy goes by. */
export interface PhaseSettings {
  readonly intent: Intent;
  readonly phase: Phase;
  /** Stay for results and pauses too. */
  readonly wait?: boolean | undefined;
}

/** `prepare` sets up what the commit's resources need, and makes room for them under a cap. It moves no traffic. */
function mayRun({ intent, phase }: PhaseSettings, item: Item, subject: SubjectPlan): boolean {
  if (intent.dryRun) return false;
  if (phase !== 'prepare' || concernOf(item) === 'setup') return true;
  return subject.needsRoom === true && (concernOf(item) === 'cleanup' || REASONS[item.reason].allowsCleanup === true);
}

/** The first write of a plan that the phase and the stage allow. */
export function nextStep(settings: PhaseSettings, { setupOnly }: Stage, subject: SubjectPlan): NextStep | undefined {
  const item = subject.items.find(
    (one) => one.action && mayRun(settings, one, subject) && (!setupOnly || concernOf(one) === 'setup'),
  );
  return item?.action && { subject, item, action: item.action };
}

/** A hook's work must end within `hookTimeout`. */
export function isHookOver({ phase, wait, intent }: PhaseSettings, elapsed: number): boolean {
  return phase !== 'sweep' && !wait && elapsed > intent.hookTimeout;
}

/** When the pass began, when the wait for an item began, and the time now. */
interface Times {
  readonly start: number;
  readonly since: number;
  readonly now: number;
}

/** Until when the pass stays for an item, or 0 if it does not stay for it at all. */
export function stayUntil({ phase, wait, intent }: PhaseSettings, item: Item, { start, since }: Times): number {
  const { awaits, verdict } = REASONS[item.reason];
  const limit = (wait ? since : start) + intent.hookTimeout;
  if (intent.dryRun) return 0;
  if (phase === 'teardown') return verdict === 'wait' ? start + intent.hookTimeout : 0;
  if (phase === 'prepare') return awaits === 'settling' && concernOf(item) === 'setup' ? limit : 0;
  switch (awaits) {
    case 'settling':
      return limit;
    case 'startup':
      return wait || phase === 'sync' ? limit : 0;
    case 'result':
      return wait ? Number.POSITIVE_INFINITY : phase === 'sync' ? Math.min(limit, since + RESULT_GRACE) : 0;
    case 'pause':
      return wait ? Number.POSITIVE_INFINITY : 0;
    case undefined:
      return 0;
  }
}

/** The item as the pass leaves it: what had to end within `hookTimeout`, and did not, has failed. */
export function finalItem(settings: PhaseSettings, item: Item, subject: SubjectPlan, times: Times): Item {
  const { phase, intent } = settings;
  const gaveUp = (reason: Item['reason']): Item => ({
    ...item,
    reason,
    concern: concernOf(item),
    message: `Gave up after ${formatDuration(intent.hookTimeout)}. ${item.message}`,
  });
  const isUnmade = item.action && mayRun(settings, item, subject);
  if (isUnmade && isHookOver(settings, times.now - times.start)) return gaveUp('out-of-time');
  const end = stayUntil(settings, item, times);
  const { awaits, timesOutAs } = REASONS[item.reason];
  if (end === 0 || times.now < end) return item;
  if (timesOutAs) return gaveUp(timesOutAs);
  const needed = awaits === 'settling' && (phase === 'prepare' || phase === 'sync') && concernOf(item) === 'setup';
  return needed ? gaveUp('interrupted') : item;
}

/** Cleanup never blocks a deploy, and `prepare` fails only for what must stop the commit's resources from being applied. */
export function levelOf(item: Item, phase: Report['phase']): Level {
  const { verdict, level = verdict === 'fail' ? 'error' : 'info' } = REASONS[item.reason];
  if (level !== 'error') return level;
  if (phase === REASONS[item.reason].askedBy) return 'warning';
  if (phase === 'prepare') return concernOf(item) === 'setup' && !REASONS[item.reason].unread ? 'error' : 'warning';
  return phase === 'sync' && concernOf(item) === 'cleanup' ? 'warning' : 'error';
}

/** A hook under `dryRun` reports what it finds, but does not stand in the way of a sync or of the Application's deletion. */
export function isDryHook({ phase, intent }: PhaseSettings): boolean {
  return intent.dryRun && phase !== 'sweep';
}

/** Whether a pass must end as failed, which for a hook stops the sync. */
export function hasFailed(settings: PhaseSettings, report: Report): boolean {
  if (!isDryHook(settings)) return report.outcome === 'failed';
  return reportedRows(report).some(({ row }) =>
    row.items.some(({ reason, level }) => level === 'error' && REASONS[reason].stopsDryRun),
  );
}

/** Whether nothing more is to be done or waited for. */
export function isSettled({ reason, action }: Item): boolean {
  return action === undefined && !['wait', 'fail'].includes(REASONS[reason].verdict);
}

export function unfinishedTeardown(subjects: readonly SubjectPlan[], cutShort: boolean): Item[] {
  const isKept = (item: Item) => REASONS[item.reason].level === 'warning';
  const left = subjects
    .filter(
      (one) => !one.items.every(isSettled) || (kindOfPlan(one).pass?.warningsHoldTeardown && one.items.some(isKept)),
    )
    .map(nameOf);
  if (left.length === 0 && !cutShort) return [];
  const message = `The teardown has not finished${left.length > 0 ? ` with ${left.join(', ')}` : ''}.`;
  return [{ reason: 'teardown-unfinished', message }];
}

export function nameOf(subject: SubjectPlan): string {
  return kindOfPlan(subject).report.nameOf(subject.summary);
}
