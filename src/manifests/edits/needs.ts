import { append } from '../../core/groups.js';
import { GROUP } from '../../core/labels.js';
import { eachString, isOfPodsGroup, type Mapping, type Resource, valueAt } from '../krm/index.js';
import type { CommonPackage } from '../sync/package.js';

/** Kinds that make a Secret, and where they name it. Unnamed, it takes the resource's own name. */
const PRODUCERS: Readonly<Record<string, readonly string[]>> = {
  ExternalSecret: ['spec', 'target', 'name'],
  SealedSecret: ['spec', 'template', 'metadata', 'name'],
  Certificate: ['spec', 'secretName'],
  VaultStaticSecret: ['spec', 'destination', 'name'],
  VaultDynamicSecret: ['spec', 'destination', 'name'],
  VaultPKISecret: ['spec', 'destination', 'name'],
  OnePasswordItem: ['metadata', 'name'],
};

/** Fields that name what something cannot work without, and the kind that each means unless it says. */
const REFERENCES = new Map([
  ['serviceAccountName', 'ServiceAccount'],
  ['serviceAccount', 'ServiceAccount'],
  ['serviceAccountRef', 'ServiceAccount'],
  ['claimName', 'PersistentVolumeClaim'],
  ['resourceClaimName', 'ResourceClaim'],
  ['resourceClaimTemplateName', 'ResourceClaimTemplate'],
  ['priorityClassName', 'PriorityClass'],
  ['runtimeClassName', 'RuntimeClass'],
  ['secretProviderClass', 'SecretProviderClass'],
  ['secretStoreRef', 'SecretStore'],
  ['storeRef', 'SecretStore'],
  ['issuerRef', 'Issuer'],
  ['vaultAuthRef', 'VaultAuth'],
  ['vaultAuthGlobalRef', 'VaultAuthGlobal'],
  ['vaultConnectionRef', 'VaultConnection'],
  ['authenticationRef', 'TriggerAuthentication'],
  ['configMap', 'ConfigMap'],
  ['configMapRef', 'ConfigMap'],
  ['configMapKeyRef', 'ConfigMap'],
  ['configMapTargetRef', 'ConfigMap'],
]);

/** These name Secrets or ConfigMaps, though the key does not say so. */
const OF_ISTIO = /^sidecar\.istio\.io\/(bootstrapOverride|userVolume)$/;

/** Some references may be `namespace/name`. */
const lastPart = (reference: string) => reference.slice(reference.lastIndexOf('/') + 1);

export function isClusterWide({ kind }: { readonly kind: string }): boolean {
  return /^(Cluster(Issuer|SecretStore|TriggerAuthentication)|(Priority|Runtime)Class)$/.test(kind);
}

/** OpenTelemetry's and Dapr's. */
const INJECTORS_SETTINGS = ['Instrumentation', 'Configuration'];
const NEEDED_KINDS = new Set(['Secret', ...Object.keys(PRODUCERS), ...REFERENCES.values(), ...INJECTORS_SETTINGS]);

/** Whether it is of a kind that pods need. */
export function isForPods(resource: Resource): boolean {
  return isClusterWide(resource) || (NEEDED_KINDS.has(resource.kind) && isOfPodsGroup(resource));
}

/** The name of the Secret that a resource produces, if it does. */
export function secretMadeBy({ kind, name, value }: Resource): unknown {
  const path = Object.hasOwn(PRODUCERS, kind) ? PRODUCERS[kind] : undefined;
  return path && (valueAt(value, path) ?? name);
}

/**
 * Gives the package's resources that a pod template, a pod spec or an autoscaler's triggers cannot work without, with all
 * that those need. Roles and their bindings are left out, because taking a right out of Git must revoke it.
 */
export function needsFinder({
  resources,
  find,
}: Pick<CommonPackage, 'resources' | 'find'>): (user: unknown, isCustom?: boolean) => Set<Resource> {
  const producers = new Map<unknown, Resource[]>();
  for (const resource of resources) {
    const secret = secretMadeBy(resource);
    if (secret && find(resource.kind, resource.name) === resource) append(producers, secret, resource);
  }
  const clusterWide = new Map(resources.filter(isClusterWide).map((r) => [`${r.kind}/${r.name}`, r]));
  const instrumentations = resources.filter((one) => find('Instrumentation', one.name) === one);
  const custom = new Map<string, Resource[]>();
  for (const resource of resources) {
    const isCustom = resource.apiVersion.includes('.') && !resource.apiVersion.startsWith(GROUP);
    if (isCustom && find(resource.kind, resource.name) === resource) append(custom, resource.name, resource);
  }

  const secretsOf = (name: string) => [find('Secret', name), ...(producers.get(name) ?? [])];
  const dataOf = (name: string) => [find('ConfigMap', name), ...secretsOf(name)];

  /** The key has the kind or the API group of what it names. OpenTelemetry's injector may be told `true`, and finds its settings. */
  function annotated(key: string, value: string): (Resource | undefined)[] {
    const names = () => value.match(/[\w./-]+/g) ?? [];
    if (/config-?map/i.test(key)) return names().map((name) => find('ConfigMap', name));
    if (/secret/i.test(key)) return names().flatMap(secretsOf);
    if (OF_ISTIO.test(key)) return names().flatMap(dataOf);
    const domain = `.${key.split('/')[0]}`;
    const candidates = value === 'true' ? instrumentations : (custom.get(lastPart(value)) ?? []);
    return candidates.filter(({ apiVersion }) => domain.endsWith(`.${apiVersion.split('/')[0]}`));
  }

  function named(
    name: string,
    [field = '', holder = '']: readonly string[],
    parent: Mapping,
    isInCustom: boolean,
  ): (Resource | undefined)[] {
    if (holder === 'annotations') return annotated(field, name);
    const reference = field === 'name' ? holder : field;
    const usual = REFERENCES.get(reference);
    if (usual) {
      const kind = String((field === 'name' && parent.kind) || usual);
      return [clusterWide.get(`${kind}/${name}`) ?? find(kind, lastPart(name))];
    }
    const isSecret =
      field === 'name' ? /secret(s|Ref|KeyRef|TargetRef)?$/i.test(holder) : /secret(Name|Ref)$/i.test(field);
    if (isSecret) return secretsOf(name);
    // Each provider of a store or an issuer has fields of its own for its token and its CA.
    return isInCustom && field === 'name' && holder !== 'target' ? dataOf(name) : [];
  }

  return (user, isCustom = false) => {
    const needed = new Set<Resource>();
    function search(value: unknown, isInCustom: boolean): void {
      eachString(value, (name, path, parent) => {
        const fields = path.filter((step) => typeof step === 'string').reverse();
        for (const resource of named(name, fields, parent, isInCustom)) {
          if (!resource || needed.has(resource)) continue;
          needed.add(resource);
          const isAccount = resource.kind === 'ServiceAccount';
          search(isAccount ? resource.value : resource.value.spec, !isAccount);
        }
      });
    }
    search(user, isCustom);
    return needed;
  };
}
