import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Plugin } from 'esbuild';
import { builtFrom, filesIn } from '../built.js';
import { root } from '../paths.js';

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

async function build(dir: string): Promise<void> {
  const [{ bundleWorkflowCode, DefaultLogger }, esbuild] = await Promise.all([
    import('@temporalio/worker'),
    import('esbuild'),
  ]);
  const workflowsPath = join(source, 'workflows.ts');
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('ERROR') });
  writeFileSync(join(dir, 'workflows.js'), withEmptySourceMap(code));
  await esbuild.build({
    entryPoints: [join(source, 'main.ts')],
    outfile: join(dir, 'main.cjs'),
    bundle: true,
    platform: 'node',
    // It reads a WebAssembly file from beside itself.
    external: ['source-map'],
    plugins: [leanSdk],
    minifyWhitespace: true,
    logLevel: 'error',
  });
}

/** The worker's script and workflow bundle, built once and kept in .tools/. */
export async function workerFiles(): Promise<{ script: string; bundle: string }> {
  built ??= builtFrom(
    'worker',
    [join(root, 'node_modules/@temporalio/worker/package.json'), ...filesIn(source)],
    build,
  );
  return { script: join(await built, 'main.cjs'), bundle: join(await built, 'workflows.js') };
}
