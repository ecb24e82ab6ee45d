import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { InputError, type Problem } from '../../core/problem.js';
import { isInside, withTempDirectory } from './files.js';
import { mergeOf } from './git-merge.js';
import { loadSource } from './load.js';
import { findProgram } from './program.js';
import type { LoadOptions, Source } from './source.js';

/** Settings under which a second index would be partial, or leave something in the repository. */
const SETTINGS = ['core.sparseCheckout', 'core.splitIndex', 'core.fsmonitor'].flatMap((key) => ['-c', `${key}=false`]);

/**
 * `loadSource` on `path` as it is at a Git revision; undefined if that revision has no such path.
 * With `into`, it is as it will be once the revision is merged into that one.
 * Only the package, and the bases, charts and values files that it reaches, are written to a temporary directory.
 */
export function loadRevision(
  revision: string,
  path: string,
  options: LoadOptions = {},
  into?: string,
): Promise<Source | undefined> {
  return withTempDirectory(async (temp) => {
    const cwd = realpathSync(options.cwd ?? '.');
    const wanted = resolve(cwd, path);
    let near = wanted;
    while (!existsSync(near) || !statSync(near).isDirectory()) near = dirname(near);

    const env = { ...process.env, GIT_INDEX_FILE: join(temp, 'index') };
    function git(directory: string, args: readonly string[], failure: Problem, input?: Buffer): Buffer {
      const options = { cwd: directory, env, input, maxBuffer: Number.POSITIVE_INFINITY };
      const outcome = spawnSync(findProgram('git'), [...SETTINGS, '-c', `core.hooksPath=${temp}`, ...args], options);
      if (outcome.status === 0) return outcome.stdout;
      const cause =
        outcome.stderr?.toString().trim().split('\n')[0] || `it ended with ${outcome.signal ?? outcome.status}`;
      throw new InputError({ ...failure, message: `${failure.message} (${cause}).` });
    }
    const revParse = (directory: string, args: readonly string[], failure: Problem) =>
      git(directory, ['rev-parse', ...args], failure)
        .toString()
        .replace(/\n$/, '');

    const top = revParse(near, ['--show-toplevel'], {
      file: path,
      message: 'is not in a Git work tree',
      mend: 'Check the path.',
    });
    const commitOf = (name: string) =>
      revParse(top, ['--verify', '--end-of-options', `${name}^{commit}`], {
        message: `${JSON.stringify(name)} is not a commit here`,
        mend: 'Check the name; in a shallow clone, fetch it first.',
      });
    const commit = commitOf(revision);
    const merge = into === undefined ? undefined : mergeOf(top, commitOf(into), commit, temp);
    const merged = merge?.state === 'merged' ? merge : undefined;
    Object.assign(env, merged?.env);
    const tree = join(temp, 'tree');
    mkdirSync(tree);
    const failure = { message: `${JSON.stringify(revision)} cannot be read` };
    git(top, ['read-tree', '--no-recurse-submodules', '--end-of-options', merged?.tree ?? commit], failure);
    // Latin-1 keeps the bytes of a file name that is not UTF-8.
    const entries = git(top, ['ls-files', '--stage', '-z'], failure).toString('latin1').split('\0').slice(0, -1);
    const provide = lazyCheckout(tree, entries, (names) => {
      git(top, [`--work-tree=${tree}`, 'checkout-index', '--force', '-z', '--stdin'], failure, names);
    });

    const target = join(tree, relative(top, join(realpathSync(near), relative(near, wanted))));
    const submodules = entries.filter((entry) => entry.startsWith('160000 ')).map(pathOf);
    const around = submodules.find((submodule) => isInside(join(tree, submodule), target));
    const unread = (submodule: string): Problem => ({
      file: `${revision}:${submodule}`,
      message: 'is a submodule, whose files are not read.',
      mend: 'Compare two checkouts by their paths.',
    });
    if (around !== undefined) throw new InputError(unread(around));
    provide(target);
    // A file system that ignores case may find the path under another spelling.
    if (
      !existsSync(target) &&
      entries.some((entry) => isInside(target.toLowerCase(), join(tree, pathOf(entry)).toLowerCase()))
    )
      provide(tree);
    if (!existsSync(target)) return undefined;

    const treeCwd = isInside(top, cwd) ? join(tree, relative(top, cwd)) : tree;
    mkdirSync(treeCwd, { recursive: true });
    const load = () =>
      loadSource(`.${sep}${relative(treeCwd, target)}`, { ...options, cwd: treeCwd, label: `${revision}:`, provide });
    const source = await load().catch(() => {
      // kustomize and Helm can reach files that are not known beforehand, so only a failure on the whole tree counts.
      provide(tree);
      return load();
    });
    const within = submodules.filter((submodule) => isInside(target, join(tree, submodule)));
    const unmerged: Problem = {
      message: `${revision} could not be merged into ${into}, so what ${into} has gained since they parted shows as undone.`,
      mend: `Merge ${into} into it first. If they have no conflict, Git 2.38 or later needs no such step.`,
    };
    const warnings = [...source.warnings, ...within.map(unread), ...(merge?.state === 'failed' ? [unmerged] : [])];
    return { ...source, warnings };
  });
}

const nameOf = (entry: string) => entry.slice(entry.indexOf('\t') + 1);
const pathOf = (entry: string) => Buffer.from(nameOf(entry), 'latin1').toString();

/** Gives a function that writes the index entries at or under a path, and whatever their links lead to, once each. */
function lazyCheckout(tree: string, entries: readonly string[], write: (names: Buffer) => void) {
  const provided: string[] = [];
  const unwritten = new Map(entries.map((entry) => [`/${nameOf(entry)}/`, entry]));
  return function provide(path: string): void {
    if (!isInside(tree, path)) return;
    const prefix = Buffer.from(join('/', relative(tree, path), '/').replaceAll(sep, '/')).toString('latin1');
    if (provided.some((earlier) => prefix.startsWith(earlier))) return;
    provided.push(prefix);
    const needed: string[] = [];
    for (const [name, entry] of unwritten) {
      // An entry above the path is a link that the path goes through.
      if (!name.startsWith(prefix) && !prefix.startsWith(name)) continue;
      unwritten.delete(name);
      needed.push(entry);
    }
    if (needed.length > 0) write(Buffer.from(needed.map(nameOf).join('\0'), 'latin1'));
    for (const entry of needed.filter((candidate) => candidate.startsWith('120000 '))) {
      const link = join(tree, pathOf(entry));
      if (!lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink()) continue;
      const destination = readlinkSync(link);
      // Where `name/..` leads depends on what `name` is, so it may be anywhere.
      provide(/\/\.\.(\/|$)/.test(destination.replace(/^(\.\.?\/)+/, '')) ? tree : resolve(dirname(link), destination));
      if (!existsSync(link)) provide(tree);
    }
  };
}
