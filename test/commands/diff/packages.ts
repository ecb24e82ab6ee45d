import { stringify } from 'yaml';
import { diff, readSides } from '../../../src/commands/diff/index.js';
import { tempDir } from '../../support/cli.js';

const API = 'temporal-gitops.dev/v1alpha1';

export const stream = (...objects) => objects.map((object) => stringify(object, { version: '1.1' })).join('---\n');

export async function offline(base, head) {
  const directory = tempDir({ 'base/all.yaml': stream(...base), 'head/all.yaml': stream(...head) });
  return diff(await readSides(`${directory}/base`, `${directory}/head`, {}), undefined);
}

export function sync(spec = {}, hostPort = '127.0.0.1:1') {
  return {
    apiVersion: API,
    kind: 'TemporalSync',
    metadata: { name: 'shop', namespace: 'shop' },
    spec: { image: 'temporal-gitops:test', connections: { default: { hostPort } }, ...spec },
  };
}

export function temporalNamespace(name, policy) {
  const annotations = policy && { 'temporal-gitops.dev/deletion-policy': policy };
  return { apiVersion: API, kind: 'TemporalNamespace', metadata: { name, annotations }, spec: {} };
}

export function object(kind, name, fields = {}, annotations = undefined) {
  return { apiVersion: 'v1', kind, metadata: { name, namespace: 'shop', annotations }, ...fields };
}

export function deployment(name, image, { worker, env } = {}) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name, image, env }] } };
  const annotations = worker && { 'temporal-gitops.dev/worker': worker };
  const spec = { selector: { matchLabels: labels }, template };
  return { ...object('Deployment', name, { spec }, annotations), apiVersion: 'apps/v1' };
}

export function controllerWorker(name, image, temporalNamespace) {
  const spec = {
    workerOptions: { connectionRef: { name: 'default' }, temporalNamespace },
    rollout: { strategy: 'AllAtOnce' },
    template: { spec: { containers: [{ name, image }] } },
  };
  return { ...object('WorkerDeployment', name, { spec }), apiVersion: 'temporal.io/v1alpha1' };
}

export function controllerConnection(hostPort) {
  return { ...object('Connection', 'default', { spec: { hostPort } }), apiVersion: 'temporal.io/v1alpha1' };
}
