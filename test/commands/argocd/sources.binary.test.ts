import { readdirSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { chart, configMap } from '../../manifests/source/support.js';
import { parseManifests } from '../../support/argocd/plugin.js';
import { cli, tempDir } from '../../support/cli.js';
import { missing } from '../../support/programs.js';
import { stream, sync } from '../diff/packages.js';
import { startSources } from './source-server.js';

const server = await startSources();
afterAll(() => server.stop());
const [web, oci] = [`https://${server.host}`, `oci://${server.host}`];
const trust = { SSL_CERT_FILE: server.ca, NODE_EXTRA_CA_CERTS: server.ca };
const login = { username: 'robot', passwordFile: `${tempDir({ password: 'hunter2\n' })}/password` };
const grant = (url, more = {}) => ({ url, projects: ['shop'], ...more });

const theirs = (stdout) =>
  parseManifests(stdout)
    .map(({ metadata }) => metadata.name)
    .filter((name) => !name.startsWith('shop-temporal'))
    .sort();

/** The names of what the plugin renders, or else its error. Whatever is at a path with `refused` in it is never asked for. */
async function generate(files, sources) {
  const cwd = tempDir(files);
  const before = readdirSync(cwd, { recursive: true });
  const allow = `${tempDir({ 'allow.yaml': stream({ sources }) })}/allow.yaml`;
  const env = { ...trust, ARGOCD_APP_NAME: 'shop', ARGOCD_APP_NAMESPACE: 'shop', ARGOCD_APP_PROJECT_NAME: 'shop' };
  const { code, stdout, stderr } = await cli(['argocd', 'generate'], {
    cwd,
    env: { ...env, TEMPORAL_GITOPS_PLUGIN_CONFIG: allow },
  });
  expect(readdirSync(cwd, { recursive: true })).toEqual(before);
  expect(server.requests.filter((path) => path.includes('refused'))).toEqual([]);
  expect(stdout + stderr).not.toContain('hunter2');
  return code === 0 ? theirs(stdout) : stderr.replace(/\s+/g, ' ');
}

const UNGRANTED = expect.stringContaining('which the plugin’s allow file does not grant to this project');

describe.skipIf(missing('helm')).concurrent('a chart’s dependency', () => {
  const listing = (repository, version) => stream({ dependencies: [{ name: 'lib', version, repository }] });
  const needing = (repository, version = '1.0.0', locked = undefined) => ({
    'Chart.yaml': chart('shop', listing(repository, version)),
    'templates/sync.yaml': stream(sync()),
    ...(locked && { 'Chart.lock': listing(repository, locked) }),
  });

  test.each([
    ['a private repository', needing(`${web}/private`), [grant(web, { login })], ['lib-1.0.0']],
    ['a private registry', needing(`${oci}/private`), [grant(`${oci}/private/lib`, { login })], ['lib-1.0.0']],
    ['a locked range', needing(`${oci}/charts`, '^1.0.0', '1.0.0'), [grant(oci)], ['lib-1.0.0']],
    [
      'a stale lock',
      needing(`${web}/charts`, '^1.1.0', '1.0.0'),
      [grant(web)],
      expect.stringContaining('Chart.lock is up to date'),
    ],
    ['no login', needing(`${web}/private`), [grant(web)], expect.stringContaining('cannot be downloaded')],
    ['no grant', needing(`${web}/refused`), undefined, UNGRANTED],
    ['another project’s grant', needing(`${web}/refused`), [grant(web, { projects: ['bank'] })], UNGRANTED],
    [
      'a mistake in the allow file',
      needing(`${web}/refused`),
      [grant(`${web}/*`)],
      expect.stringMatching(/allow.yaml: sources\[0\].url/),
    ],
  ])('with %s', async (_, files, sources, expected) => {
    expect(await generate(files, sources)).toEqual(expected);
  });

  test('is fetched by the commands with no grant, and a range without a lock is named', async () => {
    const env = { ...trust, HOME: tempDir() };
    const { stdout, stderr } = await cli(['render', tempDir(needing(`${web}/charts`, '^1.0.0')), '--offline'], { env });
    expect(theirs(stdout), stderr).toEqual(['lib-1.1.0']);
    expect(stderr).toContain('dependencies[0].version: is a range');
  });
});

describe.skipIf(missing('kustomize')).concurrent('a remote base', async () => {
  const listing = (...resources) => stream({ resources });
  const using = (...resources) => ({
    'kustomization.yaml': listing('sync.yaml', ...resources),
    'sync.yaml': stream(sync()),
  });
  await server.commit('private', 'v1', { 'kustomization.yaml': listing('a.yaml'), 'a.yaml': configMap('inner') });
  await server.commit('bases', 'v1', {
    'app/kustomization.yaml': listing('../common', `${web}/git/private.git`),
    'common/kustomization.yaml': listing('a.yaml'),
    'common/a.yaml': configMap('common-v1'),
    'onward/kustomization.yaml': listing(`${web}/refused/other.git`),
    'patched/kustomization.yaml': `patches: [{path: "${web}/refused.yaml"}]`,
  });
  await server.commit('bases', 'v2', { 'common/a.yaml': configMap('common-v2') });
  const [bases, all] = [
    `${web}/git/bases.git`,
    [grant(`${web}/git/private`, { login }), grant(`${web}/git`), grant(`${web}/files`)],
  ];

  test.each([
    [
      'a base of its own, and a file',
      using(`${bases}//app?ref=v1`, `${web}/files/single.yaml`),
      all,
      ['common-v1', 'inner', 'single'],
    ],
    ['no ref', using(`${bases}/common`), all, ['common-v2']],
    [
      'a wrong ref',
      using(`${bases}//common?ref=v3`),
      all,
      expect.stringContaining(`names v3 of ${bases}, which cannot be fetched`),
    ],
    ['a base that is not granted', using(`${bases}//onward`), all, UNGRANTED],
    ['a remote patch', using(`${bases}//patched`), all, expect.stringContaining('names a remote or absolute location')],
    ['a granted redirect', using(`${web}/files/moved.yaml`), [grant(web)], ['single']],
    ['any other redirect', using(`${web}/files/moved.yaml`), all, UNGRANTED],
  ])('with %s', async (_, files, sources, expected) => {
    expect(await generate(files, sources)).toEqual(expected);
  });
});
