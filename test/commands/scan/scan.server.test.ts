// `scan`, `init --from-server` and `workflows`, which share one server because they only read it.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { sunsetFor } from '../../../src/kinds/worker/scan/intent.js';
import { readIntent } from '../../../src/manifests/package/read.js';
import { loadSource } from '../../../src/manifests/source/index.js';
import { violations } from '../../report/schema.js';
import { cli, tempDir } from '../../support/cli.js';
import { temporalSync } from '../../support/package.js';
import { startProxy } from '../../support/proxy.js';
import { startTemporal, waitUntil } from '../../support/temporal.js';
import { controllerConnection, controllerWorker, stream } from '../diff/packages.js';
import { failActivity, failTask } from './failures.js';

const DENIED = { code: 7, message: 'Request unauthorized.' };
const HOSTILE = 'a|b <img> @all \u001b[31m';
const AWKWARD = ['x/orders', 'y/orders', '{{ fail }}', '<no value>', '007', '注文', 'a #b', `${'long'.repeat(30)}`];

const temporal = await startTemporal();
afterAll(() => temporal.stop());
const [shop, odd, held] = await Promise.all(['shop', 'odd', 'held'].map((name) => temporal.namespace(name)));
const [, , , , , , runs] = await Promise.all([
  shop.history('shop/orders', ['v1', 'v2', 'v3', 'v4']).then(() => shop.startPinned('shop/orders', 'v2')),
  shop.history('shop/mail', ['v1']).then(() => shop.poll('shop/mail', 'v1')),
  shop.history('shop/down', ['v1']).then(() => shop.waitUnpolled('shop/down')),
  shop.history('shop/old', ['v1']).then(() => shop.setManager('shop/old', 'someone')),
  shop.service.updateNamespace({ namespace: 'shop', updateInfo: { data: { 'temporal-gitops.dev/owner': 'a/b' } } }),
  pLimit(3).map([...AWKWARD, HOSTILE, "it's"], (name, index) => odd.register(name, 'v1', { taskQueue: `q${index}` })),
  seedRuns(),
]);
await Promise.all([
  shop.startPinned('shop/down', 'v1'),
  shop.poll('shop/orders', 'v4'),
  shop.waitUnpolled('shop/orders', 'v1', 'v2', 'v3'),
  shop.waitUnpolled('shop/old'),
  ...[
    [shop, 4],
    [odd, AWKWARD.length + 2],
    [held, 1],
  ].map(([ns, all]) =>
    waitUntil(`the list of ${ns.name}`, async () => {
      return (await ns.service.listWorkerDeployments({ namespace: ns.name })).workerDeployments.length === all;
    }),
  ),
]);

/** v1 holds three runs, of which two fail; v2 holds more than are checked; v3 holds none; v4 is Current. */
async function seedRuns() {
  for (const build of ['v1', 'v2', 'v3']) await held.register('shop/orders', build);
  await held.history('shop/orders', ['v4']);
  await held.waitUnpolled('shop/orders', 'v1', 'v2');
  const task = await held.startPinned('shop/orders', 'v1', { workflowType: 'Ship' });
  await failTask(held, 'shop/orders', 'v1');
  const activity = await failActivity(held, 'shop/orders', 'v1', 'billing');
  const quiet = await held.startPinned('shop/orders', 'v1', { workflowType: HOSTILE });
  const oldest = await held.startPinned('shop/orders', 'v2', { workflowType: 'Rare' });
  const versioningOverride = { pinnedTo: { deploymentName: 'shop/orders', buildId: 'v2' } };
  for (let index = 0; index < 110; index++)
    await held.client.workflow.start('Common', {
      workflowId: `w${index}`,
      taskQueue: 'shop/orders',
      versioningOverride,
    });
  await waitUntil('every run to be counted', async () => {
    return (await held.client.workflow.count("TemporalWorkflowVersioningBehavior = 'Pinned'")).count === 114;
  });
  return { task, activity, quiet, oldest };
}

async function proxy(options?) {
  const started = await startProxy(temporal.address, options);
  onTestFinished(() => started.stop());
  return started;
}

async function json(schema, args, options?) {
  const { code, stdout, stderr } = await cli([...args, '-o', 'json'], options);
  expect(stdout, stderr).not.toBe('');
  const result = JSON.parse(stdout);
  expect(violations(schema, result)).toEqual([]);
  return { code, ...result };
}

const scan = (address, ...flags) => json('scan.json', ['scan', '--address', address, ...flags]);
const byName = (list, pick = (one) => one) => Object.fromEntries(list.map((one) => [one.name, pick(one)]));
const SHOP = ['--temporal-namespace', 'shop'];

describe('scan', () => {
  test('gives each deployment its state, and writes nothing', async () => {
    const { address, writes } = await proxy();
    const { code, outcome, namespaces } = await scan(address, '--delay', '0s', '--detailed-exitcode');
    expect({ code, outcome }).toEqual({ code: 2, outcome: 'findings' });
    expect(byName(namespaces, ({ mark }) => mark)).toEqual({ default: {}, held: {}, odd: {}, shop: { owner: 'a/b' } });
    const { deployments } = byName(namespaces).shop;
    expect(byName(deployments, ({ states, deletable }) => [states, deletable])).toEqual({
      'shop/orders': [['leaking', 'serving'], ['v1']],
      'shop/mail': [['serving'], []],
      'shop/down': [['current-unpolled'], []],
      'shop/old': [['abandoned'], []],
    });
    expect(byName(deployments)['shop/orders'].message).toBe('Pruning would delete v1. 1 workflow is pinned to v2.');
    expect(writes()).toEqual([]);
  });

  test('by default calls nothing leaked or abandoned that is younger than a day, and warns near the cap', async () => {
    const { code, namespaces } = await scan(temporal.address, ...SHOP, '--max-versions', '8');
    expect(code).toBe(0);
    expect(byName(namespaces[0].deployments, ({ states }) => states.filter((one) => one !== 'leaking'))).toMatchObject({
      'shop/orders': ['near-cap', 'serving'],
      'shop/mail': ['serving'],
      'shop/old': ['current-unpolled'],
    });
    const roomy = await scan(temporal.address, ...SHOP);
    expect(byName(roomy.namespaces[0].deployments)['shop/orders']).toMatchObject({
      states: ['serving'],
      deletable: [],
    });
  });

  test('lists a denied namespace as such and goes on, but fails for a missing one or a failed read', async () => {
    const { address, inject } = await proxy();
    inject({ on: ({ request }) => request?.namespace === 'odd', fault: DENIED, times: Infinity });
    const denied = await scan(address, '--temporal-namespace', 'o*', '--temporal-namespace', 's?op');
    expect(denied.code).toBe(0);
    expect(byName(denied.namespaces, (one) => [one.access, one.deployments.length])).toEqual({
      odd: ['denied', 0],
      shop: ['read', 4],
    });

    inject({ on: ({ request }) => request?.deploymentName === 'shop/mail', fault: DENIED, times: Infinity });
    const broken = await scan(address, ...SHOP, '--temporal-namespace', 'shpo');
    expect(broken).toMatchObject({ code: 1, namespaces: [{ access: 'read' }, { name: 'shpo', access: 'missing' }] });
    expect(byName(broken.namespaces[0].deployments, ({ states }) => states)).toMatchObject({
      'shop/mail': ['unreadable'],
      'shop/orders': ['serving'],
    });
  });

  test('takes an exact name where namespaces may be neither listed nor described', async () => {
    const { address, inject } = await proxy();
    inject({ on: /^(ListNamespaces|DescribeNamespace)$/, fault: DENIED, times: Infinity });
    const all = await cli(['scan', '--address', address]);
    expect(all).toMatchObject({ code: 1, stderr: expect.stringContaining('--temporal-namespace') });
    const { code, namespaces } = await scan(address, ...SHOP);
    expect([code, namespaces[0].deployments.length, namespaces[0].mark]).toEqual([0, 4, undefined]);
  });

  test('sends credentials only to the address that they were configured for', async () => {
    const [secure, other] = [await proxy({ tls: 'tls', apiKey: 'the-secret-key' }), await proxy()];
    const ca = secure.certs.ca.path;
    const toml = `[profile.prod]\naddress = "${secure.address}"\napi_key = "the-secret-key"\n[profile.prod.tls]\nserver_ca_cert_path = "${ca}"\n`;
    const file = { TEMPORAL_CONFIG_FILE: join(tempDir({ 'temporal.toml': toml }), 'temporal.toml') };
    const variables = {
      TEMPORAL_ADDRESS: secure.address,
      TEMPORAL_API_KEY: 'the-secret-key',
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: ca,
    };
    const dialled = async (flags, env) => {
      const result = await json('scan.json', ['scan', '--temporal-namespace', 'default', ...flags], { env });
      expect(JSON.stringify(result)).not.toContain('the-secret-key');
      return [result.code, ...result.connections.map(({ address, credentials }) => `${address} ${credentials}`)];
    };
    expect(await dialled(['--profile', 'prod'], file)).toEqual([0, `${secure.address} profile prod`]);
    expect(await dialled([], variables)).toEqual([0, `${secure.address} environment`]);
    expect(await dialled(['--address', other.address], { ...file, ...variables })).toEqual([
      0,
      `${other.address} none`,
    ]);
    const both = await cli(['scan', '--address', other.address, '--profile', 'prod'], { env: file });
    expect(both).toMatchObject({ code: 1, stderr: expect.stringContaining('do not go to --address') });
    expect(other.calls.filter(({ headers }) => headers.authorization)).toEqual([]);
    expect(await cli(['scan'])).toMatchObject({ code: 1, stderr: expect.stringContaining('No server is named') });
  });

  test('keeps names as text in a terminal and in Markdown', async () => {
    const print = async (format) =>
      (await cli(['scan', '--address', temporal.address, '--delay', '0s', '-o', format])).stdout;
    const [text, markdown] = await Promise.all([print('text'), print('markdown')]);
    expect(text).toContain('Namespace shop  owned by a/b');
    expect(text).toMatch(/shop\/orders +leaking +v4 +4 +Pruning would delete v1\./);
    expect(text).toContain('a|b <img> @all \\u001b[31m');
    expect(markdown).toContain('| `shop/orders` | **leaking** | `v4` | 4 |');
    expect(markdown).toContain('<code>a\\|b &lt;img&gt; @&#8203;all');
    expect(text + markdown).not.toContain('\u001b');
  });
});

describe('init --from-server', () => {
  const init = (path, address, ...flags) =>
    cli(['init', path, '--from-server', '--address', address, '--name', 'shop', '--namespace', 'shop', ...flags]);
  const plan = (path) => json('report.json', ['plan', path, '--namespace', 'shop']);

  test.each([
    ['a new directory', {}],
    ['a Helm chart', { 'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n', 'templates/NOTES.txt': '' }],
  ])('in %s, declares every name that Git takes, and the result renders and plans', async (_, files) => {
    const path = tempDir(files);
    const { code, stdout, stderr } = await init(
      path,
      temporal.address,
      '--temporal-namespace',
      '*d',
      '--job-image',
      'tg:1',
    );
    expect(code, stderr).toBe(0);
    expect(stdout).toContain("Left out: it's in odd, because its name holds a quote");
    expect(stdout).toContain('Left out: a|b <img> @all \\u001b[31m in odd, because its name holds a control character');
    const [rendered, report] = await Promise.all([
      cli(['render', path, '--offline', '--namespace', 'shop']),
      plan(path),
    ]);
    expect(rendered).toMatchObject({ code: 0, stdout: expect.stringContaining('shop-temporal-sweep') });
    expect(report).toMatchObject({ code: 0, dryRun: true });
    expect(
      report.workers.map((one) => `${one.temporalNamespace} ${one.deploymentName} ${one.versions}`).sort(),
    ).toEqual(['held shop/orders 4', ...AWKWARD.map((name) => `odd ${name} 1`)].sort());
  });

  test('leaves the package’s own workers to it, and gives the rest the policy that a scan assumes', async () => {
    const own = stream(controllerWorker('orders', 'orders:v4', 'shop'), controllerConnection(temporal.address));
    const path = tempDir({ 'all.yaml': own });
    const { code, stdout, stderr } = await init(path, temporal.address, ...SHOP);
    expect(code, stderr).toBe(0);
    expect(stdout).toMatch(/because the package runs them: shop\/orders in shop\..*takeOverFrom: old\./s);
    const { spec } = parse(readFileSync(join(path, 'temporal-sync.yaml'), 'utf8'));
    expect(Object.keys(spec.workers)).toEqual(['down', 'mail', 'old']);
    const { intent } = readIntent((await loadSource(path, {})).resources, { namespace: 'shop' });
    expect(intent.workers.find(({ key }) => key === 'mail')).toMatchObject({ deletionPolicy: 'retain' });
    expect(intent.workers.find(({ key }) => key === 'mail').sunset).toEqual(sunsetFor({}));
  });

  test('writes nothing if the server cannot be read', async () => {
    const path = join(tempDir(), 'new');
    const result = await init(path, temporal.address, '--temporal-namespace', 'shpo');
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('Namespace shpo could not be read') });
    expect(existsSync(path)).toBe(false);
  });
});

describe('workflows', () => {
  const packageAt = (address) =>
    tempDir({ 'sync.json': JSON.stringify(temporalSync({ name: 'held', address }, { orders: {} })) });
  const workflows = (address, ...flags) =>
    json('workflows.json', ['workflows', 'orders', packageAt(address), ...flags]);

  test('says what holds each old version, and which runs are failing', async () => {
    const { address, writes } = await proxy();
    const { code, workers } = await workflows(address);
    const [v1, v2, v3, ...others] = workers[0].versions;
    expect([code, v1.count, v2.count, v3.count, others, writes()]).toEqual([0, 3, 111, 0, [], []]);
    expect(v1.runs.map(({ workflowId, type, failing }) => [workflowId, type, failing])).toEqual([
      [runs.task.workflowId, 'Ship', 'task'],
      [runs.activity.workflowId, 'Bill', 'activity'],
      [runs.quiet.workflowId, HOSTILE, undefined],
    ]);
    expect(v1.oldest.workflowId).toBe(runs.task.workflowId);
    expect((await held.client.workflow.count(v2.query)).count).toBe(111);
  });

  test('with more runs than a page holds, still counts each type and finds the oldest, in bounded calls', async () => {
    const { address, calls, rewrite } = await proxy();
    rewrite('ListWorkflowExecutions', (answer, { request }) => {
      if (request.pageSize === 1000) answer.executions = answer.executions.slice(0, 105);
    });
    const [version, ...others] = (await workflows(address, '--build', 'v2')).workers[0].versions;
    expect(others).toEqual([]);
    expect(version).toMatchObject({
      count: 111,
      types: [
        { type: 'Common', count: 110 },
        { type: 'Rare', count: 1 },
      ],
      oldest: { workflowId: runs.oldest.workflowId },
    });
    const described = calls.filter(({ method }) => method === 'DescribeWorkflowExecution');
    expect(new Set(described.map(({ request }) => request.execution.workflowId)).size).toBe(100);
  });

  test('prints names as text, and names the builds when asked for one that is not there', async () => {
    const print = (...flags) => cli(['workflows', 'orders', packageAt(temporal.address), ...flags]);
    const [text, markdown, wrong] = await Promise.all([
      print(),
      print('-o', 'markdown', '--build', 'v1'),
      print('--build', 'v9'),
    ]);
    expect(text.stdout).toContain('114 running workflows are pinned to v1, v2. No running workflow is pinned to v3.');
    expect(text.stdout).toContain("TemporalWorkerDeploymentVersion = 'shop/orders:v2'");
    expect(markdown.stdout).toContain(`| \`Bill\` | **activity** | \`${runs.activity.workflowId}\` |`);
    expect(markdown.stdout).not.toContain('<img>');
    expect(text.stdout + markdown.stdout).not.toContain('\u001b');
    expect(wrong).toMatchObject({ code: 1, stdout: expect.stringContaining('no version v9. It has v4, v3, v2, v1.') });
  });
});
