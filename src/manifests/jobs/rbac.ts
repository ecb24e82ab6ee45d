import type { Mapping } from '../krm/index.js';

const GROUP = 'rbac.authorization.k8s.io';

const rule = (apiGroup: string, resources: string[], verbs: string[]) => ({ apiGroups: [apiGroup], resources, verbs });

/** The same whatever the package holds, so that a Job keeps the rights to remove what has left it. No Secrets. */
const RULES = [
  rule('', ['configmaps'], ['get', 'list', 'create', 'update', 'delete']),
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

export function rbacOf(metadata: Mapping & { readonly name: string; readonly namespace: string }) {
  const { name, namespace } = metadata;
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    { apiVersion: `${GROUP}/v1`, kind: 'Role', metadata, rules: RULES },
    {
      apiVersion: `${GROUP}/v1`,
      kind: 'RoleBinding',
      metadata,
      roleRef: { apiGroup: GROUP, kind: 'Role', name },
      subjects: [{ kind: 'ServiceAccount', name, namespace }],
    },
  ];
}
