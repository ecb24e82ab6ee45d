// Bundles the binary, the library and the extension. The heavy libraries go into chunks of their own, so an offline render never parses them.
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { bundledPackages } from './bundled-packages.mjs';
import { declarations } from './declarations.mjs';
import { notices } from './notices.mjs';
import { sbom } from './sbom.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');

/** Chunk name to the packages that it holds. Packages that share state (protobuf roots, gRPC) share a chunk. */
const chunks = {
  temporal: [
    '@temporalio/client',
    '@temporalio/cloud',
    '@temporalio/envconfig',
    '@temporalio/proto',
    'protobufjs/light.js',
    '@grpc/grpc-js',
    'oauth4webapi',
  ],
  kubernetes: ['@kubernetes/client-node'],
};

/** All that the code takes from a package, where leaving out the rest makes its chunk far smaller. */
const usedExports = { '@kubernetes/client-node': 'KubeConfig, loadYaml' };

const common = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  minify: true,
  write: false,
  metafile: true,
  logLevel: 'error',
};

/** Loads a package from its chunk, unless that is the chunk being built. */
const fromChunks = (own) => ({
  name: 'from-chunks',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^.]/ }, ({ path }) => {
      const chunk = Object.keys(chunks).find((name) => chunks[name].includes(path));
      return chunk && chunk !== own ? { path, namespace: 'chunk', pluginData: chunk } : undefined;
    });
    bundler.onResolve({ filter: /\.chunk\.cjs$/ }, ({ path }) => ({ path, external: true }));
    bundler.onLoad({ filter: /./, namespace: 'chunk' }, ({ path, pluginData }) => ({
      contents: `module.exports = require('./${pluginData}.chunk.cjs')[${JSON.stringify(path)}]();`,
    }));
  },
});

/** The library only plans, so it leaves out the backends that the kinds import on demand. */
const withoutBackends = {
  name: 'without-backends',
  setup: (bundler) => bundler.onLoad({ filter: /[\\/]backend([\\/]index)?\.ts$/ }, () => ({ contents: '' })),
};

/** Argo CD's page has React as a global, and a second copy would break its hooks. */
const withArgosReact = {
  name: 'with-argos-react',
  setup(bundler) {
    bundler.onResolve({ filter: /^react$/ }, ({ path }) => ({ path, namespace: 'global' }));
    bundler.onLoad({ filter: /./, namespace: 'global' }, () => ({ contents: 'export default window.React;' }));
  },
};

function buildChunk([name, packages]) {
  const imports = packages.flatMap((id) => (usedExports[id] ? `import { ${usedExports[id]} } from '${id}';` : []));
  const loaders = packages.map(
    (id) => `'${id}': () => ${usedExports[id] ? `({ ${usedExports[id]} })` : `require('${id}')`}`,
  );
  return build({
    ...common,
    // Some of the Kubernetes client's dependencies tell objects apart by the names of their classes.
    keepNames: name === 'kubernetes',
    stdin: { contents: `${imports.join('')} module.exports = {${loaders.join(',')}};`, resolveDir: root },
    outfile: join(dist, `${name}.chunk.cjs`),
    plugins: [fromChunks(name)],
  });
}

const results = await Promise.all([
  ...Object.entries(chunks).map(buildChunk),
  build({
    ...common,
    entryPoints: ['src/commands/cli/main.ts'],
    outfile: join(dist, 'temporal-gitops.cjs'),
    banner: { js: '#!/usr/bin/env node' },
    // The same parser, but its Node build reads process.env at every token, and prints them all if LOG_TOKENS is set.
    alias: { yaml: './node_modules/yaml/browser/index.js' },
    plugins: [fromChunks()],
  }),
  build({
    ...common,
    entryPoints: ['src/index.ts'],
    outfile: join(dist, 'library', 'index.js'),
    format: 'esm',
    minify: false,
    external: ['zod'],
    alias: { yaml: './node_modules/yaml/browser/index.js' },
    plugins: [withoutBackends],
  }),
  build({
    ...common,
    entryPoints: ['src/ui/main.ts'],
    // Argo CD serves the files whose names start like this.
    outfile: join(dist, 'extension-temporal-gitops.js'),
    platform: 'browser',
    target: 'es2022',
    format: 'iife',
    tsconfig: 'tsconfig.ui.json',
    loader: { '.css': 'text' },
    plugins: [withArgosReact],
  }),
]);

const bundled = bundledPackages(
  root,
  results.map(({ metafile }) => metafile),
);
const files = [
  ...results.flatMap((result) => result.outputFiles),
  ...declarations(root).map(([path, contents]) => ({ path: join(dist, 'library', path), contents })),
  { path: join(dist, 'NOTICES.txt'), contents: notices(bundled) },
  // Scanners find an SBOM by this suffix.
  { path: join(dist, 'temporal-gitops.cdx.json'), contents: sbom(root, bundled) },
];

// Renamed into place, so that a running test or Job never loads half a file.
for (const { path, contents } of files) {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(`${path}.${process.pid}`, contents, { mode: path.endsWith('temporal-gitops.cjs') ? 0o755 : 0o644 });
  await rename(`${path}.${process.pid}`, path);
}
