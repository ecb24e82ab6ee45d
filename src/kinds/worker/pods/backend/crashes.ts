import type { Api } from '../../../../clients/kubernetes/api.js';
import { pathOf } from '../../../../clients/kubernetes/kinds.js';
import { listKind } from '../../../../clients/kubernetes/objects.js';
import {
  type ContainerStatus,
  type Deployment,
  explained,
  type Pod,
  selectorOf,
} from '../../../../clients/kubernetes/pod-trouble.js';
import { MINUTE } from '../../../../core/duration.js';
import type { Read } from '../../types.js';
import type { Crashes } from '../facts.js';

/** The kubelet too forgives a container's crashes once it has run for this long. */
const LONG_RUN = 10 * MINUTE;

function loopOf({ name, restartCount = 0, state, lastState }: ContainerStatus): Crashes['loops'] {
  const exit = state?.terminated ?? lastState?.terminated;
  const isStopped = (state?.terminated ?? state?.waiting) !== undefined;
  if (!exit || restartCount + Number(isStopped) < 2) return [];
  const at = Date.parse(exit.finishedAt ?? '');
  if (at - Date.parse(exit.startedAt ?? '') >= LONG_RUN) return [];
  const cause = explained(`container ${name} exited with code ${exit.exitCode}`, exit.reason);
  return [{ at: isStopped ? undefined : at || 0, cause }];
}

/** The loops of a pod, as its one entry in a list. One that is evicted or being deleted has no entry. */
function loopsIn({ metadata, status }: Pod): Crashes['loops'][] {
  if (metadata.deletionTimestamp !== undefined || status?.phase === 'Failed') return [];
  return [(status?.containerStatuses ?? []).flatMap(loopOf)];
}

export async function readCrashes(api: Api, namespace: string, read: Read<'crashes'>): Promise<Crashes> {
  const labelSelector =
    'name' in read ? selectorOf(await api.get<Deployment>(pathOf('Deployment', namespace, read.name))) : read.selector;
  const pods = labelSelector ? await listKind(api, { kind: 'Pod', namespace, query: { labelSelector } }, loopsIn) : [];
  const latest = (loops: Crashes['loops']) =>
    loops.toSorted((a, b) => (a.at ?? Number.MAX_VALUE) - (b.at ?? Number.MAX_VALUE)).slice(-1);
  return { pods: pods.length, loops: pods.flatMap(latest) };
}
