import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import type { SourceOptions } from '../manifests/source/options.js';

/**
 * Where a package is in its repository, with the flags that choose an environment. That tells apart two overlays whose TemporalSyncs are
 * alike, and is the same in every checkout. Undefined outside a repository.
 */
export function sourceName(
  path: string,
  { values = [], releaseName, nameSuffix, app }: SourceOptions,
): string | undefined {
  if (path === '-') return undefined;
  const full = resolve(path);
  let top = full;
  while (!existsSync(join(top, '.git'))) {
    if (dirname(top) === top) return undefined;
    top = dirname(top);
  }
  const inRepository = (file: string) => relative(top, resolve(file)).replaceAll(sep, '/') || '.';
  // A file outside the repository may be in a new temporary directory on every run.
  const files = values
    .map((file) => inRepository(existsSync(resolve(full, file)) ? resolve(full, file) : file))
    .map((file) => (file.startsWith('../') ? basename(file) : file));
  return [
    inRepository(full),
    ...files.map((file) => `--values ${file}`),
    ...(releaseName ? [`--release-name ${releaseName}`] : []),
    ...(nameSuffix ? [`--name-suffix ${nameSuffix}`] : []),
    ...(app ? [`--app ${app}`] : []),
  ].join(' ');
}
