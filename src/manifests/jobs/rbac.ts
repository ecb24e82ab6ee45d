import { sortedBy } from '../../core/canonical.js';
import { groupBy } from '../../core/groups.js';
import { shortHash } from '../../core/hash.js';
import type { KindRef } from '../../core/kind-ref.js';
import type { Strings } from '../../core/labels.js';
import { fitName } from '../../core/names.js';
import type { Package } from '../../kinds/index.js';
import { encodeKept, KEPT, mayJobsDelete, resourceOfKind } from '../edits/kept.js';
import { neverPrune } from '../edits/marks.js';
import type { Mapping } from '../krm/index.js';
import { jobOptions } from './options.js';

const GROUP = 'rbac.authorization.k8s.io';

const rule = (apiGroup: string, resources: string[], verbs: string[]) => ({ apiGroups: [apiGroup], resources, verbs });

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
  rule(GROUP, ['roles'], ['list', 'delete']),
  rule(GROUP, ['rolebindings'], ['delete']),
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

interface Metadata extends Mapping {
  readonly name: string;
  readonly namespace: string;
  readonly annotations: Strings;
}

function grant(pkg: Package, metadata: Metadata, rules: typeof RULES) {
  return [
    { apiVersion: `${GROUP}/v1`, kind: 'Role', metadata, rules: rules.length > 0 ? rules : undefined },
    {
      apiVersion: `${GROUP}/v1`,
      kind: 'RoleBinding',
      metadata,
      roleRef: { apiGroup: GROUP, kind: 'Role', name: metadata.name },
      subjects: [{ kind: 'ServiceAccount', name: jobOptions(pkg).account, namespace: metadata.namespace }],
    },
  ] as const;
}

/** The Jobs' ServiceAccount, Roles and RoleBindings, as far as `spec.jobs` asks for them. */
export function rbacOf(pkg: Package, metadata: Metadata) {
  const { role, serviceAccountName } = jobOptions(pkg);
  const accounts = serviceAccountName === undefined ? [{ apiVersion: 'v1', kind: 'ServiceAccount', metadata }] : [];
  if (role === 'none') return accounts;

  const isOwnRole = (apiGroup: string) => role === 'minimal' && ADD_ONS.some((one) => one.apiGroup === apiGroup);
  const main = RULES.filter(({ apiGroups }) => !apiGroups.some(isOwnRole));
  // These leave the render with the last resource that needs them, which is just when the Jobs must clean that one up.
  const annotations = { ...metadata.annotations, ...neverPrune({}) };
  const addOns = ADD_ONS.filter(({ isUsed }) => isUsed(pkg)).flatMap(({ apiGroup, suffix, more }) => {
    const rules = [...RULES.filter((one) => !main.includes(one) && one.apiGroups.includes(apiGroup)), ...more];
    return rules.length > 0
      ? grant(pkg, { ...metadata, name: fitName(metadata.name, suffix, 63), annotations }, rules)
      : [];
  });
  return [...accounts, ...grant(pkg, metadata, main), ...addOns];
}

/** So that a record fits in an annotation, with the copy of itself that kubectl adds. */
const RECORD_SIZE = 500;

/**
 * A record names kept objects, and lets the Jobs read and delete just those. Its own name comes from theirs, and it is never
 * pruned, so it is still there when one of them has left Git.
 */
export function keptRecordsOf(pkg: Package, metadata: Metadata, kept: readonly KindRef[]) {
  if (jobOptions(pkg).role === 'none') return [];
  const sorted = sortedBy(kept, ({ kind, name }) => `${kind} ${name}`);
  return Array.from({ length: Math.ceil(sorted.length / RECORD_SIZE) }).flatMap((_, index) => {
    const objects = sorted.slice(index * RECORD_SIZE, (index + 1) * RECORD_SIZE);
    const kinds = groupBy(objects.filter(mayJobsDelete), (object) => JSON.stringify(resourceOfKind(object)));
    const rules = [...kinds].map(([kind, some]) => {
      const { group, plural } = JSON.parse(kind);
      return { ...rule(group, [plural], ['get', 'delete']), resourceNames: some.map(({ name }) => name) };
    });
    const text = encodeKept(objects);
    const [role, binding] = grant(
      pkg,
      {
        ...metadata,
        name: fitName(metadata.name, `-kept-${shortHash(text, 8)}`, 63),
        annotations: { ...metadata.annotations, ...neverPrune({}) },
      },
      rules,
    );
    const annotations = { ...role.metadata.annotations, [KEPT.objects]: text };
    return [{ ...role, metadata: { ...role.metadata, annotations } }, binding];
  });
}
