import { isDeepStrictEqual } from 'node:util';
import { INTENT_KEY } from '../../core/job-contract.js';
import { HELM_POLICY } from '../../manifests/edits/marks.js';
import { isClusterWide } from '../../manifests/edits/needs.js';
import { deepCopy, eachString, identityOf, type Resource, refOf, setAt } from '../../manifests/krm/index.js';
import { COPY_ANNOTATION, isCopy, isEmitted, isForGood, MARK } from '../../manifests/labels.js';
import { holdsData, KEPT } from '../../stored/kept.js';
import { jsonPatch, unifiedLines } from './patch.js';
import type { Diff, ResourceChange } from './schema.js';
import { concealer } from './secrets.js';
import type { Side } from './side.js';
import { buildAligner, type Succession } from './successor.js';

type Pair = Partial<Succession>;

/** The rendered objects that differ: what goes first, then the user's, then ours. */
export function compareResources(base: Side, head: Side): Pick<Diff, 'resources' | 'folded'> {
  if (!head.rendered) return { resources: [], folded: 0 };
  const restored = [base, head].flatMap(({ pkg }) => pkg?.restored ?? []).flatMap(({ objects }) => objects);
  const ownNames = new Set(restored.map(({ name }) => name));
  const [earlier, later] = [byRole(base, ownNames), byRole(head, ownNames)];
  const differing = [...new Set([...earlier.keys(), ...later.keys()])]
    .sort()
    .map((role): Pair => ({ before: earlier.get(role), after: later.get(role) }))
    .filter(({ before, after }) => before?.text !== after?.text && !isDeepStrictEqual(before?.value, after?.value));
  if (differing.length === 0) return { resources: [], folded: 0 };

  const conceal = concealer([...(base.written ?? []), ...(head.written ?? [])]);
  const align = buildAligner(differing.filter(isSuccession));
  const resources = differing.flatMap((pair): ResourceChange[] => {
    const { before, after } = pair;
    const subject = after ?? before;
    if (!subject) return [];
    const isLeft = !after && staysBehind(subject, base, head);
    if (isLeft && !goesLater(subject, base)) return [{ change: 'left', ...refOf(subject), patch: [], lines: [] }];
    const shown = [before && withoutDigests(before, base), after && withoutDigests(after, head)];
    if (isDeepStrictEqual(shown[0], shown[1])) return [];
    const predecessor = isSuccession(pair) ? pair.before.name : undefined;
    return [
      {
        change: !after ? 'removed' : before && !predecessor ? 'changed' : 'added',
        ...refOf(subject),
        ...(predecessor && { predecessor }),
        ...(isLeft && { later: true }),
        patch: jsonPatch(conceal(before?.value), conceal(after?.value)),
        lines: unifiedLines(conceal(predecessor ? align(shown[0], shown[1]) : shown[0]), conceal(shown[1])),
      },
    ];
  });
  const compared = differing.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
  const ours = new Set(compared.filter(isEmitted).map(identityOf));
  const rank = (each: ResourceChange) => (ours.has(identityOf(each)) ? 2 : each.change === 'removed' ? 0 : 1);
  return { resources: resources.toSorted((a, b) => rank(a) - rank(b)), folded: differing.length - resources.length };
}

function isSuccession(pair: Pair): pair is Succession {
  const { before, after } = pair;
  return before !== undefined && after !== undefined && isCopy(after) && before.name !== after.name;
}

/** Keyed so that an object meets the one that it succeeds, though a build or a hash is in its name. Those of `ownNames` succeed none. */
function byRole(side: Side, ownNames: ReadonlySet<string>): Map<string, Resource> {
  const roles = new Map<string, Resource>();
  for (const resource of side.rendered ?? []) {
    const { annotations } = resource;
    const name =
      isCopy(resource) && !ownNames.has(resource.name)
        ? `${annotations[COPY_ANNOTATION.source]} of ${annotations[COPY_ANNOTATION.deploymentName]}`
        : unhashedName(resource);
    // Objects with only a `generateName`, and namesakes, meet in order.
    let role = identityOf({ ...refOf(resource), name });
    while (roles.has(role)) role += '+';
    roles.set(role, resource);
  }
  return roles;
}

/** Without the hash in the name of a record of what is kept, or of a Job under `engine: plain`. */
function unhashedName(resource: Resource): string {
  return isEmitted(resource) ? resource.name.replace(/-[\da-f]{8,}$/, '-(hash)') : resource.name;
}

/** One of our own objects for reading: the intent unpacked, and without what changes whenever that does. */
function withoutDigests(resource: Resource, { pkg }: Side): unknown {
  if (!pkg || !isEmitted(resource)) return resource.value;
  if (resource.annotations[MARK.emitted] === 'intent') return { ...resource.value, data: { [INTENT_KEY]: pkg.intent } };
  const value = deepCopy(resource.value);
  const name = unhashedName(resource);
  eachString(resource.value, (text, path) =>
    setAt(value, path, text.replaceAll(resource.name, name).replaceAll(pkg.stored.digest, '(digest)')),
  );
  return value;
}

/** Whether the engine leaves an object that is no longer rendered. Deleting an Application ignores `Prune=false`. */
function staysBehind({ annotations }: Resource, base: Side, head: Side): boolean {
  if ((head.pkg ?? base.pkg)?.jobs.engine === 'argocd') {
    const options = annotations['argocd.argoproj.io/sync-options']?.split(',') ?? [];
    return options.some((option) => option.trim() === (head.exists ? 'Prune=false' : 'Delete=false'));
  }
  return (
    annotations['cli-utils.sigs.k8s.io/on-remove'] === 'keep' ||
    annotations['client.lifecycle.config.k8s.io/deletion'] === 'detach' ||
    annotations[HELM_POLICY] === 'keep' ||
    annotations['kustomize.toolkit.fluxcd.io/prune'] === 'disabled'
  );
}

/** Whether the cleanup deletes what the engine leaves. */
function goesLater(resource: Resource, base: Side): boolean {
  if (!(MARK.keptFor in resource.annotations) || isForGood(resource) || isClusterWide(resource) || holdsData(resource))
    return false;
  return base.rendered?.some(({ annotations }) => KEPT.objects in annotations) ?? false;
}
