import {
  accessSync,
  constants,
  cpSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { delimiter, join } from 'node:path';
import { tempDir, toolsDir } from './paths.js';
import { runOrThrow } from './process.js';
import { download, type Release, sources } from './releases.js';

export type Installable = keyof typeof sources;
export const installable = Object.keys(sources) as Installable[];

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    // The Google Cloud SDK's kubectl is a dispatcher, which looks up that SDK's own settings and binaries.
    return statSync(path).isFile() && !realpathSync(path).endsWith('google-cloud-sdk/bin/kubectl');
  } catch {
    return false;
  }
}

/** A program's path: on PATH, else in .tools/. */
export function findProgram(name: string): string | undefined {
  const dirs = [...(process.env.PATH ?? '').split(delimiter).filter(Boolean), join(toolsDir, name, 'bin')];
  return dirs.map((dir) => join(dir, name)).find(isProgram);
}

/** Takes one program out of a Debian package. It keeps package lists of its own, so it needs no root. */
async function unpackDebian(debian: string, name: string, target: string): Promise<void> {
  const cwd = tempDir({ 'lists/partial/.keep': '' });
  const own = ['-qq', '-o', `Dir::State::lists=${join(cwd, 'lists')}`, '-o', `Dir::Cache=${cwd}`];
  await runOrThrow('apt-get', [...own, 'update'], { cwd, env: process.env });
  await runOrThrow('apt-get', [...own, 'download', debian], { cwd, env: process.env });
  await runOrThrow('dpkg-deb', ['-x', ...readdirSync(cwd).filter((file) => file.endsWith('.deb')), 'root'], { cwd });
  cpSync(join(cwd, 'root/usr/bin', name), target);
}

interface Source {
  conda?: string;
  debian?: string;
  release: Release | undefined;
}

/** Puts a program in `prefix`/bin, from the first of its sources that has it. */
export async function install(name: string, { conda, debian, release }: Source, prefix: string): Promise<void> {
  const micromamba = findProgram('micromamba');
  if (debian && findProgram('apt-get')) {
    try {
      return await unpackDebian(debian, name, join(prefix, 'bin', name));
    } catch (error) {
      console.error(`apt gave no ${name}, so trying its own release. ${error}`);
    }
  }
  if (conda && micromamba) {
    try {
      await runOrThrow(micromamba, ['create', '-qy', '-p', prefix, '--override-channels', '-c', 'conda-forge', conda]);
      return;
    } catch (error) {
      console.error(`conda-forge gave no ${name}, so trying its own release. ${error}`);
    }
  }
  if (!release) throw new Error(`Install ${name}, or micromamba.`);
  await download(release, join(prefix, 'bin', name));
}

/** A program's path, installing it into .tools/ first if need be. */
export async function program(name: Installable): Promise<string> {
  const found = findProgram(name);
  if (found) return found;
  console.error(`Installing ${name} into .tools/`);
  mkdirSync(toolsDir, { recursive: true });
  // Renamed into place, so that an interrupted install, or one running beside this, is never taken for a whole one.
  const staging = join(toolsDir, `${name}.${crypto.randomUUID()}`);
  try {
    await install(name, sources[name], staging);
    if (!findProgram(name)) {
      rmSync(join(toolsDir, name), { recursive: true, force: true });
      renameSync(staging, join(toolsDir, name));
    }
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return join(toolsDir, name, 'bin', name);
}

/** Installs what it can. The tests that need the rest say so. */
export async function installAll(names: readonly Installable[]): Promise<void> {
  for (const name of names) await program(name).catch((error) => console.error(`Could not get ${name}. ${error}`));
}

/** Says loudly which tests are skipped, and why. In CI it throws, since a run that skips them must not pass. */
export function skipping(need: string, why: string): true {
  if (process.env.CI === 'true') throw new Error(`CI may not skip the tests that need ${need}: ${why}.`);
  process.stderr.write(`\n*** SKIPPING the tests that need ${need}: ${why} ***\n\n`);
  return true;
}

/** For `describe.skipIf(missing('kpt'))`. */
export function missing(...names: string[]): boolean {
  const absent = names.filter((name) => !findProgram(name));
  return absent.length > 0 && skipping(absent.join(', '), 'not on PATH or in .tools/');
}
