import type { Application, ResourceRef } from './argo.js';

/** A `TemporalSync` in an Application, by the objects that were rendered for it. */
export interface Package {
  readonly id: string;
  readonly name: string;
  readonly status: ResourceRef;
  readonly history: ResourceRef;
  /** The CronJob that has the actions. */
  readonly sweep: ResourceRef | undefined;
}

const INTENT = '-temporal-intent';
/** The length at which `partName` cuts a name short, and ends it with a hash. */
const LONGEST = 52;
const HASH = 8;

export function packagesOf({ status }: Application): Package[] {
  const resources = status?.resources ?? [];
  return resources
    .filter(({ kind, name }) => kind === 'ConfigMap' && name.endsWith(INTENT))
    .map((intent) => {
      const name = intent.name.slice(0, -INTENT.length);
      const part = (suffix: string) => ({ ...intent, name: `${name}-temporal-${suffix}` });
      // A long name is cut at another place for each part, and may be cut for one part alone.
      function find(kind: string, suffix: string): ResourceRef | undefined {
        const all = resources.filter(
          (one) => one.kind === kind && one.namespace === intent.namespace && one.name.endsWith(`-temporal-${suffix}`),
        );
        const head = name.slice(0, -HASH - 2);
        const alike = all.filter((one) => intent.name.length >= LONGEST - 1 && one.name.startsWith(head));
        return (
          all.find((one) => one.name === part(suffix).name) ??
          alike.find((one) => one.name.includes(name.slice(-HASH))) ??
          (alike.length === 1 ? alike[0] : undefined)
        );
      }
      return {
        id: `${intent.namespace}/${name}`,
        name,
        status: part('status'),
        history: find('ConfigMap', 'history') ?? part('history'),
        sweep: find('CronJob', 'sweep'),
      };
    });
}
