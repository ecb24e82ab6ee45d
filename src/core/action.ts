import type { KindRef } from './kind-ref.js';

/** One write. Each kind has a union of its own. */
export interface Action {
  readonly type: string;
  readonly destructive?: true | undefined;
}

/** Part of the type of each action that can lose something. An item cannot hold such an action without a proof. */
export interface Destructive {
  readonly destructive: true;
}

export interface Harmless {
  readonly destructive?: undefined;
}

/** The `uid` is a precondition: a namesake made since the read is left alone. */
export interface ObjectId extends KindRef {
  readonly uid: string;
  /** The `TemporalSync` that its ownership label must name, if that is not ours. */
  readonly formerSync?: string | undefined;
}

/** Scaling to zero is destructive, so any other scaling must show that it is not that. */
type AtLeastOne = number & { readonly isAtLeastOne: true };

export const atLeastOne = (replicas: number) => Math.max(1, replicas) as AtLeastOne;

export type ClusterAction =
  | { readonly type: 'scale'; readonly object: ObjectId; readonly replicas: AtLeastOne }
  | ({ readonly type: 'scale'; readonly object: ObjectId; readonly replicas: 0 } & Destructive)
  /** `foreground`: its pods go first, even while a finalizer holds the object itself. */
  | ({ readonly type: 'delete-object'; readonly object: ObjectId; readonly foreground?: true } & Destructive)
  /** Sets a controller resource's rollout strategy to `Manual`. */
  | { readonly type: 'pause-controller'; readonly object: ObjectId };

/** In the foreground, because the controller's finalizer cannot delete a version until its pods have gone. */
export function deleteResource(object: ObjectId): ClusterAction {
  return { type: 'delete-object', destructive: true, object, foreground: true };
}
