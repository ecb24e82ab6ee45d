import { join } from 'node:path';
import { builtFrom, filesIn } from '../built.js';
import { root } from '../paths.js';
import { runOrThrow } from '../process.js';
import { workerFiles } from '../worker/build.js';

const source = join(root, 'test', 'support', 'worker-sdks');

async function typescript() {
  return [process.execPath, (await workerFiles()).script];
}

/** Installs what the `worker.py` in a directory requires, and gives the command that starts it. */
export async function pythonCommand(directory: string) {
  const requirements = join(directory, 'requirements.txt');
  const packages = await builtFrom('python-worker', [requirements], (dir) =>
    runOrThrow('python3', ['-m', 'pip', 'install', '--quiet', '--target', dir, '-r', requirements]),
  );
  // `python3` may be a version manager's script, which needs the variables that a worker is not given.
  const interpreter = await runOrThrow('python3', ['-c', 'import sys; print(sys.executable, end="")']);
  return ['env', `PYTHONPATH=${packages}`, interpreter, join(directory, 'worker.py')];
}

/** Builds the Go module `worker` in a directory, and gives the command that starts it. */
export async function goCommand(cwd: string) {
  const dir = await builtFrom('go-worker', filesIn(cwd), (dir) => runOrThrow('go', ['build', '-o', dir], { cwd }));
  return [join(dir, 'worker')];
}

const installers = {
  TypeScript: typescript,
  Python: () => pythonCommand(join(source, 'python')),
  Go: () => goCommand(join(source, 'go')),
};
export type Sdk = keyof typeof installers;

const commands: Partial<Record<Sdk, Promise<string[]>>> = {};

/** The command that starts that SDK's test worker, which is installed into .tools/ first if need be. */
export function workerCommand(sdk: Sdk = 'TypeScript'): Promise<string[]> {
  commands[sdk] ??= installers[sdk]();
  return commands[sdk];
}
