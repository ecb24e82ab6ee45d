import { symlinkSync } from 'node:fs';
import { Command } from 'commander';
import { expect, test } from 'vitest';
import { addSourceOptions, loadSource } from '../../../src/manifests/source/index.js';
import { tempDir } from '../../support/cli.js';
import { chart, configMap, LOCAL, manifest, names, ours } from './support.js';

const load = (files, path = '.', options = {}) => loadSource(path, { cwd: tempDir(files), ...options });
const kptfile = (rest = '') => manifest('Kptfile', 'p', LOCAL + rest, 'kpt.dev/v1');

test('a directory is read in order, to any depth', async () => {
  const source = await load({
    'b.yml': configMap('b'),
    'a/deep/a.YAML': configMap('a'),
    'c.json': '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}',
    'README.md': configMap('no'),
    'values.yaml': 'replicas: 1',
    '.git/x.yaml': configMap('no'),
    '.krmignore': 'chart/\n*.draft.yaml\n!kept.draft.yaml\n',
    'chart/Chart.yaml': chart('no'),
    'a/x.draft.yaml': 'kind: [',
    'kept.draft.yaml': configMap('kept'),
  });
  expect(source).toMatchObject({ kind: 'directory', warnings: [] });
  expect(names(source)).toEqual(['a', 'b', 'c', 'kept']);
  expect(source.resources[0].origin).toEqual({ file: 'a/deep/a.YAML', index: 0, line: 1 });
});

test('a namespace in a file that is passed over is a warning', async () => {
  const namespace = ours('TemporalNamespace', 'shop');
  const { warnings } = await load({
    'a.yaml': configMap('a'),
    b: namespace,
    'c.ymal': namespace,
    'd.yaml': `shop:\n${namespace.replace(/^/gm, '  ')}`,
    'e.yaml': namespace.replace(/^/gm, '# '),
    'README.md': namespace,
  });
  expect(warnings.map(({ file }) => file)).toEqual(['b', 'c.ymal', 'd.yaml']);
  expect(warnings[0].message).toContain('counts as having left Git');
});

test('every broken file is named at once', async () => {
  const loading = load({ 'a.yaml': `${configMap('a')}x: [`, 'b.yaml': configMap('b'), 'c.yaml': configMap('') });
  await expect(loading).rejects.toThrow(/^a\.yaml:\d: is not valid YAML.*\nc\.yaml:4: metadata\.name: is missing/);
});

test.each([
  [{ 'README.md': 'hello' }, '.', '.: holds no resources'],
  [{}, 'absent', 'absent: does not exist'],
  [{ 'a.yaml': 'replicas: 1' }, 'a.yaml', 'apiVersion: is missing'],
  [{ 'a.yaml': configMap('a'), 'prod/kustomization.yaml': '' }, '.', 'prod: has to be built by kustomize'],
  [{ 'a.yaml': configMap('a'), 'b.jsonnet': '{}' }, '.', 'b.jsonnet: is Jsonnet'],
  [{ 'a.yaml': 'version https://git-lfs.github.com/spec/v1\n' }, '.', 'Git LFS pointer'],
])('%j at %s is refused', (files, path, message) => expect(load(files, path)).rejects.toThrow(message));

test('links are followed once, and a broken one is not taken for a removal', async () => {
  const cwd = tempDir({ 'app/a.yaml': configMap('a'), 'shared/b.yaml': configMap('b') });
  symlinkSync('../shared', `${cwd}/app/shared`);
  symlinkSync('.', `${cwd}/app/loop`);
  expect(names(await loadSource('app', { cwd }))).toEqual(['a', 'b']);
  symlinkSync('../moved', `${cwd}/app/more`);
  await expect(loadSource('app', { cwd })).rejects.toThrow('app/more: does not exist');
});

test('a resource given twice is a warning', async () => {
  const { warnings } = await load({ 'a.yaml': configMap('a'), 'b.yaml': configMap('a') });
  expect(warnings).toMatchObject([{ file: 'b.yaml', message: 'is also in a.yaml.' }]);
});

test('a kpt package is read as stored, with a warning for each mutator that is not ours', async () => {
  const source = await load({
    Kptfile: kptfile(
      'pipeline:\n  mutators:\n  - exec: temporal-gitops fn render\n  - image: example.com/set-labels\n',
    ),
    '.krmignore': 'a.yaml\n',
    'a.yaml': configMap('ignored'),
    'sub/Kptfile': kptfile(),
    'sub/a.yaml': configMap('a'),
  });
  expect([source.kind, ...names(source)]).toEqual(['kpt', 'p', 'p', 'a']);
  expect(source.warnings).toMatchObject([{ file: 'Kptfile', field: 'pipeline.mutators[1]' }]);
});

test("a saved ResourceList loses kpt's annotations", async () => {
  const item = "{apiVersion: v1, kind: A, metadata: {name: a, annotations: {config.kubernetes.io/path: 'x.yaml'}}}";
  const { resources } = await load(
    { 'a.yaml': `apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n- ${item}` },
    'a.yaml',
  );
  expect(resources.map(({ value }) => value.metadata)).toEqual([{ name: 'a' }]);
});

test('flags become options, and one for another kind of source is an error', async () => {
  const options = addSourceOptions(new Command())
    .parse(['--set', 'a=1', '--set', 'b=2', '--name-suffix', '-x', '--namespace', 'No'], { from: 'user' })
    .opts();
  expect(options).toEqual({ set: ['a=1', 'b=2'], nameSuffix: '-x', namespace: 'No' });
  await expect(load({ 'a.yaml': configMap('a') }, '.', options)).rejects.toThrow(
    /--namespace: is not valid.*\n--set: is for a Helm chart, and this source is a plain directory.*\n--name-suffix: is for a kustomization/,
  );
});

test('the limits hold for all files together, and reading stops at the first file over them', async () => {
  const large = configMap('a', `x: &x [${'1,'.repeat(300)}]\ny: [${'*x,'.repeat(300)}]\n---\n`).repeat(15);
  const cwd = tempDir({ 'a.yaml': large, 'b/a.yaml': large, 'c.yaml': large });
  await expect(loadSource('.', { cwd })).rejects.toMatchObject({
    problems: [{ file: 'b/a.yaml', message: 'takes the input over 2000000 keys and values.' }],
  });
});
