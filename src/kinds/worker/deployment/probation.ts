// A promotion that may still be undone. The note on the promoted version is the only record of it.
import type { Worker } from '../types.js';
import type { NoteOf } from './note-schema.js';
import { knownNotes, ofKind, requireNotes } from './notes.js';
import { servingBuild, versionOf, type WorkerState } from './state.js';
import { routes } from './subjects.js';

export type Probation = NoteOf<'probation'>;

/** Whether Git asks for promotions that can be undone. */
export function hasProbations(worker: Worker): boolean {
  const { analysis, group } = worker.routing?.rollout ?? {};
  return routes(worker) && (Boolean(analysis?.bake) || group !== undefined);
}

/** The probation that Current is on, if any. Only where Git asks for probations must the notes be readable. */
export function probationOf(state: WorkerState): Probation | undefined {
  const [current, [previous]] = [servingBuild(state), state.history.formerCurrents];
  if (current === undefined || !previous) return undefined;
  const mayHaveOne = state.context.installation !== undefined;
  const notes = hasProbations(state.worker)
    ? requireNotes(state, [current])
    : mayHaveOne
      ? knownNotes(state, current)
      : [];
  return ofKind(notes, 'probation').find(
    (note) =>
      note.stage !== 'over' &&
      note.previous === previous.buildId &&
      // Temporal 1.29 forgets when a version was Current.
      (previous.lastCurrentAt ?? note.previousSince) === note.previousSince,
  );
}

/** A description may leave out the previous build for a while, and that does not end the bake. */
export function mayBeBaking(state: WorkerState, current: string): boolean {
  const lacksPrevious = ({ stage, previous }: Probation) => stage === 'baking' && !versionOf(state, previous);
  return probationOf(state)?.stage === 'baking' || ofKind(knownNotes(state, current), 'probation').some(lacksPrevious);
}

/**
 * The attempt whose rejection stands against a build. The next commit may drop `attempt`, and that must not bring back
 * a rejection which Current has overcome.
 */
export function attemptAt(state: WorkerState, buildId: string, inGit: number): number {
  const notes = buildId === state.deployment.current ? knownNotes(state, buildId) : [];
  return Math.max(inGit, ...ofKind(notes, 'probation').flatMap(({ attempt }) => attempt ?? []));
}

/** Whether Current may have to go back to this build, which therefore keeps its pods and its version. */
export function isWayBack(state: WorkerState, buildId: string): boolean {
  return hasProbations(state.worker) && state.history.formerCurrents[0]?.buildId === buildId && !!probationOf(state);
}

/** Whether Current went back from this build during its probation. It is then no build to roll back to, however old. */
export function wasBackedOut(state: WorkerState, buildId: string): boolean {
  const notes = versionOf(state, buildId) && knownNotes(state, buildId);
  return ofKind(notes, 'probation').some(
    ({ stage, previous }) => stage !== 'over' && previous === state.deployment.current,
  );
}
