import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { annotate, edit, isLocalConfig, toYaml, writeStream } from '../../../src/manifests/krm/index.js';
import { isCopy, isEmitted } from '../../../src/manifests/labels.js';
import { readIntent } from '../../../src/manifests/package/read.js';
import { renderPackage, transformPackage } from '../../../src/manifests/package/render.js';
import {
  configMap,
  connection,
  controller,
  deployment,
  object,
  read,
  resources,
  sync,
  usesConfig,
  WORKER,
} from '../../manifests/package/package.js';

const render = (...manifests) => renderPackage(read(manifests)).filter((resource) => !isEmitted(resource));
const copy = (kind, ...manifests) => render(...manifests).find((found) => found.kind === kind && isCopy(found))?.value;
const originals = (list) =>
  list.filter((found) => !isCopy(found) && !isEmitted(found) && !isLocalConfig(found)).map(({ kind }) => kind);
const entry = (orders, spec = {}) => sync({ workers: { orders }, ...spec });
const hpa = (spec = {}) =>
  object('autoscaling/v2', 'HorizontalPodAutoscaler', 'orders', {
    spec: { scaleTargetRef: { kind: 'Deployment', name: 'orders' }, maxReplicas: 4, ...spec },
  });
const budget = (selector) => object('policy/v1', 'PodDisruptionBudget', 'orders', { spec: { selector } });
const keda = object('keda.sh/v1alpha1', 'ScaledObject', 'orders', { spec: { scaleTargetRef: { name: 'orders' } } });

test('two versions never share a name or a selector, and both are valid', () => {
  const build = fc.stringMatching(/^[vV1]{1,2}[-._/é+]?[aA]{0,70}$/);
  const label = /^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i;
  fc.assert(
    fc.property(
      fc.uniqueArray(build, { minLength: 4, maxLength: 4 }),
      fc.constantFrom('o', 'o.'.repeat(60).concat('o')),
      (builds, name) => {
        const copies = builds.map((buildId) =>
          copy('Deployment', entry({ buildId }), deployment({ name, key: 'orders' })),
        );
        expect(new Set(copies.map(({ metadata }) => metadata.name)).size).toBe(4);
        expect(new Set(copies.map(({ spec }) => JSON.stringify(spec.selector))).size).toBe(4);
        for (const { metadata, spec } of copies) {
          expect(metadata.name).toMatch(/^[a-z\d][-a-z\d]{0,52}[a-z\d]$/);
          for (const value of Object.values(spec.selector.matchLabels)) expect(value).toMatch(label);
        }
      },
    ),
    { seed: 1, numRuns: 15 },
  );
});

test('an alias gives the same copy as what it stands for, though only one of its places names a ConfigMap', () => {
  const envFrom = (first, second) =>
    toYaml(deployment({ container: { envFrom: 'HERE' } })).replace(
      'HERE',
      `[{configMapRef: ${first}}, {secretRef: ${second}}]`,
    );
  const [aliased, plain] = [envFrom('&env {name: env}', '*env'), envFrom('{name: env}', '{name: env}')].map((text) =>
    copy('Deployment', sync(), text, configMap('env', { A: 'a' })),
  );
  expect(aliased.spec.template.spec.containers[0].envFrom[1]).toEqual({ secretRef: { name: 'env' } });
  expect(aliased).toEqual(plain);
});

test('the same build under another deployment, namespace or server has other copies', () => {
  const connections = { default: { hostPort: '127.0.0.1:1' } };
  const syncs = [
    entry({}),
    entry({ deploymentName: 'other' }),
    entry({ temporalNamespace: 'other' }),
    entry({}, { connections }),
  ];
  expect(new Set(syncs.map((one) => copy('Deployment', one, deployment()).metadata.name)).size).toBe(4);
});

test('an explicit build whose pods changed is updated in place', () => {
  const [before, after] = [deployment(), deployment({ container: { image: 'orders:v2' }, labels: { app: 'new' } })].map(
    (one) => copy('Deployment', entry({ buildId: 'b' }), one),
  );
  expect([after.metadata.name, after.spec.selector]).toEqual([before.metadata.name, before.spec.selector]);
  expect(after.spec.template.spec.containers[0].image).toBe('orders:v2');
});

test.each([
  [3, [], 3],
  [3, [hpa()], undefined],
  [0, [hpa()], 0],
])('replicas: %s in Git, with scalers (%#), gives %s', (replicas, scalers, stated) => {
  const manifests = [sync(), deployment({ spec: { replicas } }), ...scalers];
  expect(copy('Deployment', ...manifests).spec.replicas).toBe(stated);
  expect(read(manifests).intent.workers[0].pods.deployments[0].replicas).toBe(stated);
});

const scaled = (spec, annotations = {}) =>
  object(keda.apiVersion, keda.kind, 'orders', {
    metadata: { name: 'orders', annotations },
    spec: { ...keda.spec, ...spec },
  });

test.each([
  ['a minimum above 0', scaled({ minReplicaCount: 2 })],
  ['a ScaledObject that Git pauses', scaled({}, { 'autoscaling.keda.sh/paused': 'true' })],
])('replicas: 0 beside %s stops the pods', (_, scaler) => {
  const { annotations } = copy('ScaledObject', sync(), deployment({ spec: { replicas: 0 } }), scaler).metadata;
  expect(annotations['autoscaling.keda.sh/paused-replicas']).toBe('0');
  expect(annotations).not.toHaveProperty(['temporal-gitops.dev/scales-to-zero']);
});

test.each([{}, { minReplicaCount: 0 }, { minReplicaCount: 2, idleReplicaCount: 0 }])(
  'a ScaledObject with %j goes to zero, and replicas: 0 beside it is no pause',
  (bounds) => {
    const manifests = [sync(), deployment({ spec: { replicas: 0 } }), scaled(bounds)];
    const { metadata, spec } = copy('ScaledObject', ...manifests);
    expect(spec).toEqual({ ...bounds, scaleTargetRef: { name: copy('Deployment', ...manifests).metadata.name } });
    expect(Object.keys(metadata.annotations).filter((key) => /keda|zero/.test(key))).toEqual([
      'temporal-gitops.dev/scales-to-zero',
    ]);
    expect(copy('Deployment', ...manifests).spec).not.toHaveProperty('replicas');
  },
);

test('a trigger loses what KEDA refuses beside a deployment version', () => {
  const metadata = { taskQueue: 'orders', buildIdFromEnv: 'TEMPORAL_WORKER_BUILD_ID', selectAllActive: 'true' };
  const manifests = [entry({ buildId: 'b' }), deployment(), scaled({ triggers: [{ type: 'temporal', metadata }] })];
  expect(Object.keys(copy('ScaledObject', ...manifests).spec.triggers[0].metadata).sort()).toEqual([
    'namespace',
    'taskQueue',
    'workerDeploymentBuildId',
    'workerDeploymentName',
  ]);
});

test('an HPA’s external metric is aimed at the version only by labels that it has', () => {
  const metric = (matchLabels) => ({ external: { metric: { selector: { matchLabels } } } });
  const metrics = [metric({ queue: 'a' }), metric({ temporal_worker_build_id: '' })];
  expect(copy('HorizontalPodAutoscaler', entry({ buildId: 'b' }), deployment(), hpa({ metrics })).spec.metrics).toEqual(
    [metric({ queue: 'a' }), metric({ temporal_worker_build_id: 'b' })],
  );
});

test('a budget that covers other pods too is left alone', () => {
  const labels = { team: 'shop' };
  const other = deployment({ name: 'web', labels, metadata: { annotations: {} } });
  const manifests = [sync(), deployment({ labels }), budget({ matchLabels: labels })];
  expect(originals(render(...manifests))).toEqual([]);
  expect(originals(render(...manifests, other))).toEqual(['PodDisruptionBudget', 'Deployment']);
  expect(copy('PodDisruptionBudget', ...manifests, other)).toBeUndefined();
});

test('a ConfigMap stays for a custom resource that names it, but not for a mere namesake', () => {
  const manifests = [sync(), deployment({ container: usesConfig('orders') }), configMap('orders', {})];
  const user = (spec) => object('example.com/v1', 'Thing', 'orders', { spec });
  expect(originals(render(...manifests, user({ configMapName: 'another' })))).toEqual(['Thing']);
  expect(originals(render(...manifests, user({ configMapName: 'orders' })))).toEqual(['ConfigMap', 'Thing']);
});

test('our variables replace the pod’s own where they stand, and credentials stay references', () => {
  const secret = { name: 'keys', key: 'k' };
  const connections = { default: { hostPort: '127.0.0.1:1', apiKeySecretRef: secret, tls: { caSecretRef: secret } } };
  const env = [
    { name: 'TEMPORAL_ADDRESS', value: 'old' },
    { name: 'URL', value: '$(TEMPORAL_ADDRESS)' },
  ];
  const [container] = copy('Deployment', sync({ connections }), deployment({ container: { env } })).spec.template.spec
    .containers;
  expect(container.env.slice(0, 2)).toEqual([{ name: 'TEMPORAL_ADDRESS', value: '127.0.0.1:1' }, env[1]]);
  expect(container.env.slice(-2)).toEqual([
    { name: 'TEMPORAL_TLS_SERVER_CA_CERT_PATH', value: '/etc/temporal/ca/k' },
    { name: 'TEMPORAL_API_KEY', valueFrom: { secretKeyRef: secret } },
  ]);
});

test('never-prune joins the options that a resource has', () => {
  const metadata = {
    annotations: { [WORKER]: 'orders', 'argocd.argoproj.io/sync-options': 'Replace=true, Prune=confirm' },
  };
  const { annotations } = copy('Deployment', sync(), deployment({ metadata })).metadata;
  expect(annotations['argocd.argoproj.io/sync-options']).toBe('Replace=true,Prune=false,Delete=false');
});

test('a Delete option of the user’s own stands', () => {
  const metadata = { annotations: { [WORKER]: 'orders', 'argocd.argoproj.io/sync-options': 'Delete=confirm' } };
  const { annotations } = copy('Deployment', sync(), deployment({ metadata })).metadata;
  expect(annotations['argocd.argoproj.io/sync-options']).toBe('Delete=confirm,Prune=false');
});

describe('in place', () => {
  const again = (list) => transformPackage(readIntent(list), ['workers', 'hooks']);
  const change = (list, kind, how) => list.map((found) => (found.kind === kind && !isCopy(found) ? how(found) : found));
  const setEntry = (list, value) =>
    change(list, 'TemporalSync', (found) => edit(found, [{ op: 'set', path: ['spec', 'workers'], value }]));
  const source = resources([sync(), deployment(), hpa(), budget({ matchLabels: { app: 'orders' } })]);

  test('a new build replaces the stale copies', () => {
    const next = (list) => again(setEntry(list, { orders: { buildId: 'v2' } })).filter(isCopy);
    expect(writeStream(next(again(source)))).toBe(writeStream(next(source)));
  });

  test('migrate brings back the original and its budget, but never a second autoscaler', () => {
    const migrating = again(setEntry(again(source), { orders: { migrate: true } }));
    expect(originals(migrating)).toEqual(['Deployment', 'PodDisruptionBudget']);
    expect(writeStream(again(migrating).filter(isCopy))).toBe(writeStream(again(source).filter(isCopy)));
    expect(originals(again(setEntry(migrating, {})))).toEqual([]);
  });

  test('removing the annotation is the way back', () => {
    const back = again(change(again(source), 'Deployment', (found) => annotate(found, { [WORKER]: undefined })));
    expect(originals(back)).toEqual(['Deployment', 'HorizontalPodAutoscaler', 'PodDisruptionBudget']);
    expect(back.filter(isCopy)).toEqual([]);
    expect(back[2].text).toBe(source[2].text);
  });

  test('a controller gets its strategy back when the entry stops routing', () => {
    const strategy = (list) => list.find(({ kind }) => kind === 'WorkerDeployment').value.spec.rollout.strategy;
    const routed = again(resources([entry({ rollout: {} }), connection(), controller()]));
    expect([strategy(routed), strategy(again(setEntry(routed, {})))]).toEqual(['Manual', 'AllAtOnce']);
  });

  test('copies that lost their template are warned about', () => {
    expect(readIntent([source[0], ...renderPackage(readIntent(source))]).warnings[0].message).toMatch(
      /having left Git/,
    );
  });
});

test.each([
  { 'helm.sh/hook': 'post-install', 'helm.sh/hook-delete-policy': 'hook-succeeded' },
  { 'argocd.argoproj.io/hook': 'PostSync', 'argocd.argoproj.io/hook-delete-policy': 'HookSucceeded' },
])('a version depends on no hook: %j', (annotations) => {
  const asHook = (manifest) => ({ ...manifest, metadata: { ...manifest.metadata, annotations } });
  const account = object('v1', 'ServiceAccount', 'orders');
  const worker = deployment();
  Object.assign(worker.spec.template.spec, { serviceAccountName: 'orders' });
  const rendered = render(sync(), worker, account, asHook(account), asHook(keda));
  expect(rendered.find(({ kind }) => kind === 'ScaledObject').text).not.toContain('/hook');
  // Argo CD keeps the later of the two.
  const [hook, ordinary] = rendered.filter(({ kind }) => kind === 'ServiceAccount');
  expect(hook.annotations).toEqual(annotations);
  expect(ordinary.annotations['argocd.argoproj.io/sync-options']).toContain('Prune=false');
});

describe('what names a part of the worker follows the version', () => {
  const RELOAD = 'configmap.reloader.stakater.com/reload';
  const metadata = { annotations: { [WORKER]: 'orders', [RELOAD]: 'settings, outside' } };
  const configured = (fields, data) => [
    entry(fields),
    configMap('settings', data),
    deployment({ container: usesConfig('settings'), metadata }),
  ];

  test('under a stated build ID, a new configuration restarts the pods, unless it is ignored', () => {
    const fields = { buildId: 'b1', buildIdIgnores: ['configMaps.settings.nonce'] };
    const podsOf = (level, nonce) => copy('Deployment', ...configured(fields, { level, nonce })).spec.template;
    expect(podsOf('debug', 'a')).not.toEqual(podsOf('info', 'a'));
    expect(podsOf('info', 'b')).toEqual(podsOf('info', 'a'));
    expect(copy('Deployment', ...configured({}, {})).spec.template.metadata.annotations).toBeUndefined();
  });

  test('a reloader watches the version’s ConfigMap', () => {
    const manifests = configured({ buildId: 'b1' }, {});
    const { name } = copy('ConfigMap', ...manifests).metadata;
    expect(copy('Deployment', ...manifests).metadata.annotations[RELOAD]).toBe(`${name}, outside`);
  });

  test('a metric describes the version’s Deployment, and one of another worker’s is named', () => {
    const of = (kind, name) => ({
      type: 'Object',
      object: { describedObject: { kind, name }, metric: { name: 'busy' } },
    });
    const metrics = [of('Deployment', 'orders'), of('Service', 'orders'), of('Deployment', 'mail')];
    const manifests = [sync(), deployment(), deployment({ name: 'mail' }), hpa({ metrics })];
    const { spec } = copy('HorizontalPodAutoscaler', ...manifests);
    expect(spec.metrics).toEqual([of('Deployment', spec.scaleTargetRef.name), ...metrics.slice(1)]);
    expect(read(manifests).warnings).toMatchObject([{ field: 'spec.metrics[2].object.describedObject' }]);
  });
});
