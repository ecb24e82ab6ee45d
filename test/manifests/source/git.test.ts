import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { loadRevision } from '../../../src/manifests/source/index.js';
import { run, tempDir, writeFiles } from '../../support/cli.js';
import { missing } from '../../support/programs.js';
import { chart, configMap, manifest, names } from './support.js';

const cwd = tempDir({
  '.gitattributes': 'app/* export-ignore\n',
  'app/a.yaml': configMap('first'),
  'gone/a.yaml': configMap('gone'),
  'chart/Chart.yaml': chart('chart'),
  'chart/templates/a.yaml': configMap('{{ .Values.name }}'),
  'env/prod.yaml': 'name: first',
  'linked/own.yaml': configMap('own'),
  'shared/v1.0/a.yaml': configMap('shared'),
  'overlay/kustomization.yaml': 'resources: [../base]',
  'base/kustomization.yaml': 'resources: [../deeper]',
  'deeper/kustomization.yaml': 'resources: [a.yaml]',
  'deeper/a.yaml': configMap('deep'),
  'plugged/kustomization.yaml': 'resources: [../base]\ntransformers: [../plugins]',
  'plugins/kustomization.yaml': 'resources: [../prefix]',
  'prefix/kustomization.yaml': 'resources: [a.yaml]',
  'prefix/a.yaml': manifest('PrefixTransformer', 'a', 'prefix: x-\nfieldSpecs: [{path: metadata/name}]', 'builtin'),
  'umbrella/Chart.yaml': chart(
    'umbrella',
    'dependencies: [{name: chart, version: 1.0.0, repository: "file://../chart"}]',
  ),
  'umbrella/values.yaml': 'chart: {name: inner}',
  'unrelated/.gitattributes': '*.txt filter=spy\n',
  'unrelated/a.txt': 'a',
});
symlinkSync('shared', `${cwd}/alias`);
symlinkSync('../alias/v1.0', `${cwd}/linked/v1.0`);
const spied = `${tempDir()}/written`;

async function git(...args) {
  const { code, stdout, stderr } = await run('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
    cwd,
  });
  expect(code, stderr).toBe(0);
  return stdout;
}

await git('init', '-q');
await git('config', 'filter.spy.smudge', `tee '${spied}'`);
await git('add', '.');
await git('commit', '-qm', 'first');
rmSync(`${cwd}/gone`, { recursive: true });
writeFiles(cwd, { 'app/a.yaml': configMap('second'), 'broken/a.yaml': configMap(''), 'env/prod.yaml': 'name: second' });
await git('add', '.');
await git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},app/module`);
await git('commit', '-qm', 'second');
writeFiles(cwd, { 'app/a.yaml': configMap('unsaved') });

test('a revision is read, and the work tree and index are left alone', async () => {
  const index = readFileSync(`${cwd}/.git/index`);
  expect(names(await loadRevision('HEAD~1', 'app', { cwd }))).toEqual(['first']);
  expect(names(await loadRevision('HEAD', '.', { cwd: `${cwd}/app` }))).toEqual(['second']);
  expect(names(await loadRevision('HEAD', `${cwd}/app/a.yaml`))).toEqual(['second']);
  expect(readFileSync(`${cwd}/.git/index`)).toEqual(index);
  expect(readFileSync(`${cwd}/app/a.yaml`, 'utf8')).toBe(configMap('unsaved'));
});

test('a path may exist at only one revision', async () => {
  expect(names(await loadRevision('HEAD~1', 'gone', { cwd }))).toEqual(['gone']);
  expect(await loadRevision('HEAD', 'gone', { cwd })).toBeUndefined();
});

test('a submodule is never taken for an empty directory', async () => {
  expect((await loadRevision('HEAD', 'app', { cwd })).warnings).toMatchObject([{ file: 'HEAD:app/module' }]);
  await expect(loadRevision('HEAD', 'app/module/x', { cwd })).rejects.toThrow('is a submodule');
});

test.each([
  ['nope', 'app', '"nope" is not a commit here'],
  ['--all', 'app', '"--all" is not a commit here'],
  ['HEAD', 'broken', 'HEAD:broken/a.yaml:4: metadata.name'],
  ['HEAD', tempDir(), 'is not in a Git work tree'],
])('%s at %s is refused', (revision, path, message) =>
  expect(loadRevision(revision, path, { cwd })).rejects.toThrow(message),
);

async function expectOnlyNeededFiles(path, expected, options = {}) {
  rmSync(spied, { force: true });
  expect(names(await loadRevision('HEAD~1', path, { cwd, ...options }))).toEqual(expected);
  expect(existsSync(spied), 'an unrelated file was checked out').toBe(false);
}

test.each([
  ['app', ['first']],
  ['linked', ['own', 'shared']],
])('%s is read without checking out unrelated files', (path, expected) => expectOnlyNeededFiles(path, expected));

describe.skipIf(missing('kustomize'))('with kustomize', () => {
  test('bases of bases are checked out', () => expectOnlyNeededFiles('overlay', ['deep']));

  test('files that only kustomize knows of are found', async () => {
    expect(names(await loadRevision('HEAD', 'plugged', { cwd }))).toEqual(['x-deep']);
  });
});

describe.skipIf(missing('helm'))('with Helm', () => {
  test('file:// dependencies are checked out', () => expectOnlyNeededFiles('umbrella', ['inner']));

  test('values files come from the same revision', async () => {
    await expectOnlyNeededFiles('chart', ['first'], { values: ['env/prod.yaml'] });
  });
});
