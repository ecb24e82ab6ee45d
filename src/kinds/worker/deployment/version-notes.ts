// What is noted on a version about its own past: where it came from, and that it was abandoned.
import type { Item } from '../types.js';
import type { Version } from './facts.js';
import { historyOf } from './history.js';
import { epochOf, knownNotes, ofKind, writeNote } from './notes.js';
import { type Decision, type History, versionOf, type WorkerState } from './state.js';

/** Beyond `keep`, how many former Currents a rollback is likely to pick from. */
const FALLBACKS = 3;

/** Temporal 1.29 forgets when a version was Current. */
function lastServed({ lastCurrentAt, deactivatedAt }: Version): number | undefined {
  return lastCurrentAt ?? deactivatedAt;
}

/** The history, with what Temporal has noted. The ledger keeps a copy, so only what it may have missed is read. */
export function withNotedHistory(state: WorkerState): History {
  const { context, worker, entry, deployment, history, target } = state;
  if (worker.follower || state.origin !== 'git') return history;
  const isActing = context.installation !== undefined || context.command !== undefined;
  const mayBeMissed = (index: number) =>
    index < worker.sunset.keep + FALLBACKS && (context.command !== undefined || entry?.epoch !== epochOf(deployment));
  const isUnsure = (version: Version, index: number) =>
    history.abandoned.has(version)
      ? isActing && !history.noted.has(version)
      : version.buildId === target || (isActing && mayBeMissed(index));
  const noted = history.formerCurrents
    .filter(isUnsure)
    .filter((version) =>
      ofKind(knownNotes(state, version.buildId), 'abandoned').some(
        (note) => note.lastCurrentAt === lastServed(version),
      ),
    )
    .map(({ buildId, lastCurrentAt }) => ({ buildId, lastCurrentAt, isNoted: true as const }));
  return historyOf(deployment, { abandoned: [...noted, ...(entry?.abandoned ?? [])] });
}

export function recordVersions(state: WorkerState): Decision {
  const { context, tenancy, history } = state;
  const mayWrite = tenancy.is === 'ours' && context.installation !== undefined;
  const unnoted = mayWrite ? [...history.abandoned].filter((version) => !history.noted.has(version)) : [];
  const abandoned = unnoted.flatMap((version): Item[] => {
    const message = `Records in Temporal that ${version.buildId} was abandoned, so that no rollback goes to it.`;
    const note = { kind: 'abandoned', lastCurrentAt: lastServed(version) } as const;
    return writeNote(state, version.buildId, note, { reason: 'record', message });
  });
  const source = recordSource(state, mayWrite);
  return { items: [...abandoned, ...source.items], memory: source.memory };
}

/** Only a hook knows the commit, and the version may appear after it has ended. */
function recordSource(state: WorkerState, mayWrite: boolean): Decision {
  const { context, worker, entry, target } = state;
  if (target === undefined || worker.follower) return { items: [], memory: { source: undefined } };
  const commit = entry?.source?.buildId === target ? entry.source.commit : context.commit;
  const images = worker.pods?.images;
  const memory = { source: commit === undefined ? undefined : { buildId: target, commit } };
  if (!mayWrite || !versionOf(state, target) || (commit ?? images) === undefined) return { items: [], memory };
  const [noted] = ofKind(knownNotes(state, target), 'source');
  if (noted && (noted.commit !== undefined || commit === undefined))
    return { items: [], memory: { source: undefined } };
  const message = `Records in Temporal where ${target} came from.`;
  return { items: writeNote(state, target, { kind: 'source', commit, images }, { reason: 'record', message }), memory };
}
