import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { generate, parseManifests } from '../../support/argocd/plugin.js';
import { ArgoApp } from '../../support/argocd.js';
import { cli } from '../../support/cli.js';
import { joinCluster, noCluster, type TestCluster } from '../../support/cluster.js';
import { startTemporal, type TestTemporal } from '../../support/temporal.js';
import { cloudNamespace, selfHosted, temporalSync, yaml } from './manifests.js';
import { outsider } from './server.js';

const example = fileURLToPath(new URL('../../../examples/preview-environments', import.meta.url));

/** The Application that the example's ApplicationSet makes for a pull request. */
function preview(number: number) {
  const text = readFileSync(`${example}/applicationset.yaml`, 'utf8');
  const values = { number, head_sha: 'abc12345'.repeat(5), head_short_sha: 'abc12345' };
  const { metadata, spec } = parse(text.replace(/\{\{\.(\w+)\}\}/g, (_, key) => values[key])).spec.template;
  const { path, plugin } = spec.source;
  const env = { TEMPORAL_GITOPS_IMAGE: 'temporal-gitops' };
  return { name: metadata.name, namespace: spec.destination.namespace, path, parameters: plugin.parameters, env };
}

test('the preview example gives a pull request its own namespace, image and teardown hook', async () => {
  const objects = parseManifests(await generate(example, 'abc12345', preview(12)));
  const [worker] = objects.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers;
  expect(worker.image).toBe('registry.example.com/shop/orders-worker:abc12345');
  expect(worker.env).toContainEqual({ name: 'TEMPORAL_NAMESPACE', value: 'shop-pr-12' });
  expect(objects.map(({ metadata }) => metadata.annotations?.['argocd.argoproj.io/hook'])).toContain('PreDelete');
});

test('a managed Cloud namespace is kept from the cluster, and an operator’s is not', async () => {
  const spec = {
    image: 'temporal-gitops',
    cloud: { hostPort: '127.0.0.1:1', apiKeySecretRef: { name: 'cloud', key: 'key' } },
  };
  const theirs = { ...cloudNamespace('theirs'), metadata: { name: 'theirs' } };
  const stdin = yaml(temporalSync('shop', spec), cloudNamespace('ours'), theirs);
  const objects = parseManifests((await cli(['render', '-', '--offline'], { stdin })).stdout);
  expect(objects.filter(({ kind }) => kind === 'Namespace')).toEqual([theirs]);
});

describe.skipIf(noCluster())('through the hooks', () => {
  let cluster: TestCluster;
  let temporal: TestTemporal;
  beforeAll(async () => {
    [cluster, temporal] = await Promise.all([joinCluster(), startTemporal()]);
  });
  afterAll(() => Promise.all([cluster.stop(), temporal.stop()]));

  test.concurrent('a refused delete fails the sync, with an Event, and the next sync finishes it', async ({
    expect,
  }) => {
    const { idOf } = outsider(temporal);
    const { operatorService } = temporal.connection;
    const kube = await cluster.namespace({ restricted: true });
    const app = new ArgoApp(cluster, { name: kube.name, namespace: kube.name });
    const spec = { image: 'temporal-gitops', connections: { default: { hostPort: temporal.address } } };
    const sync = temporalSync('shop', spec, kube.name);
    await app.deploy({ 'all.yaml': yaml(sync, selfHosted('billing')) });
    const { endpoint } = await operatorService.createNexusEndpoint({
      spec: { name: 'invoices', target: { worker: { namespace: 'billing', taskQueue: 'q' } } },
    });

    app.commit({ 'all.yaml': yaml(sync) });
    const { phase, hooks } = await app.sync();
    const words = 'cannot delete a namespace that is a target of a Nexus endpoint invoices';
    expect([phase, hooks['shop-temporal-prepare'].code, hooks['shop-temporal-sync'].code]).toEqual(['Failed', 0, 1]);
    expect(hooks['shop-temporal-sync'].logs.replace(/\s+/g, ' ')).toContain(words);
    expect(await kube.list('Event')).toContainEqual(
      expect.objectContaining({ type: 'Warning', message: expect.stringContaining(words) }),
    );
    expect(await idOf('billing')).toBeDefined();

    await operatorService.deleteNexusEndpoint({ id: endpoint.id, version: endpoint.version });
    expect(await app.sync()).toMatchObject({ phase: 'Succeeded' });
    const ledger = JSON.parse((await kube.get('ConfigMap', 'shop-temporal-ledger')).data['ledger.json']);
    expect([await idOf('billing'), ledger.namespaces]).toEqual([undefined, {}]);
  });

  test.concurrent('the preview example serves workflows, a Schedule and an endpoint, and is torn down while a workflow runs', async ({
    expect,
  }) => {
    const kube = await cluster.namespace();
    const app = new ArgoApp(cluster, { ...preview(7), namespace: kube.name });
    const files = readdirSync(`${example}/app`).map((file) => [
      `app/${file}`,
      readFileSync(`${example}/app/${file}`, 'utf8')
        .replace('temporal.example.com:7233', temporal.address)
        .replace('every: 15m', 'every: 2s')
        .replace('type: restock', 'type: pinnedShort')
        .replace(/^( +)- \{name: TASK_QUEUE.*/m, '$&\n$1- {name: NEXUS, value: "on"}'),
    ]);
    await app.deploy(Object.fromEntries(files));
    const endpoints = async () =>
      (await temporal.connection.operatorService.listNexusEndpoints({ name: 'orders-pr-7' })).endpoints;
    expect(await endpoints()).toMatchObject([
      { spec: { target: { worker: { namespace: 'shop-pr-7', taskQueue: 'orders' } } } },
    ]);
    const { workflow, schedule } = temporal.existing('shop-pr-7').client;
    await workflow.start('pinnedWait', { taskQueue: 'orders', workflowId: 'open' });
    const { buildId } = await workflow.execute('pinnedShort', { taskQueue: 'orders', workflowId: 'short' });
    expect(buildId).toMatch(/^abc12345/);

    const firstAction = async () => (await schedule.getHandle('restock-pr-7').describe()).info.recentActions[0]?.action;
    await expect.poll(firstAction).toBeDefined();
    const scheduled = workflow.getHandle((await firstAction()).workflow.workflowId);
    expect(await scheduled.result()).toMatchObject({ buildId });
    const call = { taskQueue: 'orders', workflowId: 'call', args: ['orders-pr-7'] };
    expect(await workflow.execute('pinnedNexusCall', call)).toBe(buildId);

    expect(await app.delete()).toMatchObject({ phase: 'Succeeded' });
    expect([await outsider(temporal).idOf('shop-pr-7'), await kube.names('Deployment')]).toEqual([undefined, []]);
    expect([await endpoints(), await kube.names('CronJob')]).toEqual([[], []]);
    // The Jobs' own records go with the Kubernetes namespace.
    expect((await kube.names('ConfigMap')).filter((name) => name.startsWith('shop'))).toEqual([
      'shop-pr-7-temporal-history',
      'shop-pr-7-temporal-ledger',
    ]);
    const history = await cli(['history', `${kube.name}/shop-pr-7`, '-o', 'json'], {
      env: { KUBECONFIG: kube.kubeconfig },
    });
    const named = JSON.parse(history.stdout).entries.flatMap(({ action, name }) => (name ? `${action} ${name}` : []));
    expect(named).toEqual([
      'create-nexus-endpoint orders-pr-7',
      'create-schedule restock-pr-7',
      'delete-schedule restock-pr-7',
      'delete-nexus-endpoint orders-pr-7',
    ]);
  });
});
