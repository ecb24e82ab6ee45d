import { clip } from '../../core/words.js';
import type { Api } from './api.js';
import { type KubeObject, pathOf } from './kinds.js';
import { listKind } from './objects.js';

interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
}

export interface Deployment extends KubeObject {
  readonly spec?: { readonly selector?: { readonly matchLabels?: Readonly<Record<string, string>> } };
  readonly status?: { readonly conditions?: readonly Condition[] };
}

interface ContainerState {
  readonly waiting?: { readonly reason?: string; readonly message?: string };
  readonly terminated?: {
    readonly reason?: string;
    readonly exitCode?: number;
    readonly startedAt?: string | null;
    readonly finishedAt?: string | null;
  };
}

export interface ContainerStatus {
  readonly name: string;
  readonly ready?: boolean;
  readonly restartCount?: number;
  readonly state?: ContainerState;
  readonly lastState?: ContainerState;
}

export interface Pod extends KubeObject {
  readonly status?: {
    readonly phase?: string;
    readonly conditions?: readonly Condition[];
    readonly initContainerStatuses?: readonly ContainerStatus[];
    readonly containerStatuses?: readonly ContainerStatus[];
  };
}

const STARTING = new Set(['ContainerCreating', 'PodInitializing']);
const PULLING = new Set(['ErrImagePull', 'ImagePullBackOff', 'InvalidImageName', 'ErrImageNeverPull']);

export function explained(lead: string, ...details: readonly (string | undefined)[]): string {
  const detail = clip(details.filter(Boolean).join(': '));
  return detail ? `${lead} (${detail})` : lead;
}

/** What a container or its runtime said may hold a secret, so only the kubelet's own messages are quoted. */
function containerTrouble({ name, ready, state, lastState }: ContainerStatus): string[] {
  const { reason = '', message } = state?.waiting ?? {};
  const exit = state?.terminated ?? lastState?.terminated;
  if (ready || state?.terminated?.exitCode === 0) return [];
  if (PULLING.has(reason)) return [explained(`the image of container ${name} cannot be pulled`, reason, message)];
  if (reason && reason !== 'CrashLoopBackOff' && !STARTING.has(reason)) {
    const quoted = reason === 'CreateContainerConfigError' ? message : undefined;
    return [explained(`container ${name} cannot start`, reason, quoted)];
  }
  if (exit) return [explained(`container ${name} exited with code ${exit.exitCode}`, exit.reason)];
  return reason === 'CrashLoopBackOff' ? [explained(`container ${name} keeps crashing`, reason)] : [];
}

function troubleOf({ metadata, status = {} }: Pod): string[] {
  if (metadata.deletionTimestamp !== undefined) return [];
  const unplaced = status.conditions?.find((one) => one.type === 'PodScheduled' && one.status === 'False');
  if (unplaced) return [explained('a pod cannot be scheduled', unplaced.message ?? unplaced.reason)];
  return [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])].flatMap(containerTrouble);
}

/** Why a Deployment's pods are not Ready, as a clause, or undefined if they may only be starting. */
export async function podTrouble(api: Api, namespace: string, name: string): Promise<string | undefined> {
  const deployment = await api.get<Deployment>(pathOf('Deployment', namespace, name));
  const refused = deployment?.status?.conditions?.find((one) => one.type === 'ReplicaFailure' && one.status === 'True');
  if (refused) return explained('a pod cannot be created', refused.message ?? refused.reason);
  const labelSelector = selectorOf(deployment);
  if (!labelSelector) return undefined;
  return (await listKind(api, { kind: 'Pod', namespace, query: { labelSelector } }, troubleOf))[0];
}

/** Empty if it selects nothing. */
export function selectorOf(deployment: Deployment | undefined): string {
  const labels = Object.entries(deployment?.spec?.selector?.matchLabels ?? {});
  return labels.map((label) => label.join('=')).join();
}
