import { describeProblem, InputError } from '../../../src/core/problem.js';
import { readStream, toYaml } from '../../../src/manifests/krm/index.js';
import { readIntent } from '../../../src/manifests/package/read.js';

export const WORKER = 'temporal-gitops.dev/worker';

export const sync = (spec = {}, metadata = {}) => ({
  apiVersion: 'temporal-gitops.dev/v1alpha1',
  kind: 'TemporalSync',
  metadata: { name: 'shop', namespace: 'shop', ...metadata },
  spec: {
    image: 'temporal-gitops:1',
    connections: { default: { hostPort: '127.0.0.1:7233' } },
    defaults: { temporalNamespace: 'shop' },
    ...spec,
  },
});

export const external = (fields = {}) => sync({ workers: { orders: { external: true, buildId: 'v1', ...fields } } });

export const deployment = ({
  name = 'orders',
  key = name,
  container = {},
  spec = {},
  metadata = {},
  labels = {},
} = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name, annotations: { [WORKER]: key }, ...metadata },
  spec: {
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name, ...labels } },
      spec: { containers: [{ name: 'worker', image: 'orders:v1', ...container }] },
    },
    ...spec,
  },
});

export const object = (apiVersion, kind, name, fields = {}) => ({ apiVersion, kind, metadata: { name }, ...fields });
export const configMap = (name, data) => object('v1', 'ConfigMap', name, { data });
export const usesConfig = (name) => ({ envFrom: [{ configMapRef: { name } }] });
export const connection = () =>
  object('temporal.io/v1alpha1', 'Connection', 'temporal', { spec: { hostPort: 'LOCALHOST:7233' } });

export const controller = ({ name = 'orders', image = 'orders:v7', options = {}, spec = {} } = {}) =>
  object('temporal.io/v1alpha1', 'WorkerDeployment', name, {
    spec: {
      workerOptions: { connectionRef: { name: 'temporal' }, temporalNamespace: 'billing', ...options },
      rollout: { strategy: 'AllAtOnce' },
      template: { spec: { containers: [{ name: 'worker', image }] } },
      ...spec,
    },
  });

/** Each manifest is a plain value or YAML text. */
export function resources(manifests) {
  const text = manifests.map((manifest) => (typeof manifest === 'string' ? manifest : toYaml(manifest))).join('---\n');
  return readStream(text, { file: 'app.yaml' });
}

export const read = (manifests, options = {}) => readIntent(resources(manifests), options);

export function errorsOf(work) {
  try {
    work();
  } catch (error) {
    if (error instanceof InputError) return error.problems.map(describeProblem);
    throw error;
  }
  return [];
}
