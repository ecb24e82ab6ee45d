import { status } from '@grpc/grpc-js';
import { describe, expect, test } from 'vitest';
import { retirementBackend } from '../../../src/kinds/worker/retirement/backend.js';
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
