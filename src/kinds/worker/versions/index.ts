import { catchMissingFact, unreadable } from '../../../core/require-fact.js';
import type { Version } from '../deployment/facts.js';
import { goodBuilds } from '../deployment/history.js';
import { oldestFirst } from '../deployment/notes.js';
import { type Decision, PARKED, servingBuild, versionOf, type WorkerState } from '../deployment/state.js';
import { copiesOf } from '../pods/plan.js';
import { type Item, type Proof, showsIdle } from '../types.js';
import { deployedOf } from './deployed.js';
import { endProbes } from './probe-runs.js';
import { isServing } from './suspension.js';
import { capItems, excessOf, makeRoom, type Slot } from './version-cap.js';
import { judgeUnregistered, judgeVersion, type Urgency, whyWanted } from './version-policy.js';

/** A listed version, with the drainage that its own record gives. */
interface Listed {
  readonly version: Version;
  /** Empty unless its own record says more than the list does. */
  readonly drained: Proof;
}

type Ranked = Listed & Slot;

export interface VersionsPlan extends Decision {
  readonly needsRoom: boolean;
  /** Set if every build is listed, unused and past its delays. */
  readonly allDeletable: Proof | undefined;
}

/** One item for each of a worker's builds, oldest first, then the cap's. */
export function planVersions(state: WorkerState): VersionsPlan {
  const byAge = oldestFirst(state.deployment).map((version) => withOwnDrainage(state, version));
  const kept = keptBuilds(state, byAge);
  const normal = byAge.map((one) => judge(state, one, kept.has(one.version.buildId) ? 'kept' : 'normal'));
  const excess = excessOf(state);
  const rows = makeRoom(normal, excess, (row) => judge(state, row, 'early'));
  const unlisted = unregisteredBuilds(state).flatMap(({ buildId, since }) => {
    const item = catchMissingFact(() => judgeUnregistered(state, buildId, since), unreadable);
    return item ? [{ buildId, since, item: { ...item, buildId, status: 'Unregistered' } satisfies Item }] : [];
  });
  const routed = [state.deployment.current, state.deployment.ramp?.buildId].filter((buildId) => buildId !== undefined);
  const hasCopies = (buildId: string) => buildId !== state.target && copiesOf(state, buildId).length > 0;
  const condemned = [
    ...(state.entry?.condemned ?? []).filter((buildId) => !versionOf(state, buildId)),
    ...rows.filter(({ deletable }) => deletable).map(({ version }) => version.buildId),
  ];
  const known = [...rows.map(({ version }) => version.buildId), ...unlisted.map(({ buildId }) => buildId), ...routed];
  const deployed = () => [
    ...rows.flatMap(({ version }) => deployedOf(state, version.buildId, version)),
    ...unlisted.flatMap(({ buildId }) => deployedOf(state, buildId)),
  ];
  const seen = {
    deployed: state.context.cluster ? deployed() : [],
    condemned: condemned.filter(hasCopies),
    unregistered: unlisted
      .filter(({ buildId }) => buildId !== state.target)
      .map(({ buildId, since }) => ({ buildId, since })),
    builds: tracksBuilds(state) ? [...new Set(known)] : undefined,
  };
  const { condemned: stored, unregistered, builds } = state.entry ?? {};
  const proofs = rows.filter(({ version }) => version.buildId !== PARKED).map(({ deletable }) => deletable);
  return {
    items: [
      ...rows.filter((row) => mayBeHeldByProbe(state, row)).flatMap(({ version }) => endProbes(state, version.buildId)),
      ...[...rows, ...unlisted].map(({ item }) => item),
      ...capItems(state, rows, excess),
    ],
    // With no cluster to look at, what an earlier pass saw there stands.
    memory: state.context.cluster || !state.entry?.copies ? seen : { condemned: stored, unregistered, builds },
    needsRoom: excess > 0,
    allDeletable: unlisted.length === 0 && proofs.every((proof) => proof !== undefined) ? proofs.flat() : undefined,
  };
}

/** Nothing asks for the version, and its pinned runs have been counted anyway. */
function mayBeHeldByProbe(state: WorkerState, { version: { buildId, status }, item }: Ranked): boolean {
  if (isServing(state, buildId) || whyWanted(state, buildId)) return false;
  return status === 'Draining' || copiesOf(state, buildId).length > 0 || item.pinnedWorkflows !== undefined;
}

/**
 * Two steps of a retirement rest on the list being whole: deleting a controller's resource, and unsetting a parked
 * Current. For those workers the ledger remembers the list.
 */
function tracksBuilds({ origin, worker, deployment, entry }: WorkerState): boolean {
  return (
    origin !== 'git' && (worker.resource !== undefined || deployment.current === PARKED || entry?.builds !== undefined)
  );
}

/** Temporal can lose the message in which a version tells its deployment that it drained. The list then says Draining for good. */
function withOwnDrainage({ context, ref }: WorkerState, version: Version): Listed {
  if (version.status !== 'Draining') return { version, drained: [] };
  const read = { type: 'drainage', ...ref, buildId: version.buildId } as const;
  const own = context.look(read);
  const drainedAt = own.state === 'known' ? own.value.drainedAt : undefined;
  if (drainedAt === undefined || drainedAt < (version.deactivatedAt ?? 0)) return { version, drained: [] };
  const evidence = showsIdle(read, `version ${version.buildId}`, (latest) =>
    latest.drainedAt === drainedAt
      ? undefined
      : { reason: 'draining', message: 'It is kept, because Temporal reports it as draining again.' },
  );
  return { version: { ...version, status: 'Drained', drainedAt }, drained: [evidence] };
}

function judge(state: WorkerState, { version, drained }: Listed, urgency: Urgency): Ranked {
  const judged = catchMissingFact(
    () => {
      const judgement = judgeVersion(state, version, urgency, drained);
      const { action } = judgement.item;
      // A delete that has failed frees no slot.
      return { ...judgement, going: action?.type === 'delete-version' && !state.context.hasFailed(action) };
    },
    (message, unread) => ({ item: unreadable(message), going: unread }),
  );
  return { ...judged, version, drained, item: { ...judged.item, buildId: version.buildId, status: version.status } };
}

/**
 * Only drained versions use up `keep`, so the last one that could be rolled back to never goes while a newer one drains.
 * A removed worker keeps them for as long as it serves, in case its removal is reverted.
 */
function keptBuilds(state: WorkerState, listed: readonly Listed[]): ReadonlySet<string> {
  const drained = new Set(listed.flatMap(({ version }) => (version.status === 'Drained' ? [version.buildId] : [])));
  const builds = goodBuilds(state.history).map(({ buildId }) => buildId);
  const keep = state.origin !== 'git' && servingBuild(state) === undefined ? 0 : state.worker.sunset.keep;
  return new Set(builds.filter((buildId) => drained.has(buildId) && buildId !== state.target).slice(0, keep));
}

function unregisteredBuilds(state: WorkerState): { buildId: string; since: number }[] {
  const builds = new Set([
    ...state.copies.map(({ buildId }) => buildId).sort(),
    ...(state.origin !== 'git' && state.found === 'deployment' ? (state.entry?.builds ?? []) : []),
    ...(state.entry?.deployed ?? []).map(({ buildId }) => buildId),
    ...(state.target === undefined ? [] : [state.target]),
  ]);
  return [...builds]
    .filter((buildId) => !versionOf(state, buildId))
    .map(
      (buildId) =>
        state.entry?.unregistered?.find((seen) => seen.buildId === buildId) ?? { buildId, since: state.context.now },
    );
}
