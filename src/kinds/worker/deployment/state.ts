import type { Context } from '../../../core/context.js';
import type { DeploymentRef, Fact, LiveResource, OwnedObject } from '../../../core/facts.js';
import type { Item } from '../../../core/item.js';
import type { WorkerEntry } from '../entry.js';
import type { Moving } from '../moves/entry.js';
import type { Deployment, Version } from './facts.js';
import type { History } from './history.js';
import type { Authority } from './manager.js';
import type { Subject } from './subjects.js';
import type { Tenancy } from './tenancy.js';

/** One worker, with the facts that every decision about it starts from. */
export interface WorkerState extends Subject {
  readonly context: Context;
  readonly ref: DeploymentRef;
  /** With no versions, if Temporal has none by that name. */
  readonly deployment: Deployment;
  readonly found: 'deployment' | 'no-deployment' | 'no-namespace';
  /** Its copies in the cluster. Empty if it has none, or there is no cluster to ask. */
  readonly copies: readonly OwnedObject[];
  /** Its controller resource. Unset if it has none, or there is no cluster to ask. */
  readonly resource?: Fact<LiveResource> | undefined;
  readonly target?: string | undefined;
  readonly authority: Authority;
  readonly tenancy: Tenancy;
  readonly history: History;
  /** The latest time in `deployment`, which Temporal's clock has therefore reached. */
  readonly newestTime: number;
  /** The last Current of a removed worker, while work waits for it. */
  readonly recalled?: string | undefined;
  /** Its moves, once they have been planned. */
  readonly moving?: Moving | undefined;
}

/** What one part of the planner decides, and what it wants remembered. */
export interface Decision {
  readonly items: readonly Item[];
  readonly memory?: Partial<WorkerEntry> | undefined;
}

/** The Current of a retired deployment whose queues another deployment took over. Nothing polls it. */
export const PARKED = 'temporal-gitops-retired';

export function versionOf(state: WorkerState, buildId: string | undefined): Version | undefined {
  return state.deployment.versions.find((version) => version.buildId === buildId);
}

export function unlessParked(current: string | undefined): string | undefined {
  return current === PARKED ? undefined : current;
}

/** The build that serves new work. */
export function servingBuild({ deployment }: WorkerState): string | undefined {
  return unlessParked(deployment.current);
}

/** What every routing write carries. */
export function routingWrite({ ref, authority, deployment }: WorkerState) {
  return { ...ref, identity: authority.identity, conflictToken: deployment.conflictToken };
}

/** The command line that runs a command on this worker, in quotes. */
export function commandFor({ worker, origin, context: { cluster, intent } }: WorkerState, command: string): string {
  const place = origin === 'git' && cluster ? `--intent ${intent.namespace}/${intent.name}` : 'PATH';
  return `"temporal-gitops ${command} ${worker.key} ${place}"`;
}
