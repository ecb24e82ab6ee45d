import { readdirSync, readFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { withResource } from '../../../src/commands/init/kustomization.js';
import { violations } from '../../report/schema.js';
import { cli, tempDir, writeFiles } from '../../support/cli.js';
import { startTemporal } from '../../support/temporal.js';
import { controllerConnection, controllerWorker, deployment, object, stream, sync } from '../diff/packages.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());
const ns = await temporal.namespace();
await ns.history('shop/orders', ['v1']);

const env = (variables) => Object.entries(variables).map(([name, value]) => ({ name, value }));
const known = env({ TEMPORAL_ADDRESS: ns.address, TEMPORAL_NAMESPACE: ns.name });
const controller = stream(controllerWorker('orders', 'orders:v1', ns.name), controllerConnection(ns.address));
const plain = stream(deployment('orders', 'orders:v1', { env: known }), deployment('web', 'web:v1'));

async function init(files, ...flags) {
  const cwd = tempDir(Object.fromEntries(Object.entries(files).map(([name, text]) => [`My Shop/${name}`, text])));
  const read = (name = 'temporal-sync.yaml') => readFileSync(`${cwd}/My Shop/${name}`, 'utf8');
  return { cwd, read, ...(await cli(['init', 'My Shop', ...flags], { cwd })) };
}

test.concurrent.each(
  Object.entries({
    'controller resources': { 'all.yaml': controller },
    'plain Deployments': { 'all.yaml': plain },
    'an annotated Deployment': {
      'all.yaml': stream(deployment('orders', 'orders:v2', { env: known, worker: 'orders' })),
    },
    'settings in a ConfigMap': {
      'all.yaml': stream(
        object('ConfigMap', 'temporal', { data: { TEMPORAL_HOST_PORT: ns.address, TEMPORAL_NAMESPACE: ns.name } }),
        deployment('orders', 'orders:v1', {
          env: ['TEMPORAL_HOST_PORT', 'TEMPORAL_NAMESPACE'].map((key) => ({
            name: key,
            valueFrom: { configMapKeyRef: { name: 'temporal', key } },
          })),
        }),
      ),
    },
    'a kpt package': {
      'all.yaml': controller,
      Kptfile: 'apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: shop}\n',
    },
    'a kustomization': { 'all.yaml': controller, 'kustomization.yaml': 'resources:\n  - all.yaml # ours\n' },
    'a chart': { 'templates/all.yaml': plain, 'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n' },
  }),
)('what it writes for %s renders and plans with no edit', async (_, files) => {
  const { cwd, code, stdout, stderr } = await init(files);
  expect(code, stderr).toBe(0);
  expect(stdout).toContain("Now see what it would do:\n  temporal-gitops plan 'My Shop'\n");
  const sidecar = { ARGOCD_APP_NAME: 'shop', ARGOCD_APP_NAMESPACE: 'shop', TEMPORAL_GITOPS_IMAGE: 'tg:1' };
  expect(await cli(['argocd', 'generate'], { cwd: `${cwd}/My Shop`, env: sidecar })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('my-shop-temporal-sweep'),
  });
  const plan = await cli(['plan', 'My Shop', '-o', 'json'], { cwd });
  expect(plan.code, plan.stderr + plan.stdout).toBe(0);
  expect(JSON.parse(plan.stdout)).toMatchObject({ dryRun: true, workers: [{ key: 'orders', current: 'v1' }] });
});

test.concurrent('an empty package gets one that renders', async () => {
  const { cwd, read } = await init(
    {},
    '--namespace',
    'shop',
    '--address',
    ns.address,
    '--job-image',
    'example.com/tg:1',
  );
  expect(parse(read()).spec).toEqual({
    image: 'example.com/tg:1',
    dryRun: true,
    jobs: { role: 'minimal' },
    connections: { default: { hostPort: ns.address } },
  });
  expect(violations('temporalsync_v1alpha1.json', parse(read()))).toEqual([]);
  expect((await cli(['plan', 'My Shop'], { cwd })).code).toBe(0);
});

test.concurrent('a directory that every project has does not name the package alone', async () => {
  const cwd = tempDir({ 'orders/k8s/overlays/prod/all.yaml': plain });
  await cli(['init', 'orders/k8s/overlays/prod'], { cwd });
  const written = parse(readFileSync(`${cwd}/orders/k8s/overlays/prod/temporal-sync.yaml`, 'utf8'));
  expect(written.metadata.name).toBe('orders-prod');
});

test.concurrent('says what to fill in, and nothing runs until it is', async () => {
  const { cwd, read, stdout } = await init({
    'all.yaml': stream(deployment('orders', 'orders:v2', { worker: 'orders' })),
  });
  expect(stdout).toContain('dryRun holds back only the Jobs');
  expect(stdout.replace(/\s+/g, ' ')).toContain('a quiet worker’s rollout waits, and warns');
  const { rollout } = parse(read()).spec.workers.orders;
  expect([rollout.strategy, rollout.analysis]).toEqual(['Progressive', { minSamples: 20 }]);
  const lineOf = (field) =>
    read()
      .split('\n')
      .findIndex((line) => line.includes(field)) + 1;
  const before = await cli(['render', 'My Shop', '--offline'], { cwd });
  expect(before.code).toBe(1);
  for (const field of ['hostPort', 'temporalNamespace']) {
    expect(stdout).toContain(`temporal-sync.yaml:${lineOf(field)}: fill in ${field}`);
    expect(before.stderr).toContain(`temporal-sync.yaml:${lineOf(field)}: `);
  }
  writeFiles(cwd, { 'My Shop/temporal-sync.yaml': read().replace('""', ns.address).replace('""', ns.name) });
  expect((await cli(['plan', 'My Shop'], { cwd })).code).toBe(0);
});

test.concurrent('gives each server a connection, keeps numbers text, and copies no key', async () => {
  const fromSecret = { name: 'TEMPORAL_API_KEY', valueFrom: { secretKeyRef: { name: 'cloud', key: 'apikey' } } };
  const { read } = await init({
    'all.yaml': stream(
      deployment('a', 'a:1', {
        env: [...env({ TEMPORAL_ADDRESS: '127.0.0.1:1', TEMPORAL_NAMESPACE: '0123' }), fromSecret],
      }),
      deployment('b', 'b:1', {
        env: env({ TEMPORAL_ADDRESS: '127.0.0.1:2', TEMPORAL_NAMESPACE: 'no', TEMPORAL_API_KEY: 'hunter2' }),
      }),
    ),
  });
  expect(parse(read(), { version: '1.1' }).spec).toMatchObject({
    connections: {
      default: { apiKeySecretRef: { name: 'cloud', key: 'apikey' } },
      'server-2': { hostPort: '127.0.0.1:2' },
    },
    workers: {
      a: { connection: 'default', temporalNamespace: '0123' },
      b: { connection: 'server-2', temporalNamespace: 'no' },
    },
  });
  expect(read()).not.toContain('hunter2');
});

test.concurrent.each([
  [{ 'other.yaml': stream(sync()) }, [], 'is here already'],
  [{ 'temporal-sync.yaml': '# mine\n' }, [], 'exists, so nothing was written'],
  [{ 'all.yaml': 'kind: [\napiVersion: v1\n' }, [], 'all.yaml'],
  [{ 'all.yaml': plain }, ['--address', 'https://temporal'], '--address: is not a host and a port'],
])('writes nothing when it must not (%#)', async (files, flags, error) => {
  const { cwd, read, code, stderr } = await init(files, ...flags);
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(error) });
  expect(Object.fromEntries(readdirSync(`${cwd}/My Shop`).map((name) => [name, read(name)]))).toEqual(files);
});

test.each([
  ['resources:\n  # first\n  - a # why\n', 'resources:\n  # first\n  - new\n  - a # why\n'],
  ['resources:\r\n- a\r\n', 'resources:\r\n- new\r\n- a\r\n'],
  ['resources: [a]\n', 'resources: [new, a]\n'],
  ['resources: []\n', 'resources: [new]\n'],
  ['namespace: shop', 'namespace: shop\nresources:\n- new\n'],
  ['{"resources": null}', undefined],
])('adds to the kustomization %j', (text, edited) => expect(withResource(text, 'new')).toBe(edited));
