import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { readStream, writeStream } from '../../../src/manifests/krm/index.js';
import { filesIn } from '../../functions/package.js';
import { selfHosted, temporalSync, yaml } from '../../kinds/namespace/manifests.js';
import { outsider } from '../../kinds/namespace/server.js';
import { cli, run, tempDir } from '../../support/cli.js';
import { joinCluster, noCluster, type TestCluster } from '../../support/cluster.js';
import { NO_DELAYS } from '../../support/package.js';
import { root } from '../../support/paths.js';
import { startTemporal, type TestTemporal } from '../../support/temporal.js';
import { waitUntil } from '../../support/wait.js';
import { CHART, noHelm4, withPlugin } from './helm.js';

const BUILD = 'temporal.io/build-id';
const tagOf = (buildId) => buildId.split('-')[0];
const isHelmMissing = await noHelm4();
const fluxKustomization = () =>
  parseAllDocuments(readFileSync(join(root, 'examples/flux/cluster.yaml'), 'utf8'))[1].toJS();

describe.skipIf(noCluster())('without Argo CD', () => {
  let cluster: TestCluster;
  let temporal: TestTemporal;
  beforeAll(async () => {
    [cluster, temporal] = await Promise.all([joinCluster(), startTemporal()]);
  });
  afterAll(() => Promise.all([cluster.stop(), temporal.stop()]));

  async function installation() {
    const [kube, ns] = await Promise.all([cluster.namespace(), temporal.namespace()]);
    const worker = `${kube.name}/orders`;
    const deployments = async () =>
      Object.fromEntries((await kube.list('Deployment')).map((one) => [tagOf(one.metadata.labels[BUILD]), one]));
    return {
      kube,
      ns,
      worker,
      deployments,
      replicas: async () =>
        Object.fromEntries(Object.entries(await deployments()).map(([tag, { spec }]) => [tag, spec.replicas])),
      current: async () =>
        Object.entries(await ns.versions(worker)).flatMap(([id, status]) => (status === 'Current' ? tagOf(id) : [])),
    };
  }

  test.skipIf(isHelmMissing).concurrent('Helm installs, upgrades and rolls back, and keeps old versions', async () => {
    const { kube, ns, worker, deployments, replicas, current } = await installation();
    const env = { KUBECONFIG: kube.kubeconfig, ...(await withPlugin()) };
    const helm = (...args) => run('helm', [...args, '--namespace', kube.name], { env });
    const WAIT = ['--wait', '--wait-for-jobs'];
    const values = (tag) => [
      `--set=worker.tag=${tag},temporal.address=${ns.address},temporal.namespace=${ns.name}`,
      `--set-json=temporalGitops.sunset=${JSON.stringify({ ...NO_DELAYS, keep: 1 })}`,
    ];
    const upgrade = (tag) =>
      helm('upgrade', '--install', 'shop', CHART, '--post-renderer=temporal-gitops', ...values(tag), ...WAIT);

    expect(await upgrade('v1')).toMatchObject({ code: 0 });
    expect(await current()).toEqual(['v1']);
    const first = (await deployments()).v1.metadata;
    const pinned = await ns.startPinned(worker, first.labels[BUILD], { taskQueue: 'orders' });

    const forgotten = await helm('upgrade', 'shop', CHART, ...values('v2'));
    expect(forgotten).toMatchObject({ code: 1, stderr: expect.stringContaining('no matches for kind "TemporalSync"') });

    expect(await upgrade('v2')).toMatchObject({ code: 0 });
    expect([await current(), await replicas()]).toEqual([['v2'], { v1: 1, v2: 1 }]);
    expect(await kube.names('ConfigMap', { [BUILD]: first.labels[BUILD] })).toHaveLength(1);
    await pinned.signal('finish');
    expect((await pinned.result()).buildId).toBe(first.labels[BUILD]);

    await ns.waitForStatus(worker, first.labels[BUILD], 'Drained');
    const stopped = async () => (await kube.runCronJob('shop-temporal-sweep')) && (await replicas()).v1 === 0;
    await waitUntil('a sweep to stop v1', stopped, { timeout: 300_000, interval: 2000 });

    expect(await helm('rollback', 'shop', '1', ...WAIT)).toMatchObject({ code: 0 });
    expect([await current(), (await replicas()).v1]).toEqual([['v1'], 1]);
    expect((await deployments()).v1.metadata.uid).toBe(first.uid);

    expect(await helm('uninstall', 'shop')).toMatchObject({ code: 0 });
    expect([Object.keys(await deployments()), await kube.names('CronJob')]).toEqual([['v1', 'v2'], []]);
  });

  test.skipIf(isHelmMissing).concurrent('a Helm rollback to before a namespace leaves time to undo it', async () => {
    const kube = await cluster.namespace();
    const { name } = kube;
    const env = { KUBECONFIG: kube.kubeconfig, ...(await withPlugin()) };
    const helm = (...args) => run('helm', [...args, '--namespace', name, '--wait', '--wait-for-jobs'], { env });
    const connections = { default: { hostPort: temporal.address } };
    const sync = temporalSync(
      'shop',
      { engine: 'plain', image: 'example.com/temporal-gitops:test', connections },
      name,
    );
    for (const declared of [[], [selfHosted(name)]]) {
      const chart = tempDir({
        'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
        'templates/all.yaml': yaml(sync, ...declared),
      });
      const upgraded = await helm('upgrade', '--install', 'shop', chart, '--post-renderer=temporal-gitops');
      expect(upgraded, upgraded.stderr).toMatchObject({ code: 0 });
    }
    const { idOf } = outsider(temporal);
    const [id, { workflow }] = [await idOf(name), temporal.existing(name).client];
    await (await workflow.start('any', { taskQueue: 'any', workflowId: 'done' })).terminate();
    await waitUntil('it to be listed', async () => (await workflow.count("ExecutionStatus = 'Terminated'")).count);

    expect(await helm('rollback', 'shop', '1')).toMatchObject({ code: 0 });
    const { stdout } = await kube.runCronJob('shop-temporal-sweep');
    expect([stdout, await idOf(name)]).toEqual([expect.stringContaining('namespace-delay'), id]);
  });

  test.concurrent('the annotations that Flux’s health check reads tell this commit’s health from the last', async (context) => {
    const { expect } = context;
    const { kube, ns, current } = await installation();
    const { spec } = fluxKustomization();
    const [reported, applied] = new Set(spec.healthCheckExprs[0].inProgress.match(/temporal-gitops[^']+/g));
    const [health] = spec.healthCheckExprs[0].current.match(/temporal-gitops[^']+/);
    async function status() {
      const { annotations } = (await kube.get('ConfigMap', spec.healthChecks[0].name)).metadata;
      return { isFresh: annotations[reported] === annotations[applied], health: annotations[health] };
    }
    async function render(tag) {
      const stdin = Object.values(filesIn(join(root, 'examples/flux/app')))
        .join('---\n')
        .replaceAll('namespace: shop', `namespace: ${kube.name}`)
        .replace('temporalNamespace: shop', `temporalNamespace: ${ns.name}`)
        .replace('temporal.example.com:7233', ns.address)
        .replace('worker:v1', `worker:${tag}`);
      return readStream((await cli(['render', '-', '--flux', '--offline'], { stdin })).stdout);
    }
    async function apply(resources) {
      const args = ['apply', '--server-side', '--force-conflicts', '--field-manager=kustomize-controller', '-f', '-'];
      expect(await kube.kubectl(args, writeStream(resources))).toMatchObject({ code: 0 });
    }

    for (const [tag, before] of [
      ['v1', undefined],
      ['v2', 'Healthy'],
    ]) {
      const resources = await render(tag);
      await apply(resources.filter(({ kind }) => kind !== 'Job'));
      expect(await status()).toEqual({ isFresh: false, health: before });
      await apply(resources);
      await expect.poll(status).toEqual({ isFresh: true, health: 'Healthy' });
      expect(await current()).toEqual([tag]);
      for (const { name } of resources.filter(({ kind }) => kind === 'Job')) await kube.waitForJob(name);
      await apply(resources);
      expect(await status()).toEqual({ isFresh: true, health: 'Healthy' });
    }
  });

  test.concurrent('Flux’s health check fails when the sweeps are suspended or stop succeeding', async (context) => {
    const { expect, onTestFinished } = context;
    const kube = await cluster.namespace();
    const { healthChecks, healthCheckExprs } = fluxKustomization().spec;
    const [{ name }, { failed }] = [healthChecks, healthCheckExprs].map((all) =>
      all.find(({ kind }) => kind === 'CronJob'),
    );
    const { stdout } = await cli(['render', join(root, 'examples/flux/app'), '--flux', '--offline']);
    const sweep = parseAllDocuments(stdout)
      .map((one) => one.toJS())
      .find(({ kind, metadata }) => kind === 'CronJob' && metadata.name === name);

    // The API server has the same CEL library as Flux. This policy answers each dry run with the expression's value.
    const policy = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: kube.name } };
    const resourceRules = [
      { apiGroups: ['batch'], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['cronjobs', 'cronjobs/status'] },
    ];
    const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': kube.name } };
    const messageExpression = `(${failed.replace(/\b(spec|status|metadata)\./g, 'object.$&')}) ? '<failed>' : '<passed>'`;
    const items = [
      // It is due only on a leap day, so that no real sweep changes its status.
      { ...sweep, metadata: { name }, spec: { ...sweep.spec, schedule: '0 0 29 2 *' } },
      {
        ...policy,
        kind: 'ValidatingAdmissionPolicy',
        spec: {
          matchConstraints: { resourceRules, namespaceSelector },
          validations: [{ expression: '!request.dryRun', messageExpression }],
        },
      },
      {
        ...policy,
        kind: 'ValidatingAdmissionPolicyBinding',
        spec: { policyName: kube.name, validationActions: ['Deny'] },
      },
    ];
    const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    expect(await kube.kubectl(['create', '-f', '-'], list)).toMatchObject({ code: 0 });
    onTestFinished(async () => void (await kube.kubectl(['delete', '--wait=false', '-f', '-'], list)));

    async function resultWith(patch) {
      const args = ['patch', 'cronjob', name, '--dry-run=server', '--type=merge', '-p', JSON.stringify(patch)];
      const { stderr } = await kube.kubectl([...args, ...(patch.status ? ['--subresource=status'] : [])]);
      return stderr.match(/<(\w+)>/)?.[1] ?? stderr;
    }
    const inMinutes = (minutes) => minutes && new Date(Date.now() + minutes * 60_000).toISOString();
    const after = (scheduled, succeeded?) =>
      resultWith({ status: { lastScheduleTime: inMinutes(scheduled), lastSuccessfulTime: inMinutes(succeeded) } });

    await expect.poll(() => resultWith({ spec: { suspend: true } }), { timeout: 30_000 }).toBe('failed');
    expect({
      new: await resultWith({ spec: { suspend: false } }),
      firstRuns: await after(5),
      neverSucceeded: await after(20),
      succeeded: await after(60, 61),
      failedTwice: await after(75, 61),
      stoppedSucceeding: await after(80, 61),
    }).toEqual({
      new: 'passed',
      firstRuns: 'passed',
      neverSucceeded: 'failed',
      succeeded: 'passed',
      failedTwice: 'passed',
      stoppedSucceeding: 'failed',
    });
  });
});
