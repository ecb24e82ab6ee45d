import { isAbsolute, join } from 'node:path';
import { InputError, type Problem } from '../../core/problem.js';
import {
  decode,
  isMapping,
  isSync,
  type Mapping,
  type Resource,
  readStream,
  readValues,
  valueAt,
} from '../krm/index.js';
import type { Files } from './files.js';
import { KUSTOMIZATION_FILES } from './source.js';

/** What is known of a kustomization and its bases before kustomize runs. */
export interface Survey {
  readonly top: Mapping;
  /** Configs under `transformers` and the like that call this program. */
  readonly ownFunctions: readonly Resource[];
  /** The files that it and its bases list as resources. */
  readonly manifests: readonly string[];
  /** When confined, the remote bases and resources, which kustomize must not be left to fetch. */
  readonly remotes: readonly Remote[];
}

export interface Remote {
  /** The kustomization that lists it. */
  readonly path: string;
  readonly field: string;
  readonly entry: string;
}

export const BASE_FIELDS = ['resources', 'bases', 'components'];
const PLUGIN_FIELDS = ['generators', 'transformers', 'validators'];
/** At any depth of a kustomization or of a built-in plugin's config, these may name a file or a URL. */
const FILE_FIELDS = [
  'crds',
  'configurations',
  'patchesstrategicmerge',
  'path',
  'paths',
  'targetfilepath',
  'files',
  'env',
  'envs',
];
/** These hold the user's own keys, or paths within a resource. */
const DATA_FIELDS = /^(metadata|pairs|(common)?(labels|annotations)|fields|\w*fieldspecs)$/;
const AMBIGUOUS = /[\x85\u2028\u2029]|<<['"]?\s*:|(^|[\s[{,])!(!\w|<)|^%TAG/m;
const REMOTE = /[:@]|^github\.com\//i;

/** Refuses a kustomization that needs another program and, when confined, one that reaches outside the repository. */
export function surveyKustomization(root: string, files: Files): Survey {
  const problems: Problem[] = [];
  const ownFunctions: Resource[] = [];
  const manifests = new Set<string>();
  const remotes: Remote[] = [];
  const visited = new Map<string, Mapping>();

  /** What is checked here has to be what kustomize will read. */
  function unambiguous(content: Uint8Array | string, file: string): string {
    const text = decode(content, file);
    if (!files.confined || !AMBIGUOUS.test(text)) return text;
    const message = 'holds a merge key, a tag or a Unicode line break, which YAML parsers read differently.';
    throw new InputError({ file, message, mend: 'Write the fields out plainly.' });
  }

  function visit(directory: string): Mapping {
    const known = visited.get(directory);
    if (known) return known;
    const path = KUSTOMIZATION_FILES.map((name) => join(directory, name)).find((candidate) => files.find(candidate));
    if (path === undefined) return {};
    const file = files.name(path);
    const [kustomization] = readValues(unambiguous(files.read(path), file), file);
    if (!isMapping(kustomization)) return {};
    visited.set(directory, kustomization);

    function refuse(field: string, message: string, mend: string): undefined {
      problems.push({ file, field, message, mend });
    }

    function find(field: string, entry: string): ReturnType<Files['find']> {
      if (files.confined && (REMOTE.test(entry) || isAbsolute(entry))) {
        return refuse(field, 'names a remote or absolute location.', 'Commit a copy, and give its relative path.');
      }
      return files.find(join(directory, entry));
    }

    function checkFiles(field: string, value: unknown): void {
      if (Array.isArray(value)) for (const item of value) checkFiles(field, item);
      for (const [key, inner] of isMapping(value) ? Object.entries(value) : []) {
        const name = fold(key);
        if (!DATA_FIELDS.test(name)) checkFiles(field, inner);
        for (const entry of FILE_FIELDS.includes(name) ? strings(inner) : []) {
          const isInlinePatch = /^(paths|patchesstrategicmerge)$/.test(name) && isInline(entry);
          if (!isInlinePatch) find(field, name === 'files' ? entry.replace(/^[^=]*=/, '') : entry);
        }
      }
    }

    function checkPlugins(field: string, entry: string): void {
      const found = isInline(entry) ? undefined : find(field, entry);
      if (found?.stats.isDirectory()) {
        // Its configs would be the output of another build, which cannot be checked beforehand.
        if (files.confined) refuse(field, 'names a directory.', 'List the files of its plugins.');
        return;
      }
      if (!found && !isInline(entry)) return;
      // kustomize falls back on reading such text as a path.
      if (files.confined && !found && entry.includes('/..'))
        refuse(field, 'holds "/..".', 'Move the config to a file.');
      const name = found ? files.name(found.real) : file;
      for (const config of readStream(unambiguous(found ? files.read(found.real) : entry, name), { file: name })) {
        if (config.apiVersion === 'builtin') {
          if (files.confined) checkFiles(field, config.value);
        } else if (!files.confined && isOwnFunction(config)) ownFunctions.push(config);
        else {
          const mend = files.confined
            ? 'Remove it. A TemporalSync belongs under resources.'
            : 'Run kustomize yourself and pipe its output in, with - as the path.';
          refuse(field, `${config.kind}/${config.name} needs a program to be run, and none is.`, mend);
        }
      }
    }

    for (const [field, value] of Object.entries(kustomization)) {
      const name = fold(field);
      if (BASE_FIELDS.includes(name)) {
        const isRemote = (entry: string) => files.confined && REMOTE.test(entry);
        remotes.push(
          ...strings(value)
            .filter(isRemote)
            .map((entry) => ({ path, field, entry })),
        );
        const found = strings(value).map((entry) => (isRemote(entry) ? undefined : find(field, entry)));
        for (const base of found) {
          if (base?.stats.isDirectory()) visit(base.real);
          else if (base) manifests.add(base.real);
        }
      } else if (PLUGIN_FIELDS.includes(name)) {
        for (const entry of strings(value)) checkPlugins(field, entry);
      } else if (name.startsWith('helmchart')) {
        refuse(
          field,
          'would have kustomize run Helm and write into the directory.',
          "Give the chart's own path, or commit its output.",
        );
      } else if (files.confined) checkFiles(field, { [field]: value });
    }
    return kustomization;
  }

  const top = visit(root);
  if (problems.length > 0) throw new InputError(...problems);
  return { top, ownFunctions, manifests: [...manifests], remotes };
}

/** kustomize matches field names in any case, by Unicode's rules. */
function fold(key: string): string {
  return key.toUpperCase().toLowerCase();
}

function strings(value: unknown): string[] {
  return [value].flat().flatMap((item) => (item === null || typeof item === 'object' ? [] : [String(item)]));
}

/** kustomize takes YAML in place of a path. Such text must not also pass for a URL. */
function isInline(entry: string): boolean {
  return /:\s/.test(entry) && (entry.includes('\n') || entry.startsWith('{'));
}

function isOwnFunction(config: Resource): boolean {
  const [spec] = readValues(
    config.annotations['config.kubernetes.io/function'] ?? '',
    config.origin.file ?? config.name,
  );
  const exec = valueAt(spec, ['exec']);
  return isMapping(exec) && (isSync(config) || JSON.stringify(exec).includes('temporal-gitops'));
}
