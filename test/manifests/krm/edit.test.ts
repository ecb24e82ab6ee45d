import fc from 'fast-check';
import { expect, test } from 'vitest';
import { rewrite } from '../../../src/manifests/krm/edit.js';
import {
  annotate,
  clone,
  createResource,
  edit,
  isLocalConfig,
  LOCAL_CONFIG,
  problemAt,
  readStream,
  replace,
  toYaml,
} from '../../../src/manifests/krm/index.js';
import { json, seeded } from './arbitraries.js';

const SOURCE = `# The orders worker.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: 'orders'    # kept
  labels: { app: orders, mode: 0644 }
spec:
  replicas: 2
  note: >
    folded
    text
  empty:

  # About the containers.
  containers:
    - name: main
      image: "orders:1" # pinned
      args: [a, b]
    # About the sidecar.
    - name: sidecar
# The end.
`;
const [orders] = readStream(SOURCE, { file: 'orders.yaml' });
const set = (path, value) => ({ op: 'set', path, value });
const remove = (...path) => ({ op: 'delete', path });
const append = (path, value) => ({ op: 'append', path, value });
const main = ['spec', 'containers', 0];

test.each([
  [set(['metadata', 'name'], 'orders-v2'), "'orders' ", "'orders-v2' "],
  [set([...main, 'image'], 'orders:2'), 'orders:1', 'orders:2'],
  [set(['spec', 'replicas'], '3'), 'replicas: 2', 'replicas: "3"'],
  [set(['spec', 'note'], 'a\nb\n'), '>\n    folded\n    text', '|\n    a\n    b'],
  [set(['spec', 'empty', 'a'], [1]), 'empty:\n', 'empty:\n    a:\n      - 1\n'],
  [set(['metadata', 'labels', 'id'], '1.10'), '0644', '0644, id: "1.10"'],
  [set(['metadata', 'annotations', 'a'], 'on'), '0644 }\n', '0644 }\n  annotations:\n    a: "on"\n'],
  [append([...main, 'args'], 'c'), '[a, b]', '[a, b, c]'],
  [append([...main, 'env'], { name: 'A' }), '[a, b]\n', '[a, b]\n      env:\n        - name: A\n'],
  [append(['spec', 'containers'], { name: 'c' }), 'name: sidecar\n', 'name: sidecar\n    - name: c\n'],
  [remove('spec', 'replicas'), '  replicas: 2\n', ''],
  [remove('spec', 'note'), '  note: >\n    folded\n    text\n', ''],
  [remove('metadata', 'labels', 'app'), 'app: orders, ', ''],
  [remove('metadata', 'labels', 'mode'), ', mode: 0644', ''],
  [remove(...main), '    - name: main\n      image: "orders:1" # pinned\n      args: [a, b]\n', ''],
])('%j changes only what it must', (change, before, after) => {
  expect(edit(orders, [change]).text).toBe(SOURCE.replace(before, after));
});

test('edits that change nothing give the same resource', () => {
  expect(edit(orders, [set(['spec', 'replicas'], 2), remove('spec', 'no', 'such')])).toBe(orders);
});

test('an edit under something that is not a mapping names the field', () => {
  expect(() => edit(orders, [set(['spec', 'replicas', 'a'], 1)])).toThrow(
    'orders.yaml:8: Deployment/orders: spec.replicas: is not a mapping',
  );
});

test('a problem points at the line in the file, even after an edit', () => {
  const edited = annotate(orders, { a: 'b' });
  expect(problemAt(edited, [...main, 'image'], 'is bad.')).toMatchObject({
    file: 'orders.yaml',
    line: 17,
    field: 'spec.containers[0].image',
  });
  expect(problemAt(edited, [...main, 'absent'], 'is missing.').line).toBe(16);
});

const ALIASED =
  'apiVersion: v1\nkind: A # kept\nmetadata:\n  name: a\none: &shared\n  app: a\n  tier: b\ntwo: *shared\nthree:\n  <<: *shared\n';

test.each([
  set(['one', 'app'], 'x'),
  set(['two', 'app'], 'x'),
  set(['three', 'app'], 'x'),
  remove('three', 'app'),
  remove('one'),
])('%j leaves the other users of an anchor alone', (change) => {
  const edited = edit(readStream(ALIASED)[0], [change]);
  const { value } = readStream(edited.text)[0];
  expect(value).toEqual(edited.value);
  for (const other of ['one', 'two', 'three'].filter((key) => key !== change.path[0]))
    expect(value[other]).toEqual({ app: 'a', tier: 'b' });
  expect(edited.text).toContain('# kept');
});

test('any value can be rewritten to any other, in either style, and the rest stays', () => {
  const head = '# top\napiVersion:   v1 # spaced\nkind: A\nmetadata: {name: a}\n';
  const style = fc.record({ flow: fc.boolean(), indentSeq: fc.boolean() });
  fc.assert(
    fc.property(json, json, style, (before, after, { flow, indentSeq }) => {
      const spec = flow ? `spec: ${toYaml([before], { flow })}` : toYaml({ spec: [before] }, { indentSeq });
      const [resource] = readStream(`${head}${spec}last: 1.10 # foot\n`);
      const { text } = rewrite(resource, { ...resource.value, spec: [after] });
      expect(readStream(text)[0].value.spec).toEqual([after]);
      expect(text.startsWith(head) && text.endsWith('last: 1.10 # foot\n'), text).toBe(true);
    }),
    seeded,
  );
});

const TRACKED = `apiVersion: v1
kind: ConfigMap
metadata:
  name: a # mine
  annotations:
    config.kubernetes.io/path: 'moved.yaml'
    internal.config.kubernetes.io/id: '3'
    internal.config.k8s.io/kpt-resource-id: '1'
data:
  a: old
`;

test('a clone loses what kpt tracks its source by', () => {
  expect(clone(readStream(TRACKED)[0]).text).toBe(TRACKED.replace(/ {2}annotations:.*(?=data:)/s, ''));
});

test('fresh output takes the place of earlier output', () => {
  const fresh = createResource({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, data: { a: 'new' } });
  expect(replace(readStream(TRACKED)[0], fresh).text).toBe(TRACKED.replace('old', 'new'));
});

test('local-config can be set and taken off again', () => {
  const local = annotate(orders, { [LOCAL_CONFIG]: 'true' });
  expect([isLocalConfig(orders), isLocalConfig(local)]).toEqual([false, true]);
  expect(annotate(local, { [LOCAL_CONFIG]: undefined }).text).toBe(SOURCE);
});
