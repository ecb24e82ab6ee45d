import { expect, test } from 'vitest';
import { writeStream } from '../../../src/manifests/krm/index.js';
import { renderPackage, transformPackage } from '../../../src/manifests/package/render.js';
import { connection, controller, deployment, errorsOf, external, object, read, sync } from '../package/package.js';

const render = (...manifests) => renderPackage(read(manifests));
const jobs = (...manifests) => render(...manifests).filter(({ kind }) => kind === 'Job');
const ref = (name) => ({ name, key: 'k' });

test('everything is emitted with no worker left, under names that fit', () => {
  const emitted = render(sync({ engine: 'plain' }, { name: 'n'.repeat(63) }));
  expect(emitted.map(({ kind }) => kind).join()).toBe('ServiceAccount,Role,RoleBinding,ConfigMap,Job,Job,CronJob');
  for (const { kind, name } of emitted) expect(name.length).toBeLessThanOrEqual(kind === 'Job' ? 63 : 52);
});

const progressive = { strategy: 'Progressive', steps: [{ rampPercentage: 10, pauseDuration: '1m' }] };
const watcherIn = (...manifests) => render(...manifests).find(({ kind }) => kind === 'Deployment');
const ramped = (spec = {}, metadata = {}, buildId = 'v1') =>
  sync({ ...spec, workers: { orders: { external: true, buildId, rollout: progressive } } }, metadata);

test.each([
  ['a Progressive rollout', true, ramped()],
  ['a Progressive rollback', true, external({ rollback: progressive })],
  ['an AllAtOnce rollout with a gate', false, external({ rollout: { gate: { workflowType: 'G' } } })],
  ['a follower', false, external({ rollout: progressive, follower: true })],
  ['dryRun', false, ramped({ dryRun: true })],
])('%s gets a watcher: %s', (_, has, manifest) => {
  expect(watcherIn(manifest) !== undefined).toBe(has);
});

test('the watcher states no replicas, is the same for every build, and takes patches that were written for Jobs', () => {
  const jobPatches = [
    { op: 'add', path: '/spec/activeDeadlineSeconds', value: 600 },
    { op: 'replace', path: '/metadata/labels', value: { team: 'shop' } },
    { op: 'add', path: '/spec/tolerations', value: [{ key: 'tools' }] },
  ];
  const at = (buildId) =>
    watcherIn(ramped({ jobPatches, jobs: { mesh: 'no-sidecar' } }, { name: 'n'.repeat(63) }, buildId));
  const { name, text, value } = at('v1');
  expect([text, name.length]).toEqual([at('v2').text, 52]);
  expect(text).not.toMatch(/replicas|activeDeadlineSeconds|restartPolicy/);
  const { metadata, spec } = value.spec.template;
  expect(metadata).toMatchObject({
    labels: { team: 'shop', ...value.spec.selector.matchLabels },
    annotations: { 'linkerd.io/inject': 'disabled' },
  });
  expect(spec.tolerations.map(({ key }) => key)).toEqual(['tools', ...Array(2).fill(expect.stringMatching(/^node/))]);
});

test('a plain Job is renamed by any change to it or to the intent', () => {
  const changes = [{}, { image: 'other:1' }, { dryRun: true }];
  expect(new Set(changes.map((spec) => jobs(sync({ engine: 'plain', ...spec }))[1].name)).size).toBe(3);
});

test('a change of cleanup policy alone changes an ordinary resource', () => {
  const stored = (keep) => render(external({ sunset: { keep } })).find(({ kind }) => kind === 'ConfigMap').text;
  expect(stored(1)).not.toBe(stored(2));
});

test('a commit that changes nothing of ours changes only hooks', () => {
  const at = (commit) => renderPackage(read([sync({ teardown: true }), connection(), controller()], { commit }));
  const before = new Set(at('a'.repeat(40)).map(({ text }) => text));
  const changed = at('b'.repeat(40)).filter(({ text }) => !before.has(text));
  expect(changed.map(({ annotations }) => annotations['argocd.argoproj.io/hook'])).toEqual([
    'Sync',
    'Sync',
    'PreDelete',
  ]);
});

const annotated = (annotations) => ({ ...object('v1', 'Service'), metadata: { name: 'api', annotations } });
const routed = sync({ workers: { orders: { rollout: { strategy: 'AllAtOnce' } } } });
const template = object('temporal.io/v1alpha1', 'WorkerResourceTemplate', 'hpa', {
  spec: { workerDeploymentRef: { name: 'orders' } },
});

test.each([
  ['joins the sweep in the last wave', [sync()], ['2']],
  ['takes its templates along', [sync(), template], ['2', '2']],
  [
    'is last whatever wave a PreSync hook has',
    [sync(), annotated({ 'helm.sh/hook': 'pre-install', 'helm.sh/hook-weight': '5' })],
    ['6'],
  ],
  ['stays where a later wave waits for it', [sync(), annotated({ 'argocd.argoproj.io/sync-wave': '1' })], [undefined]],
  ['stays ahead of the hook that routes it', [routed], [undefined]],
  ['gets no wave under another engine', [sync({ engine: 'plain' })], [undefined]],
])('a controller’s worker %s', (_, manifests, waves) => {
  const once = transformPackage(read([...manifests, connection(), controller()]), ['workers', 'hooks']);
  const workers = once.filter(({ kind }) => kind.startsWith('Worker'));
  expect(workers.map(({ annotations }) => annotations['argocd.argoproj.io/sync-wave'])).toEqual(waves);
  const twice = transformPackage(read(once.map(({ text }) => text)), ['workers', 'hooks']);
  expect(writeStream(twice)).toBe(writeStream(once));
});

test('our own kinds count towards no wave, whether or not they are local config', () => {
  const early = {
    ...controller(),
    metadata: { name: 'orders', annotations: { 'argocd.argoproj.io/sync-wave': '-1' } },
  };
  const first = {
    ...connection(),
    metadata: { name: 'temporal', annotations: { 'argocd.argoproj.io/sync-wave': '-2' } },
  };
  const [plain, local] = [{}, { 'config.kubernetes.io/local-config': 'true' }].map((annotations) =>
    writeStream(renderPackage(read([sync({}, { annotations }), first, early]))),
  );
  expect(plain).toBe(local);
});

test('Jobs mount every Secret, but wait only for those that each pass needs', () => {
  const connections = {
    default: { hostPort: '127.0.0.1:1', apiKeySecretRef: ref('used'), tls: { caSecretRef: ref('used') } },
    old: { hostPort: '127.0.0.1:2', mutualTLSSecretRef: { name: 'unused' } },
  };
  const gate = { workflowType: 'G', inputFrom: { secretKeyRef: ref('gate') } };
  const workers = { orders: { external: true, buildId: 'v1', rollout: { gate } } };
  const { volumes, containers } = jobs(sync({ connections, workers }))[0].value.spec.template.spec;
  expect(volumes.map(({ secret }) => secret)).toEqual([
    { secretName: 'gate', optional: true },
    { secretName: 'unused', optional: true },
    { secretName: 'used' },
  ]);
  expect(containers[0].volumeMounts[2].mountPath).toBe(`${containers[0].env[0].value}/used`);
});

const oauth2 = { tokenUrl: 'https://127.0.0.1:2/token', clientId: 'shop', clientSecretRef: ref('login') };

test('the Jobs get what short-lived tokens need, and a worker’s pods get only TLS', () => {
  const serviceAccountToken = { audience: 'temporal' };
  const connections = {
    default: { hostPort: '127.0.0.1:1', oauth2 },
    second: { hostPort: '127.0.0.1:3', serviceAccountToken },
    third: { hostPort: '127.0.0.1:4', serviceAccountToken },
  };
  const rendered = render(sync({ connections }), deployment());
  const podOf = (kind) => rendered.find((one) => one.kind === kind).value.spec.template.spec;
  const { volumes, containers } = podOf('Job');
  expect(volumes.map(({ secret, projected }) => secret ?? projected.sources)).toEqual([
    { secretName: 'login' },
    // A Job of another release looks for this name.
    [{ serviceAccountToken: { audience: 'temporal', expirationSeconds: 3600, path: 'e4540a7c8404b1be' } }],
  ]);
  expect(containers[0].volumeMounts[1].mountPath).toBe(`${containers[0].env[0].value}/_tokens`);
  expect(podOf('Deployment').containers[0].env.at(-1)).toEqual({ name: 'TEMPORAL_TLS', value: 'true' });
  expect(JSON.stringify(podOf('Deployment'))).not.toMatch(/login|token|API_KEY/i);
});

test.each([
  [{ oauth2, apiKeySecretRef: ref('key') }, 'default: has more than one source of tokens. Keep one of'],
  [{ oauth2: { ...oauth2, tokenUrl: 'http://127.0.0.1:2' } }, 'default.oauth2.tokenUrl: is not an HTTPS URL'],
  [
    { oauth2: { ...oauth2, tokenUrl: 'https://me:hunter2@127.0.0.1:2' } },
    'default.oauth2.tokenUrl: is not an HTTPS URL',
  ],
  [{ oauth2: { ...oauth2, clientSecret: 'hunter2' } }, 'default.oauth2.clientSecret: '],
  [{ serviceAccountToken: {} }, 'default.serviceAccountToken.audience: '],
])('a connection with %j is refused', (fields, error) => {
  const errors = errorsOf(() => render(sync({ connections: { default: { hostPort: '127.0.0.1:1', ...fields } } })));
  expect(errors).toEqual([expect.stringContaining(`spec.connections.${error}`)]);
  expect(errors[0]).not.toContain('hunter2');
});

test('what produces a connection’s Secret moves ahead of the first Job, with what that needs', () => {
  const group = 'external-secrets.io/v1';
  const rendered = render(
    sync({ connections: { default: { hostPort: '127.0.0.1:1', apiKeySecretRef: ref('key') } } }),
    object(group, 'ExternalSecret', 'producer', {
      spec: { target: { name: 'key' }, secretStoreRef: { name: 'store' } },
    }),
    object(group, 'SecretStore', 'store', {
      spec: { provider: { vault: { auth: { tokenSecretRef: ref('token') } } } },
    }),
    object('v1', 'Secret', 'token'),
    object('v1', 'Secret', 'unrelated'),
  );
  expect(rendered.slice(0, 4).map(({ annotations }) => annotations['argocd.argoproj.io/sync-wave'])).toEqual([
    '-2',
    '-2',
    '-2',
    undefined,
  ]);
});

test('a Cloud namespace of ours is dropped, and an operator’s passes through', () => {
  const spec = { replicas: [{ region: 'aws-us-east-1' }], retentionDays: 7, apiKeyAuth: { enabled: true } };
  const namespace = (name, annotations) => ({
    apiVersion: 'cloud.temporal.io/v1alpha1',
    kind: 'Namespace',
    metadata: { name, annotations },
    spec,
  });
  const ours = { 'temporal-gitops.dev/managed': 'true', 'cloud.temporal.io/deletion-policy': 'retain' };
  const cloud = { hostPort: '127.0.0.1:1', apiKeySecretRef: ref('cloud') };
  const rendered = render(sync({ cloud }), namespace('ours', ours), namespace('theirs', undefined));
  expect(rendered.filter(({ kind }) => kind === 'Namespace').map(({ name }) => name)).toEqual(['theirs']);

  const inPlace = transformPackage(read([sync({ cloud }), namespace('ours', ours)]), ['workers', 'hooks']);
  const again = read(inPlace.map(({ text }) => text));
  expect(again.intent.namespaces).toMatchObject([{ name: 'ours', manager: 'temporal-gitops' }]);
  expect(writeStream(transformPackage(again, ['workers', 'hooks']))).toBe(writeStream(inPlace));
});

const granted = (rendered) =>
  Object.fromEntries(
    rendered
      .filter(({ kind }) => kind === 'Role')
      .map(({ name, value }) => [name, [...new Set(value.rules.flatMap(({ apiGroups }) => apiGroups))].join()]),
  );

test('a minimal Role leaves out the add-ons, and one that is used gets a Role that is never pruned', () => {
  const minimal = sync({ jobs: { role: 'minimal' } });
  const builtIn = {
    'shop-temporal-jobs': ',coordination.k8s.io,apps,autoscaling,policy,batch',
  };
  expect(granted(render(minimal))).toEqual(builtIn);
  const rendered = render(minimal, connection(), controller());
  expect(granted(rendered)).toEqual({ ...builtIn, 'shop-temporal-jobs-controller': 'temporal.io' });
  expect(
    rendered
      .filter(({ name }) => name === 'shop-temporal-jobs-controller')
      .map(({ annotations }) => annotations['argocd.argoproj.io/sync-options']),
  ).toEqual(['Prune=false', 'Prune=false']);
});

test('with no role, only the intent and the Jobs are emitted, and what their pods need comes first', () => {
  const options = { role: 'none', serviceAccountName: 'given', imagePullSecrets: [{ name: 'pull' }] };
  const rendered = render(
    sync({ jobs: options }),
    object('v1', 'ServiceAccount', 'given'),
    object('v1', 'Secret', 'pull'),
  );
  expect(rendered.map(({ kind, annotations }) => `${kind} ${annotations['argocd.argoproj.io/sync-wave']}`)).toEqual([
    ...['ServiceAccount -2', 'Secret -2', 'ConfigMap -2'],
    ...['Job -1', 'Job 1', 'CronJob 2'],
  ]);
});

test('every pod asks a mesh for a native sidecar, and a patch still has the last word', () => {
  const jobPatches = [{ op: 'add', path: '/metadata/annotations/linkerd.io~1inject', value: 'enabled' }];
  const pods = render(sync({ teardown: true, jobs: { mesh: 'native-sidecar' }, jobPatches })).flatMap(
    ({ value: { spec } }) => (spec?.jobTemplate?.spec ?? spec)?.template ?? [],
  );
  const annotations = { 'sidecar.istio.io/nativeSidecar': 'true', 'linkerd.io/inject': 'enabled' };
  expect(pods).toMatchObject(Array(4).fill({ metadata: { annotations } }));
});

test.each([
  [/spec.jobs.role: is none, so .* Set serviceAccountName/, [sync({ jobs: { role: 'none' } })]],
  [/spec.jobs.serviceAcountName: is not a known field/, [sync({ jobs: { serviceAcountName: 'a' } })]],
  [/spec.image: is missing/, [sync({ image: undefined })]],
  [
    /^(?!.*hunter2).*jobPatches\[0\]: does not apply/s,
    [sync({ jobPatches: [{ op: 'add', path: '/a/b', value: 'hunter2' }] })],
  ],
  [/jobPatches\[0\]: does not apply/, [sync({ jobPatches: [{ op: 'add', path: '/__proto__/a', value: 1 }] })]],
  [
    /is a name that temporal-gitops emits/,
    [sync(), { ...object('v1', 'ConfigMap'), metadata: { name: 'shop-temporal-intent', namespace: 'shop' } }],
  ],
])('refuses: %s', (pattern, manifests) => {
  expect(errorsOf(() => render(...manifests))).toEqual([expect.stringMatching(pattern)]);
});
