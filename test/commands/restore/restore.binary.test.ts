import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { toYaml } from '../../../src/manifests/krm/index.js';
import { applied, exec, filesIn, KPT, KUSTOMIZE, kptfile, transformer } from '../../functions/package.js';
import { configMap, deployment, object, read, sync, usesConfig } from '../../manifests/package/package.js';
import { generate } from '../../support/argocd/plugin.js';
import { cli, run, tempDir, writeFiles } from '../../support/cli.js';
import { missing } from '../../support/programs.js';
import { noHelm4, withPlugin } from '../pipelines/helm.js';
import { repository } from './repository.js';

const AWKWARD = { page: 'Dear {{ .Name }},\n\n{{{ <no value> }}}\n---\n', code: '007', on: '$(HOME) ü' };

const manifests = (tag: string, { data = {}, worker = {}, replicas = 1 } = {}) => [
  sync({ engine: 'plain', connections: { default: { hostPort: '127.0.0.1:1' } }, workers: { orders: worker } }),
  configMap('settings', data),
  object('v1', 'Secret', `key-${tag}`, { stringData: { password: 'hunter2' } }),
  deployment({
    container: {
      image: `orders:${tag}`,
      envFrom: [...usesConfig('settings').envFrom, { secretRef: { name: `key-${tag}` } }],
    },
    spec: { replicas },
  }),
];
const stream = (objects) => objects.map((one) => toYaml(one)).join('---\n');
const plain = (tag: string, options = {}) => ({ 'app/all.yaml': stream(manifests(tag, options)) });
const buildOf = (tag: string) => read(manifests(tag)).managed[0].buildId;

/** A version's objects, by kind, less what the applier and the Jobs decide. */
function versionIn(output: string, tag = 'v1') {
  const objects = Object.values(applied(output)).filter(({ metadata }) =>
    metadata.labels?.['temporal.io/build-id']?.startsWith(tag),
  );
  const essence = ({ metadata: { name, namespace, labels }, spec, data }) => ({
    name,
    namespace,
    labels,
    data,
    spec: { ...spec, replicas: 0 },
  });
  return Object.fromEntries(objects.map((one) => [one.kind, essence(one)]));
}

async function succeed(running) {
  const { code, stdout, stderr } = await running;
  expect(code, stderr).toBe(0);
  return stdout;
}

/** Deploys v1 and v2, restores v1, and gives the package, with the version as its own commit rendered it. */
async function restored(filesOf: (tag: string) => object, flags: (cwd: string) => string[] = () => []) {
  const { cwd, git, commit } = await repository(filesOf('v1'));
  const render = () => succeed(cli(['render', 'app', '--offline', ...flags(cwd)], { cwd }));
  const original = versionIn(await render());
  await commit(filesOf('v2'));
  const build = original.Deployment.labels['temporal.io/build-id'];
  const said = await succeed(cli(['restore', 'orders', 'app', '--offline', '--build', build, ...flags(cwd)], { cwd }));
  const changes = (await git('status', '--porcelain')).trimEnd().split('\n');
  const file = join(cwd, changes.at(-1).slice(3));
  expect(readFileSync(file, 'utf8')).not.toMatch(/hunter2|kind: Secret/);
  expect(original.ConfigMap.data).toEqual(AWKWARD);
  return { app: join(cwd, 'app'), original, changes, build, said, file, git };
}

const viaPlugin = (app: string, more = {}) =>
  generate(join(app, '..'), 'a'.repeat(40), { name: 'shop', namespace: 'shop', path: 'app', ...more });

describe.concurrent('a version comes back as it was', { timeout: 120_000 }, () => {
  test('in a plain directory', async () => {
    const { app, original, changes, build, said } = await restored((tag) => plain(tag, { data: AWKWARD }));
    expect(changes).toEqual([`?? app/orders-${build}.yaml`]);
    expect(said).toContain('Make sure that the cluster has Secret key-v1.');
    expect(versionIn(await viaPlugin(app))).toEqual(original);
    expect(await succeed(cli(['restore', 'orders', app, '--offline', '--build', build]))).toContain('already');
  });

  test.skipIf(missing('kpt'))('in a kpt package, which stays the same at a second render', async () => {
    const Kptfile = kptfile({ mutators: [exec('version-workers'), exec('emit-hooks')] });
    const { app: cwd, original } = await restored((tag) => ({
      ...plain(tag, { data: AWKWARD }),
      'app/Kptfile': Kptfile,
    }));
    await succeed(run('kpt', KPT, { cwd }));
    const { Kptfile: _, ...first } = filesIn(cwd);
    expect(versionIn(Object.values(first).join('---\n'))).toEqual(original);
    await succeed(run('kpt', KPT, { cwd }));
    expect(filesIn(cwd)).toMatchObject(first);
  });

  test.skipIf(missing('kustomize'))('in an overlay, whose prefix and image leave it alone', async () => {
    const overlay = (tag: string) =>
      `resources:\n  - ../base # shared\nnamespace: shop\nnamePrefix: eu-\nimages: [{name: orders, newTag: ${tag}}]\n`;
    const { app, original, changes, build, git } = await restored((tag) => ({
      'base/all.yaml': stream(manifests('base', { data: AWKWARD })),
      'base/kustomization.yaml': 'resources: [all.yaml]\n',
      'app/kustomization.yaml': overlay(tag),
    }));
    expect(changes).toEqual([' M app/kustomization.yaml', `?? app/orders-${build}.yaml`]);
    expect(await git('diff', '--numstat')).toMatch(/^1\t0\t/);
    expect(versionIn(await viaPlugin(app))).toEqual(original);
    // Without temporal-gitops the kind reaches the cluster, which refuses it.
    expect(await succeed(run('kustomize', ['build', app]))).toMatch(/^kind: TemporalWorkerVersion$/m);

    const listed = `${readFileSync(join(app, 'kustomization.yaml'))}transformers: [fn.yaml]\n`;
    writeFiles(app, { 'kustomization.yaml': listed, 'fn.yaml': transformer('version-workers') });
    expect(versionIn(await succeed(run('kustomize', KUSTOMIZE, { cwd: app })))).toEqual(original);
  });

  test('in a chart, whose templating leaves it alone', async ({ skip }) => {
    skip(await noHelm4());
    const template = stream(manifests('TAG', { data: 'DATA' }))
      .replaceAll('TAG', '{{ .Values.tag }}')
      .replace('DATA', '{{ toJson .Values.data }}');
    const chart = (tag: string) => ({
      'app/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
      'app/templates/all.yaml': template,
      'prod.yaml': toYaml({ tag, data: AWKWARD }),
    });
    const { app, original, changes, build } = await restored(chart, (cwd) => ['--values', join(cwd, 'prod.yaml')]);
    expect(changes).toEqual([`?? app/templates/orders-${build}.yaml`]);
    expect(versionIn(await viaPlugin(app, { parameters: [{ name: 'values', array: ['../prod.yaml'] }] }))).toEqual(
      original,
    );
    const args = ['template', 'shop', app, '-n', 'shop', '-f', join(app, '../prod.yaml')];
    const output = await succeed(
      run('helm', [...args, '--post-renderer=temporal-gitops'], { env: await withPlugin() }),
    );
    expect(versionIn(output)).toEqual(original);
    expect(await succeed(run('helm', args))).toMatch(/^kind: TemporalWorkerVersion$/m);
  });
});

describe.concurrent('the search', { timeout: 120_000 }, () => {
  const restore = (cwd: string, build = buildOf('v1')) =>
    cli(['restore', 'orders', 'app', '--offline', '--build', build], { cwd });

  test('takes the last commit of a build, past one that does not render', async () => {
    const worker = { buildId: 'fixed' };
    const { cwd, revisions } = await repository(
      plain('v1', { worker }),
      plain('v1b', { worker, replicas: 4 }),
      { 'app/all.yaml': 'kind: [fixed\napiVersion: v1' },
      plain('v2'),
    );
    expect(await succeed(restore(cwd, 'fixed'))).toContain(`from commit ${revisions[1].slice(0, 10)}`);
    expect(readFileSync(join(cwd, 'app/orders-fixed.yaml'), 'utf8')).toMatch(
      /image: orders:v1b.*replicas: 4|replicas: 4.*image: orders:v1b/s,
    );
  });

  test('finds the hotfix of a file that was removed too early', async () => {
    const { cwd, commit } = await repository(plain('v1'), plain('v2'));
    const name = `app/orders-${buildOf('v1')}.yaml`;
    await succeed(restore(cwd));
    await commit({ [name]: readFileSync(join(cwd, name), 'utf8').replace('orders:v1', 'orders:fixed') });
    rmSync(join(cwd, name));
    await commit();
    await succeed(restore(cwd));
    expect(readFileSync(join(cwd, name), 'utf8')).toContain('image: orders:fixed');
  });

  test('writes nothing when it fails, and says why', async () => {
    const { cwd, git, commit } = await repository(plain('v1'), plain('v2'));
    async function refused(running, expected: RegExp, directory = cwd) {
      const { code, stdout, stderr } = await running;
      expect({ code, stdout, stderr }).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(expected) });
      expect(await git('-C', directory, 'status', '--porcelain', '--ignored')).toBe('');
    }
    await refused(restore(cwd, 'v9-0123456789'), /None of the 2 commits that changed the package renders it/);
    await refused(restore(cwd, 'v1-0123456789'), new RegExp(`Its tag gives another build ID: ${buildOf('v1')}`));
    await refused(restore(cwd, 'v1'), /another build ID: v1-.*Give --build the whole build ID/s);
    await refused(cli(['restore', 'orders', 'app', '--offline'], { cwd }), /--offline: needs --build/);

    const shallow = tempDir();
    await git('clone', '--quiet', '--depth=1', `file://${cwd}`, shallow);
    await refused(restore(shallow), /shallow clone.*git fetch --unshallow/s, shallow);
    await refused(restore(tempDir(plain('v2'))), /is not in a Git work tree/);

    await commit({ 'app/.krmignore': 'orders-*\n' });
    await refused(restore(cwd), /would be left out when the package is rendered.*Nothing was written/s);
  });
});
