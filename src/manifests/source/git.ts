import { existsSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { InputError, type Problem } from '../../core/problem.js';
import { isInside, withTempDirectory } from './files.js';
import { loadSource } from './load.js';
import { run } from './program.js';
import type { LoadOptions, Source } from './source.js';

/** Settings under which a second index would be partial, or leave something in the repository. */
const SETTINGS = ['core.sparseCheckout', 'core.splitIndex', 'core.fsmonitor'].flatMap((key) => ['-c', `${key}=false`]);

/**
 * `loadSource` on `path` as it is at a Git revision; undefined if that revision has no such path.
 * The whole tree is written to a temporary directory, since bases and values files may lie anywhere in it.
 */
export function loadRevision(revision: string, path: string, options: LoadOptions = {}): Promise<Source | undefined> {
  return withTempDirectory(async (temp) => {
    const cwd = realpathSync(options.cwd ?? '.');
    const wanted = resolve(cwd, path);
    let near = wanted;
    while (!existsSync(near) || !statSync(near).isDirectory()) near = dirname(near);

    async function git(directory: string, args: readonly string[], failure: Problem): Promise<string> {
      const env = { ...process.env, GIT_INDEX_FILE: join(temp, 'index') };
      const outcome = await run('git', [...SETTINGS, '-c', `core.hooksPath=${temp}`, ...args], directory, env);
      if (outcome.ok) return outcome.stdout.toString().replace(/\n$/, '');
      throw new InputError({ ...failure, message: `${failure.message} (${outcome.stderr.split('\n')[0]}).` });
    }

    const top = await git(near, ['rev-parse', '--show-toplevel'], {
      file: path,
      message: 'is not in a Git work tree',
      mend: 'Check the path.',
    });
    const commit = await git(top, ['rev-parse', '--verify', '--end-of-options', `${revision}^{commit}`], {
      message: `${JSON.stringify(revision)} is not a commit here`,
      mend: 'Check the name; in a shallow clone, fetch it first.',
    });
    const tree = join(temp, 'tree');
    mkdirSync(tree);
    const failure = { message: `${JSON.stringify(revision)} cannot be read` };
    await git(top, ['read-tree', '--no-recurse-submodules', '--end-of-options', commit], failure);
    await git(top, [`--work-tree=${tree}`, 'checkout-index', '--all'], failure);

    const target = join(tree, relative(top, join(realpathSync(near), relative(near, wanted))));
    const entries = (await git(top, ['ls-files', '--stage', '-z'], failure)).split('\0');
    const submodules = entries
      .filter((entry) => entry.startsWith('160000 '))
      .map((entry) => entry.slice(entry.indexOf('\t') + 1));
    const around = submodules.find((submodule) => isInside(join(tree, submodule), target));
    const unread = (submodule: string): Problem => ({
      file: `${revision}:${submodule}`,
      message: 'is a submodule, whose files are not read.',
      mend: 'Compare two checkouts by their paths.',
    });
    if (around !== undefined) throw new InputError(unread(around));
    if (!existsSync(target)) return undefined;

    const treeCwd = isInside(top, cwd) ? join(tree, relative(top, cwd)) : tree;
    mkdirSync(treeCwd, { recursive: true });
    const source = await loadSource(`.${sep}${relative(treeCwd, target)}`, {
      ...options,
      cwd: treeCwd,
      label: `${revision}:`,
    });
    const within = submodules.filter((submodule) => isInside(target, join(tree, submodule)));
    return { ...source, warnings: [...source.warnings, ...within.map(unread)] };
  });
}
