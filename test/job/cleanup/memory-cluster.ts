import { OPTIONS } from './manifests.js';

export const keyOf = ({ kind, metadata }) => `${kind.toLowerCase()}s/${metadata.name}`;
const waveOf = ({ metadata }) => Number(metadata.annotations?.['argocd.argoproj.io/sync-wave'] ?? 0);

/** One Kubernetes namespace in memory, with its Roles enforced, and an engine that goes by waves and prunes first. */
export function memoryCluster() {
  const objects = new Map();
  let clock = 0;
  const all = (plural: string) => [...objects].flatMap(([key, one]) => (key.startsWith(`${plural}/`) ? one : []));

  function isAllowed(account: string, verb: string, plural: string, name: string | undefined): boolean {
    return all('rolebindings')
      .filter(({ subjects }) => subjects[0].name === account)
      .flatMap(({ roleRef }) => objects.get(`roles/${roleRef.name}`)?.rules ?? [])
      .some(
        (rule) =>
          rule.verbs.includes(verb) && rule.resources.includes(plural) && (rule.resourceNames ?? [name]).includes(name),
      );
  }

  function remove(key: string): void {
    const uid = objects.get(key)?.metadata.uid;
    objects.delete(key);
    for (const [other, { metadata }] of objects) if (uid && metadata.ownerReferences?.[0].uid === uid) remove(other);
  }

  return {
    has: (key: string) => objects.has(key),
    keys: () => [...objects.keys()],
    delete: remove,
    put: (one) => objects.set(keyOf(one), one),

    /** Gives the keys of what it applied. */
    sync(rendered, { prune, lastWave }): string[] {
      const wanted = new Set(rendered.map(keyOf));
      for (const [key, { metadata }] of prune ? objects : [])
        if (!wanted.has(key) && !metadata.annotations?.[OPTIONS]?.includes('Prune=false')) remove(key);
      const applied = rendered.filter((one) => waveOf(one) <= lastWave);
      for (const one of applied) {
        const now = new Date(++clock * 1000).toISOString();
        const { uid = now, creationTimestamp = now } = objects.get(keyOf(one))?.metadata ?? {};
        objects.set(keyOf(one), { ...one, metadata: { ...one.metadata, uid, creationTimestamp } });
      }
      return applied.map(keyOf);
    },

    /** What the Kubernetes client calls. It is killed after so many `calls`. */
    apiOf(account: string, calls: number) {
      let left = calls;
      function reach(verb: string, path: string): string {
        if (left-- <= 0) throw new Error('killed');
        const key = path.split('/namespaces/shop/')[1] ?? '';
        const [plural, name] = key.split('/');
        if (key && !isAllowed(account, verb, plural, name)) throw new Error(`may not ${verb} ${key}`);
        return key;
      }
      return {
        get: async (path: string) => objects.get(reach('get', path)),
        list: async ({ path }, pick) => all(reach('list', path)).flatMap(pick),
        async send({ method, path, body }) {
          const key = reach(method.toLowerCase(), path);
          const found = objects.get(key);
          if (method === 'DELETE') remove(key);
          if (method === 'PATCH') Object.assign(found.metadata, body.metadata);
          return found && { body: found };
        },
      };
    },
  };
}
