// Bundled in the place of `@temporalio/proto/protos/root.js`, so the paths below start from there. See `temporal-api.mjs`.
const { Enum, Root, rpc, util } = require('protobufjs/light');
const { patchProtobufRoot } = require('../lib/patch-protobuf-root');

/** `types` gives each full name's JSON text and the names that it needs. `services` gives each call's name and two types. */
module.exports = function lazyApi({ types, services }) {
  const root = new Root();
  const built = new Map();

  function add(fullName) {
    if (built.has(fullName)) return;
    const [json, ...needs] = types[fullName];
    const path = fullName.split('.').slice(1);
    const name = path.pop();
    const parent = root.define(path, { [name]: JSON.parse(json) });
    built.set(fullName, parent.get(name));
    needs.forEach(add);
  }

  function typeNamed(fullName) {
    add(fullName);
    root.resolveAll();
    const type = built.get(fullName);
    return type instanceof Enum ? type.values : type;
  }

  function createClient(calls, send) {
    const client = new rpc.Service(send);
    for (const [name, request, response] of calls) {
      client[util.lcFirst(name)] = (message, callback) =>
        client.rpcCall({ name }, typeNamed(request).ctor, typeNamed(response).ctor, message, callback);
    }
    return client;
  }

  // The SDK checks that what it imports is a root.
  const api = patchProtobufRoot(new Root());
  function expose(fullName, get) {
    const path = fullName.split('.').slice(1);
    const name = path.pop();
    let parent = api;
    for (const part of path) parent = parent[part] ??= Object.create(null);
    Object.defineProperty(parent, name, { get, enumerable: true });
  }
  for (const name of Object.keys(types)) expose(name, () => typeNamed(name));
  for (const [name, calls] of Object.entries(services)) {
    expose(name, () => ({ create: (send) => createClient(calls, send) }));
  }
  return api;
};
