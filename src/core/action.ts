import type { KindRef } from './intent.js';
import type { KindName, KindTypes } from './kind.js';

/** The `uid` is a precondition: a namesake made since the read is left alone. */
export interface ObjectId extends KindRef {
  readonly uid: string;
  /** The `TemporalSync` that its ownership label must name, if that is not ours. */
  readonly formerSync?: string | undefined;
}

export type ClusterAction =
  | { readonly type: 'scale'; readonly object: ObjectId; readonly replicas: number }
  /** `foreground`: its pods go first, even while a finalizer holds the object itself. */
  | { readonly type: 'delete-object'; readonly object: ObjectId; readonly foreground?: true }
  /** Sets a controller resource's rollout strategy to `Manual`. */
  | { readonly type: 'pause-controller'; readonly object: ObjectId };

export type Action = KindTypes[KindName]['action'] | ClusterAction;

/** In the foreground, because the controller's finalizer cannot delete a version until its pods have gone. */
export function deleteResource(object: ObjectId): Action {
  return { type: 'delete-object', object, foreground: true };
}
