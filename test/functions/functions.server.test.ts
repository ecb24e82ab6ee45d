import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { readResourceList, toYaml } from '../../src/manifests/krm/index.js';
import { decodeKept } from '../../src/stored/kept.js';
import { configMap, deployment, external, object, sync, usesConfig } from '../manifests/package/package.js';
import { cli, run, tempDir } from '../support/cli.js';
import { root } from '../support/paths.js';
import { missing } from '../support/programs.js';
import { startProxy } from '../support/proxy.js';
import { startTemporal } from '../support/temporal.js';
import { IMAGE, noContainers, withDocker } from './container.js';
import { applied, filesIn, KPT, KUSTOMIZE, kptfile } from './package.js';

const temporal = await startTemporal();
const shop = await temporal.namespace('shop');
await shop.history('shop/orders', ['v1', 'v2']);
await shop.waitUnpolled('shop/orders');
const proxy = await startProxy(temporal.address);
afterAll(async () => {
  await proxy.stop();
  await temporal.stop();
});

const CLOSED = '127.0.0.1:1';
const sunset = { scaledownDelay: '0s', deleteDelay: '0s', keep: 0 };
const pruning = external({ buildId: undefined, sunset });
const example = (name, file) => readFileSync(join(root, 'functions', name, 'example', file), 'utf8');

/** The Kptfile in the docs that runs its functions in this way. */
const documented = (way) =>
  readFileSync(join(root, 'docs/kpt.md'), 'utf8')
    .match(/(?<=```yaml\n)apiVersion: kpt.*?(?=```)/gs)
    .find((text) => text.includes(way));

async function fn(args, items, { address = temporal.address, ...more } = {}) {
  const stdin = toYaml({ apiVersion: 'config.kubernetes.io/v1', kind: 'ResourceList', items, ...more });
  const result = await cli(['fn', ...args], { stdin, env: { TEMPORAL_ADDRESS: address } });
  return { ...result, ...readResourceList(result.stdout) };
}

test.concurrent('check-plan gives the live plan after earlier results, and writes nothing', async () => {
  const earlier = { message: 'earlier', severity: 'info' };
  const { code, results, items, stderr } = await fn(['check-plan'], [pruning], {
    address: proxy.address,
    results: [earlier],
  });
  expect({ code, items: items.map(({ value }) => value) }).toEqual({ code: 0, items: [pruning] });
  expect(results[0]).toEqual(earlier);
  expect(results.map(({ tags }) => tags)).toContainEqual(
    expect.objectContaining({ reason: 'delete-drained', buildId: 'v1' }),
  );
  expect(stderr).toContain('v1');
  expect(proxy.writes()).toEqual([]);
});

test.concurrent('a mistyped Temporal namespace fails check-plan, and only warns in render', async () => {
  const items = [external({ temporalNamespace: 'shpo' })];
  const [check, render] = await Promise.all([fn(['check-plan'], items), fn(['render'], items)]);
  const severity = ({ results }) => results.find(({ tags }) => tags?.reason === 'unknown-namespace').severity;
  expect([check.code, severity(check), render.code, severity(render)]).toEqual([1, 'error', 0, 'warning']);
});

test.concurrent('with Temporal down check-plan fails, and both renders emit what they would anyway', async () => {
  const down = { address: CLOSED };
  const directory = tempDir({ 'sync.yaml': toYaml(pruning) });
  const [check, render, offline, path, live] = await Promise.all([
    fn(['check-plan'], [pruning], down),
    fn(['render'], [pruning], down),
    fn(['render'], [pruning], { ...down, functionConfig: configMap('function-input', { offline: 'true' }) }),
    cli(['render', directory], { env: { TEMPORAL_ADDRESS: CLOSED } }),
    cli(['render', directory], { env: { TEMPORAL_ADDRESS: temporal.address } }),
  ]);
  expect([check.code, render.code, offline.code, path.code]).toEqual([1, 0, 0, 0]);
  expect(render.items.map(({ text }) => text)).toEqual(offline.items.map(({ text }) => text));
  expect([offline.results, offline.stderr]).toEqual([[], '']);
  expect(path.stdout).toBe(live.stdout);
  expect(path.stderr).toMatch(/warning: The live plan has errors/);
});

test.concurrent('bad input exits 1, with results and the items as they came', async () => {
  const bad = external({ sunset: { kepe: 1 } });
  const { code, results, items, stderr } = await fn(['emit-hooks'], [bad]);
  expect({ code, items: items.map(({ value }) => value) }).toEqual({ code: 1, items: [bad] });
  expect(results).toMatchObject([{ severity: 'error', field: { path: 'spec.workers.orders.sunset.kepe' } }]);
  expect(stderr).toContain('Did you mean "keep"?');
});

test.concurrent.each(['', 'kind: ResourceList\nitems: []\n', '{'])('input %j never exits 0', async (stdin) => {
  expect(await cli(['fn', 'version-workers'], { stdin })).toMatchObject({ code: 1, stdout: '' });
});

describe.skipIf(missing('kpt'))('kpt', () => {
  const env = { TEMPORAL_ADDRESS: temporal.address };

  test.concurrent('the repository renders, with the live plan', async () => {
    const { code, stdout, stderr } = await run('kpt', [...KPT, '-o', 'unwrap'], { cwd: root, env });
    expect(code).toBe(0);
    expect(stderr).toContain('(delete-drained)');
    expect(applied(stdout)).toEqual(applied((await cli(['render', root, '--offline'])).stdout));
  });

  test.concurrent.each([
    ['version-workers', /kind: Deployment\nmetadata:\n {2}name: orders-v1-/],
    ['emit-hooks', /kind: CronJob/],
    ['check-plan', /\(delete-drained\)/],
  ])('the example of %s runs', async (name, pattern) => {
    const cwd = join(root, 'functions', name, 'example');
    const args = ['fn', 'eval', '--truncate-output=false', '-o', 'unwrap', '--exec', `temporal-gitops fn ${name}`];
    const { code, stdout, stderr } = await run('kpt', args, { cwd, env });
    expect(code).toBe(0);
    expect(stdout + stderr).toMatch(pattern);
  });

  test.concurrent('the pipeline in the docs runs, and a failure leaves the files alone', async () => {
    const files = { Kptfile: documented('exec:'), 'temporal.yaml': example('check-plan', 'temporal.yaml') };
    const [good, bad] = [tempDir(files), tempDir(files)];
    expect(await run('kpt', KPT, { cwd: good, env })).toMatchObject({ code: 0 });
    expect(await run('kpt', KPT, { cwd: bad, env: { TEMPORAL_ADDRESS: CLOSED } })).toMatchObject({ code: 1 });
    expect(filesIn(bad)).toEqual(files);
  });
});

describe.skipIf(noContainers())('kpt, with the function in a container', () => {
  const env = { ...withDocker(), TEMPORAL_ADDRESS: temporal.address };
  const kpt = (cwd, verb, ...args) => run('kpt', ['fn', verb, '--truncate-output=false', ...args], { cwd, env });
  const at = (hostPort) => toYaml({ ...pruning, spec: { ...pruning.spec, connections: { default: { hostPort } } } });

  test.concurrent('the pipeline in the docs renders with no network, and again changes nothing', async () => {
    const files = { 'sync.yaml': at(CLOSED), 'billing.yaml': toYaml(deployment({ name: 'billing' })) };
    const cwd = tempDir({ ...files, Kptfile: documented('image:') });
    expect(await kpt(cwd, 'render')).toMatchObject({ code: 0, stderr: expect.not.stringContaining('warning') });
    const first = filesIn(cwd);
    const expected = await cli(['render', tempDir(files), '--offline']);
    expect(applied(Object.values(first).join('---\n'))).toEqual(applied(expected.stdout));
    expect(await kpt(cwd, 'render')).toMatchObject({ code: 0 });
    expect(filesIn(cwd)).toEqual(first);
  });

  test.concurrent('with no config it renders, and has the live plan only with a network', async () => {
    const cwd = tempDir({ 'sync.yaml': at(temporal.address), Kptfile: kptfile({ mutators: [{ image: IMAGE }] }) });
    const cutOff = await kpt(cwd, 'render', '-o', 'unwrap');
    const connected = await kpt(cwd, 'render', '-o', 'unwrap', '--allow-network');
    expect(cutOff).toMatchObject({
      code: 0,
      stdout: connected.stdout,
      stderr: expect.stringContaining('--allow-network'),
    });
    expect(connected.stdout).toContain('kind: CronJob');
    expect(connected.stderr).toContain('(delete-drained)');
    expect(connected.stderr).not.toContain('no network');
  });

  test.concurrent('eval checks the plan at the address in the variable that it is given', async () => {
    const flags = ['--image', IMAGE, '--network', '--env', 'TEMPORAL_ADDRESS', '-o', 'unwrap'];
    const { code, stdout, stderr } = await kpt(
      tempDir({ 'sync.yaml': at(CLOSED) }),
      'eval',
      ...flags,
      '--',
      'function=check-plan',
    );
    expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining('(delete-drained)') });
    expect(stdout).not.toContain('kind: CronJob');
  });
});

describe.skipIf(missing('kustomize'))('kustomize', () => {
  test.concurrent('the example of render runs, with the plan on standard error', async () => {
    const cwd = join(root, 'functions/render/example');
    const { code, stdout, stderr } = await run('kustomize', KUSTOMIZE, {
      cwd,
      env: { TEMPORAL_ADDRESS: temporal.address },
    });
    expect(code).toBe(0);
    expect(stderr).toContain('shop/orders');
    expect(Object.keys(applied(stdout))).toContain('batch/CronJob/shop/shop-temporal-sweep');
  });

  test.concurrent('the example leaves its TemporalSync in the output only if the function is skipped', async () => {
    const options = { cwd: join(root, 'functions/render/example'), env: { TEMPORAL_ADDRESS: temporal.address } };
    const [whole, skipped] = await Promise.all(
      [KUSTOMIZE, KUSTOMIZE.filter((flag) => flag !== '--enable-exec')].map((args) => run('kustomize', args, options)),
    );
    expect(whole).toMatchObject({ code: 0, stdout: expect.not.stringContaining('kind: TemporalSync') });
    expect(skipped.stdout).toContain('kind: TemporalSync');
  });

  test.concurrent('a prefix, a namespace and generators reach the copies and the Jobs', async () => {
    const connections = { default: { hostPort: CLOSED, apiKeySecretRef: { name: 'key', key: 'k' } } };
    const annotations = {
      'config.kubernetes.io/function': 'exec: {path: temporal-gitops, args: [fn, render, --offline]}',
    };
    const scaler = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'orders', {
      spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'orders' }, maxReplicas: 2 },
    });
    async function build(value) {
      const cwd = tempDir({
        'sync.yaml': toYaml(sync({ connections }, { namespace: undefined, annotations })),
        'app.yaml': [deployment({ container: usesConfig('config') }), scaler, object('v1', 'ServiceAccount', 'config')]
          .map((one) => toYaml(one))
          .join('---\n'),
        'kustomization.yaml': toYaml({
          namespace: 'pr-1',
          namePrefix: 'pre-',
          resources: ['app.yaml'],
          configMapGenerator: [
            { name: 'config', literals: [`a=${value}`] },
            { name: 'key', literals: ['b=<é>', 'a=a&b', 'Z=z'] },
            { name: 'empty' },
          ],
          secretGenerator: [{ name: 'key', literals: [`k=${value}`] }],
          transformers: ['sync.yaml'],
        }),
      });
      const { code, stdout, stderr } = await run('kustomize', KUSTOMIZE, { cwd });
      expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
      return (kind) => Object.values(applied(stdout)).filter((resource) => resource.kind === kind);
    }
    const [one, two] = await Promise.all([build('1'), build('2')]);
    const [{ metadata, spec }, ...others] = one('Deployment');
    const [container] = spec.template.spec.containers;
    const secret = one('Secret')[0].metadata.name;
    expect(others).toEqual([]);
    expect(metadata).toMatchObject({ namespace: 'pr-1', name: expect.stringMatching(/^pre-orders-v1-/) });
    expect(two('Deployment')[0].metadata.name).not.toBe(metadata.name);
    expect(one('HorizontalPodAutoscaler').map((found) => found.spec.scaleTargetRef.name)).toEqual([metadata.name]);
    const generated = ({ metadata }) => /^pre-(key|empty)-/.test(metadata.name);
    expect(
      one('ConfigMap')
        .filter((found) => !generated(found))
        .map((found) => found.metadata.name),
    ).toEqual([
      container.envFrom[0].configMapRef.name,
      ...Array(2).fill(expect.stringMatching(/^shop-temporal-cleanup-/)),
      'shop-temporal-intent',
    ]);
    expect(container.env.at(-1).valueFrom.secretKeyRef.name).toBe(secret);
    expect(one('Job')[0].spec.template.spec.volumes[0].secret.secretName).toBe(secret);

    const KEPT = 'temporal-gitops.dev/kept-objects';
    const recordOf = (built, kind) => built('Role').find(({ metadata }) => metadata.annotations[KEPT]?.includes(kind));
    const listed = ({ metadata, rules }) => decodeKept(metadata.annotations[KEPT], rules);
    const recorded = one('Role')
      .filter(({ metadata }) => metadata.annotations[KEPT])
      .flatMap(listed);
    expect(recorded.flatMap(({ kind, name, isGranted }) => (isGranted ? `${kind} ${name}` : [])).sort()).toEqual(
      [...one('ConfigMap'), ...one('Secret'), ...one('ServiceAccount')]
        .filter((found) => generated(found) || found.metadata.name === 'pre-config')
        .map(({ kind, metadata }) => `${kind} ${metadata.name}`)
        .sort(),
    );
    expect(recordOf(two, 'Secret').metadata.name).not.toBe(recordOf(one, 'Secret').metadata.name);
    // kustomize would take the account's name in the Role for the ConfigMap's.
    expect(listed(recordOf(one, 'ServiceAccount'))).toContainEqual(
      expect.objectContaining({ name: 'pre-config', isGranted: true }),
    );
  });
});
