import { describe, expect, test } from 'vitest';
import { describeProblem } from '../../../src/core/problem.js';
import { renderPackage } from '../../../src/manifests/package/render.js';
import { controller, deployment, errorsOf, object, read, sync } from './package.js';

const API = 'temporal.io/v1alpha1';
const bare = (spec = {}) => sync({ connections: {}, ...spec });
const connection = (spec = {}, kind = 'Connection') =>
  object(API, kind, 'temporal', { spec: { hostPort: '127.0.0.1:1', ...spec } });
const shared = (spec = {}) => connection({ hostPort: '127.0.0.1:2', ...spec }, 'ClusterConnection');
const naming = (kind, more = {}) =>
  controller({
    options: { connectionRef: { objectRef: { apiGroup: 'temporal.io', kind, name: 'temporal', ...more } } },
  });
const secret = (name) => object('v1', 'Secret', name);
const warningsOf = (...manifests) => read(manifests).warnings.map(describeProblem);
const errors = (...manifests) => errorsOf(() => read(manifests));
const rendered = (kind, ...manifests) => renderPackage(read(manifests)).filter((found) => found.kind === kind);

/** How the Jobs connect for the package's first worker. */
function connectionOf(...manifests) {
  const { intent, warnings } = read(manifests);
  expect(warnings).toEqual([]);
  return intent.connections.find(({ name }) => name === intent.workers[0].connection);
}

/** With no Role of ours, only what this commit's workers need is kept. */
const neverPruned = ({ spec, ...given }, ...manifests) =>
  renderPackage(
    read([{ ...given, spec: { ...spec, jobs: { role: 'none', serviceAccountName: 'jobs' } } }, ...manifests]),
  )
    .filter(({ annotations }) => annotations['argocd.argoproj.io/sync-options'] === 'Prune=false,Delete=false')
    .map(({ kind, name }) => `${kind}/${name}`);

describe('connectionRef.objectRef', () => {
  test.each([
    ['Connection', '127.0.0.1:1'],
    ['ClusterConnection', '127.0.0.1:2'],
  ])('picks the %s among namesakes', (kind, hostPort) => {
    const manifests = [bare(), shared(), connection(), naming(kind)];
    expect(connectionOf(...manifests).hostPort).toBe(hostPort);
    expect(read(manifests).intent.workers[0].resource.connection).toEqual({ apiVersion: API, kind, name: 'temporal' });
  });

  test('never takes a namesake of the other scope, which may be another server', () => {
    expect(errors(bare(), connection(), naming('ClusterConnection'))).toEqual([
      expect.stringMatching(/objectRef.name: names no ClusterConnection.*spec.connections.temporal/),
    ]);
    expect(errors(bare(), shared(), controller())).toEqual([expect.stringMatching(/names no Connection/)]);
  });

  test('may name a ClusterConnection of another package, which the TemporalSync describes', () => {
    const connections = { temporal: { hostPort: '127.0.0.1:3' } };
    expect(connectionOf(sync({ connections }), connection(), naming('ClusterConnection')).hostPort).toBe('127.0.0.1:3');
  });

  test.each([
    [/objectRef.kind: is not allowed/, naming('VaultConnection')],
    [/objectRef.apiGroup: is not allowed/, naming('Connection', { apiGroup: 'cloud.temporal.io' })],
    [/objectRef.namespace: is set, but/, naming('Connection', { namespace: 'other' })],
    [/connectionRef: must name exactly one/, controller({ options: { connectionRef: {} } })],
    [
      /connectionRef: must name exactly one/,
      controller({ options: { connectionRef: { name: 'a', objectRef: { kind: 'Connection', name: 'temporal' } } } }),
    ],
  ])('is refused: %s', (pattern, worker) => {
    expect(errors(bare(), connection(), worker)).toEqual([expect.stringMatching(pattern)]);
  });
});

describe('a ClusterConnection', () => {
  test('is found whatever namespace a tool has put on it', () => {
    const stamped = { ...shared(), metadata: { name: 'temporal', namespace: 'other' } };
    expect(connectionOf(bare(), stamped, naming('ClusterConnection')).hostPort).toBe('127.0.0.1:2');
  });

  test('is never pruned and never labelled as ours, and its Secrets are those of the worker’s namespace', () => {
    const elsewhere = { ...secret('key'), metadata: { name: 'key', namespace: 'other' } };
    const keyed = shared({ apiKeySecretRef: { name: 'key', key: 'k' } });
    const manifests = [bare(), keyed, naming('ClusterConnection'), elsewhere, secret('key')];
    expect(neverPruned(...manifests)).toEqual(['ClusterConnection/temporal', 'WorkerDeployment/orders', 'Secret/key']);
    expect(rendered('Secret', ...manifests)[0].annotations).toEqual({});
    expect(rendered('ClusterConnection', ...manifests)[0].value.metadata.labels).toBeUndefined();
    expect(rendered('CronJob', ...manifests)[0].text).toContain('secretName: key');
  });

  test('leaves the package’s only other connection the default', () => {
    const connections = { main: { hostPort: '127.0.0.1:3' } };
    expect(connectionOf(sync({ connections }), shared(), deployment()).name).toBe('main');
    expect(connectionOf(bare(), shared(), deployment()).name).toBe('temporal');
  });
});

describe('a connection’s fields', () => {
  const key = { name: 'key', key: 'k' };

  test.each([
    [{ tls: { caCertSecretRef: { name: 'ca' } } }, { tls: { caSecretRef: { name: 'ca', key: 'ca.crt' } } }],
    [{ tls: { serverName: 'temporal.test' } }, { tls: { serverName: 'temporal.test' } }],
    [{ tls: {} }, {}],
    [{ apiKeySecretRef: { ...key, optional: false } }, { apiKeySecretRef: key }],
    [{ apiKey: { secretRef: key } }, { apiKeySecretRef: key }],
    [{ hostPort: 'dns:///LOCALHOST:7233' }, { hostPort: 'localhost:7233' }],
    [{ hostPort: 'passthrough:///127.0.0.1:9' }, { hostPort: '127.0.0.1:9' }],
  ])('%j is read', (written, expected) => {
    const { resource: _, ...fields } = connectionOf(bare(), connection(written), controller());
    expect(fields).toEqual({ name: 'temporal', hostPort: '127.0.0.1:1', ...expected });
  });

  test('a CA is mounted in the Jobs, and its Secret is never pruned', () => {
    const manifests = [bare(), connection({ tls: { caCertSecretRef: { name: 'ca' } } }), controller(), secret('ca')];
    expect(rendered('CronJob', ...manifests)[0].text).toContain('secretName: ca');
    expect(neverPruned(...manifests)).toContain('Secret/ca');
  });

  const substitute = { hostPort: '127.0.0.1:1', apiKeySecretRef: key };
  const described = sync({ connections: { temporal: substitute } });

  test.each([
    ['spec.serviceAccountToken', { serviceAccountToken: { audience: 'temporal' } }],
    ['spec.apiKey.path', { apiKey: { path: '/key' } }],
    ['spec.tls.insecure', { tls: { insecure: true } }],
    ['spec.mutualTLSSecretRef.namespace', { mutualTLSSecretRef: { name: 'pair', namespace: 'other' } }],
  ])('%s gets a warning, until the TemporalSync says how the Jobs connect', (field, written) => {
    expect(warningsOf(bare(), connection(written), controller())).toEqual([
      expect.stringContaining(`${field}: is not a field that this release can use`),
    ]);
    expect(connectionOf(described, connection(written), controller())).toEqual({ name: 'temporal', ...substitute });
    // The resource is still in Git, so the Jobs must still know not to delete it.
    expect(read([described, connection(written)]).intent.connections[0].resource).toMatchObject({ name: 'temporal' });
    expect(warningsOf(described, connection({ ...written, hostPort: '127.0.0.1:9' }), controller())).toHaveLength(1);
  });

  test.each(['xds:///temporal', 'dns://127.0.0.53/localhost:7233'])('the target %s needs a substitute', (hostPort) => {
    expect(errors(bare(), connection({ hostPort }), controller())).toEqual([
      expect.stringMatching(/hostPort: is a gRPC target.*spec.connections.temporal/),
    ]);
    expect(connectionOf(described, connection({ hostPort }), controller()).apiKeySecretRef).toEqual(key);
  });

  test('a resource that is read whole outranks an entry of its name', () => {
    expect(connectionOf(described, connection(), controller()).name).toBe('Connection/temporal');
  });
});

describe('pod templates', () => {
  const template = (image, serviceAccountName = 'a', labels = {}) => ({
    metadata: { labels },
    spec: { serviceAccountName, containers: [{ name: 'worker', image }] },
  });
  const group = (name, ...args) => ({ name, deployment: { template: template(...args) } });
  const packageOf = (spec) => [
    bare(),
    connection(),
    controller({ spec: { template: undefined, ...spec } }),
    ...['a', 'b', 'unused'].map((name) => object('v1', 'ServiceAccount', name)),
  ];
  const digest = 'c'.repeat(64);

  test.each([
    ['deployment.template', { deployment: { template: template('o:v1') } }, 'v1-', ['a']],
    ['workerGroups', { workerGroups: [group('z', 'o:v1'), group('m', 'o:v2', 'b')] }, 'v2-', ['a', 'b']],
    ['workerGroups, by digest', { workerGroups: [group('m', `o@sha256:${digest}`)] }, `${digest.slice(12)}-`, ['a']],
  ])('in %s give the build and what must not be pruned', (_, spec, buildPrefix, accounts) => {
    const { intent, warnings } = read(packageOf(spec));
    expect([intent.workers[0].resource.buildPrefix, warnings]).toEqual([buildPrefix, []]);
    expect(neverPruned(...packageOf(spec)).slice(2)).toEqual(accounts.map((name) => `ServiceAccount/${name}`));
  });

  test.each([
    [{}, ['spec: has no pod template']],
    [{ pools: [group('m', 'o:v1')] }, ['spec.pools: is not a field that this release knows', 'has no pod template']],
    [
      { workerGroups: [group('a', 'o:v1'), group('b', 'o:latest')] },
      ['spec.workerGroups[1].deployment.template.spec.containers[0].image: has the mutable tag'],
    ],
  ])('%j is not passed over in silence', (spec, expected) => {
    expect(warningsOf(...packageOf(spec))).toEqual(expected.map((text) => expect.stringContaining(text)));
  });

  test('a group with no template is refused', () => {
    expect(errors(...packageOf({ workerGroups: [{ name: 'a', deployment: {} }] }))).toEqual([
      expect.stringContaining('workerGroups[0].deployment.template: is missing'),
    ]);
  });

  test('a budget that also covers a nested template’s pods is not taken for a managed worker’s', () => {
    const labels = { team: 'shop' };
    const budget = object('policy/v1', 'PodDisruptionBudget', 'all', { spec: { selector: { matchLabels: labels } } });
    const manifests = packageOf({ deployment: { template: template('o:v1', 'a', labels) } });
    expect(read([...manifests, deployment({ name: 'mail', labels }), budget]).managed[0].budgets).toEqual([]);
  });
});

test('an unknown worker option gets a warning, since it may change which Worker Deployment is meant', () => {
  expect(warningsOf(bare(), connection(), controller({ options: { deploymentName: 'other' } }))).toEqual([
    expect.stringContaining('spec.workerOptions.deploymentName: is not a field that this release knows'),
  ]);
});
