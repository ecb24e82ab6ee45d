import type { Strings } from '../../core/labels.js';
import { fitName } from '../../core/names.js';
import type { Package } from '../../kinds/index.js';
import { neverPrune } from '../edits/marks.js';
import type { Mapping } from '../krm/index.js';
import { jobOptions } from './options.js';

export const RBAC_GROUP = 'rbac.authorization.k8s.io';

export const rule = (apiGroup: string, resources: string[], verbs: string[]) => ({
  apiGroups: [apiGroup],
  resources,
  verbs,
});

/** The same whatever the package holds, so that a Job keeps the rights to remove what has left it. No Secrets. */
const RULES = [
  rule('', ['configmaps'], ['get', 'list', 'create', 'update', 'patch', 'delete']),
  rule('', ['events'], ['create']),
  rule('', ['pods'], ['list']),
  rule('coordination.k8s.io', ['leases'], ['get', 'create', 'update']),
  rule('apps', ['deployments'], ['get', 'list', 'delete']),
  rule('apps', ['deployments/scale'], ['get', 'patch']),
  rule('autoscaling', ['horizontalpodautoscalers'], ['list', 'delete']),
  rule('keda.sh', ['scaledobjects'], ['list', 'delete']),
  rule('policy', ['poddisruptionbudgets'], ['list', 'delete']),
  rule('batch', ['jobs'], ['list', 'delete']),
  rule('temporal.io', ['workerdeployments', 'temporalworkerdeployments'], ['get', 'list', 'patch', 'delete']),
  rule('temporal.io', ['connections', 'temporalconnections'], ['get', 'delete']),
];

/** The API groups that a namespace admin has no rights in, and so cannot grant, unless the cluster has added them. */
const ADD_ONS = [
  // `patch` keeps a version awake. A changed trigger could read the credentials of another, so only KEDA's users get it.
  { apiGroup: 'keda.sh', suffix: '-keda', isUsed: usesKeda, more: [rule('keda.sh', ['scaledobjects'], ['patch'])] },
  {
    apiGroup: 'temporal.io',
    suffix: '-controller',
    isUsed: ({ controllers }: Package) => controllers.length > 0,
    more: [],
  },
];

function usesKeda({ managed, restored }: Package): boolean {
  return [
    ...managed.flatMap(({ deployments }) => deployments).flatMap(({ scalers }) => scalers),
    ...restored.flatMap(({ objects }) => objects),
  ].some(({ kind }) => kind === 'ScaledObject');
}

export interface Metadata extends Mapping {
  readonly name: string;
  readonly namespace: string;
  readonly annotations: Strings;
}

export function annotated(metadata: Metadata, more: Strings): Metadata {
  return { ...metadata, annotations: { ...metadata.annotations, ...more } };
}

export function grant(account: string, metadata: Metadata, rules: typeof RULES) {
  return [
    { apiVersion: `${RBAC_GROUP}/v1`, kind: 'Role', metadata, rules },
    {
      apiVersion: `${RBAC_GROUP}/v1`,
      kind: 'RoleBinding',
      metadata,
      roleRef: { apiGroup: RBAC_GROUP, kind: 'Role', name: metadata.name },
      subjects: [{ kind: 'ServiceAccount', name: account, namespace: metadata.namespace }],
    },
  ] as const;
}

/** The Jobs' ServiceAccount, Roles and RoleBindings, as far as `spec.jobs` asks for them. */
export function rbacOf(pkg: Package, metadata: Metadata) {
  const { role, serviceAccountName, account } = jobOptions(pkg);
  const accounts = serviceAccountName === undefined ? [{ apiVersion: 'v1', kind: 'ServiceAccount', metadata }] : [];
  if (role === 'none') return accounts;

  const isOwnRole = (apiGroup: string) => role === 'minimal' && ADD_ONS.some((one) => one.apiGroup === apiGroup);
  const main = RULES.filter(({ apiGroups }) => !apiGroups.some(isOwnRole));
  // These leave the render with the last resource that needs them, which is just when the Jobs must clean that one up.
  const kept = annotated(metadata, neverPrune({}));
  const addOns = ADD_ONS.filter(({ isUsed }) => isUsed(pkg)).flatMap(({ apiGroup, suffix, more }) => {
    const rules = [...RULES.filter((one) => !main.includes(one) && one.apiGroups.includes(apiGroup)), ...more];
    return rules.length > 0 ? grant(account, { ...kept, name: fitName(metadata.name, suffix, 63) }, rules) : [];
  });
  return [...accounts, ...grant(account, metadata, main), ...addOns];
}
