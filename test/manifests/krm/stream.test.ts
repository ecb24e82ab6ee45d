import { describe, expect, test } from 'vitest';
import { isKind, problemAt, readStream, toYaml, writeStream } from '../../../src/manifests/krm/index.js';

const configMap = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  clé: 世界 # é\n`;
const CLEAN = `${configMap('a')}---\n${configMap('b')}`;
const VALUES = ['a', 'b'].map((name) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data: { clé: '世界' },
}));
const read = (input) => readStream(input, { file: 'f.yaml', mayBeOther: true });
const utf16 = (text) => Buffer.from(text, 'utf16le');

describe('files as people save them', () => {
  test.each(
    Object.entries({
      CRLF: CLEAN.replaceAll('\n', '\r\n'),
      'a BOM': Buffer.from(`\ufeff${CLEAN}`),
      'UTF-16LE': utf16(`\ufeff${CLEAN}`),
      'UTF-16BE': utf16(`\ufeff${CLEAN}`).swap16(),
      'no last newline': CLEAN.trimEnd(),
      'empty and comment-only documents': `%YAML 1.1\n---\n---\n# only\n--- # here\n${configMap('a')}...\n---\nnull\n---\n${configMap('b')}---\n`,
      'JSON with tabs': VALUES.map((value) => JSON.stringify(value, null, '\t')).join('\n---\n'),
      'a JSON List': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: VALUES }),
      'a List with a name': JSON.stringify({
        apiVersion: 'v1',
        kind: 'List',
        metadata: { name: 'all' },
        items: VALUES,
      }),
      'a List with anchors across items': `apiVersion: v1\nkind: List\nitems:\n- &a\n  ${configMap('a').replaceAll('\n', '\n  ')}\n- <<: *a\n  metadata: {name: b}\n`,
    }),
  )('%s', (_, input) => {
    const written = writeStream(read(input));
    expect(read(written).map(({ value }) => value)).toEqual(VALUES);
    expect(writeStream(read(written))).toBe(written);
    expect(written).not.toMatch(/^[{%]/m);
  });

  test('UTF-16 with no byte order mark is refused, and not skipped', () =>
    expect(() => read(utf16(CLEAN))).toThrow('Save it as UTF-8.'));

  test('clean text passes through byte for byte', () => expect(writeStream(read(CLEAN))).toBe(CLEAN));

  test('a licence stays, and lines are still counted from the top', () => {
    const resources = read(`# licence\n---\n\n${CLEAN}`);
    expect(resources[0].text).toContain('# licence');
    expect(resources.map((resource) => [resource.origin.index, problemAt(resource, ['data'], '').line])).toEqual([
      [0, 8],
      [1, 15],
    ]);
  });

  test.each([
    'on: push\njobs: {}\n',
    '- a\n- b\n',
    '{ // note\n "a": 1 ]',
    'kind: tall\nheight: 3\n',
    '',
    'extra:\n- apiVersion: v1\n',
  ])('%j is not a manifest', (text) => expect(read(text)).toEqual([]));
});

const OURS = 'apiVersion: temporal-gitops.dev/v1alpha1\n';

test.each([
  [`${configMap('a')}\tb: c\n`, 'f.yaml:7: is not valid YAML'],
  [`<<<<<<< HEAD\n${configMap('a')}=======\n`, 'f.yaml:1: is not valid YAML: it holds a Git conflict marker'],
  [`\`\`\`yaml\n${configMap('a')}\`\`\`\n`, 'f.yaml:1: is not valid YAML: it holds a Markdown fence'],
  [configMap('a').replace('kind: ', 'kind:\u00a0'), 'f.yaml:2: is not valid YAML: it holds a no-break space'],
  [
    `${configMap('a')}{{- if .Values.a }}\nb: c\n{{- end }}\n`,
    'f.yaml:7: is not valid YAML: it holds a {{ template }}',
  ],
  [
    `${configMap('a')}  b: |\n    \`\`\`\n    a:\u00a0b\n  c: d\n  e: f\n\tg: h\n`,
    'f.yaml:12: is not valid YAML: it is indented with a tab',
  ],
  [configMap('a') + configMap('b'), 'kind: is given twice. Put ---'],
  [configMap('{{ .Values.name }}'), 'template'],
  [configMap('123'), 'f.yaml:4: metadata.name: is not a string'],
  [OURS, 'kind: is missing'],
  [`${OURS}kind: TemporalNamespace\n`, 'metadata.name: is missing'],
  [`${OURS}kind: TemporalNamespace\nmetadata: {generateName: a}\n`, 'metadata.name: is missing'],
  ['kind: TemporalNamespace\n', 'apiVersion: is missing'],
  ['kind: TemporalSchedule\n', 'apiVersion: is missing'],
  ['ApiVersion: v1\nKind: ConfigMap\n', 'apiVersion: is missing'],
  ['apiVersion:temporal-gitops.dev/v1alpha1\nkind:TemporalNamespace\n', 'not a resource'],
  [
    `${OURS}kind: TemporalSync\nmetadata: {name: a}\nspec:\n  dryRun: true\n  dryRun: false\n`,
    'f.yaml:6: TemporalSync/a: spec.dryRun: is given twice',
  ],
  [`${configMap('a')}---\nretention: 3d\n`, 'f.yaml:8: apiVersion: is missing'],
  [JSON.stringify(VALUES), 'wrap them in a List'],
  [Buffer.from(configMap('é'), 'latin1'), 'Save it as UTF-8'],
])('a broken manifest is an error, never skipped: %j', (input, message) => {
  expect(() => read(input)).toThrow(message);
});

test.each([
  [JSON.stringify({ apiVersion: 'v1', kind: 'List', items: VALUES }, null, 2), [11, 21]],
  [
    `apiVersion: v1\nkind: List\nitems:\n${['a', 'b'].map((name) => `- ${configMap(name).replaceAll('\n', '\n  ')}\n`).join('')}`,
    [8, 15],
  ],
])('a problem in a List points at its own line', (text, lines) => {
  expect(read(text).map((resource) => problemAt(resource, ['data'], '').line)).toEqual(lines);
});

describe('a List that is larger than one resource may be', () => {
  const items = [...'abcdefghi'].map((name) => ({
    ...VALUES[0],
    metadata: { name },
    data: { a: name.repeat(1 << 20) },
  }));
  const list = { apiVersion: 'v1', items, kind: 'List' };

  test.each([
    ['JSON', JSON.stringify(list, null, 2), 20],
    ['YAML', toYaml(list), 13],
    ['YAML with indented dashes', toYaml(list, { indentSeq: true }), 13],
  ])('is read from %s', (_, text, line) => {
    const resources = read(text);
    expect(resources.map(({ value }) => value)).toEqual(items);
    expect(problemAt(resources[1], ['data'], '').line).toBe(line);
  });

  test('must be a List', () => expect(() => read(toYaml({ ...list, kind: 'A' }))).toThrow('over 8 MiB'));
});

test('every broken document is reported at once', () => {
  expect(() => read(`${configMap('1')}---\n${configMap('2')}`)).toThrow(/:4: .*\n.*:11: /);
});

test.each(['"hunter2', '*hunter2', '"\\qhunter2"', '|hunter2', '@hunter2', 'a: hunter2: b', '[hunter2'])(
  'the error for %s does not quote it',
  (value) => {
    const reading = () =>
      read(`apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  password: ${value}\n`);
    expect(reading).toThrow(/^f\.yaml:\d+: (?!.*hunter2)/s);
  },
);

test.each([
  ['nesting', `${configMap('a')}x: ${'[ '.repeat(300)}${']'.repeat(300)}\n`, 'more than 200 deep'],
  [
    'nesting that would overflow the stack',
    `${configMap('a')}x: ${'[ '.repeat(20_000)}${']'.repeat(20_000)}\n`,
    'more than 200 deep',
  ],
  [
    'aliases',
    `${configMap('a')}a0: &a0 [x]\n${Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join('')}`,
    'aliases that expand',
  ],
  ['an alias inside its own anchor', `${configMap('a')}x: &x [*x]\n`, 'no anchor before it'],
  ['resource count', 'kind: A\n---\n'.repeat(50_001), 'over 50000 resources'],
  ['document size', `${configMap('a')}x: ${'a'.repeat(9 << 20)}\n`, 'over 8 MiB'],
  ['input size', Buffer.alloc(33 << 20), 'over 32 MiB'],
  ['tokens', `${configMap('a')}x: [${'1,'.repeat(260_000)}]\n`, 'over 500000 YAML tokens'],
  [
    'indentation',
    `${configMap('a')}x: ${'['.repeat(150)}"${'a\\n'.repeat(100_000)}"${']'.repeat(150)}\n`,
    'too deep for its length',
  ],
  [
    'values in the whole input',
    `${configMap('a')}x: &x [${'1,'.repeat(300)}]\ny: [${'*x,'.repeat(300)}]\n---\n`.repeat(25),
    'over 2000000 keys and values',
  ],
])('the limit on %s', (_, input, message) => expect(() => read(input)).toThrow(message));

test('nothing is never written', () => expect(() => writeStream([])).toThrow('no resources'));

test('a kind is matched within its group', () => {
  const cloud = { apiVersion: 'cloud.temporal.io/v1alpha1', kind: 'Namespace' };
  expect([isKind(cloud, 'cloud.temporal.io', 'Namespace'), isKind(cloud, '', 'Namespace')]).toEqual([true, false]);
  expect(isKind({ apiVersion: 'v1', kind: 'Namespace' }, '', 'Namespace')).toBe(true);
});
