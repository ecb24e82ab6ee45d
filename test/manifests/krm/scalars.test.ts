import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { createResource, readStream, writeStream } from '../../../src/manifests/krm/index.js';
import { run, tempDir } from '../../support/cli.js';
import { missing } from '../../support/programs.js';
import { awkwardString, json, seeded } from './arbitraries.js';

const HEAD = 'apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: a\n';
const thing = (spec) => createResource({ apiVersion: 'example.com/v1', kind: 'Thing', metadata: { name: 'a' }, spec });

const PLAIN =
  `y Y yes Yes YES yEs n N no on On ON off OFF true True TRUE tRUE false ~ null Null NULL nULL 0 +1 -1 00 0644 -0644
  089 0123 0o17 0O17 0x1F 0X1f -0x1F 0b101 0B11 -0b11 0b2 0x 1_000 1__0 _1 0_8 1.10 1. .5 -.5 +.5 ._5 .5_5 . 1e3 1E3 1e+3 1e-3 e3 1e
  1.e3 1e999 1_0.5 12:30 1:2:3 2024-01-02 2024-01-02T03:04:05Z 1.2.3 = 1,000 0x1p2 NaN Infinity 123456789012345678901234567890`.split(
    /\s+/,
  );

async function kubectlReads(text) {
  const args = ['label', '--local', '-f', '-', 'seen=yes', '-o', 'json'];
  const env = { KUBECONFIG: `${tempDir({ config: '' })}/config` };
  const { code, stdout, stderr } = await run('kubectl', args, { stdin: text, env });
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout).spec;
}

describe.skipIf(missing('kubectl', 'kustomize')).concurrent('beside the real programs', () => {
  test('plain scalars, tags, keys and merges mean what they mean to kubectl', async () => {
    const text = `${HEAD}spec:
  plain:
${PLAIN.map((scalar) => `  - ${scalar}`).join('\n')}
  tagged: [!!str 1, !!int "2", !!float 1, !!binary aGk=, !!bool "yes", !other 3]
  keys: {on: a, 0x10: b, 1.5: c}
  repeated: {a: 1, a: 2}
  empty:
  one: &one {a: 1, b: 1}
  two: &two {b: 2, c: 2}
  below: {<<: [*one, *two], a: 3}
  above: {a: 3, <<: *one}
`;
    expect(readStream(text)[0].value.spec).toEqual(await kubectlReads(text));
  });

  test('written strings reach kubectl, kustomize and a 1.2 parser unchanged', async () => {
    const strings = [
      ...PLAIN,
      '',
      '<<',
      '.inf',
      'a\u0085b',
      'a\u2028b',
      ...fc.sample(awkwardString, { ...seeded, numRuns: 600 }),
    ];
    const spec = { strings, keys: Object.fromEntries(strings.map((key) => [key, 1])) };
    const text = writeStream([thing(spec)]);
    expect(parse(text).spec).toEqual(spec);
    expect(await kubectlReads(text)).toEqual(spec);

    // kustomize passes values through JSON, and then fails on these however they were written.
    const printable = strings.filter((string) => !/[\x7f-\x9f]/.test(string));
    const directory = tempDir({ 'a.yaml': thing({ printable }).text, 'kustomization.yaml': 'resources: [a.yaml]' });
    const built = await run('kustomize', ['build', directory]);
    expect(built.code, built.stderr).toBe(0);
    expect(await kubectlReads(built.stdout)).toEqual({ printable });
  });
});

test('any value survives being written and read', () => {
  fc.assert(
    fc.property(json, (spec) => {
      const { text } = thing(spec);
      expect(readStream(text)[0].value.spec).toEqual(spec);
      expect(parse(text).spec).toEqual(spec);
    }),
    seeded,
  );
});

test.each(['1.10', '0123', '1e3', '0x1F', 'on'])('the text of %s is kept, from any layout', (written) => {
  const layouts = [
    `${HEAD}spec:\n  id: ${written} # why\n`,
    `${HEAD}base: &base {id: ${written}}\nspec: {<<: *base}\n`,
    `{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "A", "metadata": {"name": "a"}, "spec": {"id": ${written}}}]}`,
  ];
  for (const text of layouts) expect(readStream(text)[0].text).toContain(`id: ${written}`);
});

test('integers above 2^53 keep every digit', () => {
  const [{ value }] = readStream(`${HEAD}spec: {big: 9007199254740993}\n`);
  expect(value.spec.big).toBe(9007199254740993n);
  expect(createResource(value).text).toContain('big: 9007199254740993\n');
});
