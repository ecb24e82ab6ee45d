import type { Note } from './note-schema.js';
import type { DeploymentRef } from './refs.js';

export interface Write extends DeploymentRef {
  /** Ours, or the manager's that we act under. */
  readonly identity: string;
}

export interface RoutingWrite extends Write {
  readonly conflictToken: string;
}

export type DeploymentAction =
  /** Makes a version that nothing has polled yet, and its Worker Deployment if that is missing too. */
  | ({ readonly type: 'create-version'; readonly buildId: string } & Write)
  /** Each note replaces the one with its key in its version's metadata. Any manager's deployment takes it. */
  | ({
      readonly type: 'write-notes';
      readonly notes: readonly { readonly buildId: string; readonly note: Note }[];
      /** A claim holds the time, so this says which writes are tries at the same thing. */
      readonly attemptKey: string;
    } & Write)
  /** An empty `manager` unsets it. */
  | ({ readonly type: 'set-manager'; readonly manager: string } & RoutingWrite);
