import { readdirSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { InputError, type Problem } from '../../core/problem.js';
import { InputTooLarge, isKind, problemAt, type Resource, readStream, Totals, valueAt } from '../krm/index.js';
import { failsOpen, syncForPlugin } from './fail-closed.js';
import type { Files } from './files.js';
import type { Loaded } from './source.js';
import { advising, kindOfDirectory } from './source.js';

interface IgnoreFile {
  readonly directory: string;
  readonly rules: Ignore;
}

const MANIFEST_NAME = /\.(ya?ml|json)$|^Kptfile$/i;
/** Such as `a`, `a.ymal` and `a.yaml.orig`. */
const NEAR_MANIFEST_NAME = /^[^.]+$|\.(y[aml]+|json)(\W.*)?$/i;
const DECLARATION =
  /^[ \t-]*(kind: *(Temporal(Namespace|Schedule|NexusEndpoint|WorkerVersion)|(Temporal)?WorkerDeployment)\b|temporal-gitops\.dev\/(worker|managed):)/m;
export const NEVER_ENTERED = ['.git', 'node_modules'];

/** A plain directory or a kpt package, as it is stored. */
export function loadDirectory(root: string, files: Files): Loaded {
  const isPackage = kindOfDirectory(root) === 'kpt';
  const resources: Resource[] = [];
  const nested = new Set<string>();
  const warnings: Problem[] = [];
  const problems: Problem[] = [];
  const seen = new Set<string>();
  const totals = new Totals();
  let isTooLarge = false;

  function readFile(path: string): void {
    const file = files.name(path);
    const content = files.read(path);
    if (content.subarray(0, 24).toString() === 'version https://git-lfs.') {
      throw new InputError({
        file,
        message: 'is a Git LFS pointer.',
        mend: 'Fetch its content, or list it in .krmignore.',
      });
    }
    const found = readStream(content, { file, mayBeOther: true, totals });
    if (found.length === 0) checkSkipped(content, file, 'Put apiVersion and kind at the start of a line');
    for (const resource of found) resources.push(resource);
    if (dirname(path) !== root) nested.add(file);
  }

  function checkSkipped(content: Buffer, file: string, mend: string): void {
    if (!DECLARATION.test(content.toString())) return;
    const message = 'is not read as a manifest, so whatever it declares counts as having left Git.';
    warnings.push({ file, message, mend: `${mend}, or list it in .krmignore.` });
  }

  function visit(path: string, name: string, ignoreFiles: readonly IgnoreFile[]): void {
    if (NEVER_ENTERED.includes(name) || name === '.krmignore' || isIgnored(path, '', ignoreFiles)) return;
    const found = files.find(path);
    const isDirectory = found?.stats.isDirectory() ?? false;
    if (isDirectory && isIgnored(path, '/', ignoreFiles)) return;
    // A broken link with no extension may have been a directory of manifests.
    if (!isDirectory && !MANIFEST_NAME.test(name) && (found || name.includes('.'))) {
      if (name.endsWith('.jsonnet')) {
        // Argo CD would have evaluated it, and would prune what it made.
        const mend = 'Commit its output, and list it in .krmignore.';
        throw new InputError({ file: files.name(path), message: 'is Jsonnet, which is not evaluated.', mend });
      }
      if (NEAR_MANIFEST_NAME.test(name) && found?.stats.isFile() && found.stats.size < 1 << 20) {
        checkSkipped(files.read(path), files.name(path), 'End its name in .yaml');
      }
      return;
    }
    if (found && seen.has(found.real)) return;
    if (found) seen.add(found.real);
    if (isDirectory) walk(path, ignoreFiles);
    else readFile(path);
  }

  function walk(directory: string, inherited: readonly IgnoreFile[]): void {
    const kind = kindOfDirectory(directory);
    if (kind === 'helm' || kind === 'kustomize') {
      const message = `has to be built by ${kind}, but lies inside a directory that is read as it stands.`;
      throw new InputError({
        file: files.name(directory),
        message,
        mend: 'Give its own path, or list it in .krmignore.',
      });
    }
    const names = readdirSync(directory).sort();
    // kpt reads only the .krmignore of the package that a file belongs to.
    const ignoreFiles = kind === 'kpt' ? [] : [...inherited];
    if (names.includes('.krmignore') && (kind === 'kpt' || !isPackage)) {
      const patterns = files.read(join(directory, '.krmignore')).toString();
      ignoreFiles.push({ directory, rules: ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns) });
    }
    for (const name of names) {
      if (isTooLarge || problems.length >= 100) return;
      const path = join(directory, name);
      try {
        visit(path, name, ignoreFiles);
      } catch (error) {
        isTooLarge ||= error instanceof InputTooLarge;
        problems.push(...problemsOf(error, files.name(path)));
      }
    }
  }

  seen.add(files.find(root)?.real ?? root);
  walk(root, []);
  if (problems.length > 0) throw new InputError(...problems);
  const sync = syncForPlugin(resources);
  if (sync && nested.has(sync.origin.file ?? '')) warnings.push(failsOpen(sync, 'subdirectory'));
  return { resources, warnings: [...warnings, ...resources.flatMap(pipelineWarnings)] };
}

function isIgnored(path: string, suffix: string, ignoreFiles: readonly IgnoreFile[]): boolean {
  const verdicts = ignoreFiles.map(({ directory, rules }) =>
    rules.test(relative(directory, path).replaceAll(sep, '/') + suffix),
  );
  return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}

function problemsOf(error: unknown, file: string): readonly Problem[] {
  if (error instanceof InputError)
    return advising(error.problems, 'If the file is not a manifest, list it in .krmignore.');
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (syscall === undefined) throw error;
  return [{ file, message: `cannot be read (${code}).`, mend: 'Check its permissions.' }];
}

function pipelineWarnings(resource: Resource): Problem[] {
  const path = ['pipeline', 'mutators'];
  const mutators = isKind(resource, 'kpt.dev', 'Kptfile') ? valueAt(resource.value, path) : undefined;
  return (Array.isArray(mutators) ? mutators : []).flatMap((mutator, index) => {
    const program = String(valueAt(mutator, ['image']) ?? valueAt(mutator, ['exec']));
    if (/temporal-gitops| fn (version-workers|emit-hooks|render)\b/.test(program)) return [];
    const mend = 'Run `kpt fn render` first, and commit what it changes.';
    return [problemAt(resource, [...path, index], 'is not run: the package is read as it is stored.', mend)];
  });
}
