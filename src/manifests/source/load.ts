import { createReadStream, statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { InputError, type Problem } from '../../core/problem.js';
import { clone, identityOf, isLocalConfig, problemAt, type Resource, readAll, readStream } from '../krm/index.js';
import { loadDirectory } from './directory.js';
import { type Files, openFiles } from './files.js';
import { loadHelm } from './helm.js';
import { loadKustomize } from './kustomize.js';
import { checkOptions, type SourceKind } from './options.js';
import { withOverrides } from './overrides.js';
import {
  EmptySource,
  KUSTOMIZATION_FILES,
  kindOfDirectory,
  type Loaded,
  type LoadOptions,
  type Source,
} from './source.js';

/** Reads a directory (plain, kpt, kustomize or Helm), a file, or `-`. Never writes there, and never gives nothing. */
export async function loadSource(path: string, asked: LoadOptions = {}): Promise<Source> {
  const files = openFiles(asked);
  const given = resolve(files.cwd, path);
  const standsForDirectory =
    ['Chart.yaml', 'Kptfile', ...KUSTOMIZATION_FILES].includes(basename(given)) && files.find(given);
  const target = standsForDirectory ? dirname(given) : given;
  const kind = path === '-' ? 'stdin' : kindOf(target, files);
  const directory = kind === 'stdin' || kind === 'file' ? undefined : target;
  // Only the plugin is confined, and Argo CD has merged the overrides for it.
  const { options, warnings: ofOptions } = files.confined
    ? { options: asked, warnings: [] }
    : withOverrides(directory, asked, files);
  checkOptions(options, kind);
  const { resources, warnings } = await load(kind, target, options, files);
  if (resources.length === 0) {
    const file = kind === 'stdin' ? 'stdin' : files.name(target);
    throw new EmptySource({ file, message: 'holds no resources.', mend: 'Check the path.' });
  }
  return {
    kind,
    resources,
    namespace: options.namespace,
    warnings: [...ofOptions, ...warnings, ...repeats(resources)],
  };
}

function kindOf(target: string, files: Files): SourceKind {
  if (isPipe(target, files)) return 'file';
  const found = files.find(target);
  if (!found) throw new InputError({ file: files.name(target), message: 'does not exist.', mend: 'Check the path.' });
  return found.stats.isDirectory() ? kindOfDirectory(target) : 'file';
}

/** Such as a shell's `<(helm template ...)`. */
function isPipe(target: string, files: Files): boolean {
  return (
    !files.confined && target.startsWith('/dev/') && statSync(target, { throwIfNoEntry: false })?.isFIFO() === true
  );
}

async function load(kind: SourceKind, target: string, options: LoadOptions, files: Files): Promise<Loaded> {
  // The output of `kpt fn source` carries annotations that must not reach a cluster.
  const stream = (input: Buffer, file: string) => ({
    resources: readStream(input, { file }).map(clone),
    warnings: [],
  });
  switch (kind) {
    case 'stdin':
      return stream(await readAll(process.stdin), 'stdin');
    case 'file':
      return stream(
        isPipe(target, files) ? await readAll(createReadStream(target), target) : files.read(target),
        files.name(target),
      );
    case 'directory':
    case 'kpt':
      return loadDirectory(target, files);
    case 'kustomize':
      return loadKustomize(target, options, files);
    case 'helm':
      return loadHelm(target, options, files);
  }
}

function repeats(resources: readonly Resource[]): Problem[] {
  const first = new Map<string, Resource>();
  return resources.flatMap((resource) => {
    if (resource.name === '' || isLocalConfig(resource)) return [];
    const earlier = first.get(identityOf(resource));
    if (earlier) return [problemAt(resource, [], `is also in ${earlier.origin.file}.`, 'Keep one.')];
    first.set(identityOf(resource), resource);
    return [];
  });
}
