// When idle runs are asked. The answers are kept on the new build's version, where they outlast the ledger, and where
// they tell every later pass what need not be asked again.
import { SECOND } from '../../../core/duration.js';
import { requirePresent } from '../../../core/require-fact.js';
import { count } from '../../../core/words.js';
import { serverNow } from '../deployment/clock.js';
import type { IdleRun, NoteOf } from '../deployment/note-schema.js';
import { rampEpochOf, writeNote } from '../deployment/notes.js';
import { servingBuild, type WorkerState } from '../deployment/state.js';
import { type Check, PASS, waitFor } from '../rollout/checks/check.js';
import { readinessOf } from '../rollout/readiness.js';
import type { Item } from '../types.js';
import { type Builds, replaysOf, stepBegan, stepOf } from './analyse.js';
import type { Analysis } from './schema.js';

/** Runs that gave no answer are asked again after this long, and then whenever the step has become twice as old. */
const AGAIN = 20 * SECOND;

export const idleRunsAsked: Check = {
  judge({ state, target, transition, rollout: { analysis }, isRamping, reached, next, isPromoted }) {
    if (!transition.analysis || !analysis || isPromoted || next > reached + 1) return PASS;
    const builds = { candidate: target, current: servingBuild(state) };
    // Even a ramp below the first step answers some queries, which must not be taken for Current's answers.
    if (isRamping) return waitFor(askIdleRuns(state, builds, analysis, stepBegan(state)));
    const { blocker, unversioned } = readinessOf(state, target, { goingBack: false, fullSize: true });
    return blocker || (builds.current === undefined && !unversioned)
      ? PASS
      : waitFor(askIdleRuns(state, builds, analysis));
  },
};

/** The write of what idle runs answer now, if they are due. `since` is when the step began, once the candidate has a share. */
export function askIdleRuns(state: WorkerState, builds: Builds, settings: Analysis, since?: number): Item | undefined {
  const { context, deployment } = state;
  // Temporal Cloud bills queries, so none is sent whose answer would not be kept.
  if (!context.applying || context.intent.dryRun || state.authority.heldBy) return undefined;
  const step = stepOf(state, builds, settings, since ?? 0);
  if (step.queues.length === 0) return undefined;
  const note = replaysOf(state, builds);
  const ask = (idleRuns?: readonly IdleRun[]) =>
    requirePresent(context.look({ type: 'idle-runs', ...step, idleRuns }), 'the idle runs');
  const write = (fields: Omit<NoteOf<'replays'>, 'kind'>, message: string) =>
    writeNote(state, builds.candidate, { ...fields, kind: 'replays' }, { reason: 'idle-runs-asked', message })[0];

  const epoch = rampEpochOf(deployment);
  if (!note || (since === undefined && note.epoch !== epoch)) {
    const runs = ask();
    const message = `Records which open auto-upgrade runs can be replayed (${runs.length} asked), to compare ${builds.candidate} with.`;
    return write({ current: builds.current, epoch, isLate: since === undefined ? undefined : true, runs }, message);
  }
  if (since === undefined) return undefined;
  const now = serverNow(context, state.ref);
  // Until the queues know of the change, Current would answer for the candidate.
  if (deployment.propagating && now < since + AGAIN) return undefined;
  const { asked } = note;
  const isRetry = asked?.since === since;
  if (isRetry && now - asked.at < Math.max(AGAIN, asked.at - since)) return undefined;
  const due = note.runs.filter(({ before, after }) =>
    isRetry ? after === 'failed' || after === 'unanswered' : before === 'replayed' && after !== 'closed',
  );
  if (due.length === 0) return undefined;
  const answers = new Map(ask(due).map((run) => [run.runId, run]));
  const runs = note.runs.map((run) => answers.get(run.runId) ?? run);
  const message = `Records whether ${count(due.length, 'open auto-upgrade run')} can still be replayed, now that ${builds.candidate} takes its share.`;
  return write({ ...note, asked: { since, at: now }, runs }, message);
}
