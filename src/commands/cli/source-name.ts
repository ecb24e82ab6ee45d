import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import type { SourceOptions } from '../../manifests/source/options.js';

/**
 * Where a package is in its repository, with its values files. That tells apart two overlays whose TemporalSyncs are
 * alike, and is the same in every checkout. Undefined outside a repository.
 */
export function sourceName(path: string, { values = [] }: SourceOptions): string | undefined {
  if (path === '-') return undefined;
  const full = resolve(path);
  let top = full;
  while (!existsSync(join(top, '.git'))) {
    if (dirname(top) === top) return undefined;
    top = dirname(top);
  }
  const flags = values.map((file) => `--values ${basename(file)}`);
  return [relative(top, full).replaceAll(sep, '/') || '.', ...flags].join(' ');
}
