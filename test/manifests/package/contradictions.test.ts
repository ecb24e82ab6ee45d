import { expect, test } from 'vitest';
import { configMap, deployment, errorsOf, object, read, sync, usesConfig } from './package.js';

const connections = { default: { hostPort: 'temporal.dev.svc:7233' } };
const packageOf = (container, data) => [sync({ connections }), deployment({ container }), configMap('settings', data)];
const fromConfig = usesConfig('settings');
const byKey = { env: [{ name: 'TEMPORAL_NAMESPACE', valueFrom: { configMapKeyRef: { name: 'settings', key: 'a' } } }] };

test.each([
  [
    fromConfig,
    { TEMPORAL_NAMESPACE: 'prod' },
    /^app.yaml:\d+: .*envFrom: .*"prod" .*ConfigMap settings.*"shop".*Set temporalNamespace/,
  ],
  [{ envFrom: [{ prefix: 'TEMPORAL_', configMapRef: { name: 'settings' } }] }, { NAMESPACE: 'prod' }, /"prod".*"shop"/],
  [byKey, { a: 'prod' }, /env\[0\]: .*"prod".*"shop"/],
  [{ env: [{ name: 'TEMPORAL_NAMESPACE', value: 'prod' }] }, {}, /"prod".*"shop"/],
  [
    fromConfig,
    { TEMPORAL_ADDRESS: 'grpc://me:hunter2@temporal.prod:7233' },
    /to "temporal.prod:7233".*"temporal.dev.svc:7233"/,
  ],
  [fromConfig, { TEMPORAL_ADDRESS: 'temporal.dev:7234' }, /spec.connections.default.hostPort/],
])('%j with %j is refused, and both places are named', (container, data, message) => {
  expect(errorsOf(() => read(packageOf(container, data)))).toEqual([expect.stringMatching(message)]);
});

test.each([
  [fromConfig, { TEMPORAL_NAMESPACE: 'shop', TEMPORAL_ADDRESS: 'temporal.dev' }],
  [fromConfig, { TEMPORAL_NAMESPACE: '', TEMPORAL_ADDRESS: 'temporal.dev.svc.cluster.local:7233' }],
  [{ ...fromConfig, env: [{ name: 'TEMPORAL_NAMESPACE', value: 'shop' }] }, { TEMPORAL_NAMESPACE: 'of-clients' }],
  [{}, { TEMPORAL_NAMESPACE: 'of-clients' }],
])('%j with %j is no contradiction', (container, data) => {
  expect(errorsOf(() => read(packageOf(container, data)))).toEqual([]);
});

test('a Secret’s value is not read, so its key is named', () => {
  const secret = object('v1', 'Secret', 'env', { stringData: { TEMPORAL_NAMESPACE: 'hunter2' } });
  const { warnings } = read([...packageOf({ envFrom: [{ secretRef: { name: 'env' } }] }, {}), secret]);
  expect(warnings).toMatchObject([{ message: expect.stringContaining('key TEMPORAL_NAMESPACE of Secret env') }]);
  expect(JSON.stringify(warnings)).not.toContain('hunter2');
});

test('an earlier commit that has one is still read, for a diff or a restore', () => {
  expect(read(packageOf(fromConfig, { TEMPORAL_NAMESPACE: 'prod' }), { isPast: true }).managed).toHaveLength(1);
});
