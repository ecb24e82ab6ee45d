// Rejections and pauses. Their home is the build's own version in Temporal or, while it has none, the anchor. The ledger
// has each until it is there, and copies of the latest few, since a version can be deleted or evicted.

import { catchMissingFact } from '../../../core/require-fact.js';
import { goodBuilds } from '../deployment/history.js';
import { type NoteOf, noteKey, type Pause, type Rejection } from '../deployment/note-schema.js';
import {
  anchorOf,
  epochOf,
  formerAnchors,
  knownNotes,
  notesOn,
  ofKind,
  requireNotes,
  writeNote,
} from '../deployment/notes.js';
import { attemptAt, probationOf } from '../deployment/probation.js';
import { type Decision, versionOf, type WorkerState } from '../deployment/state.js';
import type { Item } from '../types.js';
import { pausesIn } from './records.js';

const MOST_COPIES = 5;

type Stored<T> = T & { readonly notedOn?: string | undefined };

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

/** Of equals, the first. One with no count was given when Temporal's could not be read, and only ever stops. */
function latest<P extends Pause>(pauses: readonly P[]): P | undefined {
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

/** Whether Current has been rejected on probation, and serves only until there is another build that can. */
export function hasFailedProbation(state: WorkerState, attemptInGit: number): boolean {
  const { current } = state.deployment;
  if (current === undefined || !probationOf(state)) return false;
  return stopsOf(state, current, attemptAt(state, current, attemptInGit)).rejection !== undefined;
}

/** Writes each stop where it belongs. `found` is what this plan knows of the target's, and `others` of other builds'. */
export function recordStops(state: WorkerState, found: Stops, others: readonly Rejection[] = []): Decision {
  const { entry } = state;
  const rejections = withRejections(entry?.rejected ?? [], [...(found.rejection ? [found.rejection] : []), ...others]);
  const pauses = withPauses(pausesIn(entry), found.pause ? [found.pause] : []).map((pause) => stamped(state, pause));
  const rejected = rejections.map((one) => {
    const { buildId, attempt, why, images = buildId === state.target ? state.worker.pods?.images : undefined } = one;
    return place(state, { ...one, images }, { kind: 'rejection', buildId, attempt, why, images });
  });
  const paused = pauses.map((one) => {
    const { notedOn: _, ...pause } = one;
    return place(state, one, { kind: 'pause', ...pause });
  });
  return {
    items: [...rejected, ...paused].flatMap(({ items }) => items),
    memory: { rejected: withinLimit(state, rejected), pauses: withinLimit(state, paused) },
  };
}

/** The ledger's stops, with those of the versions that these items delete. The ledger may have been lost since they were given. */
export function rescueStops(
  state: WorkerState,
  items: readonly Item[],
  memory: Decision['memory'],
): Decision['memory'] {
  const going = items.flatMap(({ action }) => (action?.type === 'delete-version' ? action.buildId : []));
  const notes = going
    .filter((buildId) => !goodBuilds(state.history).some((version) => version.buildId === buildId))
    .flatMap((buildId) =>
      (knownNotes(state, buildId) ?? []).filter((note) => 'buildId' in note && note.buildId === buildId),
    );
  return {
    rejected: withRejections(memory?.rejected ?? [], ofKind(notes, 'rejection')),
    pauses: withPauses(memory?.pauses ?? [], ofKind(notes, 'pause')),
  };
}

function withRejections(stored: readonly Stored<Rejection>[], found: readonly Rejection[]): Stored<Rejection>[] {
  const all = [...stored, ...found.map(({ buildId, attempt, why, images }) => ({ buildId, attempt, why, images }))];
  return all.filter(
    (one) => one === all.find(({ buildId, attempt }) => buildId === one.buildId && attempt === one.attempt),
  );
}

function withPauses(stored: readonly Stored<Pause>[], found: readonly Pause[]): Stored<Pause>[] {
  const copies = found.map(({ buildId, attempt, by, revision, epoch }) => ({ buildId, attempt, by, revision, epoch }));
  const all = [...copies, ...stored];
  const builds = new Set([...stored, ...found].map(({ buildId }) => buildId));
  return [...builds].flatMap((buildId) => latest(all.filter((one) => one.buildId === buildId)) ?? []);
}

/** Whether this pass is that of the command which gave the stop. */
function isJustGiven({ context, target }: WorkerState, note: NoteOf<'rejection' | 'pause'>): boolean {
  const command = note.kind === 'rejection' ? 'abort' : note.by !== undefined && 'pause';
  return note.buildId === target && context.command?.type === command;
}

/** Only the holder records a stop, unless a person has just given it. Temporal takes a note under any manager. */
function mayRecord(state: WorkerState, note: NoteOf<'rejection' | 'pause'>): boolean {
  const { context, tenancy } = state;
  if (tenancy.is === 'ours') return context.applying || context.installation !== undefined;
  return isJustGiven(state, note);
}

/** Until a worker's first build polls, no version could hold a stop. Only the command makes one, so that no sweep fails on a server that cannot. */
function createHome(state: WorkerState, note: NoteOf<'rejection' | 'pause'>): Item | undefined {
  if (state.deployment.versions.length > 0 || state.authority.heldBy || !isJustGiven(state, note)) return undefined;
  const { buildId } = note;
  const action = { type: 'create-version', ...state.ref, identity: state.authority.identity, buildId } as const;
  const message = `Creates the version ${buildId} before its workers poll, so that Temporal can record that it is stopped.`;
  return { reason: 'record-stop', message, buildId, action };
}

/** A stop as the ledger should have it, and the write that Temporal still needs for it. */
function place<T extends Stored<Rejection | Pause>>(state: WorkerState, stop: T, note: NoteOf<'rejection' | 'pause'>) {
  const { buildId, notedOn } = stop;
  const creation = createHome(state, note);
  if (creation) return { stop, items: [creation] };
  const isListed = versionOf(state, buildId) !== undefined;
  const isPlaced = notedOn !== undefined && isListed === (notedOn === buildId) && buildId !== state.target;
  const isUncounted = note.kind === 'pause' && note.revision === undefined;
  if (isPlaced || isUncounted || !mayRecord(state, note)) return { stop, items: [] };
  const home = isListed ? buildId : anchorOf(state);
  const present =
    home === undefined ? undefined : knownNotes(state, home)?.find((one) => noteKey(one) === noteKey(note));
  const isBehind = present?.kind === 'pause' && note.kind === 'pause' && latest([present, note]) === note;
  if (present && !isBehind) return { stop: { ...stop, notedOn: home }, items: [] };
  const what = note.kind === 'rejection' ? 'rejected' : note.by === undefined ? 'no longer paused' : 'paused';
  const message = `Records in Temporal that ${buildId} is ${what}.`;
  return {
    stop: { ...stop, notedOn: undefined },
    items: writeNote(state, home, note, { reason: 'record-stop', message, buildId }),
  };
}

/** Gives a pause its count, once Temporal's is known, and its time. */
function stamped(state: WorkerState, given: Stored<Pause>): Stored<Pause> {
  const { buildId, revision } = given;
  const pause = { ...given, epoch: given.epoch ?? epochOf(state.deployment) };
  if (revision !== undefined || state.worker.follower) return pause;
  const homes = [versionOf(state, buildId) && buildId, anchorOf(state)].filter((home) => home !== undefined);
  const notes = homes.map((home) => knownNotes(state, home));
  if (homes.length === 0 || notes.includes(undefined)) return pause;
  const earlier = notes.flatMap((some) => ofKind(some, 'pause')).filter((one) => one.buildId === buildId);
  return { ...pause, revision: (latest(earlier)?.revision ?? 0) + 1 };
}

function withinLimit<T extends Stored<Rejection | Pause>>(state: WorkerState, placed: readonly { stop: T }[]): T[] {
  const stops = placed.map(({ stop }) => stop);
  const spare = stops.filter(
    ({ buildId, notedOn }) => buildId !== state.target && (notedOn || !versionOf(state, buildId)),
  );
  const dropped = spare.slice(0, -MOST_COPIES);
  return stops.filter((one) => !dropped.includes(one));
}
