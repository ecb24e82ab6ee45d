// A setback is a ramp that was cleared because its build's workers were dead. Each is a note on the build's version, under
// the time of its ramp, so the count outlasts the ledger and no ramp counts twice.
import type { NoteOf } from '../deployment/note-schema.js';
import { knownNotes, ofKind, rampEpochOf, writeNote } from '../deployment/notes.js';
import { versionOf } from '../deployment/state.js';
import type { Item } from '../types.js';
import type { Position } from './checks/check.js';
import { clearRamp } from './clear-ramp.js';
import { whyDead } from './dead.js';
import { readinessOf } from './readiness.js';

/** The one that would be this many rejects the build. */
export const MOST_SETBACKS = 3;

/** Those of this attempt, oldest first. A build that has been Current since then starts with none. */
export function setbacksOf({ state, target, rollout }: Position): NoteOf<'setback'>[] {
  const version = versionOf(state, target);
  return ofKind(version && knownNotes(state, target), 'setback')
    .filter(({ attempt, epoch }) => attempt === rollout.attempt && epoch >= (version?.lastCurrentAt ?? 0))
    .toSorted((a, b) => a.epoch - b.epoch);
}

/** The note comes first, since nothing would show the setback once the ramp has gone. If it fails, the ramp still goes. */
export function setBack(position: Position, cause: string): Item[] {
  const { state, target, rollout } = position;
  const note = { kind: 'setback', attempt: rollout.attempt, epoch: rampEpochOf(state.deployment), cause } as const;
  const message = `Records in Temporal that the workers of ${target} went down during its ramp.`;
  return [
    ...writeNote(state, target, note, { reason: 'record-stop', message }),
    clearRamp(state, cause),
    down(position, cause),
  ];
}

/** What a build that has been set back, and has no ramp, still waits for. */
export function awaitRecovery(position: Position): Item | undefined {
  const { state, target, transition, isRamping } = position;
  const last = setbacksOf(position).at(-1);
  if (!last || isRamping) return undefined;
  const { blocker } = readinessOf(state, target, { goingBack: transition.kind === 'rollback', fullSize: false });
  if (blocker?.action) return blocker;
  return (blocker ?? whyDead(state, target)) ? down(position, last.cause, blocker?.message) : undefined;
}

export function isDown(position: Position): boolean {
  return awaitRecovery(position) !== undefined;
}

function down({ target, transition }: Position, cause: string, gap?: string): Item {
  const limit = transition.kind === 'rollout' ? `, and is rejected if it goes down ${MOST_SETBACKS} times` : '';
  const message = `${target} lost its ramp, because ${cause}. It starts again at its first step once it can serve${limit}.`;
  return { reason: 'target-down', message: gap ? `${message} ${gap}` : message };
}
