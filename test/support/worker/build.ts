import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, toolsDir } from '../paths.js';

const source = join(root, 'test', 'support', 'worker');
let built: Promise<string> | undefined;

async function build(): Promise<string> {
  const hash = createHash('sha256').update(readFileSync(join(root, 'node_modules/@temporalio/worker/package.json')));
  for (const name of readdirSync(source)) hash.update(readFileSync(join(source, name)));
  const dir = join(toolsDir, `worker-${hash.digest('hex').slice(0, 12)}`);
  if (existsSync(dir)) return dir;

  const [{ bundleWorkflowCode, DefaultLogger }, esbuild] = await Promise.all([
    import('@temporalio/worker'),
    import('esbuild'),
  ]);
  const staging = `${dir}.${process.pid}`;
  mkdirSync(staging, { recursive: true });
  const workflowsPath = join(source, 'workflows.ts');
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('ERROR') });
  writeFileSync(join(staging, 'workflows.js'), code);
  await esbuild.build({
    entryPoints: [join(source, 'main.ts')],
    outfile: join(staging, 'main.cjs'),
    bundle: true,
    platform: 'node',
    packages: 'external',
  });
  try {
    renameSync(staging, dir);
  } catch (error) {
    // Another test file may have built it meanwhile.
    if (!existsSync(dir)) throw error;
    rmSync(staging, { recursive: true });
  }
  return dir;
}

/** The worker's script and workflow bundle, built once and kept in .tools/. */
export async function workerFiles(): Promise<{ script: string; bundle: string }> {
  built ??= build();
  return { script: join(await built, 'main.cjs'), bundle: join(await built, 'workflows.js') };
}
