// Preloaded into the Node programs that tests start. It keeps V8's compiled code for our large bundles from one start to the next, which
// saves about a third of a short run. Node does this itself only from version 22.
const { readFileSync, renameSync, statSync, writeFileSync } = require('node:fs');
const Module = require('node:module');
const { basename, dirname, join, sep } = require('node:path');
const v8 = require('node:v8');
const { Script } = require('node:vm');

const SAVE_AGAIN_AFTER = 60_000;
const setFlags = v8.setFlagsFromString;

// A run in a cluster tells V8 to keep its heap small. That costs collections, and V8 refuses compiled code that was saved under other flags.
v8.setFlagsFromString = () => {};

/**
 * A short run ends before optimized code has paid for itself, so the optimizer is off. It is on again while code is loaded or saved, since
 * V8 checks its flags then, and that includes the code of Node's own modules.
 */
function withUsualFlags(work) {
  setFlags('--turbofan');
  try {
    return work();
  } finally {
    setFlags('--no-turbofan');
  }
}

const dist = join(__dirname, '..', '..', 'dist') + sep;
const isBundle = (file) => file.startsWith(dist) || /worker-\w+.main\.cjs$/.test(file);

function save(script, path) {
  try {
    writeFileSync(
      `${path}.${process.pid}`,
      withUsualFlags(() => script.createCachedData()),
    );
    renameSync(`${path}.${process.pid}`, path);
  } catch {
    // The program's exit code must not depend on the cache.
  }
}

const compile = Module.prototype._compile;
Module.prototype._compile = function (source, file, ...rest) {
  if (!isBundle(file)) return compile.call(this, source, file, ...rest);
  // V8 keeps only the functions that have run, so each subcommand has a cache of its own.
  const subcommand = process.argv[2]?.replace(/\W/g, '').slice(0, 20);
  const path = join(process.env.CODE_CACHE, [basename(file), statSync(file).mtimeMs, subcommand].join('-'));
  const saved = statSync(path, { throwIfNoEntry: false });
  const options = { filename: file, cachedData: saved && readFileSync(path) };
  const script = withUsualFlags(() => new Script(Module.wrap(source.replace(/^#!/, '//')), options));
  // Each save adds the functions that this run was the first to need.
  const isDue = !saved || Date.now() - saved.mtimeMs > SAVE_AGAIN_AFTER;
  if (isDue) process.once('exit', (code) => code === 0 && save(script, path));
  const load = Module.createRequire(file);
  const require = (id) => (Module.isBuiltin(id) ? withUsualFlags(() => load(id)) : load(id));
  return script
    .runInThisContext()
    .call(this.exports, this.exports, Object.assign(require, load), this, file, dirname(file));
};
