import type { Destructive } from '../../../core/action.js';
import type { Scope } from '../../../core/facts.js';
import { ONCE_FOR_ALL, type QueueRef, type RoutingWrite, type Write } from '../deployment/facts.js';

export interface RetirementReads {
  /** When a workflow on a queue last closed, or 0 if the server remembers none. */
  'last-closed': { ask: Scope & { readonly queue: string }; gives: number };
  /** The tasks that wait on a queue, for any version or for none. */
  backlog: { ask: Scope & QueueRef; gives: number };
  schedules: { ask: Scope; gives: readonly Feed[] };
  /** `denied`: the credentials may not list them, as a namespace's own never may. */
  'nexus-endpoints': { ask: Scope; gives: readonly Feed[] | 'denied' };
}

export const RETIREMENT_READS = {
  'last-closed': {},
  backlog: {},
  schedules: ONCE_FOR_ALL,
  'nexus-endpoints': ONCE_FOR_ALL,
};

export type RetirementAction =
  | ({ readonly type: 'delete-deployment' } & Write & Destructive)
  | ({ readonly type: 'unset-current' } & RoutingWrite & Destructive)
  /** Makes Current a build that nothing polls or ever will (`allowNoPollers`). */
  | ({ readonly type: 'park-current'; readonly buildId: string } & RoutingWrite & Destructive);

/** An unpaused Schedule or a Nexus endpoint, and the queue that it sends work to. */
export interface Feed {
  readonly name: string;
  readonly queue: string;
}
