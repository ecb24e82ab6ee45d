import { eachString, type Resource, valueAt } from '../krm/index.js';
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

/** Fields by which a producer names what it cannot work without, and the kind that each means unless it says. */
const SUPPORTS: Readonly<Record<string, string>> = {
  secretStoreRef: 'SecretStore',
  issuerRef: 'Issuer',
  serviceAccountRef: 'ServiceAccount',
};

/** Gives, for a pod spec, the package's ServiceAccounts and Secrets that it needs, with all that produces those. */
export function needsFinder({ resources, find }: CommonPackage): (podSpec: unknown) => Set<Resource> {
  const producers = new Map<unknown, Resource>();
  for (const resource of resources) {
    const path = Object.hasOwn(PRODUCERS, resource.kind) ? PRODUCERS[resource.kind] : undefined;
    if (path && find(resource.kind, resource.name) === resource) {
      producers.set(valueAt(resource.value, path) ?? resource.name, resource);
    }
  }
  const clusterWide = new Map(
    resources.filter(({ kind }) => /^Cluster(Issuer|SecretStore)$/.test(kind)).map((r) => [`${r.kind}/${r.name}`, r]),
  );

  return (podSpec) => {
    const needed = new Set<Resource>();
    function need(resource: Resource | undefined): void {
      if (!resource || needed.has(resource)) return;
      needed.add(resource);
      if (resource.kind !== 'Secret') search(resource.kind === 'ServiceAccount' ? resource.value : resource.value.spec);
    }
    function search(value: unknown): void {
      eachString(value, (name, path, parent) => {
        const [field, holder = ''] = path.filter((step) => typeof step === 'string').reverse();
        if (field === 'serviceAccountName' || field === 'serviceAccount') need(find('ServiceAccount', name));
        else if (field === 'name' && Object.hasOwn(SUPPORTS, holder)) {
          const kind = String(parent.kind ?? SUPPORTS[holder]);
          need(clusterWide.get(`${kind}/${name}`) ?? find(kind, name));
        } else if (field === 'secretName' || (field === 'name' && /secret(s|Ref|KeyRef)?$/i.test(holder))) {
          need(find('Secret', name));
          need(producers.get(name));
        }
      });
    }
    search(podSpec);
    return needed;
  };
}
