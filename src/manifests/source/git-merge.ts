import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { findProgram } from './program.js';

/** `env` is what Git needs in order to find `tree`. */
type Merge =
  | { readonly state: 'needless' | 'failed' }
  | { readonly state: 'merged'; readonly tree: string; readonly env: NodeJS.ProcessEnv };

/**
 * Merges `commit` into `base`, if each has commits that the other lacks. Without that, whatever `base` has gained since
 * they parted would look as if `commit` removed it. The new objects go in `temp`, so the repository gains nothing.
 */
export function mergeOf(top: string, base: string, commit: string, temp: string): Merge {
  function git(args: readonly string[], env: NodeJS.ProcessEnv = {}): string | undefined {
    const options = { cwd: top, env: { ...process.env, ...env }, maxBuffer: Number.POSITIVE_INFINITY };
    const { status, stdout } = spawnSync(findProgram('git'), args, options);
    return status === 0 ? stdout.toString().replace(/\n$/, '') : undefined;
  }

  const parted = git(['merge-base', base, commit]);
  if (parted === undefined || parted === base || parted === commit) return { state: 'needless' };
  const objects = join(temp, 'objects');
  mkdirSync(join(objects, 'info'), { recursive: true });
  const own = resolve(top, git(['rev-parse', '--git-path', 'objects']) ?? '');
  writeFileSync(join(objects, 'info', 'alternates'), `${own}\n`);
  const env = { GIT_OBJECT_DIRECTORY: objects };
  const tree = git(['merge-tree', '--write-tree', '--no-messages', base, commit], env);
  return tree === undefined ? { state: 'failed' } : { state: 'merged', tree, env };
}
