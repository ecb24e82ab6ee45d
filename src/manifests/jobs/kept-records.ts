import { sortedBy } from '../../core/canonical.js';
import { groupBy } from '../../core/groups.js';
import { shortHash } from '../../core/hash.js';
import { fitName } from '../../core/names.js';
import type { Package } from '../../kinds/index.js';
import { encodeKept, FOR_GOOD, isOpaque, KEPT, mayJobsDelete, resourceOfKind } from '../edits/kept.js';
import { type Changes, neverPrune } from '../edits/marks.js';
import { isClusterWide } from '../edits/needs.js';
import { isLocalConfig, type Resource } from '../krm/index.js';
import { MARK } from '../labels.js';
import { jobOptions } from './options.js';

import { grant, type Metadata, rule } from './rbac.js';

/** So that a record fits in an annotation, with the copy of itself that kubectl adds. */
const RECORD_SIZE = 500;

/**
 * A record names kept objects, and lets the Jobs read and delete just those. Its own name comes from theirs, and it is never
 * pruned, so it is still there when one of them has left Git. Undefined if the Jobs get no Roles from us.
 */
export function keptRecordsOf(pkg: Package, metadata: Metadata, changes: Changes) {
  if (jobOptions(pkg).role === 'none') return undefined;
  const isForGood = ({ annotations }: Resource) => annotations[MARK.keptFor] === FOR_GOOD;
  const kept = pkg.resources
    .filter((resource) => isClusterWide(resource) || pkg.find(resource.kind, resource.name) === resource)
    .map((resource) => changes.apply(resource))
    .filter((one) => MARK.keptFor in one.annotations && !isLocalConfig(one) && !(isForGood(one) && isOpaque(one)));
  const sorted = sortedBy(kept, ({ kind, name }) => `${kind} ${name}`);
  return Array.from({ length: Math.ceil(sorted.length / RECORD_SIZE) }).flatMap((_, index) => {
    const objects = sorted.slice(index * RECORD_SIZE, (index + 1) * RECORD_SIZE);
    const alike = groupBy(objects.filter(mayJobsDelete), (object) =>
      JSON.stringify({ ...resourceOfKind(object), verbs: isForGood(object) ? ['get'] : ['get', 'delete'] }),
    );
    const rules = [...alike].map(([shared, some]) => {
      const { group, plural, verbs } = JSON.parse(shared);
      return { ...rule(group, [plural], verbs), resourceNames: some.map(({ name }) => name) };
    });
    const text = encodeKept(objects);
    const [role, binding] = grant(
      pkg,
      {
        ...metadata,
        name: fitName(metadata.name, `-kept-${shortHash(text, 8)}`, 63),
        annotations: { ...metadata.annotations, ...neverPrune({}) },
      },
      rules,
    );
    const annotations = { ...role.metadata.annotations, [KEPT.objects]: text };
    return [{ ...role, metadata: { ...role.metadata, annotations } }, binding];
  });
}
