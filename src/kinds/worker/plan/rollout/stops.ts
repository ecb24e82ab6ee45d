// Rejections and pauses. Their home is the build's own version in Temporal. The ledger has one only until it is there,
// and while the build has no version, the anchor has it too.
import type { Item } from '../../../../core/item.js';
import { catchMissingFact } from '../../../../core/require-fact.js';
import type { WorkerEntry } from '../../entry.js';
import type { Note, Pause, Rejection } from '../../facts.js';
import { anchorOf, epochOf, formerAnchors, knownNotes, notesOn, ofKind, requireNotes, writeNote } from '../notes.js';
import { type Decision, versionOf, type WorkerState } from '../state.js';

/** Of the builds that have no version, the ledger keeps the stops of the latest few. */
const MOST_UNLISTED = 10;

/** What stands against one attempt at the target. */
export interface Stops {
  readonly rejection?: Rejection | undefined;
  /** Its last pause or resume, of any attempt. */
  readonly pause?: Pause | undefined;
  /** The highest count among its pauses, if all of them could be read. */
  readonly revision?: number | undefined;
  /** Set if Temporal may have more than could be read. */
  readonly doubt?: Item | undefined;
}

/** The pauses that the ledger has. An earlier release kept one in `steering`. */
export function pausesIn(entry: Pick<WorkerEntry, 'pauses' | 'steering'> | undefined): readonly Pause[] {
  const { pauses = [], steering } = entry ?? {};
  if (steering?.pausedBy === undefined) return pauses;
  const { buildId, attempt, pausedBy: by } = steering;
  return [...pauses.filter((one) => one.buildId !== buildId), { buildId, attempt, by }];
}

/** Of equals, the first. One with no count was given when Temporal's could not be read, and only ever stops. */
function latest(pauses: readonly Pause[]): Pause | undefined {
  const rank = ({ revision }: Pause) => revision ?? Number.MAX_SAFE_INTEGER;
  return pauses.toSorted((a, b) => rank(b) - rank(a))[0];
}

export function stopsOf(state: WorkerState, target: string, attempt: number): Stops {
  const { entry, deployment } = state;
  const homes = deployment.current === undefined ? formerAnchors(state) : [deployment.current];
  const builds = [...(versionOf(state, target) ? [target] : []), ...homes];
  const notes = builds.flatMap((buildId) => knownNotes(state, buildId) ?? []);
  const isIts = ({ buildId }: Pause | Rejection) => buildId === target;
  const rejection = [...ofKind(notes, 'rejection'), ...(entry?.rejected ?? [])].find(
    (one) => isIts(one) && one.attempt === attempt,
  );
  const pauses = [...ofKind(notes, 'pause'), ...pausesIn(entry)].filter(isIts);
  const doubt = catchMissingFact<Item | undefined>(
    () => {
      requireNotes(state, builds);
      const isMissing = builds[0] === target && notesOn(state, target).state === 'absent';
      const message = `Traffic waits for ${target}: Temporal lists it, but cannot describe it.`;
      return isMissing ? { reason: 'awaiting-target', message } : undefined;
    },
    (message) => ({ reason: 'rollout-unreadable', message }),
  );
  const revision = doubt ? undefined : Math.max(0, ...pauses.map((one) => one.revision ?? 0));
  return { rejection, pause: latest(pauses), revision, doubt };
}

/** Writes each stop where it belongs. `found` is what this plan knows of the target's. */
export function recordStops(state: WorkerState, found: Stops): Decision {
  const { entry, worker, authority, context } = state;
  const rejections = [...(entry?.rejected ?? []), ...(found.rejection ? [found.rejection] : [])]
    .map(({ buildId, attempt, why }) => ({ buildId, attempt, why }))
    .filter((one, index, all) => all.findIndex((other) => isSameAttempt(one, other)) === index);
  const pauses = [
    ...pausesIn(entry).filter(({ buildId }) => buildId !== found.pause?.buildId),
    ...(found.pause ? [found.pause] : []),
  ].map((pause) => stamped(state, pause));
  const isOthers = worker.follower || (state.tenancy.is === 'moot' && authority.heldBy !== undefined);
  const mayWrite = !isOthers && (context.applying || context.installation !== undefined);

  const notesAt = (buildId: string) => (mayWrite && versionOf(state, buildId) ? knownNotes(state, buildId) : undefined);
  const rejected = rejections.filter(
    (one) => !ofKind(notesAt(one.buildId), 'rejection').some((other) => isSameAttempt(one, other)),
  );
  const isOutranked = (pause: Pause, buildId: string | undefined, margin: number) =>
    ofKind(buildId === undefined ? [] : notesAt(buildId), 'pause').some(
      (other) => other.buildId === pause.buildId && (other.revision ?? 0) >= (pause.revision ?? Infinity) + margin,
    );
  // A copy on the anchor is not enough to drop it, but a later command there is.
  const paused = pauses.filter((one) => !isOutranked(one, one.buildId, 0) && !isOutranked(one, anchorOf(state), 1));
  const write = (note: Note & { buildId: string }, what: string) => {
    const { buildId } = note;
    const item = { reason: 'record-stop', message: `Records in Temporal that ${buildId} ${what}.`, buildId } as const;
    return writeNote(state, versionOf(state, buildId) ? buildId : anchorOf(state), note, item);
  };
  const kept = { rejected: withinLimit(state, rejected), pauses: withinLimit(state, paused) };
  const writes = () => [
    ...kept.rejected.flatMap((one) => write({ kind: 'rejection', ...one }, 'is rejected')),
    // Only the holder may let a rollout go on.
    ...kept.pauses
      .filter(({ by, revision }) => revision !== undefined && (by !== undefined || state.tenancy.is === 'ours'))
      .flatMap((one) => write({ kind: 'pause', ...one }, one.by === undefined ? 'is no longer paused' : 'is paused')),
  ];
  return { items: mayWrite ? writes() : [], memory: kept };
}

function isSameAttempt(a: Rejection, b: Rejection): boolean {
  return a.buildId === b.buildId && a.attempt === b.attempt;
}

/** Gives a pause its count, once Temporal's is known, and its time. */
function stamped(state: WorkerState, { buildId, attempt, by, revision, epoch }: Pause): Pause {
  const pause = { buildId, attempt, by, revision, epoch: epoch ?? epochOf(state.deployment) };
  if (revision !== undefined || state.worker.follower) return pause;
  const homes = [versionOf(state, buildId) && buildId, anchorOf(state)].filter((home) => home !== undefined);
  const notes = homes.map((home) => knownNotes(state, home));
  if (homes.length === 0 || notes.includes(undefined)) return pause;
  const earlier = notes.flatMap((some) => ofKind(some, 'pause')).filter((one) => one.buildId === buildId);
  return { ...pause, revision: (latest(earlier)?.revision ?? 0) + 1 };
}

function withinLimit<T extends { readonly buildId: string }>(state: WorkerState, stops: readonly T[]): T[] {
  const unlisted = stops.filter(({ buildId }) => buildId !== state.target && !versionOf(state, buildId));
  const dropped = unlisted.slice(0, -MOST_UNLISTED);
  return stops.filter((one) => !dropped.includes(one));
}
