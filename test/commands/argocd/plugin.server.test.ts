import { chmodSync, symlinkSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { cli, tempDir } from '../../support/cli.js';
import { missing } from '../../support/programs.js';
import { startProxy } from '../../support/proxy.js';
import { startTemporal } from '../../support/temporal.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

const PLAN = 'temporal-gitops.dev/plan';
const CONFIG_MAP = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n';
const CHART = 'apiVersion: v2\nname: shop\nversion: 1.0.0\n';

const sync = (address, temporalNamespace, workers = ['orders']) => `apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSync
metadata:
  name: shop
spec:
  image: example.com/temporal-gitops:1
  connections:
    default: {hostPort: "${address}"}
  defaults: {temporalNamespace: ${temporalNamespace}}
  workers:
${workers.map((worker) => `    ${worker}: {external: true}\n`).join('')}`;
const OFFLINE = sync(temporal.address, 'shop');

/** Runs a plugin command in apps/shop of a repository. */
async function plugin(command, files, { allow, parameters = null, env = {}, prepare } = {}) {
  const repository = `${tempDir(Object.fromEntries(Object.entries(files).map(([name, text]) => [`repo/apps/shop/${name}`, text])))}/repo`;
  prepare?.(repository);
  const operator = tempDir(allow ? { 'allow.yaml': JSON.stringify({ connections: allow }) } : {});
  const result = await cli(['argocd', command], {
    cwd: `${repository}/apps/shop`,
    env: {
      ARGOCD_APP_NAME: 'team_shop-eu',
      ARGOCD_APP_NAMESPACE: 'shop',
      ARGOCD_APP_PROJECT_NAME: 'retail',
      ARGOCD_APP_SOURCE_PATH: './apps/shop/',
      ARGOCD_APP_PARAMETERS: typeof parameters === 'string' ? parameters : JSON.stringify(parameters),
      TEMPORAL_GITOPS_PLUGIN_CONFIG: `${operator}/allow.yaml`,
      ...env,
    },
  });
  const objects = parseAllDocuments(result.stdout).map((document) => document.toJS());
  const hook = objects.find((object) => object.metadata?.annotations?.[PLAN]);
  const plan = hook?.metadata.annotations[PLAN];
  if (hook) delete hook.metadata.annotations[PLAN];
  return { ...result, objects, hook, plan };
}

const grant = (hostPort, more = {}) => ({ hostPort, projects: ['ret*'], temporalNamespaces: ['*'], ...more });

async function proxied(finished, options) {
  const proxy = await startProxy(temporal.address, options);
  finished(() => proxy.stop());
  return proxy;
}

describe.concurrent('the live plan', () => {
  test('is on the sync hook alone, and nothing else depends on Temporal', async ({ onTestFinished }) => {
    const ns = await temporal.namespace();
    await ns.history('shop/orders', ['v1', 'v2']);
    const proxy = await proxied(onTestFinished);
    const files = { 'sync.yaml': sync(proxy.address, ns.name), 'settings.yaml': CONFIG_MAP };
    const allow = [grant(proxy.address)];

    const live = await plugin('generate', files, { allow });
    expect(live.code, live.stderr).toBe(0);
    expect(live.hook.metadata).toMatchObject({ name: 'shop-temporal-sync', namespace: 'shop' });
    expect(live.plan).toMatch(/v1 +Drained/);
    expect(live.objects.map(({ kind }) => kind)).not.toContain('TemporalSync');
    expect(proxy.writes()).toEqual([]);

    proxy.inject({ on: /./, fault: 'hang', times: Infinity });
    const hung = await plugin('generate', files, { allow });
    expect(hung.code, hung.stderr).toBe(0);
    expect(hung.plan).toContain('Failed');
    expect(hung.objects).toEqual(live.objects);
    expect((await plugin('generate', files)).objects).toEqual(live.objects);
  });

  test('is given up on when nothing listens', async () => {
    const proxy = await startProxy(temporal.address);
    await proxy.stop();
    const { code, plan } = await plugin(
      'generate',
      { 'sync.yaml': sync(proxy.address, 'shop') },
      { allow: [grant(proxy.address)] },
    );
    expect(code).toBe(0);
    expect(plan).toContain(proxy.address);
    expect(plan).toContain('Failed');
  });

  test.for([
    ['no allow file', undefined, 'grants this project no connection'],
    ['another project', { projects: ['bank'] }, 'grants this project no connection'],
    ['another Temporal namespace', { temporalNamespaces: ['bank'] }, 'does not grant namespace shop'],
    ['another address', { hostPort: temporal.address }, 'does not grant namespace shop'],
    ['a mistake in the allow file', { project: 'x' }, "The sidecar's log says why"],
  ])('dials nothing with %s', async ([, entry, message], { onTestFinished }) => {
    const proxy = await proxied(onTestFinished);
    const options = { allow: entry && [grant(proxy.address, entry)], env: { TEMPORAL_ADDRESS: proxy.address } };
    const { code, plan, stderr } = await plugin('generate', { 'sync.yaml': sync(proxy.address, 'shop') }, options);
    expect(code, stderr).toBe(0);
    expect(plan.replace(/\s+/g, ' ')).toContain(message);
    expect(proxy.calls).toEqual([]);
    if (entry?.project) expect(stderr).toMatch(/allow\.yaml: connections\[0\]: .*"project"/);
  });

  test("uses the granted profile's key, and never prints it", async ({ onTestFinished }) => {
    const ns = await temporal.namespace();
    await ns.register('shop/orders', 'v1');
    const proxy = await proxied(onTestFinished, { tls: 'tls', apiKey: 'hunter2' });
    const toml = `[profile.reader]\naddress = "${proxy.address}"\napi_key = "hunter2"\n[profile.reader.tls]\nserver_name = "localhost"\nserver_ca_cert_path = "${proxy.certs.ca.path}"\n`;
    const env = { TEMPORAL_CONFIG_FILE: `${tempDir({ 'temporal.toml': toml })}/temporal.toml` };
    const allow = [grant(proxy.address, { profile: 'reader' })];
    const { plan, stdout, stderr } = await plugin(
      'generate',
      { 'sync.yaml': sync(proxy.address, ns.name) },
      { allow, env },
    );
    expect(plan).toMatch(/v1 +Inactive/);
    expect(stdout + stderr).not.toContain('hunter2');
  });

  test('is cut to fit', async () => {
    const ns = await temporal.namespace();
    const workers = Array.from({ length: 300 }, (_, index) => `worker-with-quite-a-long-name-${index}`);
    const { plan } = await plugin(
      'generate',
      { 'sync.yaml': sync(ns.address, ns.name, workers) },
      { allow: [grant(ns.address)] },
    );
    expect(plan).toContain('Cut short');
    expect(Buffer.byteLength(plan)).toBeLessThanOrEqual(32 * 1024);
  });
});

describe.concurrent('generate', () => {
  test.skipIf(missing('helm'))('takes Helm parameters, with values from elsewhere in the repository', async () => {
    const files = {
      'Chart.yaml': CHART,
      'templates/sync.yaml': OFFLINE,
      'templates/settings.yaml': `${CONFIG_MAP}data: {all: "{{ .Release.Name }} {{ .Release.Namespace }} {{ .Values.a }} {{ .Values.b }} {{ .Values.c }}"}`,
      '../../env/prod.yaml': 'a: file',
    };
    const parameters = [
      { name: 'values', array: ['../../env/prod.yaml'] },
      { name: 'set', map: { b: 'map' } },
      { name: 'set', string: 'c=string' },
      { name: 'release-name', string: '' },
    ];
    const { objects, stderr } = await plugin('generate', files, { parameters, env: { KUBE_VERSION: '1.31+' } });
    expect(objects.find(({ metadata }) => metadata.name === 'settings')?.data, stderr).toEqual({
      all: 'shop-eu shop file map string',
    });
  });

  test.skipIf(missing('kustomize'))('takes kustomize parameters, and applies no local-config object', async () => {
    const files = {
      'kustomization.yaml': 'resources: [../../base]',
      '../../base/kustomization.yaml': 'resources: [sync.yaml, local.yaml]',
      '../../base/sync.yaml': OFFLINE,
      '../../base/local.yaml': `${CONFIG_MAP}  annotations: {config.kubernetes.io/local-config: "true"}`,
    };
    const parameters = [
      { name: 'name-suffix', string: '-pr-1' },
      { name: 'image', array: ['example.com/temporal-gitops:2'] },
    ];
    const { hook, stdout, stderr } = await plugin('generate', files, { parameters });
    expect(hook?.metadata.name, stderr).toBe('shop-pr-1-temporal-sync');
    expect(hook.spec.template.spec.containers[0].image).toBe('example.com/temporal-gitops:2');
    expect(stdout).not.toContain('settings');
  });

  test.each([
    ['helm', { 'Chart.yaml': CHART }],
    ['kustomize', { 'kustomization.yaml': 'resources: []' }],
  ])("hides the sidecar's environment from %s", async (program, files) => {
    const bin = tempDir({ [program]: '#!/bin/sh\nexport -p >&2\nexit 1\n' });
    chmodSync(`${bin}/${program}`, 0o755);
    const { stderr } = await plugin('generate', files, { env: { PATH: bin, TEMPORAL_API_KEY: 'hunter2' } });
    expect(stderr).toContain('no-programs');
    expect(stderr).not.toMatch(/hunter2|ARGOCD_/);
  });

  const linkOut = (repository) => symlinkSync(tempDir({ 'a.yaml': CONFIG_MAP }), `${repository}/apps/shop/more`);

  test.each([
    [{ parameters: '{' }, 'is not a JSON list'],
    [{ parameters: [{ name: 'confineTo', string: '/' }] }, '"confineTo": is not known'],
    [{ parameters: [{ name: 'namespace', array: ['a', 'b'] }] }, 'takes one value'],
    [{ parameters: [{ name: 'values', array: ['a.yaml'] }] }, 'is for a Helm chart'],
    [{ prepare: linkOut }, 'apps/shop/more: leads outside the repository'],
    [{ prepare: linkOut, env: { ARGOCD_APP_SOURCE_PATH: '../..' } }, 'leads outside the repository'],
  ])('prints nothing and fails for %j', async (options, message) => {
    const { code, stdout, stderr } = await plugin('generate', { 'sync.yaml': OFFLINE }, options);
    expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
    expect(stderr).toContain(message);
  });
});

test.concurrent.each([
  ['a directory', { 'deep/sync.yml': OFFLINE }, true],
  ['a broken package', { 'a.yaml': Buffer.from([0xc3, 0x28]), 'sync.yaml': `${OFFLINE}\t[` }, true],
  [
    "an overlay's base",
    {
      'kustomization.yaml': 'resources: [../base]',
      '../base/kustomization.yaml': 'resources: [s.yaml]',
      '../base/s.yaml': OFFLINE,
    },
    true,
  ],
  [
    'a local subchart',
    { 'Chart.yaml': `${CHART}dependencies: [{repository: "file://../lib"}]`, '../lib/templates/_s.tpl': OFFLINE },
    true,
  ],
  ['a file that the kustomization leaves out', { 'kustomization.yaml': 'resources: []', 'sync.yaml': OFFLINE }, false],
  ['mere mentions', { 'a.yaml': `# kind: TemporalSync\n${CONFIG_MAP}`, 'README.md': OFFLINE }, false],
])('discover: %s', async (_, files, matches) => {
  expect(await plugin('discover', files)).toMatchObject({ code: 0, stdout: matches ? 'TemporalSync\n' : '' });
});

test.concurrent.each([
  [
    'Chart.yaml',
    {
      namespace: 'string',
      values: 'array',
      'values-object': 'string',
      'ignore-missing-value-files': 'string',
      set: 'array',
      'release-name': 'string',
    },
  ],
  ['kustomization.yaml', { namespace: 'string', image: 'array', 'name-suffix': 'string' }],
  ['sync.yaml', { namespace: 'string' }],
])('parameters beside %s', async (file, expected) => {
  const { stdout } = await plugin('parameters', { [file]: '' });
  expect(Object.fromEntries(JSON.parse(stdout).map(({ name, collectionType }) => [name, collectionType]))).toEqual(
    expected,
  );
});
