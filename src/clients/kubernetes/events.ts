import { randomUUID } from 'node:crypto';
import { HOUR } from '../../core/duration.js';
import { shortHash } from '../../core/hash.js';
import { partName } from '../../core/names.js';
import { printable } from '../../core/printable.js';
import { type Api, ignoreStatus } from './api.js';
import { newObject, pathOf, type SyncRef } from './kinds.js';

const LONGEST_MESSAGE = 1024;

export interface ClusterEvent {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
}

/** Records an Event on the intent's ConfigMap. `kubectl describe` finds it only by that one's `uid`. */
export async function recordEvent(
  api: Api,
  sync: SyncRef,
  uid: string | undefined,
  event: ClusterEvent,
): Promise<void> {
  const { type, reason } = event;
  // `kubectl` prints a message as it is.
  const message = printable(event.message);
  const intent = partName(sync.name, 'intent');
  // A warning is named for its words and the hour, so the API server drops repeats, whichever pass sends them.
  const key = type === 'Warning' ? JSON.stringify([uid, reason, message, Math.floor(Date.now() / HOUR)]) : randomUUID();
  const now = new Date().toISOString();
  const body = {
    ...newObject('Event', sync, `${intent}.${shortHash(key, 16)}`),
    involvedObject: { apiVersion: 'v1', kind: 'ConfigMap', namespace: sync.namespace, name: intent, uid },
    type,
    reason,
    message:
      message.length > LONGEST_MESSAGE
        ? `${message.slice(0, LONGEST_MESSAGE - 3).replace(/\p{Cs}$/u, '')}...`
        : message,
    source: { component: 'temporal-gitops' },
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  await api.send({ method: 'POST', path: pathOf('Event', sync.namespace), body }).catch(ignoreStatus(409));
}
