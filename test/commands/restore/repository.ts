import { cleanEnv } from '../../support/cli.js';
import { type Files, tempDir, writeFiles } from '../../support/paths.js';
import { runOrThrow } from '../../support/process.js';

/** A Git repository, with a commit for each set of files. */
export async function repository(...commits: readonly Files[]) {
  const cwd = tempDir();
  const git = (...args: string[]) =>
    runOrThrow('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd, env: cleanEnv() });
  async function commit(files: Files = {}): Promise<string> {
    writeFiles(cwd, files);
    await git('add', '--all');
    await git('commit', '--quiet', '--message=change');
    return (await git('rev-parse', 'HEAD')).trim();
  }
  await git('init', '--quiet');
  const revisions: string[] = [];
  for (const files of commits) revisions.push(await commit(files));
  return { cwd, git, commit, revisions };
}
