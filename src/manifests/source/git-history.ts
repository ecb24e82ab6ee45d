import { existsSync, realpathSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { InputError } from '../../core/problem.js';
import { isInside } from './files.js';
import { loadRevision } from './git.js';
import type { SourceOptions } from './options.js';
import { run } from './program.js';

/** How many of the commits that changed a package are looked at. */
export const MOST_COMMITS = 2000;
/** Keeps a command line short enough for any system. */
const COMMITS_PER_SEARCH = 500;

export type History = Awaited<ReturnType<typeof openHistory>>;

/** The past of the package in `directory`. `reached` are the paths that loading it reads, such as its bases. */
export async function openHistory(directory: string, reached: readonly string[], options: SourceOptions) {
  const root = realpathSync(directory);
  async function git(cwd: string, ...args: readonly string[]): Promise<string | undefined> {
    const outcome = await run('git', ['--literal-pathspecs', ...args], cwd, process.env);
    return outcome.ok ? outcome.stdout.toString().replace(/\n$/, '') : undefined;
  }
  const found = await git(root, 'rev-parse', '--show-toplevel');
  if (found === undefined) {
    const mend = 'Run this in a clone of the repository, or copy the live objects with --cluster.';
    throw new InputError({ file: directory, message: 'is not in a Git work tree, so it has no history.', mend });
  }
  const top = realpathSync(found);
  const paths = outermost([root, ...reached.filter(existsSync).map((path) => realpathSync(path))])
    .filter((path) => isInside(top, path))
    .map((path) => relative(top, path) || '.');
  const log = async (order: string) =>
    (await git(top, 'rev-list', `--max-count=${MOST_COMMITS}`, order, 'HEAD', '--', ...paths))?.split('\n') ?? [];
  // What was on the branch itself was deployed, and what was merged into it may never have been.
  const commits = [...new Set([...(await log('--first-parent')), ...(await log('--full-history'))])].filter(Boolean);

  /** A values file must be the commit's own, however its path was written. */
  function inRevision(file: string): string {
    const path = [resolve(root, file), resolve(file)].find(existsSync);
    if (path === undefined) return file;
    return isInside(top, realpathSync(path)) ? relative(root, realpathSync(path)) : path;
  }
  const loadOptions = { ...options, values: options.values?.map(inRevision), cwd: root, rendersOnce: true };

  return {
    /** Newest first. */
    commits: commits.slice(0, MOST_COMMITS),
    isShallow: (await git(top, 'rev-parse', '--is-shallow-repository')) === 'true',
    has: async (commit: string) =>
      /^[\da-f]{7,64}$/.test(commit) && (await git(top, 'cat-file', '-e', `${commit}^{commit}`)) !== undefined,
    load: (commit: string) => loadRevision(commit, '.', loadOptions),
    /** Those of `commits` at which the package's files hold this text. */
    async mentioning(text: string, isWord: boolean): Promise<string[]> {
      const hits = new Set<string>();
      const grep = ['grep', '--no-color', '-l', '-z', '-F', ...(isWord ? ['-w'] : []), '-e', text];
      for (let start = 0; start < this.commits.length; start += COMMITS_PER_SEARCH) {
        const files = await git(top, ...grep, ...this.commits.slice(start, start + COMMITS_PER_SEARCH), '--', ...paths);
        for (const file of files?.split('\0') ?? []) hits.add(file.slice(0, file.indexOf(':')));
      }
      return this.commits.filter((commit) => hits.has(commit));
    },
  };
}

function outermost(paths: readonly string[]): string[] {
  const kept: string[] = [];
  for (const path of paths.toSorted((a, b) => a.length - b.length))
    if (!kept.some((outer) => isInside(outer, path))) kept.push(path);
  return kept;
}
