import { cpSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import {
  annotate,
  clone,
  createResource,
  edit,
  problemAt,
  readResourceList,
  resultOf,
  writeResourceList,
} from '../../../src/manifests/krm/index.js';
import { run, tempDir } from '../../support/cli.js';
import { missing } from '../../support/programs.js';
import { awkwardString, json, seeded } from './arbitraries.js';

const HEAD = 'apiVersion: config.kubernetes.io/v1\nkind: ResourceList\n';
const LIST = `${HEAD}items:
- # head
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: a # why
    annotations:
      config.kubernetes.io/index: '1'
      internal.config.kubernetes.io/path: 'sub/a.yaml'
  data:
    script: |
      - one

      # two
  # foot
# between
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: b, namespace: shop}
functionConfig:
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: function-input
results:
- message: earlier
  severity: info
`;

test('a list passes through byte for byte', () => {
  const list = readResourceList(LIST);
  expect(list.items.map(({ name, namespace, origin }) => [name, namespace, origin.file, origin.index])).toEqual([
    ['a', undefined, 'sub/a.yaml', 1],
    ['b', 'shop', undefined, undefined],
  ]);
  expect(list.items[0].value.data.script).toBe('- one\n\n# two\n');
  expect(list.functionConfig.name).toBe('function-input');
  expect(writeResourceList(list)).toBe(LIST);
});

test('an edit changes one line, and results are added to the earlier ones', () => {
  const list = readResourceList(LIST);
  const items = list.items.with(0, edit(list.items[0], [{ op: 'set', path: ['metadata', 'name'], value: 'c' }]));
  const results = [...list.results, resultOf({ message: 'is odd.', mend: 'Mend it.', field: 'data' }, 'warning')];
  expect(writeResourceList({ ...list, items, results })).toBe(
    `${LIST.replace('name: a', 'name: c')}- message: is odd. Mend it.\n  severity: warning\n  field:\n    path: data\n`,
  );
});

test('a result points at its own document in a file', () => {
  const files = readResourceList(LIST).items.map((item) => resultOf(problemAt(item, [], 'is odd.'), 'error').file);
  expect(files).toEqual([{ path: 'sub/a.yaml', index: 1 }, undefined]);
});

const item = (name) => `{apiVersion: v1, kind: A, metadata: {name: ${name}}}`;

test.each([
  ['JSON', JSON.stringify(parse(LIST))],
  ['flow style', `${HEAD}items: [${item('a')}, ${item('b')}]\n`],
  ['indented items', `${HEAD}items:\n  - ${item('a')}\n  - ${item('b')}\n`],
  ['items first, as kustomize has it', `items:\n- ${item('a')}\n- ${item('b')}\n${HEAD}`],
  [
    'an alias into another item',
    `${HEAD}items:\n- apiVersion: v1\n  kind: A\n  metadata:\n    name: a\n  data: &d {x: 1}\n- apiVersion: v1\n  kind: A\n  metadata:\n    name: b\n  data: *d\n`,
  ],
])('%s', (_, text) => {
  const written = writeResourceList(readResourceList(text));
  expect(parse(written)).toEqual(parse(text));
  expect(readResourceList(written).items.map(({ name }) => name)).toEqual(['a', 'b']);
  expect(writeResourceList(readResourceList(written))).toBe(written);
});

test.each([
  ['', 'is empty'],
  [`${HEAD}items: []\n`, 'holds no items'],
  [HEAD, 'is not a ResourceList'],
  [item('a'), 'is not a ResourceList'],
  [`${HEAD}items:\n- ${item('a')}\nitems:\n- ${item('b')}\n`, 'is not a ResourceList'],
  [`{"kind": "ResourceList", "items": ["a", ${item('a')}]}`, 'is not a resource'],
  [`${LIST}---\n${LIST}`, 'is not valid YAML'],
  [`${HEAD}items:\n- apiVersion: v1\n  kind: A\n`, 'metadata.name: is missing'],
])('%j is refused', (text, message) => expect(() => readResourceList(text)).toThrow(message));

test('a JSON list may be larger than one resource may', () => {
  const data = { text: `"items": [{ \\ ${'a'.repeat(1 << 20)}` };
  const items = [...'abcdefghi'].map((name) => ({ apiVersion: 'v1', kind: 'A', metadata: { name }, items: [data] }));
  const list = readResourceList(JSON.stringify({ items, kind: 'ResourceList', results: [{ message: 'a' }] }));
  expect(list.items.map(({ value }) => value)).toEqual(items);
  expect(list.results).toHaveLength(1);
});

test('no items are never written', () => {
  expect(() => writeResourceList({ items: [], results: [] })).toThrow('no resources');
});

test('awkward names and values come back from a list as they went in', () => {
  const word = fc.oneof(fc.constantFrom('a', 'b.c/d', '1', 'on'), awkwardString).filter(Boolean);
  const manifest = fc
    .tuple(word, word, fc.dictionary(word, word, { maxKeys: 2, noNullPrototype: true }), json)
    .map(([name, namespace, annotations, spec]) => ({
      apiVersion: 'v1',
      kind: 'A',
      spec,
      metadata: { name, namespace, annotations },
    }));
  fc.assert(
    fc.property(fc.array(manifest, { minLength: 1, maxLength: 3 }), (manifests) => {
      const { items } = readResourceList(writeResourceList({ items: manifests.map(createResource), results: [] }));
      expect(items.map(({ value }) => value)).toEqual(manifests);
      expect(items.map(({ name, namespace, annotations }) => ({ name, namespace, annotations }))).toEqual(
        manifests.map(({ metadata }) => metadata),
      );
    }),
    seeded,
  );
});

describe.skipIf(missing('kpt'))('with kpt', () => {
  test('an edited file keeps its comments once, and a clone gets a file of its own', async () => {
    const source =
      '# head\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a # why\ndata:\n  id: "1.10"\n  # foot\n';
    const directory = tempDir({ 'a.yaml': source });
    for (const round of ['one', 'two', 'three']) {
      const list = readResourceList((await run('kpt', ['fn', 'source', directory])).stdout);
      const [a] = list.items;
      const copy = edit(clone(a), [{ op: 'set', path: ['metadata', 'name'], value: 'b' }]);
      const stdin = writeResourceList({ ...list, items: [annotate(a, { round }), copy] });
      const out = `${tempDir({})}/out`;
      expect((await run('kpt', ['fn', 'sink', out], { stdin })).code).toBe(0);
      expect(readFileSync(`${out}/a.yaml`, 'utf8')).toBe(
        source.replace('data:\n  id', `  annotations:\n    round: ${round}\ndata:\n  id`),
      );
      expect(readFileSync(`${out}/configmap_b.yaml`, 'utf8')).toContain('name: b');
      cpSync(`${out}/a.yaml`, `${directory}/a.yaml`);
    }
  });
});
