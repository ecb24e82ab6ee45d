import { symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { binary, root, tempDir } from './paths.js';
import { type Env, type Options, quickStart, type Result, type Running, start } from './process.js';
import { findProgram, installable } from './programs.js';

export { tempDir, writeFiles } from './paths.js';

let links: string | undefined;

/** A PATH that starts with `temporal-gitops`, this Node and the programs. */
function testPath(): string {
  if (!links) {
    links = tempDir();
    symlinkSync(binary, join(links, 'temporal-gitops'));
    symlinkSync(process.execPath, join(links, 'node'));
    for (const name of installable) {
      const path = findProgram(name);
      if (path) symlinkSync(path, join(links, name));
    }
  }
  return [links, process.env.PATH].join(delimiter);
}

/** Inherits nothing but PATH, so no test can reach the developer's Temporal, cluster or profiles. */
export function cleanEnv(extra: Env = {}): Env {
  const home = tempDir();
  return {
    PATH: testPath(),
    HOME: home,
    TMPDIR: tempDir(),
    KUBECONFIG: join(home, 'no-kubeconfig'),
    ...quickStart,
    ...extra,
  };
}

/** The variables that make the binary's clock run ahead by this many milliseconds. */
export function skewed(milliseconds: number): Env {
  const preload = `--require "${join(root, 'test/support/skewed-clock.cjs')}"`;
  return { NODE_OPTIONS: `${quickStart.NODE_OPTIONS ?? ''} ${preload}`, CLOCK_SKEW: `${milliseconds}` };
}

function startClean(command: string, args: readonly string[], options: Options = {}): Running {
  return start(command, args, { ...options, env: cleanEnv(options.env) });
}

/** Runs kpt, kustomize, helm, git or any other program in the clean environment. */
export function run(command: string, args: readonly string[], options?: Options): Promise<Result> {
  return startClean(command, args, options).done;
}

type CliOptions = Options & { binary?: string };

/** Starts the built binary, or another release's, for tests that watch or kill it. */
export function spawnCli(args: readonly string[], options?: CliOptions): Running {
  return startClean(process.execPath, [options?.binary ?? binary, ...args], options);
}

/** Runs the built binary to its end. */
export function cli(args: readonly string[], options?: CliOptions): Promise<Result> {
  return spawnCli(args, options).done;
}
