// Schedules and Nexus endpoints reach the intent, and never the cluster, by every way of rendering a package.
import { describe, expect, test } from 'vitest';
import { noHelm4, withPlugin } from '../../commands/pipelines/helm.js';
import { applied, exec, filesIn, KPT, kptfile } from '../../functions/package.js';
import { generate } from '../../support/argocd/plugin.js';
import { run, tempDir } from '../../support/cli.js';
import { missing } from '../../support/programs.js';

const manifests = (engine: string, queue: string) => `
apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSync
metadata: {name: shop, namespace: shop}
spec:
  image: temporal-gitops:1
  engine: ${engine}
  connections:
    default: {hostPort: "127.0.0.1:1"}
  defaults: {temporalNamespace: shop}
---
apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSchedule
metadata: {name: nightly}
spec:
  cron: ["*/5 2 * * *"]
  startAt: 2090-01-01T00:00:00Z
  workflow:
    type: Invoice
    taskQueue: ${queue}
    input: [{city: Zürich, since: 2026-01-31, code: "007"}]
---
apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalNexusEndpoint
metadata: {name: billing}
spec:
  target:
    taskQueue: ${queue}
  description: |
    Charges.
    Refunds.
`;

function expectBothInIntent(output: string) {
  const objects = Object.values(applied(output));
  expect(objects.filter(({ kind }) => kind.startsWith('Temporal'))).toEqual([]);
  const { data } = objects.find(({ metadata }) => metadata.name === 'shop-temporal-intent');
  const workflow = { taskQueue: 'orders', input: [{ city: 'Zürich', since: '2026-01-31', code: '007' }] };
  expect(JSON.parse(data['intent.json'])).toMatchObject({
    schedules: [{ name: 'nightly', cron: ['*/5 2 * * *'], startAt: Date.UTC(2090, 0, 1), workflow }],
    nexusEndpoints: [{ name: 'billing', taskQueue: 'orders', description: 'Charges.\nRefunds.\n' }],
  });
}

test.skipIf(missing('kpt'))('the kpt functions, in place and twice', async () => {
  const Kptfile = kptfile({ mutators: [exec('version-workers'), exec('emit-hooks')] });
  const cwd = tempDir({ 'all.yaml': manifests('argocd', 'orders'), Kptfile });
  expect(await run('kpt', KPT, { cwd })).toMatchObject({ code: 0 });
  const { Kptfile: _, ...first } = filesIn(cwd);
  expectBothInIntent(Object.values(first).join('---\n'));
  expect(await run('kpt', KPT, { cwd })).toMatchObject({ code: 0 });
  expect(filesIn(cwd)).toMatchObject(first);
});

describe.skipIf(await noHelm4())('a Helm chart', () => {
  const chart = (engine: string) =>
    tempDir({
      'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
      'values.yaml': 'queue: orders\n',
      'templates/all.yaml': manifests(engine, '{{ .Values.queue }}'),
    });

  test('through the Argo CD plugin', async () => {
    expectBothInIntent(await generate(chart('argocd'), 'a'.repeat(40), { name: 'shop', namespace: 'shop' }));
  });

  test('through Helm’s post-renderer', async () => {
    const args = ['template', 'shop', chart('plain'), '-n', 'shop', '--post-renderer=temporal-gitops'];
    const { code, stdout, stderr } = await run('helm', args, { env: await withPlugin() });
    expect(code, stderr).toBe(0);
    expectBothInIntent(stdout);
  });
});
