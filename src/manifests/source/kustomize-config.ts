import { GROUP } from '../../core/labels.js';
import { groupOf, isKind, isMapping, isSync, type Resource, valueAt } from '../krm/index.js';

/** A field of one of our resources that holds the name of a resource of `kind`. */
export interface Reference {
  readonly kind: 'Secret' | 'ConfigMap' | 'ServiceAccount' | 'TemporalNamespace';
  /** The kind that has the field, if that is not `TemporalSync`. */
  readonly holder?: string;
  readonly path: string;
}

const connectionReferences = (connection: string): Reference[] =>
  ['apiKeySecretRef', 'mutualTLSSecretRef', 'oauth2/clientSecretRef', 'tls/caSecretRef'].map((field) => ({
    kind: 'Secret',
    path: `${connection}/${field}/name`,
  }));

const workerReferences = (worker: string): Reference[] => [
  ...['gate', 'check'].flatMap((workflow): Reference[] => [
    { kind: 'Secret', path: `${worker}/rollout/${workflow}/inputFrom/secretKeyRef/name` },
    { kind: 'ConfigMap', path: `${worker}/rollout/${workflow}/inputFrom/configMapKeyRef/name` },
  ]),
  { kind: 'Secret', path: `${worker}/rollout/analysis/metrics/tokenSecretRef/name` },
];

const FIXED_REFERENCES: readonly Reference[] = [
  ...connectionReferences('spec/connections/default'),
  { kind: 'Secret', path: 'spec/cloud/apiKeySecretRef/name' },
  ...workerReferences('spec/defaults'),
  { kind: 'Secret', path: 'spec/notifications/urlSecretRef/name' },
  { kind: 'Secret', path: 'spec/jobs/imagePullSecrets/name' },
  { kind: 'ServiceAccount', path: 'spec/jobs/serviceAccountName' },
];

/** Where our other kinds name a Temporal namespace. */
const NAMESPACE_PATHS = ['spec/temporalNamespace', 'spec/target/temporalNamespace'];

/** The content of a kustomize `configurations` file for our kinds. */
export function configurations(more: readonly Reference[] = []) {
  const references = [...FIXED_REFERENCES, ...more];
  const fieldSpec = (path: string, kind = 'TemporalSync') => ({ group: GROUP, kind, path });
  return {
    images: [fieldSpec('spec/image')],
    nameReference: [...new Set(references.map(({ kind }) => kind))].map((kind) => ({
      ...(kind === 'TemporalNamespace' ? { group: GROUP } : { version: 'v1' }),
      kind,
      fieldSpecs: references
        .filter((reference) => reference.kind === kind)
        .map(({ path, holder }) => fieldSpec(path, holder)),
    })),
  };
}

/**
 * References that a first build left pointing at a name from before its prefixes, suffixes and hashes.
 * kustomize has no wildcard for the keys under `connections` and `workers`, so those are known only now.
 */
export function staleReferences(resources: readonly Resource[]): Reference[] {
  const namespaces = resources.filter((resource) => isKind(resource, GROUP, 'TemporalNamespace'));
  const fixedName = (resource: Resource) => valueAt(resource.value, ['spec', 'name']);

  function isStale(kind: Reference['kind'], name: unknown): boolean {
    if (typeof name !== 'string') return false;
    // spec.name fixes a namespace's name in Temporal, whatever its resource is called.
    if (kind === 'TemporalNamespace' && namespaces.some((resource) => fixedName(resource) === name)) return false;
    const candidates =
      kind === 'TemporalNamespace'
        ? namespaces.filter((resource) => fixedName(resource) === undefined)
        : resources.filter((resource) => isKind(resource, '', kind));
    return candidates.some((resource) => resource.name !== name && resource.name.includes(name));
  }

  const ofOthers = resources
    .filter((resource) => groupOf(resource) === GROUP && !isSync(resource))
    .flatMap(({ kind: holder, value }) =>
      NAMESPACE_PATHS.filter((path) => isStale('TemporalNamespace', valueAt(value, path.split('/')))).map(
        (path): Reference => ({ kind: 'TemporalNamespace', holder, path }),
      ),
    );
  const ofSync = resources.filter(isSync).flatMap(({ value }) => {
    const entries = (field: string) => {
      const mapping = valueAt(value, ['spec', field]);
      return Object.keys(isMapping(mapping) ? mapping : {}).map((key) => `spec/${field}/${key}`);
    };
    const references: Reference[] = [
      ...entries('connections').flatMap(connectionReferences),
      ...entries('workers').flatMap(workerReferences),
      ...['spec/defaults', 'spec/orphans', ...entries('workers')].map(
        (path): Reference => ({ kind: 'TemporalNamespace', path: `${path}/temporalNamespace` }),
      ),
    ];
    return references.filter(({ kind, path }) => valuesAt(value, path.split('/')).some((name) => isStale(kind, name)));
  });
  return [...ofSync, ...new Map(ofOthers.map((one) => [`${one.holder} ${one.path}`, one])).values()];
}

/** As kustomize reads a path: into every item of a list. */
function valuesAt(value: unknown, [step, ...rest]: readonly string[]): unknown[] {
  if (step === undefined) return [value];
  return [valueAt(value, [step])].flat().flatMap((inner) => valuesAt(inner, rest));
}
