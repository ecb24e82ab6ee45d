import type { Version } from '../model/facts.js';
import type { Item } from '../model/item.js';
import { count } from '../model/words.js';
import { deciding, unreadable } from './needs.js';
import { copiesOf } from './pods.js';
import { judgeUnregistered, judgeVersion, type Urgency } from './version.js';
import { type Decision, PARKED, type View, versionOf } from './view.js';

interface Row {
  readonly version: Version;
  readonly item: Item;
  /** Its record is deleted now or, in a provisional plan, may be. */
  readonly going: boolean;
}

/** One item for each of a worker's builds, oldest first, then the cap's. */
export function planVersions(view: View): Decision & { readonly nearCap: boolean } {
  const kept = keptVersions(view);
  const byAge = view.deployment.versions.toSorted((a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0));
  const normal = byAge.map((version) => judge(view, version, kept.has(version) ? 'kept' : 'normal'));
  const { maxVersions, headroom } = view.worker.sunset;
  const excess = view.worker.follower ? 0 : byAge.length + Number(isIncoming(view)) - (maxVersions - headroom);
  const rows = makeRoom(view, normal, excess);
  const unregistered = unregisteredBuilds(view);
  const strays = unregistered.map(({ buildId, since }): Item => {
    const item = deciding(() => judgeUnregistered(view, buildId, since), unreadable);
    return { ...item, buildId, status: 'Unregistered' };
  });
  const hasCopies = (buildId: string) => buildId !== view.target && copiesOf(view, buildId).length > 0;
  const condemned = [
    ...(view.entry?.condemned ?? []).filter((buildId) => !versionOf(view, buildId)),
    ...rows.filter(({ going }) => going).map(({ version }) => version.buildId),
  ];
  const seen = {
    condemned: condemned.filter(hasCopies),
    unregistered: unregistered.filter(({ buildId }) => hasCopies(buildId)),
  };
  return {
    items: [...rows.map(({ item }) => item), ...strays, ...capItems(view, rows, excess)],
    // With no cluster to look at, what an earlier pass saw there stands.
    memory: view.context.cluster ? seen : { condemned: view.entry?.condemned, unregistered: view.entry?.unregistered },
    nearCap: excess > 0,
  };
}

function judge(view: View, version: Version, urgency: Urgency): Row {
  const { item, going } = deciding(
    () => {
      const item = judgeVersion(view, version, urgency);
      return { item, going: item.action?.type === 'delete-version' };
    },
    (message, unread) => ({ item: unreadable(message), going: unread }),
  );
  return { version, going, item: { ...item, buildId: version.buildId, status: version.status } };
}

/** Only drained versions use up `keep`, so the last one that could be rolled back to never goes while a newer one drains. */
function keptVersions({ deployment, worker, target }: View): ReadonlySet<Version> {
  const candidates = deployment.versions.filter(
    ({ status, lastCurrentAt, buildId }) =>
      status === 'Drained' && lastCurrentAt !== undefined && buildId !== target && buildId !== PARKED,
  );
  return new Set(
    candidates.sort((a, b) => (b.lastCurrentAt ?? 0) - (a.lastCurrentAt ?? 0)).slice(0, worker.sunset.keep),
  );
}

/** Whether Git's build still needs a slot. */
function isIncoming(view: View): boolean {
  if (view.target !== undefined) return !versionOf(view, view.target);
  const prefix = view.worker.resource?.buildPrefix;
  return prefix !== undefined && !view.deployment.versions.some(({ buildId }) => buildId.startsWith(prefix));
}

/** Judges the oldest waiting versions again, with their delays waived, until enough go. Those held by `keep` yield last. */
function makeRoom(view: View, rows: readonly Row[], excess: number): Row[] {
  const waitingFor = (...reasons: Item['reason'][]) => rows.filter(({ item }) => reasons.includes(item.reason));
  const hurried = new Map<Row, Row>();
  let short = excess - rows.filter(({ going }) => going).length;
  for (const row of [...waitingFor('sunset-delay', 'inactive-delay'), ...waitingFor('kept-recent')]) {
    if (short <= 0) break;
    const early = judge(view, row.version, 'early');
    if (early.item.reason !== 'sunset-delay') hurried.set(row, early);
    if (early.going) short--;
  }
  return rows.map((row) => hurried.get(row) ?? row);
}

function capItems(view: View, rows: readonly Row[], excess: number): Item[] {
  const staying = rows.filter(({ going }) => !going);
  if (excess <= rows.length - staying.length) return [];
  const { maxVersions } = view.worker.sunset;
  if (!isIncoming(view) || staying.length < maxVersions) {
    const message = `${count(staying.length, 'version')} must stay, against a cap of ${maxVersions}.`;
    return [{ reason: 'low-headroom', message }];
  }
  const slots = staying.map(({ version, item }) => `${version.buildId} (${item.reason})`).join(', ');
  const build = view.target === undefined ? 'The new build' : `Build ${view.target}`;
  return [
    {
      reason: 'cap-full',
      message: `${build} does not fit under the cap of ${maxVersions} versions. The slots are held by ${slots}.`,
    },
  ];
}

function unregisteredBuilds(view: View): { buildId: string; since: number }[] {
  const builds = new Set([
    ...view.copies.map(({ buildId }) => buildId).sort(),
    ...(view.target === undefined ? [] : [view.target]),
  ]);
  return [...builds]
    .filter((buildId) => !versionOf(view, buildId))
    .map(
      (buildId) =>
        view.entry?.unregistered?.find((seen) => seen.buildId === buildId) ?? { buildId, since: view.context.now },
    );
}
