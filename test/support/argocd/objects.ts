import type { KubeObject } from '../cluster/api.js';

export const PREFIX = 'argocd.argoproj.io/';

const kindOrder = `Namespace NetworkPolicy ResourceQuota LimitRange PodDisruptionBudget ServiceAccount Secret ConfigMap
StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition ClusterRole ClusterRoleBinding Role
RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet Deployment HorizontalPodAutoscaler StatefulSet Job
CronJob IngressClass Ingress APIService`.split(/\s/);

export const nameOf = ({ metadata }: KubeObject): string => metadata?.name ?? '';
const groupOf = ({ apiVersion = '' }: KubeObject): string =>
  apiVersion.includes('/') ? (apiVersion.split('/')[0] ?? '') : '';

/** The kind as KubeApi takes it. */
export const kindOf = (object: KubeObject): string => `${object.kind}.${groupOf(object)}`;

/** `Deployment/orders`, as results name it. */
export const labelOf = (object: KubeObject): string => `${object.kind}/${nameOf(object)}`;

export const keyOf = (object: KubeObject): string =>
  `${groupOf(object)}/${object.kind}:${object.metadata?.namespace ?? ''}/${nameOf(object)}`;

/** One of Argo CD's annotations, as a comma list. */
export function setting({ metadata }: KubeObject, name: string): string[] {
  return metadata?.annotations?.[PREFIX + name]?.split(',').map((each) => each.trim()) ?? [];
}

export const isHook = (object: KubeObject): boolean => setting(object, 'hook').length > 0;
export const waveOf = (object: KubeObject): number => Number(setting(object, 'sync-wave')[0] ?? 0);
export const hasOption = (object: KubeObject, option: string): boolean =>
  setting(object, 'sync-options').includes(option);

export function hasDeletePolicy(hook: KubeObject, policy: string): boolean {
  const policies = setting(hook, 'hook-delete-policy');
  return policies.length > 0 ? policies.includes(policy) : policy === 'BeforeHookCreation';
}

export function kindRank({ kind = '' }: KubeObject): number {
  return kindOrder.includes(kind) ? kindOrder.indexOf(kind) : kindOrder.length;
}

/** The items in groups of equal rank, lowest first. */
export function inGroups<T>(items: readonly T[], rank: (item: T) => number): T[][] {
  const ranks = [...new Set(items.map(rank))].sort((a, b) => a - b);
  return ranks.map((each) => items.filter((item) => rank(item) === each));
}
