import { existsSync, readFileSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { type Resource, readValues, valueAt } from '../../manifests/krm/index.js';
import type { Source } from '../../manifests/source/index.js';
import { KUSTOMIZATION_FILES } from '../../manifests/source/source.js';

/** How what `init` read differs from what the user wrote, since Helm or kustomize has rendered it. */
export interface Rendering {
  /** Why a value that was read may be another one where the package is deployed. */
  readonly doubt?: string | undefined;
  /** The name by which the package's own files know a resource. */
  sourceName(name: string): string;
}

export function kustomizationIn(directory: string): string {
  return KUSTOMIZATION_FILES.map((name) => join(directory, name)).find(existsSync) ?? directory;
}

export function renderingOf(directory: string, kind: Source['kind'], resources: readonly Resource[]): Rendering {
  if (kind === 'helm') {
    return { doubt: 'this is what one release rendered, so template it if others differ', sourceName: (name) => name };
  }
  if (kind !== 'kustomize') return { sourceName: (name) => name };
  const file = kustomizationIn(directory);
  const [top] = readValues(readFileSync(file), file);
  const [prefix = '', suffix = ''] = ['namePrefix', 'nameSuffix'].map((field) => String(valueAt(top, [field]) ?? ''));
  const folders = resolve(directory).split(sep).slice(-2);
  const isBase = !valueAt(top, ['namespace']) || folders.some((one) => /^bases?$/.test(one));
  const built = new Set(resources.map(({ name }) => name));
  return {
    doubt: isBase ? 'this looks like a base, so patch it in any overlay that changes it' : undefined,
    sourceName(name) {
      if (!built.has(name)) return name;
      // A generator's hash changes with the content. kustomize puts it back, with the prefix and suffix, at each build.
      const plain = name.replace(/-[245-9bcdfghkmt]{10}$/, '');
      const isRenamed = plain.startsWith(prefix) && plain.endsWith(suffix);
      return isRenamed ? plain.slice(prefix.length, plain.length - suffix.length) : plain;
    },
  };
}
