// Temporal's client builds all of its thousand message types at every start, which takes longer than a short plan's calls.
// The bundle has the same types, but `temporal-api-loader.cjs` builds each at its first use. This file prepares them for that.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
const is = (className, object) => object.constructor.className === className;

/** The messages, enums and services directly in each package. */
const definitions = (object) => (is('Namespace', object) ? object.nestedArray.flatMap(definitions) : [object]);
const outermost = (type) => (is('Namespace', type.parent) ? type : outermost(type.parent));

/** As protobufjs writes a type, but with full names for the types that it holds. Those are added to `needs`. */
function describe(type, needs) {
  const json = type.toJSON();
  for (const { name, resolvedType } of type.fieldsArray ?? []) {
    if (!resolvedType || !json.fields[name]) continue;
    json.fields[name].type = resolvedType.fullName;
    needs.add(outermost(resolvedType).fullName);
  }
  for (const nested of type.nestedArray ?? []) json.nested[nested.name] = describe(nested, needs);
  return json;
}

function describeApi() {
  const api = require('@temporalio/proto/protos/json-module.js').resolveAll();
  const types = {};
  const services = {};
  for (const definition of api.nestedArray.flatMap(definitions)) {
    if (is('Service', definition)) {
      services[definition.fullName] = definition.methodsArray.map((call) => [
        call.name,
        call.resolvedRequestType.fullName,
        call.resolvedResponseType.fullName,
      ]);
    } else if (is('Type', definition) || is('Enum', definition)) {
      const needs = new Set();
      types[definition.fullName] = [JSON.stringify(describe(definition, needs)), ...needs];
    }
  }
  return { types, services };
}

/** An esbuild plugin that puts the loader in the place of the module that builds everything. */
export const lazyTemporalApi = {
  name: 'lazy-temporal-api',
  setup(bundler) {
    bundler.onLoad({ filter: /@temporalio[\\/]proto[\\/]protos[\\/]root\.js$/ }, () => ({
      contents: `${readFileSync(new URL('temporal-api-loader.cjs', import.meta.url), 'utf8')}
        module.exports = module.exports(${JSON.stringify(describeApi())});`,
    }));
  },
};
