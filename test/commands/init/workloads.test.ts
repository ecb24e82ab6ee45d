import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { initialise } from '../../../src/commands/init/index.js';
import { readIntent } from '../../../src/manifests/package/read.js';
import { loadSource } from '../../../src/manifests/source/index.js';
import { run, tempDir } from '../../support/cli.js';
import '../../manifests/source/support.js';
import { object, stream } from '../diff/packages.js';

const env = (variables) =>
  Object.entries(variables).map(([name, value]) =>
    typeof value === 'string' ? { name, value } : { name, valueFrom: value },
  );
const KNOWN = {
  TEMPORAL_ADDRESS: 'temporal.test:7233',
  TEMPORAL_NAMESPACE: 'shop',
  TEMPORAL_DEPLOYMENT_NAME: 'orders',
};
const pod = (container, spec = {}) => ({
  spec: { containers: [{ name: 'c', image: 'orders:v1', ...container }], ...spec },
});
const workload = (kind, template, name = 'orders') => ({
  ...object(kind, name, { spec: { template } }),
  apiVersion: 'apps/v1',
});
const known = pod({ env: env(KNOWN) });

async function init(files, file = 'temporal-sync.yaml') {
  const directory = tempDir(Array.isArray(files) ? { 'all.yaml': stream(...files) } : files);
  const said = await initialise(directory, { jobImage: 'example.com/temporal-gitops:1' });
  const intent = async () => readIntent((await loadSource(directory, {})).resources, { namespace: 'shop' }).intent;
  return { ...said, directory, intent, text: readFileSync(join(directory, file), 'utf8') };
}

test.each([
  ['a StatefulSet', [workload('StatefulSet', known)]],
  ['a Rollout', [{ ...workload('Rollout', known), apiVersion: 'argoproj.io/v1alpha1' }]],
  ['a Pod', [object('Pod', 'orders', known)]],
  ['a CronJob', [object('CronJob', 'orders', { spec: { jobTemplate: { spec: { template: known } } } })]],
  [
    'host and port apart',
    [
      workload(
        'Deployment',
        pod({ env: env({ ...KNOWN, TEMPORAL_ADDRESS: '', TEMPORAL_HOST: 'temporal.test', TEMPORAL_PORT: '7233' }) }),
      ),
    ],
  ],
  [
    'a URL with a password',
    [workload('Deployment', pod({ env: env({ ...KNOWN, TEMPORAL_ADDRESS: 'grpc://me:hunter2@temporal.test:7233' }) }))],
  ],
  [
    'flags',
    [
      workload(
        'Deployment',
        pod({
          args: [
            '--temporal-address=temporal.test:7233',
            '--temporal-namespace',
            'shop',
            '--temporal-deployment-name=orders',
          ],
        }),
      ),
    ],
  ],
  [
    'a ConfigMap with a prefix, references and a pod field',
    [
      object('ConfigMap', 'settings', { data: { DOMAIN: 'test', DEPLOYMENT_NAME: 'orders' } }),
      workload(
        'Deployment',
        pod({
          envFrom: [{ prefix: 'TEMPORAL_', configMapRef: { name: 'settings' } }],
          env: env({
            TEMPORAL_ADDRESS: 'temporal.$(TEMPORAL_DOMAIN):7233',
            TEMPORAL_NAMESPACE: { fieldRef: { fieldPath: 'metadata.namespace' } },
          }),
        }),
      ),
    ],
  ],
])('reads a worker from %s, with no guess', async (_, objects) => {
  const { text, intent, later } = await init(objects);
  expect(await intent()).toMatchObject({
    connections: [{ hostPort: 'temporal.test:7233' }],
    workers: [{ key: 'orders', temporalNamespace: 'shop', deploymentName: 'orders' }],
  });
  expect(text).not.toMatch(/FILL IN|hunter2/);
  for (const words of [text, later.join()]) expect(words).toContain('spec.source.plugin.name');
});

const secrets = { TEMPORAL_ADDRESS: 'hunter2:1', TEMPORAL_NAMESPACE: 'hunter2', TEMPORAL_API_KEY: 'hunter2' };

test.each([
  object('Secret', 'env', { stringData: secrets }),
  object('SealedSecret', 'env', { spec: { encryptedData: secrets } }),
  object('ExternalSecret', 'env', { spec: { data: Object.keys(secrets).map((secretKey) => ({ secretKey })) } }),
])('says where a $kind keeps a setting, and copies none of it', async (secret) => {
  const container = {
    envFrom: [{ secretRef: { name: 'env' } }],
    env: env({ TEMPORAL_DEPLOYMENT_NAME: '$(TEMPORAL_NAMESPACE)' }),
  };
  const result = await init([secret, workload('Deployment', pod(container))]);
  expect(result.blanks).toEqual([
    expect.stringMatching(/fill in hostPort: .* key TEMPORAL_ADDRESS of Secret env/),
    expect.stringMatching(/fill in temporalNamespace: .* key TEMPORAL_NAMESPACE of Secret env/),
    expect.stringContaining('fill in deploymentName'),
  ]);
  expect(parse(result.text).spec.connections.default.apiKeySecretRef).toEqual({ name: 'env', key: 'TEMPORAL_API_KEY' });
  expect(JSON.stringify(result)).not.toContain('hunter2');
});

test.each([
  ['TEMPORAL_TLS_CLIENT_CERT_PATH', 'TEMPORAL_TLS_SERVER_CA_CERT_PATH'],
  ['TEMPORAL_MTLS_TLS_CERT', 'TEMPORAL_MTLS_TLS_CA'],
  ['TEMPORAL_CLIENT_CERT', 'TEMPORAL_CA_CERT'],
])('finds the Secret behind the certificates in %s and %s', async (certificate, ca) => {
  const paths = { [certificate]: '/tls/tls.crt', [ca]: '/tls/ca.crt' };
  const container = { env: env({ ...KNOWN, ...paths }), volumeMounts: [{ name: 'v', mountPath: '/tls' }] };
  const { intent } = await init([
    workload('Deployment', pod(container, { volumes: [{ name: 'v', secret: { secretName: 'client' } }] })),
  ]);
  expect((await intent()).connections).toMatchObject([
    { mutualTLSSecretRef: { name: 'client' }, tls: { caSecretRef: { name: 'client', key: 'ca.crt' } } },
  ]);
});

const polling = (TEMPORAL_NAMESPACE) => ({ env: env({ TEMPORAL_ADDRESS: 'temporal.test:7233', TEMPORAL_NAMESPACE }) });

test('workloads of one name are one worker, unless they poll different namespaces', async () => {
  const { intent } = await init([
    workload('Deployment', pod(polling('eu'))),
    workload('DaemonSet', pod(polling('eu'))),
    workload('StatefulSet', pod(polling('us'))),
  ]);
  expect((await intent()).workers).toMatchObject([
    { key: 'orders', temporalNamespace: 'eu' },
    { key: 'orders-2', temporalNamespace: 'us' },
  ]);
});

test('reads the container that connects, and not a sidecar that only mentions Temporal', async () => {
  const containers = [{ env: env({ TEMPORAL_METRICS_PORT: '9090' }) }, polling('shop')];
  const named = containers.map((container, index) => ({ name: `c${index}`, image: 'orders:v1', ...container }));
  const { intent } = await init([workload('Deployment', { spec: { containers: named } })]);
  expect((await intent()).workers).toMatchObject([{ temporalNamespace: 'shop' }]);
});

test('marks each guess, and lists each workload that it leaves out', async () => {
  const client = env({ TEMPORAL_HOST: 'temporal.test', APP_TEMPORAL_NAMESPACE: 'shop' });
  const { guesses, later } = await init([
    workload('Deployment', pod({ env: client })),
    workload('Job', pod({ env: client }, { restartPolicy: 'Never' }), 'seed'),
    workload('Deployment', pod({ env: client, image: 'temporalio/ui:2' }), 'ui'),
    workload('DaemonSet', pod({ envFrom: [{ secretRef: { name: 'outside' } }] }), 'agent'),
    workload('Deployment', pod({}), 'web'),
  ]);
  expect(guesses.join('\n')).toMatch(/check hostPort: .*\n.*check temporalNamespace: .*\n.*add deploymentName/);
  expect(later.join('\n')).toMatch(/Job seed.*Deployment ui.*Secret outside: DaemonSet agent.*Deployment web/s);
});

test('a kustomize base gets the names in its source, which follow a generator’s hash', async () => {
  const envFrom = [{ configMapRef: { name: 'settings' } }, { secretRef: { name: 'key' } }];
  const { text, intent } = await init({
    'all.yaml': stream({ ...workload('StatefulSet', pod({ envFrom })), metadata: { name: 'orders' } }),
    'kustomization.yaml': stream({
      namePrefix: 'dev-',
      resources: ['all.yaml'],
      configMapGenerator: [
        { name: 'settings', literals: ['TEMPORAL_ADDRESS=temporal.test:1', 'TEMPORAL_NAMESPACE=default'] },
      ],
      secretGenerator: [{ name: 'key', literals: ['TEMPORAL_API_KEY=hunter2'] }],
    }),
  });
  expect(text).toContain('temporalNamespace: default # FILL IN');
  expect(text).not.toMatch(/dev-|hunter2/);
  expect((await intent()).connections[0].apiKeySecretRef.name).toMatch(/^dev-key-\w{10}$/);
});

test('a chart shows its TemporalSync to us and not to plain Helm, and what it rendered is a guess', async () => {
  const { directory, text, intent } = await init(
    {
      'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
      'templates/all.yaml': stream(
        workload(
          'Deployment',
          pod({ env: env({ ...KNOWN, TEMPORAL_NAMESPACE: '{{ .Release.Namespace }}' }) }),
          '{{ .Release.Name }}-orders',
        ),
      ),
    },
    'templates/temporal-sync.yaml',
  );
  expect(text).toMatch(/shop-orders: # FILL IN.*temporalNamespace: default # FILL IN/s);
  const helm = (...flags) => run('helm', ['template', directory, ...flags]);
  expect((await helm()).stdout).toContain('kind: TemporalSync');
  expect(await helm('--set', 'temporalGitops.enabled=false')).toMatchObject({
    code: 0,
    stdout: expect.not.stringContaining('TemporalSync'),
  });
  expect((await helm('--set', 'temporalGitops.enabled=true')).stdout).toContain('kind: TemporalSync');
  expect((await intent()).workers).toHaveLength(1);
});

function mounting(data, container = {}, volume: object = { configMap: { name: 'settings' } }) {
  const mounts = { volumeMounts: [{ name: 'files', mountPath: '/config' }], ...container };
  return [
    object('ConfigMap', 'settings', { data }),
    workload('Deployment', pod(mounts, { volumes: [{ name: 'files', ...volume }] })),
  ];
}
const IN_YAML = 'temporal:\n  address: temporal.test:7233\n  namespace: shop\n';

test.each([
  ['config.yaml', IN_YAML],
  ['appsettings.json', '{"Temporal": {"Client": {"HostPort": "temporal.test:7233", "Namespace": "shop"}}}'],
  [
    'application.properties',
    'spring.temporal.connection.target=temporal.test:7233\r\nspring.temporal.namespace = shop\r\n',
  ],
  ['app.toml', '[db]\naddress = "db:1"\n[temporal]\nhost = "temporal.test" # ours\nport = 7233\nnamespace = \'shop\''],
  ['temporal.toml', '[profile.default]\naddress = "temporal.test:7233"\nnamespace = "shop"'],
  ['.env', 'export TEMPORAL_ADDRESS=temporal.test:7233\nTEMPORAL_NAMESPACE="shop"'],
])('settings in a mounted %s are found, as guesses', async (file, text) => {
  const { intent, guesses } = await init(mounting({ [file]: text }));
  expect(await intent()).toMatchObject({
    connections: [{ hostPort: 'temporal.test:7233' }],
    workers: [{ key: 'orders', temporalNamespace: 'shop' }],
  });
  expect(guesses).toContainEqual(expect.stringContaining(`in ${file} of ConfigMap settings`));
});

test('a variable outranks a file, and a key in a file is not copied', async () => {
  const projected = { projected: { sources: [{ configMap: { name: 'settings' } }] } };
  const files = { 'config.yaml': `${IN_YAML}  apiKey: hunter2\n` };
  const { text, blanks } = await init(mounting(files, { env: env({ TEMPORAL_NAMESPACE: 'prod' }) }, projected));
  expect(text).toMatch(/hostPort: temporal.test:7233.*temporalNamespace: prod\n/s);
  expect(blanks).toContainEqual(expect.stringContaining('a Secret with the API key'));
  expect(text).not.toContain('hunter2');
});

test('a file that is not mounted, or does not parse, makes no worker', async () => {
  const only = { volumeMounts: [{ name: 'files', mountPath: '/config/b.yaml', subPath: 'b.yaml' }] };
  const { done } = await init(mounting({ 'a.yaml': IN_YAML, 'b.yaml': 'temporal: [' }, only));
  expect(done[0]).toBe('Found no workers.');
});
