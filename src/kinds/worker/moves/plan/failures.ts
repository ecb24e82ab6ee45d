import { catchMissingFact, requirePresent } from '../../../../core/require-fact.js';
import { count } from '../../../../core/words.js';
import type { RunRef } from '../../deployment/facts.js';
import { versionOf, type WorkerState } from '../../deployment/state.js';
import type { Item } from '../../types.js';
import type { MoveRecord } from '../entry.js';
import { MOST_FAILURES } from '../facts.js';
import { nameRuns, resultsOf } from './records.js';
import { canServe, destinationOf, mayWakeOnOld, rulesBehind, rulesFor } from './rules.js';

/** How a build has treated the runs that were moved to it, from whichever build. Only the server is asked. */
export interface Failures {
  readonly runs: readonly RunRef[];
  readonly unnoted: boolean;
  /** How many failures Git accepts. */
  readonly accepted: number;
  /** How many more may fail. At 0, every move to the build has stopped. */
  readonly mayFail: number;
  /** More moved runs have been seen to work there than to fail. */
  readonly isProven: boolean;
}

const NO_FAILURES: Failures = { runs: [], unnoted: false, accepted: 0, mayFail: MOST_FAILURES, isProven: false };

/** A rule to `current` also covers a former Current that it moved runs to. */
function acceptedOn(state: WorkerState, to: string, records: readonly MoveRecord[]): number {
  const rules = [
    ...(state.worker.moves ?? []).filter((rule) => destinationOf(state, rule) === to),
    ...records.filter((record) => record.to === to).flatMap((record) => rulesBehind(state, record)),
  ];
  return Math.max(0, ...rules.map(({ acceptFailures = 0 }) => acceptFailures));
}

export function failuresOn(state: WorkerState, to: string, records: readonly MoveRecord[]): Failures {
  const { context, ref, deployment } = state;
  if (!versionOf(state, to)) return NO_FAILURES;
  const hasRunsToMove = (buildId: string) =>
    rulesFor(state, buildId).some((rule) => destinationOf(state, rule) === to) &&
    requirePresent(context.look({ type: 'pinned', ...ref, buildId }), `the workflows pinned to ${buildId}`) > 0;
  const begun = records.filter((record) => record.to === to && record.pins).map(({ from }) => from);
  const sources = [...new Set([...begun, ...deployment.versions.map(({ buildId }) => buildId).filter(hasRunsToMove)])];
  const read = { type: 'move-failures', ...ref, buildId: to, sources: sources.sort() } as const;
  const found = requirePresent(context.look(read), `the workflows that failed after a move to ${to}`);

  // Temporal's lists may not show yet what this process has seen.
  const listed = new Set(found.runs.map(({ workflowId }) => workflowId));
  const seen = resultsOf(state, { to })
    .filter(({ outcome, workflowId }) => outcome === 'failed' && !listed.has(workflowId))
    .map(({ workflowId, runId }) => ({ workflowId, runId }));
  const runs = [...found.runs, ...seen];
  const accepted = acceptedOn(state, to, records);
  const unaccepted = Math.max(0, runs.length - accepted);
  return {
    runs,
    unnoted: found.unnoted || seen.length > 0,
    accepted,
    mayFail: Math.max(0, MOST_FAILURES - unaccepted),
    isProven: (found.passed ?? 0) > runs.length,
  };
}

/** Those of each build that runs are moved to. Pins are settled even if they cannot be read, but no run is moved. */
export function knownFailures(state: WorkerState, records: readonly MoveRecord[]): Map<string, Failures> {
  const destinations = new Set([
    ...records.flatMap(({ to, pins }) => (pins ? to : [])),
    ...(state.worker.moves ?? []).flatMap((rule) => destinationOf(state, rule) ?? []),
  ]);
  const ifKnown = (to: string) =>
    catchMissingFact<[string, Failures][]>(
      () => [[to, failuresOn(state, to, records)]],
      () => [],
    );
  return new Map([...destinations].flatMap(ifKnown));
}

/**
 * The workflow types of `runs` that are safer on the old build, each with the reason. Runs that a signal wakes together
 * all meet the new build before any pass can look, so the first sign against it counts, unless the move is a rescue.
 */
export function typesHeldBack(
  state: WorkerState,
  record: MoveRecord,
  { mayFail, accepted }: Failures,
  runs: readonly { readonly type?: string | undefined }[],
): Map<string, string> {
  const { context, ref } = state;
  const { from, to } = record;
  if (!mayWakeOnOld(state, record)) return new Map();
  function failedInARow(buildId: string, workflowType: string): number {
    const fact = context.look({ type: 'failed-in-a-row', ...ref, buildId, workflowType });
    return requirePresent(fact, `the ${workflowType} workflows that ended on ${buildId}`);
  }
  function signAgainst(type: string): string | undefined {
    if (mayFail < MOST_FAILURES) return `a moved workflow has failed on ${to}`;
    const failed = failedInARow(to, type);
    if (failed - accepted < MOST_FAILURES) return undefined;
    return `the last ${failed} ${type} workflows to end on ${to} failed. If ${to} is not at fault, set acceptFailures: ${failed} on the move`;
  }
  const held = [...new Set(runs.flatMap(({ type }) => type ?? []))].flatMap((type): [string, string][] => {
    const why = signAgainst(type);
    return why && failedInARow(from, type) === 0 && canServe(state, from) ? [[type, why]] : [];
  });
  return new Map(held);
}

/** Records the failures on the build, and reports them for as long as Git moves runs to it. */
export function failureItems(state: WorkerState, to: string, { runs, unnoted, mayFail }: Failures): Item[] {
  const { ref, authority, worker } = state;
  const failed = `${count(runs.length, 'workflow')} failed on ${to} after being moved there`;
  const items: Item[] = [];
  if (unnoted) {
    const action = { type: 'note-failures', ...ref, to, runs, identity: authority.identity } as const;
    items.push({ reason: 'move-note-failures', message: `Records that ${failed}.`, action, buildId: to });
  }
  if (mayFail < MOST_FAILURES && worker.moves?.some((rule) => destinationOf(state, rule) === to)) {
    const next =
      mayFail === 0
        ? `No more are moved to ${to}`
        : `Those that are safe on their old build stay there or go back, and the move of any others stops if ${mayFail} more fail`;
    const mend = `Move the others to a build that can run them. If ${to} is not at fault, set acceptFailures: ${runs.length} on the move.`;
    const names = nameRuns(runs.toSorted((a, b) => a.workflowId.localeCompare(b.workflowId)));
    items.push({ reason: 'move-failed', message: `${failed}: ${names}. ${next}. ${mend}`, buildId: to });
  }
  return items;
}
