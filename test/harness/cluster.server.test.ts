import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ArgoApp } from '../support/argocd.js';
import { cli } from '../support/cli.js';
import { launchRewritten } from '../support/cluster/sandbox.js';
import { noCluster, startCluster, type TestCluster } from '../support/cluster.js';
import { startTemporal, waitUntil } from '../support/temporal.js';
import { configMap, deployment, job, jobSpec, object, shell } from './manifests.js';

describe.skipIf(noCluster())('the test cluster', () => {
  let cluster: TestCluster;
  beforeAll(async () => {
    cluster = await startCluster();
  });
  afterAll(() => cluster.stop());

  describe.concurrent('kubelet', () => {
    test('a Pod waits for its Secret, then gets its files, variables and only its own rights', async () => {
      const kube = await cluster.namespace();
      const script = 'cat "$FILE"; echo " $KEY $POD $colour $(KEY)"; kubectl get configmap -o name; kubectl get secret';
      const container = shell(script, {
        envFrom: [{ configMapRef: { name: 'settings' } }],
        env: [
          { name: 'FILE', value: '/etc/credentials/default/key' },
          { name: 'KEY', valueFrom: { secretKeyRef: { name: 'credentials', key: 'key' } } },
          { name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } },
        ],
        volumeMounts: [{ name: 'credentials', mountPath: '/etc/credentials/default' }],
      });
      const volumes = [{ name: 'credentials', secret: { secretName: 'credentials' } }];
      const jobTemplate = { spec: jobSpec(container, { volumes }) };
      await kube.apply([
        configMap('settings', { colour: 'blue' }),
        object('batch/v1', 'CronJob', 'sweep', { spec: { schedule: '* * * * *', jobTemplate } }),
      ]);
      await kube.kubectl(['create', 'role', 'read', '--verb=list', '--resource=configmaps']);
      await kube.kubectl(['create', 'rolebinding', 'read', '--role=read', `--serviceaccount=${kube.name}:default`]);
      const name = await kube.triggerCronJob('sweep');
      const pod = await waitUntil('the Pod to wait', async () =>
        (await kube.list('Pod')).find(({ status }) => status.containerStatuses),
      );
      expect(pod.status).toMatchObject({ phase: 'Pending' });

      await kube.apply(object('v1', 'Secret', 'credentials', { stringData: { key: 's3' } }));
      const result = await kube.waitForJob(name);
      expect(result).toMatchObject({ succeeded: false, code: 1 });
      expect(result.stdout).toContain(`s3 s3 ${kube.name} blue s3\n`);
      expect(result.stdout).toContain('configmap/settings');
      expect(result.stderr).toContain(`"system:serviceaccount:${kube.name}:default" cannot list resource "secrets"`);
    });

    test('a worker Pod polls, restarts when killed, and stops on SIGTERM', async ({ onTestFinished }) => {
      const [kube, temporal] = await Promise.all([cluster.namespace(), startTemporal()]);
      onTestFinished(() => temporal.stop());
      const ns = await temporal.namespace();
      const env = Object.entries({
        TEMPORAL_ADDRESS: ns.address,
        TEMPORAL_NAMESPACE: ns.name,
        TEMPORAL_DEPLOYMENT_NAME: 'orders',
        TEMPORAL_WORKER_BUILD_ID: 'v1',
      }).map(([name, value]) => ({ name, value }));
      await kube.apply(deployment('orders', { image: 'example.com/orders-worker:v1', env }));
      await ns.waitForStatus('orders', 'v1', 'Inactive');
      await kube.runs()[0].kill('SIGKILL');
      await waitUntil('a restart', () => kube.runs()[1].output.stdout);
      await kube.delete('Deployment', 'orders');
      await waitUntil('the Pod to go', async () => (await kube.names('Pod')).length === 0);
      expect((await kube.runs()[1].done).code).toBe(0);
    });

    test('the product runs as an image, pod security is enforced, and custom kinds have a status', async () => {
      const [open, strict] = await Promise.all([cluster.namespace(), cluster.namespace({ restricted: true })]);
      const spec = jobSpec({ name: 'main', image: 'example.com/temporal-gitops:1', args: ['--version'] });
      await open.apply(object('batch/v1', 'Job', 'version', { spec }));
      expect(await open.waitForJob('version')).toMatchObject({
        succeeded: true,
        stdout: (await cli(['--version'])).stdout,
      });
      await expect(strict.apply(object('v1', 'Pod', 'p', { spec: spec.template.spec }))).rejects.toThrow('PodSecurity');
      await open.apply(object('temporal.io/v1alpha1', 'WorkerDeployment', 'w', { spec: { replicas: 1 } }));
      await open.patch('WorkerDeployment', 'w/status', { status: { observedGeneration: 1 } });
      expect((await open.get('WorkerDeployment', 'w')).status).toEqual({ observedGeneration: 1 });
    });

    test('without mount namespaces, paths are rewritten', async () => {
      const launch = {
        argv: ['sh', '-c', 'cat "$DIR/default/key" "$0"; kubectl get namespace default -o name', '/creds/default/key'],
        env: { DIR: '/creds' },
        files: {
          '/creds/default/key': 'k ',
          '/var/run/secrets/kubernetes.io/serviceaccount/token': cluster.api.access.token,
        },
        mountPaths: ['/creds/default'],
      };
      expect((await launchRewritten(launch, cluster.api.access).done).stdout).toBe('k k namespace/default\n');
    });
  });

  describe.concurrent('sync driver', () => {
    const files = (...objects) => ({ 'all.json': JSON.stringify({ kind: 'List', items: objects }) });

    async function setUp() {
      const kube = await cluster.namespace();
      const renders = [];
      const render = (checkout) => {
        renders.push(checkout);
        return readFileSync(join(checkout, 'all.json'), 'utf8');
      };
      return { kube, renders, app: new ArgoApp(cluster, { name: kube.name, namespace: kube.name, render }) };
    }

    test('orders phases and waves, caches the render, and heals with no hooks', async () => {
      const { kube, app, renders } = await setUp();
      const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
      const { applied, hooks } = await app.deploy(
        files(
          job('post', 'true', { hook: 'PostSync', 'hook-delete-policy': 'HookSucceeded' }),
          job('sync', 'echo hello', { hook: 'Sync', 'sync-wave': 1 }),
          deployment('web', { image: 'pause' }),
          configMap('settings', { a: '1' }, { 'sync-wave': -1 }),
          job('pre', 'true', { hook: 'PreSync', 'sync-wave': 9 }),
        ),
      );
      expect(applied.join(' ')).toBe('Job/pre ConfigMap/settings Deployment/web Job/sync Job/post');
      expect(hooks.sync.logs).toBe('hello\n');
      expect(await kube.names('Job')).toEqual(['pre', 'sync']);
      const bounds = { spec: { scaleTargetRef, minReplicas: 2, maxReplicas: 3 } };
      await kube.apply(object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', bounds));
      await waitUntil('the autoscaler', async () => (await kube.get('Deployment', 'web')).status.readyReplicas === 2);
      expect(await app.status()).toEqual({ sync: 'Synced', outOfSync: [], health: 'Healthy' });

      await kube.patch('ConfigMap', 'settings', { data: { a: '2' } });
      expect(await app.selfHeal()).toMatchObject({ applied: ['ConfigMap/settings'], hooks: {} });
      expect((await kube.get('ConfigMap', 'settings')).data).toEqual({ a: '1' });
      expect(renders).toHaveLength(1);
    });

    test('prunes in mirrored waves, and leaves what is marked', async () => {
      const { kube, app } = await setUp();
      const kept = { 'sync-options': 'Prune=false' };
      await app.deploy(
        files(
          configMap('early', {}, { 'sync-wave': -1 }),
          configMap('late', {}, { 'sync-wave': 1 }),
          configMap('kept', {}, kept),
          configMap('ignored', {}, { ...kept, 'compare-options': 'IgnoreExtraneous' }),
        ),
      );
      expect((await app.deploy(files())).pruned).toEqual(['ConfigMap/late', 'ConfigMap/early']);
      expect(await kube.names('ConfigMap')).toEqual(['ignored', 'kept', 'kube-root-ca.crt']);
      expect((await app.status()).outOfSync).toEqual(['ConfigMap/kept']);
    });

    test('stops at a failure, and can be terminated', async () => {
      const { kube, app } = await setUp();
      const late = configMap('late', {}, { 'sync-wave': 1 });
      app.commit(files(configMap('early'), late));
      expect(await app.sync({ failAt: 'ConfigMap/late' })).toMatchObject({
        phase: 'Failed',
        applied: ['ConfigMap/early'],
      });

      app.commit(
        files(job('hook', 'echo broken; exit 3', { hook: 'Sync' }), job('alarm', 'true', { hook: 'SyncFail' }), late),
      );
      const failed = await app.sync();
      expect(failed).toMatchObject({ applied: ['Job/hook', 'Job/alarm'], message: 'Job/hook is Degraded\nbroken' });
      expect(failed.hooks.hook.code).toBe(3);

      app.commit(files(job('hook', 'exec sleep 600', { hook: 'Sync' })));
      const syncing = app.sync();
      await waitUntil('the hook to run again', () => kube.runs({ 'job-name': 'hook' })[1]);
      app.terminate();
      expect(await syncing).toMatchObject({ phase: 'Failed', message: 'Operation terminated' });
      expect(await kube.names('Job')).toEqual(['alarm']);

      app.commit({});
      expect((await app.sync()).phase).toBe('Error');
    });

    test('deletes the application only once its PreDelete hook passes', async () => {
      const { kube, app } = await setUp();
      const objects = [configMap('plain'), configMap('spared', {}, { 'sync-options': 'Delete=false' })];
      await app.deploy(files(...objects, job('teardown', 'false', { hook: 'PreDelete' })));
      expect(await app.delete()).toMatchObject({ phase: 'Failed', pruned: [] });
      app.commit(files(...objects, job('teardown', 'true', { hook: 'PreDelete' })));
      expect(await app.delete()).toMatchObject({ phase: 'Succeeded', pruned: ['ConfigMap/plain', 'Job/teardown'] });
      expect(await kube.names('ConfigMap')).toContain('spared');
    });
  });
});
