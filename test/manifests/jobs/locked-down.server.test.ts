import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { ArgoApp } from '../../support/argocd.js';
import { makeCerts } from '../../support/certs.js';
import { noCluster } from '../../support/cluster.js';
import { missing } from '../../support/programs.js';
import { waitUntil } from '../../support/wait.js';
import { controllerWorker, secret, useShops } from './shop.js';

const MANUAL = { external: false, rollout: { strategy: 'Manual' } };
const template = { metadata: { labels: { app: 'pods' } }, spec: { containers: [{ name: 'c', image: 'pause:v1' }] } };
const managed = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'pods', annotations: { 'temporal-gitops.dev/worker': 'pods' } },
  spec: { replicas: 0, selector: { matchLabels: { app: 'pods' } }, template },
};

describe.skipIf(noCluster() || missing('lua')).concurrent('in a locked-down cluster', () => {
  const shop = useShops();

  /** An Application that is applied with the built-in `admin` role in its namespace, and any more rights. */
  async function asAdmin({ cluster, kube }, ...apiGroups: string[]) {
    const bind = (role: string) =>
      kube.kubectl([
        'create',
        'rolebinding',
        role.replace('=', '-'),
        `--${role}`,
        `--serviceaccount=${kube.name}:default`,
      ]);
    await bind('clusterrole=admin');
    if (apiGroups.length > 0) {
      const rules = [{ apiGroups, resources: ['*'], verbs: ['*'] }];
      await cluster.api.create('Role', kube.name, { metadata: { name: 'more' }, rules });
      await bind('role=more');
    }
    const admin = Object.assign(cluster.existing(kube.name), {
      kubeconfig: await kube.kubeconfigOf('default'),
      isClusterAdmin: false,
    });
    await waitUntil('the role', async () => (await admin.kubectl(['auth', 'can-i', 'create', 'jobs'])).code === 0);
    return new ArgoApp({ ...cluster, existing: () => admin }, { name: kube.name, namespace: kube.name });
  }

  test('a namespace admin cannot apply the full Role, but can the minimal one, with a given account', async (context) => {
    const made = await shop(context);
    const { kube, files, status } = made;
    const app = await asAdmin(made);
    await expect(app.deploy(files({}))).rejects.toThrow('attempting to grant RBAC permissions not currently held');

    const metadata = { name: 'given' };
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata, automountServiceAccountToken: false };
    const jobs = { role: 'minimal', serviceAccountName: 'given', imagePullSecrets: [{ name: 'pull' }] };
    const { hooks } = await app.deploy(files({ pods: MANUAL }, { jobs }, managed, account, secret('pull', {})));
    expect(hooks['shop-temporal-sync'].logs).not.toMatch(/forbidden|Could not read/);
    expect(await status()).toMatchObject({ phase: 'sync', workers: [{ key: 'pods' }] });
    expect(kube.runs().at(-1).pod.spec).toMatchObject({
      serviceAccountName: 'given',
      imagePullSecrets: [{ name: 'pull' }],
    });
    expect(await kube.names('ServiceAccount')).toEqual(['default', 'given', 'shop-temporal-cleanup']);
    expect((await kube.runCronJob('shop-temporal-cleanup')).logs).not.toContain('forbidden');
  });

  test('the rights to KEDA and the controller outlast their resources in Git, so those are cleaned up', async (context) => {
    const made = await shop(context);
    const { kube, files, sweep, ageReading } = made;
    const app = await asAdmin(made, 'keda.sh', 'temporal.io');
    const spec = { scaleTargetRef: { name: 'pods' }, minReplicaCount: 1 };
    const scaler = { apiVersion: 'keda.sh/v1alpha1', kind: 'ScaledObject', metadata: { name: 'pods' }, spec };
    const commit = (...more) => files({ pods: MANUAL }, { jobs: { role: 'minimal' } }, managed, ...more);
    const left = async () =>
      (await Promise.all(['ScaledObject', 'WorkerDeployment'].map((kind) => kube.names(kind)))).flat();
    await app.deploy(commit(scaler, ...controllerWorker(made)));
    expect(await left()).toHaveLength(2);
    await app.deploy(commit());
    await ageReading();
    expect((await sweep()).logs).not.toContain('forbidden');
    expect(await left()).toEqual([]);
  });

  test('no-sidecar keeps an injector from adding a container that never ends', async (context) => {
    const { cluster, kube, app, files } = await shop(context);
    const { ca, serverCert, serverKey } = await makeCerts();
    const patch = btoa(
      JSON.stringify([{ op: 'add', path: '/spec/containers/-', value: { name: 'proxy', image: 'pause' } }]),
    );
    const injector = createServer({ cert: serverCert.text, key: serverKey.text }, async (request, response) => {
      const review = await json(request);
      const answer = { uid: review.request.uid, allowed: true, patchType: 'JSONPatch', patch };
      response.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, response: answer }));
    });
    await once(injector.listen(0, '127.0.0.1'), 'listening');
    context.onTestFinished(() => injector.close().closeAllConnections());
    const webhook = {
      name: 'mesh.example.com',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      clientConfig: { url: `https://127.0.0.1:${injector.address().port}`, caBundle: btoa(ca.text) },
      rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': kube.name } },
      objectSelector: { matchExpressions: [{ key: 'sidecar.istio.io/inject', operator: 'NotIn', values: ['false'] }] },
    };
    await cluster.api.create('MutatingWebhookConfiguration', undefined, {
      metadata: { name: kube.name },
      webhooks: [webhook],
    });
    // The namespace refuses this pod, and its reasons show which containers the pod had by then.
    const probe = () => kube.kubectl(['run', 'probe', '--image=pause', '--dry-run=server']);
    await waitUntil('the injector', async () => (await probe()).stderr.includes('"proxy"'));

    await app.deploy(files({}, { jobs: { mesh: 'no-sidecar' } }));
    expect(kube.runs().map(({ container }) => container)).toEqual(['temporal-gitops', 'temporal-gitops']);
  });
});
