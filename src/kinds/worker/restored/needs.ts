import { needsFinder } from '../../../manifests/edits/needs.js';
import type { Resource } from '../../../manifests/krm/index.js';
import { usersIn } from '../pods/manifest/pod-templates.js';
import { copiesOf } from '../pods/render/copies.js';
import { versionOf } from '../pods/render/version.js';
import type { ManagedWorker, Package } from '../types.js';

/** What an old version's pods name, such as `Secret db`, that neither the package has nor the build in Git uses. */
export function ownNeeds(pkg: Package, now: ManagedWorker<Resource>, objects: readonly Resource[]): string[] {
  function lackedBy(version: readonly Resource[]): string[] {
    const lacked = new Set<string>();
    const find = (kind: string, name: unknown) => {
      const found = pkg.find(kind, name) ?? version.find((one) => one.kind === kind && one.name === name);
      if (!found && typeof name === 'string') lacked.add(`${kind} ${name}`);
      return found;
    };
    needsFinder({ ...pkg, find })(version.flatMap(usersIn));
    return [...lacked];
  }
  const inGit = lackedBy(copiesOf(versionOf(pkg.intent, now)));
  return lackedBy(objects).filter((need) => !inGit.includes(need));
}
