import { cpSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root, tempDir } from '../support/paths.js';
import { runOrThrow } from '../support/process.js';

/** npm keeps the user's registry and cache, but must not take `npm test`'s project, or a hook's repository, for its own. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(config_local_prefix|package_|lifecycle_)|GIT_(DIR|INDEX|WORK)|NODE_ENV)/.test(name),
  ),
);

export const npm = (cwd: string, ...args: string[]) => runOrThrow('npm', args, { cwd, env });
const git = (cwd: string, ...args: string[]) => runOrThrow('git', args, { cwd, env });

/** A tarball of the work tree. It is built in a copy, since other tests are running dist/. */
export async function packed(): Promise<string> {
  const copy = tempDir();
  const files = (await git(root, 'ls-files', '-z', '--cached', '--others', '--exclude-standard')).split('\0');
  for (const file of files.filter((file) => file && existsSync(join(root, file)))) {
    cpSync(join(root, file), join(copy, file));
  }
  symlinkSync(join(root, 'node_modules'), join(copy, 'node_modules'));
  const name = (await npm(copy, 'pack', '--silent')).trim();
  return join(copy, name);
}

const RELEASED = '8a1c75f';

/** The binary of the released commit. A shallow clone lacks that commit, and must fetch it first. */
export async function releasedBinary(): Promise<string> {
  const copy = await extracted(RELEASED);
  symlinkSync(join(root, 'node_modules'), join(copy, 'node_modules'));
  await runOrThrow(process.execPath, [join(copy, 'scripts', 'build.mjs')]);
  return join(copy, 'dist', 'temporal-gitops.cjs');
}

async function extracted(revision: string): Promise<string> {
  const [copy, archive] = [tempDir(), join(tempDir(), 'files.tar')];
  await git(root, 'archive', '--output', archive, revision);
  await runOrThrow('tar', ['-xf', archive, '-C', copy]);
  return copy;
}

/** The URL of a new repository that holds HEAD's files, since this one may be shallow or have no branch. */
export async function gitUrl(): Promise<string> {
  const repository = await extracted('HEAD');
  await git(repository, 'init', '--quiet');
  await git(repository, 'add', '--all', '--force');
  const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgsign=false'];
  await git(repository, ...settings.flatMap((setting) => ['-c', setting]), 'commit', '--quiet', '-m', 'HEAD');
  return `git+${pathToFileURL(repository)}`;
}
