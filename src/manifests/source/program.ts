import { execFile } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { InputError } from '../../core/problem.js';
import { LIMITS } from '../krm/index.js';

export type Outcome = { readonly ok: true; readonly stdout: Buffer } | { readonly ok: false; readonly stderr: string };

/** Runs a program from PATH, with no shell and no input. */
export function run(name: string, args: readonly string[], cwd: string, env: NodeJS.ProcessEnv): Promise<Outcome> {
  const program = findProgram(name);
  return new Promise((resolve) => {
    const options = { cwd, env, encoding: 'buffer', maxBuffer: LIMITS.bytes } as const;
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) return resolve({ ok: true, stdout });
      const cause =
        error.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER' ? 'its output is too large' : stderr.toString().trim();
      resolve({ ok: false, stderr: cause.replace(/^Error: /gm, '') || `it ended with ${error.signal ?? error.code}` });
    });
    child.stdin?.end();
  });
}

/** Holds no credential, and no PATH by which kustomize or Helm could start git, docker or a plugin. */
export function scrubbedEnvironment(home: string): NodeJS.ProcessEnv {
  return { HOME: home, TMPDIR: home, PATH: join(home, 'no-programs') };
}

export function findProgram(name: string): string {
  // A relative entry would find a program in the repository.
  for (const directory of (process.env.PATH ?? '').split(delimiter).filter(isAbsolute)) {
    const program = join(directory, process.platform === 'win32' ? `${name}.exe` : name);
    try {
      accessSync(program, constants.X_OK);
      if (statSync(program).isFile()) return program;
    } catch {}
  }
  throw new InputError({ message: `This source needs ${name}, which is not on PATH.`, mend: 'Install it.' });
}
