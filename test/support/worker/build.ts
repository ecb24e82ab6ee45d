import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Plugin } from 'esbuild';
import { root, toolsDir } from '../paths.js';

const source = join(root, 'test', 'support', 'worker');
let built: Promise<string> | undefined;

/** The SDK's workflow bundler would load webpack at each start, and the workflows are already bundled. */
const leanSdk: Plugin = {
  name: 'lean-sdk',
  setup(bundler) {
    bundler.onLoad({ filter: /worker.lib.workflow.bundler\.js$/ }, () => ({
      contents: 'exports.defaultWorkflowInterceptorModules = [];',
    }));
    // This file finds the native library by its own path, so it must stay where it is.
    bundler.onResolve({ filter: /^\.\/common$/ }, ({ importer }) =>
      /core-bridge.index\.js$/.test(importer)
        ? { path: '@temporalio/core-bridge/common.js', external: true }
        : undefined,
    );
  },
};

/** The SDK insists on a source map, and would decode the real one, of a megabyte, for every worker. */
function withEmptySourceMap(code: string): string {
  const map = { version: 3, file: 'workflows.js', sources: [], names: [], mappings: '' };
  const script = code.slice(0, code.lastIndexOf('//# sourceMappingURL='));
  return `${script}//# sourceMappingURL=data:application/json;base64,${btoa(JSON.stringify(map))}`;
}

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
  writeFileSync(join(staging, 'workflows.js'), withEmptySourceMap(code));
  await esbuild.build({
    entryPoints: [join(source, 'main.ts')],
    outfile: join(staging, 'main.cjs'),
    bundle: true,
    platform: 'node',
    // It reads a WebAssembly file from beside itself.
    external: ['source-map'],
    plugins: [leanSdk],
    minifyWhitespace: true,
    logLevel: 'error',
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
