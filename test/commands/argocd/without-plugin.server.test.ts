import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { filesIn } from '../../functions/package.js';
import { generate } from '../../support/argocd/plugin.js';
import { ArgoApp } from '../../support/argocd.js';
import { cleanEnv, cli, run, tempDir } from '../../support/cli.js';
import { joinCluster, noCluster, type TestCluster } from '../../support/cluster.js';
import { root } from '../../support/paths.js';
import { runOrThrow } from '../../support/process.js';
import { missing } from '../../support/programs.js';
import { deployment, stream } from '../diff/packages.js';

const orders = deployment('orders', 'pause', { worker: 'orders' });
const WORKER = stream({ ...orders, metadata: { ...orders.metadata, namespace: undefined } });
const CHART = { 'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n', 'templates/orders.yaml': WORKER };
const KPTFILE = 'apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: shop}\n';

/** What Argo CD renders by itself. Of a directory it reads the top level, and it heeds no local-config annotation. */
async function renderAlone(cwd: string): Promise<string> {
  const names = readdirSync(cwd);
  const options = { cwd, env: cleanEnv() };
  if (names.includes('Chart.yaml')) return runOrThrow('helm', ['template', 'shop', '.'], options);
  if (names.includes('kustomization.yaml')) return runOrThrow('kustomize', ['build'], options);
  const manifests = names.filter((name) => /\.(ya?ml|json)$/.test(name));
  return manifests.map((name) => readFileSync(join(cwd, name), 'utf8')).join('\n---\n');
}

async function initialised(files: Record<string, string>): Promise<string> {
  const path = tempDir(files);
  const flags = ['--name', 'shop', '--address', '127.0.0.1:1', '--temporal-namespace', 'shop'];
  const { code, stderr } = await cli(['init', path, ...flags]);
  expect(code, stderr).toBe(0);
  return path;
}

describe.skipIf(noCluster() || missing('kustomize', 'helm')).concurrent('without the plugin', () => {
  let cluster: TestCluster;
  beforeAll(async () => {
    cluster = await joinCluster();
  });
  afterAll(() => cluster.stop());

  test.for([
    ['a plain directory', { 'orders.yaml': WORKER }],
    ['a kpt package', { 'orders.yaml': WORKER, Kptfile: KPTFILE }],
    ['a kustomization', { 'orders.yaml': WORKER, 'kustomization.yaml': 'resources: [orders.yaml]\n' }],
    ['a chart', CHART],
  ])('a sync of what init wrote in %s fails, and applies and prunes nothing', async ([, files], { expect }) => {
    const kube = await cluster.namespace();
    const options = { name: kube.name, namespace: kube.name, env: { TEMPORAL_GITOPS_IMAGE: 'temporal-gitops:1' } };
    let render = (checkout: string) => generate(checkout, 'a'.repeat(40), options);
    const app = new ArgoApp(cluster, { ...options, render: (checkout) => render(checkout) });
    const written = filesIn(await initialised(files));
    const objects = () => Promise.all(['Deployment', 'CronJob', 'Role', 'ConfigMap'].map((kind) => kube.names(kind)));
    const { applied } = await app.deploy(written, { hooks: false });
    expect(applied).toContain('CronJob/shop-temporal-sweep');
    const before = await objects();

    render = renderAlone;
    expect(await app.sync({ revision: app.commit(written) })).toMatchObject({
      phase: 'Failed',
      message: expect.stringContaining('TemporalSync'),
      applied: [],
      pruned: [],
    });
    expect(await objects()).toEqual(before);
  });

  test('Helm refuses a chart after init, unless temporal-gitops is turned off', async ({ expect }) => {
    const [kube, chart] = await Promise.all([cluster.namespace(), initialised(CHART)]);
    const install = (...flags: string[]) =>
      run('helm', ['install', 'shop', chart, ...flags], { env: { KUBECONFIG: kube.kubeconfig } });
    expect(await install()).toMatchObject({ code: 1, stderr: expect.stringContaining('TemporalSync') });
    expect(await kube.names('Deployment')).toEqual([]);
    expect(await install('--set', 'temporalGitops.enabled=false')).toMatchObject({ code: 0 });
    expect(await kube.names('Deployment')).toEqual(['orders']);
  });

  test.for(['flux/app', 'helm', 'preview-environments/app', 'shop'])(
    'the example %s keeps its TemporalSync',
    async (path, { expect }) => {
      expect(await renderAlone(join(root, 'examples', path))).toContain('kind: TemporalSync');
    },
  );
});
