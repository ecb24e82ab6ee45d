import { canonicalJson, sortedBy } from '../../core/canonical.js';
import { groupBy } from '../../core/groups.js';
import { shortHash } from '../../core/hash.js';
import { fitName, partName } from '../../core/names.js';
import type { Package } from '../../kinds/index.js';
import { type Deleter, deleterOf, encodeKept, FOR_GOOD, KEPT, resourceOfKind } from '../edits/kept.js';
import { type Changes, neverPrune, waveOf } from '../edits/marks.js';
import { isClusterWide, needsFinder } from '../edits/needs.js';
import { groupOf, isLocalConfig, type Resource } from '../krm/index.js';
import { MARK } from '../labels.js';
import { jobOptions } from './options.js';
import { grant, type Metadata, rule } from './rbac.js';

/** So that a record fits in an annotation, with the copy of itself that kubectl adds. */
const RECORD_SIZE = 500;

const NEEDS_HASH = 'internal.config.kubernetes.io/needsHashSuffix';

const isForGood = ({ annotations }: Resource) => annotations[MARK.keptFor] === FOR_GOOD;

/** What a record must list. What the user keeps is among it only if the Jobs may read what it names. */
export function keptIn(pkg: Package, changes: Changes): Resource[] {
  const isMarked = (resource: Resource) => MARK.keptFor in changes.apply(resource).annotations;
  const kept = pkg.resources.filter(
    (one) => (isClusterWide(one) || pkg.find(one.kind, one.name) === one) && isMarked(one),
  );
  // No Job deletes or reads a cluster-wide object, so what that names stays with it.
  const ofCluster = needsFinder(pkg)(kept.filter(isClusterWide).map(({ value }) => value.spec));
  for (const resource of ofCluster) changes.annotate(resource, { [MARK.keptFor]: FOR_GOOD });
  return kept
    .map((resource) => changes.apply(resource))
    .filter((one) => !isLocalConfig(one) && (!isForGood(one) || deleterOf(one) === 'jobs'));
}

/**
 * A record names kept objects, and lets an account read and delete just those. Its own name comes from theirs, and it is never
 * pruned, so it is still there when one of them has left Git.
 */
export function recordsOf(
  pkg: Package,
  kept: readonly Resource[],
  metadataOf: (of: Deleter, isEarly: boolean) => Metadata,
) {
  const sorted = sortedBy(kept, ({ kind, name }) => `${kind} ${name}`);
  const cleanup = partName(pkg.intent.name, 'cleanup');
  // The cleanup reads the others too, since they may name a Secret.
  const accounts = { jobs: [jobOptions(pkg).account, cleanup], cleanup: [cleanup] };
  // Argo CD mirrors the waves of all that has left Git, so a former record in an early wave makes it prune the user's objects early.
  const groups = groupBy(sorted, (one) => JSON.stringify([deleterOf(one) ?? 'jobs', waveOf(one) < 0]));
  return [...groups].flatMap(([key, group]) => {
    const [deleter, isEarly]: [Deleter, boolean] = JSON.parse(key);
    return Array.from({ length: Math.ceil(group.length / RECORD_SIZE) }).flatMap((_, index) =>
      recordOf(
        pkg.intent.name,
        group.slice(index * RECORD_SIZE, (index + 1) * RECORD_SIZE),
        accounts[deleter],
        metadataOf(deleter, isEarly),
      ),
    );
  });
}

function recordOf(sync: string, objects: readonly Resource[], accounts: readonly string[], metadata: Metadata) {
  const alike = groupBy(objects.filter(deleterOf), (object) =>
    JSON.stringify({ ...resourceOfKind(object), verbs: isForGood(object) ? ['get'] : ['get', 'delete'] }),
  );
  const rules = [...alike].map(([shared, some]) => {
    const { group, plural, verbs } = JSON.parse(shared);
    return { ...rule(group, [plural], verbs), resourceNames: some.map(({ name }) => name) };
  });
  const ofKeda = objects.some((one) => groupOf(one) === 'keda.sh')
    ? [rule('keda.sh', ['scaledobjects'], ['list'])]
    : [];
  const text = encodeKept(objects);
  // kustomize has yet to name these by their content.
  const generated = objects
    .filter(({ annotations }) => NEEDS_HASH in annotations)
    .map(({ value }) => canonicalJson([value.type, value.data, value.binaryData]));
  const [role, binding] = grant(
    accounts,
    {
      ...metadata,
      name: fitName(
        sync,
        `-temporal-${metadata.annotations[MARK.emitted]}-kept-${shortHash(text + generated.join(), 8)}`,
        63,
      ),
      annotations: { ...metadata.annotations, ...neverPrune({}) },
    },
    [...rules, ...ofKeda],
  );
  const annotations = { ...role.metadata.annotations, [KEPT.objects]: text };
  return [{ ...role, metadata: { ...role.metadata, annotations } }, binding];
}
