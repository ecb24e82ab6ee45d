import type { Api } from '../../../../clients/kubernetes/api.js';
import { KINDS, type KubeObject } from '../../../../clients/kubernetes/kinds.js';
import { listKind } from '../../../../clients/kubernetes/objects.js';
import { LABEL } from '../../../../core/labels.js';
import { isSamePlace } from '../../deployment/subjects.js';
import { COPIED, copyMarks } from '../../pods/backend/copies.js';
import type { Worker } from '../../types.js';

/** One version's objects in the cluster, whole. Where it has them for two addresses, those for `server`. */
export async function liveObjects(api: Api, namespace: string, worker: Worker, buildId: string, server: string) {
  const lists = COPIED.map(([kind]) =>
    listKind(api, { kind, namespace, query: { labelSelector: LABEL.sync } }, (item: KubeObject) => {
      const marks = copyMarks(item);
      const isWanted = marks?.buildId === buildId && isSamePlace(marks, worker) && !item.metadata.deletionTimestamp;
      return isWanted ? [{ server: marks.server, object: { apiVersion: KINDS[kind].apiVersion, kind, ...item } }] : [];
    }),
  );
  const all = (await Promise.all(lists)).flat();
  const pods = all.filter(({ object }) => object.kind === 'Deployment');
  const chosen = (pods.find((one) => one.server === server) ?? pods[0])?.server;
  return all.flatMap((one) => (one.server === chosen ? one.object : []));
}
