import { sortedBy } from '../../../core/canonical.js';
import type { CommonIntent } from '../../../core/intent.js';
import { CLOUD_GROUP, NAMESPACE_ANNOTATION as KEY } from '../../../core/labels.js';
import type { Problem } from '../../../core/problem.js';
import {
  isCloudNamespace,
  isKind,
  isOurNamespace,
  problemAt,
  type Resource,
  valueAt,
} from '../../../manifests/krm/index.js';
import { annotationProblem, readPolicy, readTakeOver } from '../../../manifests/sync/annotations.js';
import { checkLayout } from '../../../manifests/sync/layout.js';
import { checkConnection } from '../../../manifests/sync/owned.js';
import { validate } from '../../../manifests/sync/validate.js';
import type { KindManifest } from '../../kind.js';
import type { CloudSpec, NamespaceIntent, NamespaceKind, OperatorNamespace, OurNamespace } from '../spec.js';
import { type NamespaceTypes, serverOf } from '../types.js';
import { checkOperatorKeys, checkOurKeys, readAbsentId, readFlag } from './annotations.js';
import {
  cloudName,
  cloudNamespaceSpecSchema,
  namespaceDocument,
  selfHostedName,
  temporalNamespaceSpecSchema,
} from './schema.js';

type Servers = Pick<CommonIntent, 'connections' | 'cloud'>;

const CLOUD_VERSION = `${CLOUD_GROUP}/v1alpha1`;
const NAME = ['metadata', 'name'];
const CONNECTION = ['metadata', 'annotations', KEY.connection];

/** Every Temporal namespace among the resources, ours and operators', whether or not it is marked local-config. */
export function readNamespaces(
  resources: readonly Resource[],
  servers: Servers,
): { namespaces: NamespaceIntent[]; problems: Problem[] } {
  const problems: Problem[] = [];
  const found = new Map<string, NamespaceIntent>();
  for (const resource of resources) {
    const namespace = readNamespace(resource, servers, problems);
    if (!namespace) continue;
    const key = JSON.stringify([serverOf(namespace, servers), namespace.name]);
    const first = found.get(key);
    if (!first) found.set(key, namespace);
    else if (first.manager === 'temporal-gitops' || namespace.manager === 'temporal-gitops') {
      const message = `declares the Temporal namespace "${namespace.name}" a second time.`;
      problems.push(problemAt(resource, NAME, message, 'Keep one of the two manifests.'));
    }
  }
  // Sorted, so that moving a manifest between files leaves the stored intent as it was.
  return { namespaces: sortedBy(found, ([key]) => key).map(([, namespace]) => namespace), problems };
}

function readNamespace(resource: Resource, servers: Servers, problems: Problem[]): NamespaceIntent | undefined {
  const cloud = isCloudNamespace(resource);
  if (isOurNamespace(resource)) {
    checkLayout(resource, problems);
    return cloud ? readCloud(resource, servers, problems) : readSelfHosted(resource, servers, problems);
  }
  if (!cloud && !isKind(resource, 'temporal.io', 'TemporalNamespace')) return undefined;
  return readOperatorNamespace(resource, cloud ? 'cloud' : 'self-hosted', servers, problems);
}

function readDeletion(resource: Resource, backend: NamespaceKind, problems: Problem[]) {
  checkOurKeys(resource, backend, problems);
  const policy = readPolicy(resource, problems);
  const absentId = readAbsentId(resource, backend, problems);
  if (absentId !== undefined && policy === 'retain') {
    problems.push(annotationProblem(resource, KEY.absent, 'contradicts the policy retain.', 'Remove one of the two.'));
  }
  const deleteRunningWorkflows = readFlag(resource, KEY.deleteRunningWorkflows, problems);
  const takeOverFrom = readTakeOver(resource, problems);
  return { manager: 'temporal-gitops', policy, deleteRunningWorkflows, takeOverFrom, absentId } as const;
}

function readSelfHosted(resource: Resource, servers: Servers, problems: Problem[]): OurNamespace | undefined {
  const deletion = readDeletion(resource, 'self-hosted', problems);
  const written = validate(temporalNamespaceSpecSchema.prefault({}), resource, ['spec'], problems);
  if (!written) return undefined;
  const { name: given, connection: named, ...spec } = written;
  const name = given ?? validate(selfHostedName, resource, NAME, problems);
  const connection = named ?? defaultConnection(servers) ?? 'default';
  checkConnection(resource, ['spec', 'connection'], connection, servers.connections, problems);
  return name === undefined ? undefined : { name, backend: 'self-hosted', connection, ...deletion, spec };
}

function readCloud(resource: Resource, servers: Servers, problems: Problem[]): OurNamespace | undefined {
  if (resource.apiVersion !== CLOUD_VERSION) {
    problems.push(
      problemAt(resource, ['apiVersion'], 'is not a version that this release knows.', `Use ${CLOUD_VERSION}.`),
    );
  }
  const before = problems.length;
  const deletion = readDeletion(resource, 'cloud', problems);
  const connection = resource.annotations[KEY.connection];
  if (connection !== undefined) checkConnection(resource, CONNECTION, connection, servers.connections, problems);
  else if (deletion.policy !== 'retain' && !deletion.deleteRunningWorkflows && problems.length === before) {
    const message = 'is missing, so running workflows could not be counted before a delete.';
    const mend = `Name a connection to the namespace, or set ${KEY.deleteRunningWorkflows}: "true", or ${KEY.cloudPolicy}: retain.`;
    problems.push(annotationProblem(resource, KEY.connection, message, mend));
  }
  if (!servers.cloud) {
    const mend = 'Give the TemporalSync a spec.cloud.apiKeySecretRef.';
    problems.push(annotationProblem(resource, KEY.managed, 'needs a Temporal Cloud API key.', mend));
  }
  const name = validate(cloudName, resource, NAME, problems);
  const bare = deletion.absentId !== undefined && valueAt(resource.value, ['spec']) === undefined;
  const spec = bare ? {} : readCloudSpec(resource, problems);
  return name === undefined || !spec ? undefined : { name, backend: 'cloud', connection, ...deletion, spec };
}

function readCloudSpec(resource: Resource, problems: Problem[]): CloudSpec | undefined {
  const spec = validate(cloudNamespaceSpecSchema, resource, ['spec'], problems);
  return (
    spec && {
      regions: spec.replicas.map(({ region }) => region),
      retentionDays: spec.retentionDays,
      apiKeyAuth: spec.apiKeyAuth?.enabled,
      mtlsAuth: spec.mtlsAuth,
      searchAttributes: spec.searchAttributes,
      tags: spec.tags,
      project: spec.project,
      deleteProtection: spec.lifecycle?.enableDeleteProtection,
    }
  );
}

/** Its spec is not checked, because the operator does that. */
function readOperatorNamespace(
  resource: Resource,
  backend: NamespaceKind,
  servers: Servers,
  problems: Problem[],
): OperatorNamespace | undefined {
  checkOperatorKeys(resource, backend, problems);
  const named = resource.annotations[KEY.connection];
  if (named !== undefined) checkConnection(resource, CONNECTION, named, servers.connections, problems);
  const { name } = resource;
  if (name === '') return undefined;
  if (backend === 'self-hosted') {
    const policy = valueAt(resource.value, ['spec', 'allowDeletion']) === true ? 'delete' : 'retain';
    return { name, backend, manager: 'temporal-operator', connection: named ?? defaultConnection(servers), policy };
  }
  readFlag(resource, KEY.managed, problems);
  const adopted = `${CLOUD_GROUP}/adoption-policy` in resource.annotations;
  // One revision of the operator has the policy in the spec too. Where the two disagree, a preview assumes the worse.
  const inSpec = String(valueAt(resource.value, ['spec', 'deletionPolicy'])).toLowerCase();
  const stated = readPolicy(resource, problems) ?? (inSpec === 'retain' || adopted ? 'retain' : 'delete');
  const policy = inSpec === 'delete' ? 'delete' : stated;
  return { name, backend, manager: 'cloud-operator', connection: named, policy };
}

function defaultConnection({ connections }: Servers): string | undefined {
  return connections.find(({ name }) => name === 'default' || connections.length === 1)?.name;
}

export const manifest: KindManifest<NamespaceTypes> = {
  resourceKinds: ['TemporalNamespace'],
  schemas: { TemporalNamespace: namespaceDocument() },
  fromGit({ resources, connections, spec, problems }) {
    const read = readNamespaces(resources, { connections: connections.all, cloud: spec.cloud });
    problems.push(...read.problems);
    return { intent: { namespaces: read.namespaces, namespaceDeletion: spec.namespaces } };
  },
  credentials({ namespaces, cloud }) {
    const required = namespaces.some(({ backend, manager }) => backend === 'cloud' && manager === 'temporal-gitops');
    return {
      connections: namespaces.map(({ connection }) => connection),
      secrets: cloud ? [{ name: cloud.apiKeySecretRef.name, required }] : [],
    };
  },
};
