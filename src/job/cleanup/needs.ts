// Which kept objects something live cannot work without.
import type { KeptObjects, KeptRecord, LiveKept } from '../../clients/kubernetes/kept.js';
import { groupBy } from '../../core/groups.js';
import type { KindRef } from '../../core/kind-ref.js';
import type { Strings } from '../../core/labels.js';
import { needsFinder, secretMadeBy } from '../../manifests/edits/needs.js';
import { createResource, namesakesFirst } from '../../manifests/krm/index.js';
import { BUILD_LABEL } from '../../manifests/labels.js';
import { type Recorded, resourceOfKind } from '../../stored/kept.js';

export interface Kept extends Recorded {
  /** The record that it goes by. */
  readonly record: KeptRecord;
  /** A former record that lists it, and whose stand-in the engine has not pruned. */
  readonly unpruned: KeptRecord | undefined;
  readonly isInGit: boolean;
  /** Undefined if it has gone, or was not read. */
  readonly live: LiveKept | undefined;
}

/** An object's `apiVersion` may change from one commit to the next. */
export const keyOf = (object: KindRef) => `${resourceOfKind(object).group}/${object.kind}/${object.name}`;

const resourceOf = ({ apiVersion, kind, name, live }: Kept) =>
  createResource({ ...live?.value, apiVersion, kind, metadata: { name } });

/** The Secret that an object is, or produces. */
const secretOf = (one: Kept) => (one.kind === 'Secret' ? one.name : secretMadeBy(resourceOf(one)));

const withoutOptional = (user: unknown) =>
  JSON.parse(JSON.stringify([user], (_, value) => (value?.optional === true ? undefined : value)));

export function needsAmong(all: readonly Kept[]) {
  const resources = all.map(resourceOf);
  const byName = new Map(namesakesFirst(resources).map((resource) => [`${resource.kind} ${resource.name}`, resource]));
  const needsOf = needsFinder({ resources, find: (kind, name) => byName.get(`${kind} ${name}`) });
  const keysOf = (user: unknown) => [...needsOf(user)].map(keyOf);

  const sources = groupBy(
    all.filter((one) => one.isInGit && secretOf(one)),
    secretOf,
  );
  const replaced = new Set(all.filter((one) => sources.has(secretOf(one))).map(keyOf));
  const createdAt = ({ live }: Kept) => Date.parse(live?.value.metadata.creationTimestamp ?? '');

  return {
    keysOf,

    /** A producer in Git may have made it again, and copied our mark onto it. */
    isRemade: (one: Kept) =>
      one.kind === 'Secret' && (sources.get(one.name) ?? []).some((source) => createdAt(source) <= createdAt(one)),

    /** A Secret that Git has applied over a producer's still has that as its owner, and Kubernetes would delete both. */
    ownsSecretInGit: (one: Kept) => (sources.get(secretOf(one)) ?? []).some(({ kind }) => kind === 'Secret'),

    /**
     * A version keeps all that it names. Any other workload would have lost the object to the engine. So it keeps only what it
     * cannot start without, and not what is in the way of Git's new source for a Secret.
     * It also gives the annotations of the versions' Deployments that it saw.
     */
    async ofWorkloads(cluster: KeptObjects) {
      const deployments: Strings[] = [];
      const keys = await cluster.inEachUser(
        (user, { labels = {}, annotations = {} }, kind) => {
          if (!(BUILD_LABEL in labels)) return keysOf(withoutOptional(user)).filter((key) => !replaced.has(key));
          if (kind === 'Deployment') deployments.push(annotations);
          return keysOf(user);
        },
        all.some((one) => resourceOfKind(one).group === 'keda.sh'),
      );
      return { keys, deployments };
    },
  };
}
