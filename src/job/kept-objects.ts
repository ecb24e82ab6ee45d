// Removes what was kept for old versions, once it has left Git and nothing in the Kubernetes namespace names it.
// It goes by the cluster alone, so a lost ledger changes nothing.
import { isDeepStrictEqual } from 'node:util';
import type { KeptObjects, KeptRecord, LiveKept } from '../clients/kubernetes/kept.js';
import { groupBy } from '../core/groups.js';
import type { KindRef } from '../core/kind-ref.js';
import { partName } from '../core/names.js';
import { messageOf } from '../core/problem.js';
import { listed } from '../core/words.js';
import type { PassOptions } from '../engine/options.js';
import type { Intent, Item } from '../kinds/index.js';
import { type Deleter, decodeKept, deleterOf, KEPT, resourceOfKind } from '../manifests/edits/kept.js';
import { needsFinder } from '../manifests/edits/needs.js';
import { createResource } from '../manifests/krm/index.js';
import { MARK } from '../manifests/labels.js';

type Write = Parameters<NonNullable<PassOptions['clearKept']>>[0];

interface Listing extends KeptRecord {
  readonly objects: ReturnType<typeof decodeKept>;
}

/** An object's `apiVersion` may change from one commit to the next. */
const keyOf = (object: KindRef) => `${resourceOfKind(object).group}/${object.kind}/${object.name}`;
const labelOf = ({ kind, name }: KindRef) => `${kind} ${name}`;

const isFor = (deleter: Deleter, { metadata }: Listing) => metadata.annotations?.[MARK.emitted] === deleter;

/** Deletes what is the `deleter`'s to delete, and gives the notes for the report. Whatever cannot be read stops it, and is a warning. */
export function clearKept(cluster: KeptObjects, intent: Intent, deleter: Deleter, write: Write): Promise<Item[]> {
  return clear(cluster, intent, deleter, write).catch((error: unknown) => [
    { reason: 'kept-stuck', message: `What was kept from being pruned is not cleaned up. ${messageOf(error)}` },
  ]);
}

async function clear(cluster: KeptObjects, intent: Intent, deleter: Deleter, write: Write): Promise<Item[]> {
  const namesInGit = async () => (await cluster.syncedAnnotation(KEPT.records))?.split(',').filter(Boolean);
  const records = (await cluster.records(KEPT.objects)).map((one) => ({
    ...one,
    objects: decodeKept(one.text, one.rules),
  }));
  const names = records.length > 0 ? await namesInGit() : undefined;
  if (!names) return [];
  const present = records.filter(({ name }) => names.includes(name));
  const former = records.filter(({ name }) => !names.includes(name));
  const own = former.filter((record) => isFor(deleter, record));
  // With a record of Git's still to be applied, nothing says what Git has.
  if (own.length === 0 || present.length < names.length) return [];

  const inGit = new Set(present.flatMap(({ objects }) => objects.map(keyOf)));
  // Each object goes by the last record that has it, so the earlier ones are spent.
  const all = new Map(
    [...former, ...present].flatMap((record) => record.objects.map((object) => [keyOf(object), { object, record }])),
  );
  const dropped = [...all].filter(([key, { record }]) => !inGit.has(key) && own.includes(record));
  const live = new Map<string, LiveKept | undefined>();
  for (const [key, { object, record }] of dropped.length > 0 ? all : [])
    if (object.isGranted && (deleter === 'cleanup' || isFor('jobs', record)))
      live.set(key, await cluster.read({ ...object, ...resourceOfKind(object) }, record));
  const objects = [...all].map(([key, { object }]) => ({ ...object, value: live.get(key)?.value }));
  const needed = dropped.length > 0 ? await neededOf(cluster, intent, deleter, objects, records) : new Set();

  async function remove(message: string, send: () => Promise<void>) {
    if (!isDeepStrictEqual(await namesInGit(), names)) throw new Error('A sync has changed what Git has.');
    await write({ reason: 'delete-kept', message }, send);
  }
  const notes: Item[] = [];
  const byRecord = groupBy(dropped, ([, { record }]) => record.name);
  for (const record of own) {
    const its = (byRecord.get(record.name) ?? []).map(([key, { object }]) => ({ key, object, found: live.get(key) }));
    // One that is no longer ours still shows what else is needed.
    const left = its.filter(({ key, found }) => !live.has(key) || found?.isOurs || (found && needed.has(key)));
    const unneeded = left.filter(({ key }) => !needed.has(key));
    for (const { object, found } of unneeded)
      if (found) await remove(`Deletes ${labelOf(object)}, because it left Git and nothing needs it.`, found.delete);
    const byHand = unneeded.flatMap(({ object, found }) => (found ? [] : object));
    const isSpent = unneeded.length === left.length;
    if (byHand.length > 0) notes.push(askToDelete(intent, byHand, isSpent ? record : undefined));
    else if (isSpent)
      await remove(`Deletes Role ${record.name} and its binding, because it keeps nothing any more.`, record.delete);
  }
  return notes;
}

/** The keys of the objects that something live cannot work without. */
async function neededOf(
  cluster: KeptObjects,
  intent: Intent,
  deleter: Deleter,
  objects: readonly (KindRef & { readonly value: object | undefined })[],
  records: readonly Listing[],
): Promise<Set<string>> {
  const resources = objects.map(({ apiVersion, kind, name, value }) =>
    createResource({ ...value, apiVersion, kind, metadata: { name } }),
  );
  const byName = new Map(resources.map((resource) => [labelOf(resource), resource]));
  const needsOf = needsFinder({ resources, find: (kind, name) => byName.get(`${kind} ${name}`) });
  const keysOf = (user: unknown) => [...needsOf(user)].map(keyOf);
  const hasKeda = objects.some((object) => resourceOfKind(object).group === 'keda.sh');
  const needed = new Set([...keysOf(intent), ...(await cluster.inEachUser(keysOf, hasKeda))]);
  // The cleanup stays, with all that its pod needs, while it has work to do after this run.
  const hasWork =
    deleter === 'jobs'
      ? records.some((record) => isFor('cleanup', record))
      : objects.some((object) => deleterOf(object) === 'cleanup' && needed.has(keyOf(object)));
  const ofCleanup = hasWork ? objects.filter(({ name }) => name === partName(intent.name, 'cleanup')) : [];
  return new Set([...needed, ...ofCleanup.flatMap((object) => [keyOf(object), ...keysOf(object.value)])]);
}

/** No Job can see whether these still exist, so the warning lasts as long as their record. */
function askToDelete({ namespace }: Intent, objects: readonly KindRef[], record: Listing | undefined): Item {
  const targets = objects.map((object) => `${resourceOfKind(object).plural}/${object.name}`);
  const ending = record ? [`role/${record.name}`, `rolebinding/${record.name}`] : [];
  const command = `kubectl -n ${namespace} delete --ignore-not-found ${[...targets, ...ending].join(' ')}`;
  return {
    reason: 'kept-unused',
    message: `Nothing needs ${listed(objects.map(labelOf), 20)} any more, and no Job deletes such an object. Run "${command}", less whatever Git still has or something else uses.`,
  };
}
