import { describe, expect, test } from 'vitest';
import { describeProblem } from '../../../src/core/problem.js';
import { configMap, deployment, errorsOf, external, object, read, sync, usesConfig } from './package.js';

const entry = (orders) => sync({ workers: { orders } });
const warningsOf = (...manifests) => read(manifests).warnings.map(describeProblem);
const errors = (...manifests) => errorsOf(() => read(manifests));

describe('buildIdIgnores', () => {
  const ignoring = (...buildIdIgnores) => entry({ buildIdIgnores });
  const buildOf = (...manifests) => read(manifests).intent.workers[0].buildId;
  const withEnv = (...names) => deployment({ container: { env: names.map((name) => ({ name, value: 'a' })) } });

  test('gives the build ID and the intent of a package that never had the field', () => {
    const ignored = read([ignoring('*.env.NONCE_*'), withEnv('NONCE_1', 'MODE', 'NONCE_2')]);
    expect(ignored.stored).toEqual(read([sync(), withEnv('MODE')]).stored);
    expect(buildOf(ignoring('*.env.NONCE_*'), withEnv('NONCE_1', 'OTHER'))).not.toBe(ignored.intent.workers[0].buildId);
  });

  test('still follows the other keys of a ConfigMap', () => {
    const build = (data) =>
      buildOf(ignoring('configMaps.*.nonce'), deployment({ container: usesConfig('env') }), configMap('env', data));
    expect(build({ nonce: '1', mode: 'a' })).toBe(build({ nonce: '2', mode: 'a' }));
    expect(build({ nonce: '1', mode: 'a' })).not.toBe(build({ nonce: '1', mode: 'b' }));
  });

  test.each(['*', 'spec', 'spec.containers.worker', '*.image'])('may not hide the image, as %s would', (glob) => {
    expect(errors(ignoring(glob), deployment())).toEqual([expect.stringMatching(/buildIdIgnores\[0\]: covers a/)]);
  });

  test('is warned about if it matches nothing, unless it is a default for all workers', () => {
    expect(warningsOf(ignoring('env.NONCE'), withEnv('NONCE'))).toEqual([expect.stringMatching(/matches no text/)]);
    const defaults = { temporalNamespace: 'shop', buildIdIgnores: ['metadata.annotations.rollme'] };
    expect(warningsOf(sync({ defaults }), deployment())).toEqual([]);
  });

  test('is refused on a worker whose build ID is not ours to make', () => {
    expect(errors(external({ buildIdIgnores: ['a'] }))).toEqual([
      expect.stringMatching(/is only for a managed worker/),
    ]);
  });
});

describe('an mTLS Secret, whose ca.crt only the Jobs read', () => {
  const pair = { hostPort: '127.0.0.1:1', mutualTLSSecretRef: { name: 'pair' } };
  const over = (fields = {}, spec = {}) => sync({ connections: { default: { ...pair, ...fields } }, ...spec });
  const secret = (...keys) =>
    object('v1', 'Secret', 'pair', { data: Object.fromEntries(keys.map((key) => [key, 'eA=='])) });

  test.each([
    ['is not in the package', []],
    ['has a ca.crt', [secret('tls.crt', 'ca.crt')]],
  ])('gets one warning that names the field to set, if it %s', (_, secrets) => {
    expect(warningsOf(over(), deployment(), deployment({ name: 'mail' }), ...secrets)).toEqual([
      expect.stringMatching(/connections.default.mutualTLSSecretRef: .*tls.caSecretRef: {name: pair, key: ca.crt}/),
    ]);
  });

  test('is warned about in a controller’s Connection that a managed worker uses', () => {
    const connection = object('temporal.io/v1alpha1', 'Connection', 'main', { spec: pair });
    expect(warningsOf(sync({ connections: {} }), connection, deployment())).toEqual([
      expect.stringMatching(/Connection\/main: spec.mutualTLSSecretRef: .*an entry in the TemporalSync/),
    ]);
  });

  test.each([
    ['the CA is named', [over({ tls: { caSecretRef: { name: 'pair', key: 'ca.crt' } } }), deployment()]],
    ['the CA is said to be public', [over({ tls: { publicCA: true } }), deployment()]],
    ['the server is Temporal Cloud', [over({ hostPort: 'shop.a1b2c.tmprl.cloud:7233' }), deployment()]],
    ['the Secret has no ca.crt', [over(), deployment(), secret('tls.crt')]],
    ['the pods bring a CA', [over(), deployment({ container: { env: [{ name: 'SSL_CERT_FILE', value: '/ca' }] } })]],
    ['no pods are ours', [over({}, { workers: { orders: { external: true } } })]],
  ])('gets no warning if %s', (_, manifests) => {
    expect(warningsOf(...manifests)).toEqual([]);
  });

  test('publicCA is not stored, since it changes no connection', () => {
    expect(read([over({ tls: { publicCA: true } })]).stored).toEqual(read([over({ tls: {} })]).stored);
  });
});

describe('an object that names a managed Deployment', () => {
  const ref = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'orders' };
  const rollout = (workloadRef) => object('argoproj.io/v1alpha1', 'Rollout', 'canary', { spec: { workloadRef } });

  test.each([
    ['Rollout/canary: spec.workloadRef', rollout(ref)],
    ['Canary/a: spec.targetRef', object('flagger.app/v1beta1', 'Canary', 'a', { spec: { targetRef: ref } })],
    [
      'Rollout/a: spec.objectRef.workloadRef',
      object('rollouts.kruise.io/v1alpha1', 'Rollout', 'a', { spec: { objectRef: { workloadRef: ref } } }),
    ],
  ])('is refused if it would run the pods too: %s', (place, other) => {
    expect(errors(sync(), deployment(), other)).toEqual([
      expect.stringContaining(`${place}: names Deployment orders, which belongs to the managed worker "orders".`),
    ]);
  });

  test('may go on running the unversioned pods during a migration', () => {
    expect(warningsOf(entry({ migrate: true }), deployment(), rollout(ref))).toEqual([
      expect.stringMatching(/cannot both run its pods/),
    ]);
  });

  test.each([
    object('autoscaling.k8s.io/v1', 'VerticalPodAutoscaler', 'a', { spec: { targetRef: ref } }),
    object('http.keda.sh/v1alpha1', 'HTTPScaledObject', 'a', { spec: { scaleTargetRef: { name: 'orders' } } }),
    object('example.com/v1', 'Downscaler', 'a', { spec: { targets: [ref] } }),
  ])('is warned about if it only loses its target: $kind', (other) => {
    expect(warningsOf(sync(), deployment(), other)).toEqual([expect.stringMatching(/has no effect on them/)]);
  });

  test.each([{ name: 'web' }, { kind: 'ReplicaSet' }, { namespace: 'other' }])('is not one that names %j', (change) => {
    const web = deployment({ name: 'web', metadata: { annotations: {} } });
    expect(warningsOf(sync(), deployment(), web, rollout({ ...ref, ...change }))).toEqual([]);
  });
});
