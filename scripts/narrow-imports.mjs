// Two index files of Temporal's SDK load all of it, with a second copy of protobufjs, and esbuild cannot leave out the unused parts
// of CommonJS. The bundle has a short index in the place of each.

/** For each index file, the modules beside it that our code, `Connection` and the Cloud client take something from. */
const KEPT = {
  '@temporalio/client/lib/index.js': ['connection', 'errors', 'grpc-retry', 'types'],
  '@temporalio/common/lib/internal-non-workflow/index.js': ['parse-host-uri', 'tls-config'],
};

/** An esbuild plugin. */
export const narrowImports = {
  name: 'narrow-imports',
  setup(bundler) {
    for (const [file, modules] of Object.entries(KEPT)) {
      const contents = `module.exports = { ${modules.map((name) => `...require('./${name}')`).join(', ')} };`;
      bundler.onLoad({ filter: new RegExp(`${file.replaceAll('/', '[\\\\/]')}$`) }, () => ({ contents }));
    }
  },
};
