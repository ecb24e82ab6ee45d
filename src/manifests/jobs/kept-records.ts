import { sortedBy } from '../../core/canonical.js';
import { groupBy } from '../../core/groups.js';
import { shortHash } from '../../core/hash.js';
import type { Strings } from '../../core/labels.js';
import { fitName, partName } from '../../core/names.js';
import type { Package } from '../../kinds/index.js';
import { encodeKept, holdsData, KEPT, namesNothing, resourceOfKind } from '../../stored/kept.js';
import { type Changes, IGNORE_EXTRANEOUS, waveOf } from '../edits/marks.js';
import { isClusterWide, needsFinder } from '../edits/needs.js';
import { groupOf, isLocalConfig, type Resource, refOf } from '../krm/index.js';
import { FOR_GOOD, isForGood, MARK } from '../labels.js';
import { appliedName, rewrittenNames } from './applied-name.js';
import { annotated, grant, type Metadata, rule } from './rbac.js';

/** So that a record fits in an annotation, with the copy of itself that kubectl adds. */
const RECORD_SIZE = 500;

/** What the records must list, with its marks. */
export function keptIn(pkg: Package, changes: Changes): Resource[] {
  const own = pkg.resources.filter((one) => isClusterWide(one) || pkg.find(one.kind, one.name) === one);
  const isKept = (one: Resource) => MARK.keptFor in one.annotations && !isLocalConfig(one);
  const clusterWide = own.filter((one) => isClusterWide(one) && isKept(changes.apply(one)));
  // The cleanup neither deletes nor reads a cluster-wide object, so what that names stays with it.
  for (const resource of needsFinder(pkg)(
    clusterWide.map(({ value }) => value.spec),
    true,
  ))
    changes.annotate(resource, { [MARK.keptFor]: FOR_GOOD });
  return own.map((one) => changes.apply(one)).filter(isKept);
}

/**
 * A record names kept objects, and lets the cleanup read and delete just those. Its own name comes from theirs, and it has the
 * `marks` that keep it, so it is still there when one of them has left Git. Its stand-in is a ConfigMap that the engine may prune.
 */
export function recordsOf(
  { intent, resources }: Package,
  kept: readonly Resource[],
  marks: Strings,
  metadataOf: (isEarly: boolean) => Metadata,
) {
  const rewritten = rewrittenNames(resources);
  const sorted = sortedBy(kept, ({ kind, name }) => `${kind} ${name}`);
  // Argo CD mirrors the waves of all that has left Git, so a former record in an early wave makes it prune the user's objects early.
  return [...groupBy(sorted, (one) => waveOf(one) < 0)].flatMap(([isEarly, group]) =>
    Array.from({ length: Math.ceil(group.length / RECORD_SIZE) }).flatMap((_, index) => {
      const objects = group.slice(index * RECORD_SIZE, (index + 1) * RECORD_SIZE);
      const text = encodeKept(
        objects.map((one) => ({ ...refOf(one), name: appliedName(one), isForGood: isForGood(one) })),
      );
      const name = fitName(intent.name, `-temporal-cleanup-${shortHash(text, 8)}`, 63);
      const metadata = { ...metadataOf(isEarly), name };
      const rules = rulesFor(name, objects, rewritten);
      const [role, binding] = grant(partName(intent.name, 'cleanup'), annotated(metadata, marks), rules);
      return [
        // A record also leaves Git when an object is added, which must not put an Application that does not prune out of sync.
        { apiVersion: 'v1', kind: 'ConfigMap', metadata: annotated(metadata, IGNORE_EXTRANEOUS) },
        { ...role, metadata: annotated(role.metadata, { [KEPT.objects]: text }) },
        binding,
      ];
    }),
  );
}

function rulesFor(standIn: string, objects: readonly Resource[], rewritten: ReadonlySet<string>) {
  const reached = objects.filter((one) => !isClusterWide(one) && !(isForGood(one) && namesNothing(one)));
  const alike = groupBy(reached, (object) =>
    JSON.stringify({
      ...resourceOfKind(object),
      verbs: isForGood(object) || holdsData(object) ? ['get'] : ['get', 'delete'],
    }),
  );
  return [
    { ...rule('', ['configmaps'], ['get', 'delete']), resourceNames: [standIn] },
    ...[...alike].map(([shared, some]) => {
      const { group, plural, verbs } = JSON.parse(shared);
      const names = some.map(appliedName);
      // Where kustomize would spoil a name, the rule is for the whole kind, but never for all Secrets.
      const isWhole = plural !== 'secrets' && names.some((name) => rewritten.has(name));
      return { ...rule(group, [plural], verbs), ...(!isWhole && { resourceNames: names }) };
    }),
    ...(objects.some((one) => groupOf(one) === 'keda.sh') ? [rule('keda.sh', ['scaledobjects'], ['list'])] : []),
  ];
}
