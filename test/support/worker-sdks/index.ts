import { join } from 'node:path';
import { builtFrom, filesIn } from '../built.js';
import { root } from '../paths.js';
import { runOrThrow } from '../process.js';
import { workerFiles } from '../worker/build.js';

const source = join(root, 'test', 'support', 'worker-sdks');

async function typescript() {
  return [process.execPath, (await workerFiles()).script];
}

async function python() {
  const requirements = join(source, 'python', 'requirements.txt');
  const packages = await builtFrom('python-worker', [requirements], (dir) =>
    runOrThrow('python3', ['-m', 'pip', 'install', '--quiet', '--target', dir, '-r', requirements]),
  );
  // `python3` may be a version manager's script, which needs the variables that a worker is not given.
  const interpreter = await runOrThrow('python3', ['-c', 'import sys; print(sys.executable, end="")']);
  return ['env', `PYTHONPATH=${packages}`, interpreter, join(source, 'python', 'worker.py')];
}

async function go() {
  const cwd = join(source, 'go');
  const dir = await builtFrom('go-worker', filesIn(cwd), (dir) => runOrThrow('go', ['build', '-o', dir], { cwd }));
  return [join(dir, 'worker')];
}

const installers = { TypeScript: typescript, Python: python, Go: go };
export type Sdk = keyof typeof installers;

const commands: Partial<Record<Sdk, Promise<string[]>>> = {};

/** The command that starts that SDK's test worker, which is installed into .tools/ first if need be. */
export function workerCommand(sdk: Sdk = 'TypeScript'): Promise<string[]> {
  commands[sdk] ??= installers[sdk]();
  return commands[sdk];
}
