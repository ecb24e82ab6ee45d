import { canonicalJson } from '../../../core/canonical.js';
import type { Fact } from '../../../core/facts.js';
import { requireFact, requirePresent } from '../../../core/require-fact.js';
import type { Item } from '../types.js';
import type { Deployment, Version } from './facts.js';
import { type Note, type NoteOf, noteKey } from './note-schema.js';
import type { WorkerState } from './state.js';

type NoteSource = Pick<WorkerState, 'context' | 'ref' | 'deployment'>;

/** How many versions back a note is looked for, after Current has changed with no pass to carry it over. */
const LOOK_BACK = 3;

export function notesOn({ context, ref }: NoteSource, buildId: string): Fact<readonly Note[]> {
  return context.look({ type: 'notes', ...ref, buildId });
}

export function knownNotes(source: NoteSource, buildId: string): readonly Note[] | undefined {
  const fact = notesOn(source, buildId);
  return fact.state === 'known' ? fact.value : undefined;
}

/** The notes of some versions. One whose record Temporal has lost has none, unless it is Current. */
export function requireNotes(source: NoteSource, buildIds: readonly string[]): Note[] {
  return buildIds
    .map((buildId) => [buildId, notesOn(source, buildId)] as const)
    .flatMap(
      ([buildId, fact]) =>
        (buildId === source.deployment.current ? requirePresent : requireFact)(fact, `version ${buildId}`) ?? [],
    );
}

export function ofKind<K extends Note['kind']>(notes: readonly Note[] | undefined, kind: K): NoteOf<K>[] {
  return (notes ?? []).filter((note): note is NoteOf<K> => note.kind === kind);
}

/** When Current last changed. */
export function epochOf({ currentChangedAt = 0 }: Deployment): number {
  return currentChangedAt;
}

/** When Current, or the ramp's build, last changed. */
export function rampEpochOf({ currentChangedAt = 0, rampBuildChangedAt = 0 }: Deployment): number {
  return Math.max(currentChangedAt, rampBuildChangedAt);
}

export function oldestFirst({ versions }: Deployment): Version[] {
  return versions.toSorted((a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0));
}

export function newestFirst({ versions }: Deployment): string[] {
  return versions.toSorted((a, b) => (b.createdAt ?? 0) - (a.createdAt ?? 0)).map(({ buildId }) => buildId);
}

/**
 * A Worker Deployment has no metadata, so one version carries what is about all of it. That is Current, which is never
 * pruned and which an idle sweep describes anyway, or else the newest version that has a record.
 */
export function anchorOf(source: NoteSource): string | undefined {
  const { deployment } = source;
  return deployment.current ?? newestFirst(deployment).find((buildId) => notesOn(source, buildId).state !== 'absent');
}

/** The versions that may have been the anchor lately. */
export function formerAnchors({ deployment }: NoteSource): string[] {
  const demoted = deployment.versions
    .filter(({ deactivatedAt }) => deactivatedAt !== undefined)
    .toSorted((a, b) => (b.deactivatedAt ?? 0) - (a.deactivatedAt ?? 0))
    .map(({ buildId }) => buildId);
  return [...new Set([...demoted.slice(0, LOOK_BACK), ...newestFirst(deployment).slice(0, LOOK_BACK)])];
}

/** The write of a note, if the version is known to lack it. */
export function writeNote(
  state: WorkerState,
  buildId: string | undefined,
  note: Note,
  item: Pick<Item, 'reason' | 'message' | 'buildId'>,
): Item[] {
  const present = buildId === undefined ? undefined : knownNotes(state, buildId);
  if (buildId === undefined || !present) return [];
  const key = noteKey(note);
  const before = present.find((one) => noteKey(one) === key);
  if (before && canonicalJson(before) === canonicalJson(note)) return [];
  const attemptKey = JSON.stringify([state.id, buildId, key, before]);
  const { identity } = state.context.intent;
  const notes = [{ buildId, note }];
  return [{ ...item, action: { type: 'write-notes', ...state.ref, identity, notes, attemptKey } }];
}

/**
 * Writes of notes, as one. A pass describes the Worker Deployment after each write, and the server puts that off until
 * a second after the write before.
 */
export function inOneWrite(items: readonly Item[]): Item[] {
  const actions = items.flatMap(({ action }) => (action?.type === 'write-notes' ? action : []));
  const [[item], [action]] = [items, actions];
  if (!item || !action) return [];
  const notes = actions.flatMap((one) => one.notes);
  const attemptKey = actions.map((one) => one.attemptKey).join();
  return [{ ...item, message: items.map((one) => one.message).join(' '), action: { ...action, notes, attemptKey } }];
}
