import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../support/paths.js';

const require = createRequire(import.meta.url);
const whole = require('@temporalio/proto/protos/json-module.js').resolveAll();
const chunk = require(join(root, 'dist/temporal.chunk.cjs'));
const bundled = chunk['@temporalio/proto']();

const descendants = (parent) => (parent.nestedArray ?? []).flatMap((child) => [child, ...descendants(child)]);
const all = (className: string) => descendants(whole).filter((one) => one.constructor.className === className);
const inBundle = ({ fullName }) =>
  fullName
    .split('.')
    .slice(1)
    .reduce((parent, name) => parent[name], bundled);

test('every message in the bundle is written and read by the same code as in the SDK', () => {
  const codeOf = (type) => {
    type.setup();
    const held = type.fieldsArray.map(({ resolvedType, defaultValue }) => [resolvedType?.fullName, `${defaultValue}`]);
    return [type.fullName, `${type.encode}`, `${type.decode}`, held];
  };
  // The descriptor types are extended by options for other languages, and are never sent.
  const types = all('Type').filter(({ fullName }) => !/^\.google\.protobuf\.\w*Options/.test(fullName));

  expect(types.length).toBeGreaterThan(1000);
  for (const type of types) expect(codeOf(inBundle(type))).toEqual(codeOf(type));
});

test('every enum in the bundle has the values of the SDK', () => {
  expect(all('Enum').length).toBeGreaterThan(50);
  for (const one of all('Enum')) expect({ ...inBundle(one) }).toEqual({ ...one.values });
});

test('every call in the bundle is sent under its own name, and answers with its own type', async () => {
  expect(all('Service').length).toBeGreaterThan(3);
  for (const service of all('Service')) {
    const sent: string[] = [];
    const client = inBundle(service).create(({ name }, _, answer) => answer(null, Buffer.alloc(0), sent.push(name)));
    for (const { name, resolvedResponseType } of service.methodsArray) {
      const response = await client[name[0].toLowerCase() + name.slice(1)]({});
      expect([sent.at(-1), response.$type.fullName]).toEqual([name, resolvedResponseType.fullName]);
    }
  }
});

test('the bundle’s short index of the SDK has all that our code and the Cloud client take from it', () => {
  const sources = readdirSync(join(root, 'src'), { recursive: true }).filter((file) => file.endsWith('.ts'));
  const ours = sources
    .flatMap((file) => [
      ...readFileSync(join(root, 'src', file), 'utf8').matchAll(/^import \{([^}]+)\} from '@temporalio\/client'/gm),
    ])
    .flatMap(([, names]) => names.split(',').map((name) => name.trim()));
  const cloud = readFileSync(require.resolve('@temporalio/cloud/lib/cloud-operations-client.js'), 'utf8');
  const names = [...ours, ...cloud.match(/(?<=client_1\.)\w+/g)].filter((name) => /^\w+$/.test(name));

  expect(names).toEqual(expect.arrayContaining(['Connection', 'HealthService']));
  expect(names.filter((name) => !chunk['@temporalio/client']()[name])).toEqual([]);
});
