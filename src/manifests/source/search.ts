import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { decode, LIMITS, readValues, valueAt } from '../krm/index.js';
import { NEVER_ENTERED } from './directory.js';
import { openFiles } from './files.js';
import { BASE_FIELDS } from './kustomization.js';
import type { LoadOptions } from './source.js';
import { KUSTOMIZATION_FILES, kindOfDirectory } from './source.js';

/** Whether a source's text matches, in its bases and subcharts too. It builds nothing, so a broken source still can. */
export function mentions(directory: string, pattern: RegExp, options: LoadOptions): boolean {
  const files = openFiles(options);
  const seen = new Set<string>();

  function listIn(path: string, field: string): unknown[] {
    return [valueAt(readValues(files.read(path), path)[0], [field]) ?? []].flat();
  }

  function search(path: string, anyName = true): boolean {
    try {
      const found = files.find(path);
      if (!found || seen.has(found.real)) return false;
      seen.add(found.real);
      if (found.stats.isDirectory()) return searchDirectory(found.real);
      if (path.endsWith('.tgz'))
        return pattern.test(gunzipSync(files.read(path), { maxOutputLength: LIMITS.bytes }).toString());
      return (anyName || /\.(ya?ml|json|tpl)$/i.test(path)) && pattern.test(decode(files.read(path), path));
    } catch {
      // One unreadable file must not hide the others.
      return false;
    }
  }

  function searchDirectory(real: string): boolean {
    const kind = kindOfDirectory(real);
    const names = readdirSync(real).filter((name) => !NEVER_ENTERED.includes(name));
    const kustomization = names.find((name) => KUSTOMIZATION_FILES.includes(name));
    const searchAll = () => names.some((name) => search(join(real, name), false));
    if (kind === 'kustomize' && kustomization) {
      try {
        const entries = [...BASE_FIELDS, 'transformers'].flatMap((field) => listIn(join(real, kustomization), field));
        return entries.some((entry) => search(join(real, String(entry))));
      } catch {
        return searchAll();
      }
    }
    if (searchAll()) return true;
    const dependencies = kind === 'helm' ? listIn(join(real, 'Chart.yaml'), 'dependencies') : [];
    return dependencies
      .map((dependency) => String(valueAt(dependency, ['repository'])))
      .some(
        (repository) => repository.startsWith('file://') && search(resolve(real, repository.slice('file://'.length))),
      );
  }

  return search(resolve(files.cwd, directory));
}
