// Deletes what the engine would have pruned but for our marks, once nothing needs it.
// The records say what that is. The ledger only holds it back, so losing that leaks nothing.
import { isDeepStrictEqual } from 'node:util';
import type { ClusterEvent } from '../../clients/kubernetes/events.js';
import type { KeptObjects, KeptRecord, LiveKept } from '../../clients/kubernetes/kept.js';
import type { SyncRef } from '../../clients/kubernetes/kinds.js';
import { groupBy } from '../../core/groups.js';
import type { KindRef } from '../../core/kind-ref.js';
import { partName } from '../../core/names.js';
import { listed } from '../../core/words.js';
import { HELM_POLICY, isKeptByUser } from '../../manifests/edits/marks.js';
import { decodeIntent } from '../../stored/intent.js';
import { holdsData, KEPT, namesNothing, resourceOfKind } from '../../stored/kept.js';
import { type Kept, keyOf, needsAmong } from './needs.js';
import { whyNeedsAreUnseen } from './unseen.js';

/**
 * What becomes of an object that has left Git. One that is `unpruned` waits for the engine to prune its record's stand-in.
 * One that is `done` has gone, or is not ours to delete.
 */
type Fate = 'needed' | 'unpruned' | 'by-hand' | 'delete' | 'done';

const labelOf = ({ kind, name }: KindRef) => `${kind} ${name}`;

/** Under Helm, its mark is one of ours. */
function isMarkedSince({ value: { metadata } }: LiveKept): boolean {
  return isKeptByUser({ ...metadata.annotations, [HELM_POLICY]: '' }, metadata.labels ?? {});
}

/** Whatever cannot be read stops it. */
export async function clearKept(
  cluster: KeptObjects,
  sync: SyncRef,
  tell: (event: ClusterEvent) => Promise<void>,
): Promise<void> {
  const applied = await cluster.applied();
  if (!applied) return;
  const file = `ConfigMap ${sync.namespace}/${partName(sync.name, 'intent')}`;
  const intent = applied.intent === undefined ? undefined : decodeIntent(applied.intent, file);
  const records = await cluster.records();
  const present = records.filter(({ name }) => applied.records.includes(name));
  const former = records.filter((record) => !present.includes(record));
  // With a record of Git's still to be applied, nothing says what Git has.
  if (intent?.dryRun || present.length < applied.records.length) return;
  if (former.length === 0 && present.length > 0) return;
  // After a revert, the Role may be there before the sync has brought its stand-in back.
  for (const record of present) if (!(await cluster.hasStandIn(record))) return;

  const all = await readObjects(cluster, former, present);
  const dropped = all.filter(({ isInGit }) => !isInGit);
  const needs = needsAmong(all);
  const [sweep, own] = await Promise.all([cluster.cronJob('sweep'), cluster.cronJob('cleanup')]);
  const { keys = [], deployments = [] } = dropped.length > 0 ? await needs.ofWorkloads(cluster) : {};
  const needed = new Set([...keys, ...needs.keysOf([intent, sweep?.spec])]);
  const isInPlace = own?.metadata.annotations?.[KEPT.inPlace] !== undefined;

  function fateOf(one: Kept): Fate {
    const { live, isGranted, isForGood, unpruned } = one;
    const isOurs = !isForGood && (!isGranted || (live?.isOurs && !isMarkedSince(live) && !needs.isRemade(one)));
    // One that is not ours still shows what else is needed.
    if (needed.has(keyOf(one)) && (isOurs || (live && !namesNothing(one)))) return 'needed';
    if (!isOurs) return 'done';
    // Once the package has gone, Git may still have an object whose marks were committed.
    if (!isGranted || holdsData(one) || (!intent && isInPlace && live?.hasApplier)) return 'by-hand';
    return unpruned ? 'unpruned' : 'delete';
  }
  // A package that has gone would never end a warning, so it gets that once.
  const lasts = (one: Kept) => ['needed', 'unpruned', ...(intent ? ['by-hand'] : [])].includes(fateOf(one));
  const goesOn = present.length > 0 || dropped.some(lasts);
  if (goesOn) for (const key of needs.keysOf(own?.spec)) needed.add(key);

  const unused = dropped.filter((one) => !['needed', 'done'].includes(fateOf(one)));
  const doubt = intent && unused.length > 0 && whyNeedsAreUnseen(intent, await cluster.ledger(), deployments);
  if (doubt) {
    for (const one of dropped) needed.add(keyOf(one));
    const message = `Keeps ${listed(unused.map(labelOf))}, which left Git, because ${doubt}`;
    await tell({ type: 'Warning', reason: 'KeptStuck', message });
  }

  async function remove(message: string, send: () => Promise<void>) {
    if (!isDeepStrictEqual((await cluster.applied())?.records, applied?.records))
      throw new Error('A sync has changed what Git has.');
    await send();
    await tell({ type: 'Normal', reason: 'DeleteKept', message });
  }
  const warn = (message: string) => tell({ type: 'Warning', reason: 'KeptUnused', message });

  const having = (fate: Fate) => dropped.filter((one) => fateOf(one) === fate);
  const recordsOf = (some: readonly Kept[]) => new Set(some.flatMap(({ record, unpruned }) => [record, unpruned]));
  for (const one of having('delete'))
    await remove(`Deletes ${labelOf(one)}, because it left Git and nothing needs it.`, async () =>
      one.live?.delete(needs.ownsSecretInGit(one) ? 'Orphan' : 'Background'),
    );
  for (const [record, some] of groupBy(having('unpruned'), ({ unpruned }) => unpruned))
    if (record) await warn(askToPrune(some, record));
  const awaited = recordsOf([...having('needed'), ...having('unpruned')]);
  for (const one of having('by-hand')) {
    // The cleanup cannot see whether a cluster-wide object still exists, so that warning ends only with its record.
    const mustGoToo = intent && !one.isGranted && !awaited.has(one.record);
    await warn(askToDelete(sync, one, mustGoToo ? one.record : undefined));
  }
  const lasting = recordsOf(all.filter((one) => (one.isInGit ? one.live?.isOurs : lasts(one))));
  for (const record of former.filter((one) => !lasting.has(one)))
    await remove(`Deletes the record ${record.name}, because it keeps nothing any more.`, () =>
      cluster.deleteRecord(record),
    );
  if (goesOn || doubt || !own || !isDeepStrictEqual(await cluster.applied(), applied)) return;
  await tell({
    type: 'Normal',
    reason: 'DeleteKept',
    message: 'Deletes the cleanup, because nothing is kept any more.',
  });
  await cluster.deleteCleanup(own);
}

/** Those that go by a record of Git's are read only for what they name. */
async function readObjects(
  cluster: KeptObjects,
  former: readonly KeptRecord[],
  present: readonly KeptRecord[],
): Promise<Kept[]> {
  const unpruned = new Map<string, KeptRecord>();
  for (const record of former)
    if (await cluster.hasStandIn(record)) for (const object of record.objects) unpruned.set(keyOf(object), record);
  const listedIn = (records: readonly KeptRecord[]) =>
    records.flatMap((record) => record.objects.map((object) => ({ ...object, record })));
  const inGit = new Set(listedIn(present).map(keyOf));
  // Each goes by the last record that may delete it. Only the object says whether a sync has given it the user's mark.
  const entries = listedIn([...former, ...present]).sort((a, b) => Number(b.isForGood) - Number(a.isForGood));
  const objects = new Map(entries.map((one) => [keyOf(one), { ...one, isInGit: inGit.has(keyOf(one)) }]));
  const hasDropped = objects.size > inGit.size;
  const all: Kept[] = [];
  for (const [key, one] of objects) {
    const isRead = one.isGranted && (former.includes(one.record) || (hasDropped && !namesNothing(one)));
    all.push({
      ...one,
      unpruned: one.isInGit ? undefined : unpruned.get(key),
      live: isRead ? await cluster.read(one, one.record) : undefined,
    });
  }
  return all;
}

function askToPrune(objects: readonly KindRef[], { name }: KeptRecord): string {
  return `Nothing needs ${listed(objects.map(labelOf))} any more, but your engine has not pruned ConfigMap ${name}, which stands in for what left Git. Sync with pruning, or delete that ConfigMap.`;
}

function askToDelete({ namespace }: SyncRef, object: KindRef, record: KeptRecord | undefined): string {
  const command = (targets: string) => `"kubectl -n ${namespace} delete ${targets}"`;
  const ending = record
    ? ` Once you have dealt with each such object, ${command(`role,rolebinding ${record.name}`)} ends the warnings.`
    : '';
  return `No version needs ${labelOf(object)} any more, but deleting it is left to you. Unless Git still has it or something else uses it, run ${command(`${resourceOfKind(object).plural}/${object.name}`)}.${ending}`;
}
