// Temporal's client builds a thousand message types from a description of the whole API, at every start. The bundle gets
// only the part of that description that the code can reach, as it does for the code itself.
import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

const require = createRequire(import.meta.url);

const read = (folder, suffix) =>
  readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith(suffix))
    .map((file) => readFileSync(join(folder, file), 'utf8'))
    .join('\n');

const found = (text, pattern) => Array.from(text.matchAll(pattern), ([, name]) => name);

/** Every word of our source, and what the SDK names by itself: its message types, and the calls of a connection. */
function namesInUse(root) {
  const sdk = (path) => join(root, 'node_modules/@temporalio', path);
  const libraries = ['client', 'cloud', 'common'].map((name) => read(sdk(`${name}/lib`), '.js')).join('\n');
  const connections = read(sdk('client/lib'), 'connection.js') + read(sdk('cloud/lib'), '.js');
  return new Set([
    ...found(read(join(root, 'src'), '.ts'), /(\w+)/g),
    ...found(libraries, /\b(?:v1|protobuf|rpc)\.([A-Z]\w+)/g),
    ...found(connections, /Service\.(\w+)\(/g),
  ]);
}

const descendants = (parent) => (parent.nestedArray ?? []).flatMap((child) => [child, ...descendants(child)]);
const is = (className) => (object) => object.constructor.className === className;
const isPackage = is('Namespace');

/** The calls and types that the code names, and each type that those hold, however deep. No message loses a field. */
function reachable(api, names) {
  const kept = new Set();
  function keep(object) {
    if (!object || isPackage(object) || kept.has(object)) return;
    kept.add(object);
    // A nested type stays or goes with the message around it.
    for (const other of [object.parent, ...descendants(object)]) keep(other);
    for (const field of object.fieldsArray ?? []) keep(field.resolvedType);
    keep(object.resolvedRequestType);
    keep(object.resolvedResponseType);
  }
  for (const object of descendants(api).filter(({ parent }) => isPackage(parent))) {
    if (is('Service')(object) || is('Enum')(object) || (is('Type')(object) && names.has(object.name))) keep(object);
    for (const call of object.methodsArray ?? []) {
      if (names.has(call.name.replace(/^./, (first) => first.toLowerCase()))) keep(call);
    }
  }
  return kept;
}

const byName = (objects, describe) => Object.fromEntries(objects.map((object) => [object.name, describe(object)]));

/** As protobufjs writes it, but with full type names, which need no search, and without the options for other languages. */
function describe(object, kept) {
  if (is('Enum')(object)) return object.toJSON();
  if (is('Service')(object)) {
    const calls = object.methodsArray.filter((call) => kept.has(call));
    return {
      methods: byName(calls, (call) => ({
        requestType: call.resolvedRequestType.fullName,
        responseType: call.resolvedResponseType.fullName,
      })),
    };
  }
  const children = object.nestedArray.filter((child) => isPackage(child) || kept.has(child));
  const nested = children.length ? byName(children, (child) => describe(child, kept)) : undefined;
  if (!is('Type')(object)) return { nested };
  const fields = byName(object.fieldsArray, (field) => ({
    ...field.toJSON(),
    type: field.resolvedType?.fullName ?? field.type,
  }));
  return { ...object.toJSON(), options: undefined, fields, nested };
}

/** The description to bundle, in the JSON form of protobufjs. */
export function usedApi(root) {
  const api = require('@temporalio/proto/protos/json-module.js').resolveAll();
  return describe(api, reachable(api, namesInUse(root))).nested;
}

/** An esbuild plugin that puts that description in the place of the whole one. */
export const onlyUsedApi = (root) => ({
  name: 'only-used-api',
  setup(bundler) {
    bundler.onLoad({ filter: /@temporalio[\\/]proto[\\/]protos[\\/]json-module\.js$/ }, () => ({
      contents: `const { Root } = require('protobufjs/light');
        module.exports = new Root().addJSON(JSON.parse(${JSON.stringify(JSON.stringify(usedApi(root)))}));`,
    }));
  },
});
