import { status } from '@grpc/grpc-js';
import { describe, expect, test } from 'vitest';
import { bucketOf } from '../../../src/clients/temporal/connections.js';
import { cloudNamespaces } from '../../../src/kinds/namespace/backend/cloud.js';
import { cloudEndpoints } from '../../../src/kinds/nexus-endpoint/backend/cloud.js';
import { owned } from '../../../src/kinds/nexus-endpoint/plan/rules.js';
import { describeQueue } from '../../../src/kinds/worker/deployment/backend/index.js';
import { retirementBackend } from '../../../src/kinds/worker/retirement/backend.js';
import { decodeIntent, encodeIntent } from '../../../src/stored/intent.js';
import { cloudNamespace } from '../../kinds/namespace/manifests.js';
import { errorsOf, object, read, sync } from '../../manifests/package/package.js';
import { startCloud } from '../../support/cloud.js';
import { connectTo, refuse } from './frontend.js';

const DENIED = { ListNexusEndpoints: refuse(status.PERMISSION_DENIED, 'Request unauthorized.') };

async function inCloud(context) {
  const cloud = await startCloud();
  context.onTestFinished(cloud.stop);
  return { cloud, ...(await connectTo(context, DENIED, cloud)) };
}

describe('the endpoints that feed a removed worker', () => {
  const feeds = (connections, namespace = 'shop.a1b2c') =>
    retirementBackend(connections).reads['nexus-endpoints']({ connection: 'default', namespace });

  test('are denied to a namespace’s token, but an expired token is a failure', async (context) => {
    expect(await feeds((await connectTo(context, DENIED)).connections)).toBe('denied');
    const expired = await connectTo(context, { ListNexusEndpoints: refuse(status.UNAUTHENTICATED, 'expired') });
    await expect(feeds(expired.connections)).rejects.toThrow('expired');
  });

  test('come from Cloud’s own API, for a namespace of Cloud', async (context) => {
    const { cloud, connections } = await inCloud(context);
    const targetSpec = { workerTargetSpec: { namespaceId: 'shop.a1b2c', taskQueue: 'orders' } };
    cloud.account.endpoints.set('1', { id: '1', spec: { name: 'pay', targetSpec } });
    expect(await feeds(connections)).toEqual([{ name: 'pay', queue: 'orders' }]);
    expect(await feeds(connections, 'shop')).toBe('denied');
    cloud.inject({ on: 'GetNexusEndpoints', fault: status.PERMISSION_DENIED });
    expect(await feeds(connections)).toBe('denied');
  });
});

describe('a project', () => {
  const withKey = sync({ cloud: { hostPort: '127.0.0.1:1', apiKeySecretRef: { name: 'cloud', key: 'key' } } });
  const endpoint = (project, temporalNamespace = 'shop.a1b2c') =>
    object('temporal-gitops.dev/v1alpha1', 'TemporalNexusEndpoint', 'pay', {
      spec: { target: { temporalNamespace, taskQueue: 'orders' }, project },
    });
  const stored = (...manifests) => decodeIntent(encodeIntent(read([withKey, ...manifests]).intent), 'intent');

  test.for(['p-1', { id: 'p-1' }])('written as %j is sent with each create', async (project, context) => {
    const { cloud, connections } = await inCloud(context);
    const { namespaces, nexusEndpoints } = stored(cloudNamespace('shop', {}, { project }), endpoint(project));
    await cloudNamespaces(connections).write({
      type: 'create-cloud-namespace',
      namespace: 'shop',
      spec: namespaces[0].spec,
    });
    await cloudEndpoints(connections).write(owned.create(undefined, nexusEndpoints[0], {}));
    // Fields 5 and 3, each with three bytes of text.
    expect(cloud.newer.received.map((bytes) => bytes.subarray(-5).toString())).toEqual(['\x2a\x03p-1', '\x1a\x03p-1']);
  });

  test.each([
    [endpoint({ ref: { name: 'p' } }), 'spec.project: is not the ID of a Temporal Cloud project.'],
    [endpoint('p-1', 'shop'), 'spec.project: has no effect on a self-hosted server.'],
  ])('is refused where it cannot apply: %#', (manifest, error) => {
    expect(errorsOf(() => stored(manifest))).toEqual([expect.stringContaining(error)]);
  });
});

test('a denied write of an endpoint names the roles that it needs', async (context) => {
  const { cloud, connections } = await inCloud(context);
  cloud.inject({ on: 'CreateNexusEndpoint', fault: status.PERMISSION_DENIED });
  const create = { type: 'create-nexus-endpoint', namespace: 'shop.a1b2c', name: 'pay', change: {}, marks: {} };
  await expect(cloudEndpoints(connections).write(create)).rejects.toThrow('Developer role, and Namespace Admin');
});

test.each([
  [{ hostPort: 'shop.a1b2c.tmprl.cloud:7233' }, true],
  [{ hostPort: '127.0.0.1:7233', tls: { serverName: 'us-east-1.aws.api.temporal.io' } }, true],
  [{ hostPort: '127.0.0.1:7233' }, false],
])('at %j, describing a task queue shares the pace of visibility calls: %s', (connection, isShared) => {
  const paceOnly = { call: (_scope, _send, rateClass) => bucketOf(rateClass, connection) };
  const bucket = describeQueue(paceOnly, { queue: 'orders', queueType: 'workflow' });
  expect(bucket === bucketOf('visibility', connection)).toBe(isShared);
});
