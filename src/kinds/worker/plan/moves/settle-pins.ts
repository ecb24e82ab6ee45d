import { MINUTE } from '../../../../core/duration.js';
import type { Item } from '../../../../core/item.js';
import { requirePresent } from '../../../../core/require-fact.js';
import { count } from '../../../../core/words.js';
import type { MoveRecord } from '../../entry.js';
import type { MovedRun, RunRef } from '../../facts.js';
import type { WorkerState } from '../state.js';
import { versionOf } from '../state.js';
import type { MoveStep } from './index.js';
import { BATCH, beforeWrite, resultsOf, withRefused } from './records.js';
import { destinationOf, nameRuns, rulesBehind } from './rules.js';

/** Temporal's lists trail its writes, so our pins count as gone after two readings this far apart that find none. */
const SECOND_READING = MINUTE;
/** A new bound makes a new read, so it is stored only once it would save this much. */
const WORTH_SKIPPING = 10 * MINUTE;

/** Removes the pins of runs that have arrived, and takes back the runs that fail or whose move is withdrawn. */
export function settlePins(state: WorkerState, record: MoveRecord): MoveStep {
  const { context, ref } = state;
  const { from, to, pins } = record;
  if (!pins) return { items: [], record };
  const { startedBy, checkedUntil = 0 } = pins;
  const skipped = checkedUntil > startedBy ? { skipAfter: startedBy, skipUntil: checkedUntil } : {};
  const found = requirePresent(
    context.look({ type: 'moved', ...ref, buildId: to, ...skipped }),
    `the runs that were moved to ${to}`,
  );
  const results = resultsOf(state, record);
  const handled = new Set(results.flatMap(({ runId, outcome }) => (outcome === 'moved' ? [] : runId)));
  const listed = found.runs.filter((run) => run.from === from);
  const runs = listed.filter(({ runId }) => !handled.has(runId));
  const having = (...states: MovedRun['state'][]) => runs.filter((run) => states.includes(run.state));

  const rules = rulesBehind(state, record);
  // If no rule will try them again, the runs whose replay was never seen go back.
  const isTried = rules.some((rule) => destinationOf(state, rule) === to);
  const unproven = isTried ? [] : (record.trying ?? []);
  const canGoBack = versionOf(state, from) !== undefined;
  const unpin = (reason: Item['reason'], some: readonly RunRef[], why: string, next = record): MoveStep => {
    const batch = some.slice(0, BATCH).map(({ workflowId, runId }) => ({ workflowId, runId }));
    const action = { type: 'unpin-runs', ...ref, from, to, runs: batch, back: reason !== 'move-finish' } as const;
    return { items: [{ reason, message: `${why}: ${nameRuns(some)}.`, action }], record: beforeWrite(state, next) };
  };
  const goBack = (some: readonly RunRef[]) => `Takes ${count(some.length, 'run')} back to ${from}, because`;

  const failing = canGoBack && rules.some(({ proof }) => proof === 'task') ? having('failing') : [];
  if (failing.length > 0) {
    return unpin(
      'move-undo',
      failing,
      `${goBack(failing)} tasks keep failing on ${to}`,
      withRefused(record, failing.slice(0, BATCH)),
    );
  }
  const withdrawn = !canGoBack
    ? []
    : unproven.length > 0
      ? unproven
      : rules.length === 0
        ? having('waiting', 'failing')
        : [];
  if (withdrawn.length > 0)
    return unpin('move-undo', withdrawn, `${goBack(withdrawn)} Git no longer asks for the move to ${to}`);
  const arrived = having('arrived');
  if (arrived.length > 0) {
    return unpin(
      'move-finish',
      arrived,
      `Removes our pin from ${count(arrived.length, 'run')} that completed a task on ${to}`,
    );
  }

  const known = new Set(listed.map(({ runId }) => runId));
  const sinceListed = results.filter(
    ({ runId, outcome }) => outcome === 'moved' && !known.has(runId) && !handled.has(runId),
  );
  const total = found.totals.find((one) => one.from === from)?.runs ?? 0;
  const left = total - (listed.length - runs.length) + (found.readAt < pins.changedAt ? sinceListed.length : 0);
  const newBound = (found.checkedUntil ?? 0) > Math.max(startedBy, checkedUntil) + WORTH_SKIPPING;
  const checked = { ...pins, checkedUntil: newBound ? found.checkedUntil : pins.checkedUntil };
  if (left > 0) {
    const stuck = having('failing');
    const items: Item[] = [{ reason: 'move-pinned', message: describePinned(left, record, rules.length > 0) }];
    if (stuck.length > 0)
      items.push({
        reason: 'move-failing',
        message: `Tasks keep failing on ${to} for ${count(stuck.length, 'moved run')}: ${nameRuns(stuck)}.`,
      });
    return { items, record: { ...record, pins: { ...checked, noneSince: undefined } } };
  }

  // A run that was moved on from `to` may yet come back to it, with the pin that this move gave it.
  const isLeftAgain = state.entry?.moves?.some(
    (other) => other.from === to && other.pins && other.pins.changedAt > pins.changedAt,
  );
  const isClear = total === 0 && found.readAt > pins.changedAt && !(record.trying && canGoBack) && !isLeftAgain;
  const noneSince = isClear ? (pins.noneSince ?? found.readAt) : undefined;
  if (noneSince !== undefined && found.readAt >= noneSince + SECOND_READING)
    return { items: [], record: { ...record, pins: undefined, trying: undefined } };
  const message = `No run has a pin of its move to ${to} now. The move ends once two later readings, a minute apart, agree.`;
  return {
    items: record.trying ? [] : [{ reason: 'move-pinned', message }],
    record: { ...record, pins: { ...checked, noneSince } },
  };
}

function describePinned(runs: number, { from, to }: MoveRecord, isInGit: boolean): string {
  const ending = isInGit
    ? 'Taking the move out of Git before then takes it back.'
    : `It cannot go back, because Temporal no longer has ${from}.`;
  return `${count(runs, 'run')} moved to ${to}. Each keeps our pin until it completes a task there. ${ending}`;
}
