import { expect, test } from 'vitest';
import { decodeIntent, digestOf, encodeIntent } from '../../../src/stored/intent.js';
import { connection, controller, deployment, external, object, read, sync } from './package.js';

const steps = [{ rampPercentage: 12.5, pauseDuration: '5m' }];
const secret = { name: 'keys', key: 'k' };
const rollout = {
  strategy: 'Progressive',
  steps,
  gate: { workflowType: 'G', input: { b: null, a: ['é'] } },
  check: { workflowType: 'C', taskQueue: 'q', inputFrom: { secretKeyRef: secret } },
};

test('an intent comes back as it was stored', () => {
  const { intent, stored } = read([
    sync({
      connections: { default: { hostPort: '127.0.0.1:1', tls: { caSecretRef: secret }, apiKeySecretRef: secret } },
      cloud: { hostPort: '127.0.0.1:2', apiKeySecretRef: secret },
      pushgateway: 'http://127.0.0.1:9091',
      orphans: [{ match: 'shop/*' }],
      workers: {
        orders: { rollout, rollback: { maxVersionAge: '0s' }, migrate: true },
        payments: { external: true, deploymentName: 'pay', deletionPolicy: 'retain' },
        billing: { rollout },
      },
    }),
    deployment({ spec: { replicas: 0 } }),
    deployment({ name: 'more', key: 'orders' }),
    connection(),
    controller({ name: 'billing' }),
    object('temporal-gitops.dev/v1alpha1', 'TemporalNamespace', 'shop', { spec: { retention: '3d' } }),
  ]);
  const decoded = decodeIntent(stored.text, 'here');
  expect(decoded).toEqual(intent);
  expect(encodeIntent(decoded)).toBe(stored.text);
  expect(digestOf(stored.text)).toMatch(/^[\da-f]{32}$/);
});

const { text } = read([external()]).stored;

test('a later release’s strategies read as Manual, and its fields are ignored', () => {
  const later = text.replaceAll('"AllAtOnce"', '"Canary","colour":1').replace('{', '{"more":[],');
  const { routing } = decodeIntent(later, 'here').workers[0];
  expect([routing.rollout.strategy, routing.rollback.strategy]).toEqual(['Manual', 'Manual']);
});

test.each([
  [text.replace('"format":3', '"format":4'), /here: format: .*format 4/],
  [text.slice(0, -1), /damaged/],
  ['null', /damaged/],
  [text.replace('"policy":0', '"policy":1'), /workers\[0\].policy: .*damaged/],
  [text.replace('"keep":1', '"keep":-1'), /damaged/],
])('refuses what it cannot trust (%#)', (bad, pattern) => {
  expect(() => decodeIntent(bad, 'here')).toThrow(pattern);
});

const names = Array.from({ length: 500 }, (_, index) => `a-rather-long-name-for-one-worker-number-${index}`);
const image = `orders:${'f'.repeat(40)}`;
const entries = (more) => Object.fromEntries(names.map((name, keep) => [name, { rollout, sunset: { keep }, ...more }]));

test.each([
  ['external', [sync({ workers: entries({ external: true, buildId: 'f'.repeat(40) }) })]],
  [
    'managed',
    [
      sync({ workers: entries() }),
      ...names.map((name) => deployment({ name, container: { image }, spec: { replicas: 2 } })),
    ],
  ],
  ['controller', [sync({ workers: entries() }), connection(), ...names.map((name) => controller({ name, image }))]],
])('500 %s workers fit', (_, manifests) => {
  expect(decodeIntent(read(manifests).stored.text, 'here').workers).toHaveLength(500);
});

test('refuses an intent over 200 KiB', () => {
  const gate = { workflowType: 'G', input: 'x'.repeat(200 * 1024) };
  expect(() => read([external({ rollout: { gate } })])).toThrow(/takes 201 KiB/);
});
