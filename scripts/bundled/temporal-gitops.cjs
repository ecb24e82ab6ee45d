#!/usr/bin/env node
// The binary. It loads the chunks beside it through V8's code cache, which Node 20 does not offer for `require`.
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const chunks = new Map();

/** V8 checks only the length of a cache's source, so a cache starts with its chunk's first line, which holds a hash. */
function stampOf(source) {
  return Buffer.from(`${source.slice(0, source.indexOf('\n'))} ${process.version} ${process.arch}`.padEnd(128));
}

/** A cache that is missing, or was made for anything else, only costs time. */
function readCache(path, stamp) {
  try {
    const bytes = readFileSync(path);
    return stamp.equals(bytes.subarray(0, stamp.length)) ? bytes.subarray(stamp.length) : undefined;
  } catch {
    return undefined;
  }
}

function load(id) {
  if (!id.endsWith('.chunk.cjs')) return require(id);
  if (!chunks.has(id)) {
    const filename = join(__dirname, id);
    const source = readFileSync(filename, 'utf8');
    const stamp = stampOf(source);
    const cache = filename.replace(/cjs$/, 'cache');
    const script = new Script(`(function (exports, require, module, __filename, __dirname) {${source}\n})`, {
      filename,
      cachedData: readCache(cache, stamp),
    });
    const module = { exports: {} };
    chunks.set(id, { module, script, stamp, cache });
    script.runInThisContext()(module.exports, load, module, filename, __dirname);
  }
  return chunks.get(id).module.exports;
}

module.exports = { chunks, load };
if (require.main === module) load('./cli.chunk.cjs');
