// Schedules and Nexus endpoints in `scan` and in `init --from-server`.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { toPayload } from '../../../src/clients/temporal/payloads.js';
import { violations } from '../../report/schema.js';
import { cli, tempDir } from '../../support/cli.js';
import { startProxy } from '../../support/proxy.js';
import { startTemporal, waitUntil } from '../../support/temporal.js';
import { controllerConnection, stream } from '../diff/packages.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());
const shop = await temporal.namespace('shop');
const INPUT = ['s3cret {{ fail }}', { '{{ k }}': ['<no value>', 'a\n---\nb', '007', null, 1.5, {}, [[]]] }];
const SEALED = { metadata: { encoding: Buffer.from('binary/encrypted') }, data: Buffer.from('x') };
const HOURLY = { interval: [{ interval: { seconds: 3600 }, phase: { seconds: 60 } }] };

function schedule(scheduleId, start = {}, rest = {}) {
  const startWorkflow = { workflowId: 'run', workflowType: { name: 'Bill' }, taskQueue: { name: 'q' }, ...start };
  const message = { spec: HOURLY, action: { startWorkflow }, ...rest };
  return shop.service.createSchedule({ namespace: 'shop', scheduleId, requestId: scheduleId, schedule: message });
}
function endpoint(name, description, namespace = 'shop') {
  const spec = { name, description, target: { worker: { namespace, taskQueue: 'nexus' } } };
  return shop.client.connection.operatorService.createNexusEndpoint({ spec });
}
await Promise.all([
  schedule(
    'Nightly {{ x }}',
    {
      input: { payloads: INPUT.map(toPayload) },
      memo: { fields: { team: toPayload('a') } },
      workflowRunTimeout: { seconds: 90 },
      retryPolicy: { maximumAttempts: 3, initialInterval: { seconds: 2 } },
    },
    {
      spec: {
        cronString: ['30 2 * * 1-5'],
        calendar: [{ dayOfMonth: '1', hour: '9' }],
        excludeCalendar: [
          { year: '2090', month: '12', dayOfMonth: '25', hour: '*', minute: '*', second: '*' },
          { month: '1', dayOfMonth: '1', hour: '9' },
        ],
        timezoneName: 'Europe/Berlin',
        jitter: { seconds: 5 },
      },
      policies: { overlapPolicy: 2, catchupWindow: { seconds: 600 }, pauseOnFailure: true },
      state: { paused: true },
    },
  ),
  schedule('hourly'),
  schedule('manual', {}, { spec: {} }),
  schedule('sealed', { input: { payloads: [SEALED] } }),
  schedule('theirs', { memo: { fields: { 'temporal-gitops.dev/owner': toPayload('a/b') } } }),
  endpoint('pay', toPayload('Pays {{ .Values }}.\n\nTwice.')),
  endpoint('locked', SEALED),
  endpoint('elsewhere', undefined, 'default'),
]);
await waitUntil('the Schedules to be listed', async () => {
  return (await shop.service.listSchedules({ namespace: 'shop' })).schedules.length === 5;
});

const at = (address) => ['--address', address, '--temporal-namespace', 'shop'];
const scan = (format, address = temporal.address) => cli(['scan', ...at(address), '-o', format]);
const init = (path, address = temporal.address) =>
  cli(['init', path, '--from-server', ...at(address), '--name', 'shop', '--namespace', 'shop']);

test('scan lists them in each format, and never an input', async () => {
  const [json, text, markdown] = await Promise.all(
    ['json', 'text', 'markdown'].map(async (one) => (await scan(one)).stdout),
  );
  expect(violations('scan.json', JSON.parse(json))).toEqual([]);
  const [{ schedules, nexusEndpoints }] = JSON.parse(json).namespaces;
  expect(schedules).toHaveLength(5);
  expect(schedules[0]).toEqual({ id: 'Nightly {{ x }}', workflowType: 'Bill', taskQueue: 'q', paused: true });
  expect(nexusEndpoints).toEqual(['locked', 'pay'].map((name) => ({ name, taskQueue: 'nexus' })));
  expect(text).toMatch(/theirs +Bill +q +no +a\/b.*pay +nexus/s);
  expect(markdown).toContain('| `theirs` | `Bill` | `q` | `no` | `a/b` |');
  expect(markdown).toContain('| `pay` | `nexus` |');
  expect(json + text + markdown).not.toContain('s3cret');
});

test('a denied list is said, and fails nothing', async () => {
  const { address, inject, stop } = await startProxy(temporal.address);
  onTestFinished(() => stop());
  inject({ on: /^List(Schedules|NexusEndpoints)$/, fault: { code: 7, message: 'No.' }, times: Infinity });
  const path = tempDir();
  for (const result of await Promise.all([scan('text', address), scan('markdown', address), init(path, address)])) {
    expect(result).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Schedules.* not be listed.*\n.*Nexus.* not be listed/),
    });
  }
  expect(existsSync(join(path, 'temporal-resources.yaml'))).toBe(false);
});

test.each([
  ['a package with another server', { 'all.yaml': stream(controllerConnection('127.0.0.1:1')) }],
  ['a kpt package', { Kptfile: 'apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: shop}\n' }],
  ['a Helm chart', { 'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n', 'templates/NOTES.txt': '' }],
  [
    'a kustomization',
    {
      'kustomization.yaml': 'namePrefix: pr-\nresources: [map.yaml]\n',
      'map.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n',
    },
  ],
])('init declares them in %s, so that a plan changes no field', async (_, files) => {
  const path = tempDir(files);
  const { code, stdout, stderr } = await init(path);
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/Wrote 2 Schedules and 1 Nexus endpoint.*Review .* before you commit/s);
  expect(stdout).toContain('Schedule manual in shop, because it would not render');
  expect(stdout).toContain('Schedule sealed in shop, because a payload in workflow.input is not plain JSON');
  expect(stdout).toContain('Schedule theirs in shop, because it belongs to a/b');
  expect(stdout).toContain('Nexus endpoint locked in shop, because its description');
  const written = readFileSync(join(path, 'Chart.yaml' in files ? 'templates' : '', 'temporal-resources.yaml'), 'utf8');
  expect(written.match(/deletion-policy: retain/g)).toHaveLength(3);
  for (const times of ['0 9 1 * *', '2090-12-25', '0 0 9 1 1 * *']) expect(written).toContain(times);
  expect(written.includes('local-config')).toBe('Kptfile' in files);

  const plan = await cli(['plan', path, '--namespace', 'shop', '-o', 'json']);
  expect(plan.code, plan.stdout + plan.stderr).toBe(0);
  expect([...new Set(plan.stdout.match(/Adopts [^"]*Git\./g))].sort()).toEqual(
    ['Nexus endpoint pay', 'Schedule Nightly {{ x }}', 'Schedule hourly'].map(
      (label) => `Adopts ${label}, which already exists. It stays if it leaves Git.`,
    ),
  );
});

test('init writes neither file if the second is in the way', async () => {
  const path = tempDir({ 'temporal-resources.yaml': '# mine\n' });
  expect(await init(path)).toMatchObject({ code: 1, stderr: expect.stringContaining('nothing was written') });
  expect(existsSync(join(path, 'temporal-sync.yaml'))).toBe(false);
});
