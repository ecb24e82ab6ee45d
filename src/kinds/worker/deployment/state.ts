import type { Fact } from '../../../core/facts.js';
import type { Standing, Tenure } from '../../../core/tenure.js';
import type { WorkerEntry } from '../entry.js';
import type { MoveRecord } from '../moves/entry.js';
import type { LiveResource, OwnedObject } from '../pods/facts.js';
import type { Hold } from '../rollout/summary.js';
import type { WorkerSummary } from '../summary.js';
import type { Context, Item, LedgerEdit, Read } from '../types.js';
import type { Deployment, DeploymentRef, Version } from './facts.js';
import type { NoteOf } from './note-schema.js';
import type { Subject } from './subjects.js';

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
  readonly moving?: MovesPlan | undefined;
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

/** What a deployment's versions have been through. */
export interface History {
  /** The versions that were Current before, latest first. */
  readonly formerCurrents: readonly Version[];
  /** Those of them that were rolled back from, or rejected. */
  readonly abandoned: ReadonlySet<Version>;
  /** Those of the abandoned whose own metadata is known to say so. */
  readonly noted: ReadonlySet<Version>;
}

/** Whether we may write to a deployment, and as whom. */
export interface Authority {
  readonly identity: string;
  /** The manager to set before any other write. Empty to unset it. */
  readonly claim?: string | undefined;
  /** The manager that forbids every write. */
  readonly heldBy?: string | undefined;
  /** Set if it is not the manager that forbids them. It says what does. */
  readonly barred?: string | undefined;
  readonly emergency?: EmergencyHold | undefined;
}

/** Kept in the manager identity itself, so that it needs no ledger and binds the controller too. */
export interface EmergencyHold extends Hold {
  /** The manager that `release` restores. */
  readonly manager: string;
}

export type Tenancy = (
  | Standing
  /** We follow, or another identity manages it. */
  | { readonly is: 'moot' }
  /** Others route it, and Git's build cannot serve there yet. */
  | { readonly is: 'guest'; readonly blocker: Item }
  /** It is ours and has left Git, but another installation still asks for it. */
  | { readonly is: 'wanted'; readonly write: Tenure | undefined }
  | { readonly is: 'unknown'; readonly message: string }
) & {
  /** The latest note of our identity's. */
  readonly note?: NoteOf<'holding'> | undefined;
  /** The package that had it last had the policy `retain`. */
  readonly isRetained?: boolean;
};

/** The plan of a worker's moves, which the plan of its versions goes by. */
export interface MovesPlan extends Decision {
  readonly memory: Pick<WorkerEntry, 'pinsUnknown' | 'pinSearch'> & { readonly moves: readonly MoveRecord[] };
  /** A read that the search for pins lacks. No version is deleted without it. */
  readonly unanswered?: Read | undefined;
  /** Traffic goes first, so nothing was read. No version loses its pods or its record meanwhile. */
  readonly isPutOff?: boolean;
}

/** What is decided about one worker, whether or not it is in Git. */
export interface Outcome {
  readonly items: readonly Item[];
  readonly edits?: readonly LedgerEdit[];
  readonly summary?: Partial<WorkerSummary>;
  readonly needsRoom?: boolean;
}

export function summaryOf({ deployment, target, authority: { emergency } }: WorkerState): Partial<WorkerSummary> {
  const { current, ramp, manager, versions } = deployment;
  const hold = emergency && { buildId: emergency.buildId, by: emergency.by, since: emergency.since };
  return { target, current, ramp, manager, hold, versions: versions.length };
}
