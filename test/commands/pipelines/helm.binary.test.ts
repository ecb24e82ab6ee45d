import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { version } from '../../../package.json';
import { readStream, toYaml } from '../../../src/manifests/krm/index.js';
import { filesIn } from '../../functions/package.js';
import { configMap, connection, controller, deployment, object, sync } from '../../manifests/package/package.js';
import { cli, run, tempDir } from '../../support/cli.js';
import { CHART, noHelm4, PLUGIN, withPlugin } from './helm.js';

const KEEP = 'helm.sh/resource-policy';
const plain = sync({ engine: 'plain' });
const stream = (...manifests) => manifests.map((manifest) => toYaml(manifest)).join('---\n');
/** The cleanup with its account and Role, and a record. */
const FOR_CLEANING = ['CronJob', 'ServiceAccount', ...Array(2).fill(['Role', 'RoleBinding']).flat()];
const kept = (text) => readStream(text).flatMap(({ kind, annotations }) => (annotations[KEEP] === 'keep' ? kind : []));

test.concurrent('Helm is told to keep what old versions need, and nothing else', async () => {
  const container = { envFrom: [{ configMapRef: { name: 'settings' } }, { secretRef: { name: 'key' } }] };
  const stdin = stream(
    plain,
    deployment({ container }),
    configMap('settings', { a: '1' }),
    object('v1', 'Secret', 'key'),
    object('v1', 'Service', 'web', {
      metadata: { name: 'web', annotations: { 'cli-utils.sigs.k8s.io/on-remove': 'keep' } },
    }),
    controller({ name: 'billing' }),
    connection(),
  );
  const [post, ordinary] = await Promise.all([
    cli(['post-render'], { stdin }),
    cli(['render', '-', '--offline'], { stdin }),
  ]);
  expect(kept(post.stdout).sort()).toEqual(
    ['ConfigMap', 'Connection', 'Deployment', 'Secret', 'WorkerDeployment', ...FOR_CLEANING].sort(),
  );
  expect(kept(ordinary.stdout)).toEqual([]);
  expect(post.stdout.replace(/^ +helm.sh\/resource-policy: keep\n/gm, '')).toBe(ordinary.stdout);
});

test.concurrent('an error names Helm 3’s template and reaches the log, and nothing is printed', async () => {
  const log = join(tempDir(), 'log');
  const stdin = `---\n# Source: shop/templates/temporal.yaml\n${stream(sync(), deployment())}`;
  const { code, stdout, stderr } = await cli(['post-render', '--log', log], { stdin });
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toMatch(/shop\/templates\/temporal\.yaml.*spec\.engine.*Set engine: plain/s);
  expect(readFileSync(log, 'utf8')).toBe(stderr);
});

test.concurrent('warnings reach the log, and a log that cannot be written fails nothing', async () => {
  const log = join(tempDir(), 'log');
  const stdin = stream(sync({ engine: 'plain', teardown: true }), deployment());
  const [good, bad] = await Promise.all(
    [log, join(log, 'no/log')].map((file) => cli(['post-render', '--log', file], { stdin })),
  );
  expect(readFileSync(log, 'utf8')).toContain('spec.teardown');
  expect(bad).toEqual({ code: 0, stdout: good.stdout, stderr: expect.stringContaining('--log') });
});

test.concurrent.each([
  [[], '', 'no TemporalSync'],
  [[], stream(deployment()), 'no TemporalSync'],
  [[], stream(sync({ engine: 'plain' }, { namespace: undefined }), deployment()), 'metadata.namespace'],
  [[], '---\n# Source: shop/templates/account.yaml\napiVersion: v1\nkind: ServiceAccount\n', 'templates/account.yaml'],
  [['--namespace', 'Shop'], stream(plain, deployment()), '--namespace'],
])('bad input %# is refused', async (flags, stdin, message) => {
  const outcome = await cli(['post-render', ...flags], { stdin });
  expect(outcome).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining(message) });
});

test('the plugin has the package’s version', () => {
  expect(parse(readFileSync(join(PLUGIN, 'plugin.yaml'), 'utf8')).version).toBe(version);
});

describe.skipIf(await noHelm4())('as Helm 4’s plugin', () => {
  async function template(chart, ...flags) {
    const log = join(tempDir({ log: '' }), 'log');
    const post = ['--post-renderer=temporal-gitops', `--post-renderer-args=--log=${log}`];
    const outcome = await run('helm', ['template', 'shop', chart, '-n', 'shop', ...post, ...flags], {
      env: await withPlugin(),
    });
    return { ...outcome, log: readFileSync(log, 'utf8') };
  }
  const names = (text) =>
    readStream(text)
      .map(({ kind, name }) => `${kind}/${name}`)
      .sort();

  test.concurrent('the example has the names and build IDs that render gives it', async () => {
    const { stdout } = await template(CHART);
    expect(names(stdout)).toEqual(names((await cli(['render', CHART, '--namespace', 'shop', '--offline'])).stdout));
    expect(stdout).not.toMatch(/kind: TemporalSync|postrender-filename/);
  });

  test.concurrent('an error names its template', async () => {
    const { code, log } = await template(CHART, '--set=temporalGitops.sunset.kepe=1');
    expect({ code, log }).toEqual({ code: 1, log: expect.stringMatching(/shop\/templates\/temporal\.yaml.*"keep"/s) });
  });

  test.concurrent('so does that of a resource which cannot be read', async () => {
    const chart = tempDir({ ...filesIn(CHART), 'templates/account.yaml': 'apiVersion: v1\nkind: ServiceAccount\n' });
    expect((await template(chart)).log).toMatch(/shop\/templates\/account\.yaml.*metadata\.name/s);
  });

  test.concurrent('hooks stay hooks, and no version depends on one', async () => {
    const asHook = (manifest) => ({
      ...manifest,
      metadata: { ...manifest.metadata, annotations: { 'helm.sh/hook': 'pre-install', 'helm.sh/hook-weight': '1' } },
    });
    const container = { envFrom: [{ configMapRef: { name: 'settings' } }, { secretRef: { name: 'key' } }] };
    const pod = { spec: { containers: [{ name: 'migrate', image: 'migrate', ...container }] } };
    const chart = tempDir({
      'Chart.yaml': filesIn(CHART)['Chart.yaml'],
      'templates/a.yaml': stream(plain, deployment({ container }), object('v1', 'Secret', 'key')),
      'templates/z.yaml': stream(
        asHook(configMap('settings', { a: '1' })),
        asHook(object('v1', 'Secret', 'key')),
        asHook(object('v1', 'Pod', 'migrate', pod)),
      ),
    });
    const [all, ordinary] = await Promise.all([template(chart), template(chart, '--no-hooks')]);
    const hooks = readStream(all.stdout).filter(({ annotations }) => 'helm.sh/hook' in annotations);
    expect(hooks.map(({ name }) => name).sort()).toEqual(['key', 'migrate', 'settings']);
    expect(kept(ordinary.stdout).sort()).toEqual(['ConfigMap', 'Deployment', 'Secret', ...FOR_CLEANING].sort());
  });
});
