import { afterAll, describe, expect, test } from 'vitest';
import { openConnections } from '../../../src/clients/temporal/connections.js';
import { versionQueuesOf } from '../../../src/kinds/worker/deployment/backend/decode.js';
import { isWrite, proxyFor } from '../../support/proxy.js';
import { startTemporal, waitUntil } from '../../support/temporal.js';
import { open } from './open.js';

const temporal = await startTemporal({
  dynamicConfig: { 'frontend.globalNamespaceWorkerDeploymentReadRPS': 1, 'matching.maxVersionsInDeployment': 1 },
});
afterAll(() => temporal.stop());

async function setUp(context, options = {}) {
  const ns = await temporal.namespace();
  const proxy = await proxyFor(context, temporal.address);
  return { ns, proxy, ...open(context, proxy.address, ns.name, options) };
}

const queue = { queue: 'q', queueType: 'workflow' };
const always = { times: Infinity };
const many = (length, read) =>
  Promise.all(Array.from({ length }, (_, n) => read('deployment', { deployment: `d${n}` })));

describe.concurrent('retries', () => {
  test.for([
    ['a cut call', 'cut'],
    ['a deadline', 'hang'],
    ['UNAVAILABLE', { code: 14 }],
    ['throttling', { code: 8, message: 'slow down' }],
  ])('cover %s', async ([, fault], context) => {
    const { proxy, read } = await setUp(context, { env: { TEMPORAL_GITOPS_CALL_TIMEOUT: '2s' } });
    const rule = proxy.inject({ on: 'DescribeTaskQueue', fault, times: 2 });
    expect(await read('queue', queue)).toMatchObject({ state: 'known' });
    expect(rule.hits).toBe(2);
    for (const { headers } of proxy.calls) expect(headers['grpc-timeout']).toBeDefined();
  });

  test('do not take a server for gone because some health checks stall too', async (context) => {
    const { proxy, read } = await setUp(context);
    proxy.inject({ on: 'DescribeTaskQueue', fault: 'cut' });
    const stalls = proxy.inject({ on: 'Check', fault: 'hang', times: 4 });
    expect(await read('queue', queue)).toMatchObject({ state: 'known' });
    expect(stalls.hits).toBe(4);
  });

  test('get ten deployments read at one read a second', async (context) => {
    const { proxy, read } = await setUp(context);
    expect(await many(10, read)).toEqual(Array(10).fill({ state: 'absent' }));
    expect(proxy.calls.length).toBeGreaterThan(10);
  });

  test('leave out a hard cap', async (context) => {
    const { ns, proxy } = await setUp(context);
    const { name: namespace, service } = ns;
    const current = { namespace, deploymentName: 'd', identity: 'us', buildId: 'v1', allowNoPollers: true };
    await service.setWorkerDeploymentCurrentVersion(current);
    const connections = openConnections({ connections: [{ name: 'c', hostPort: proxy.address }] }, { env: {} });
    context.onTestFinished(() => connections.close());
    const deploymentOptions = { deploymentName: 'd', buildId: 'v2', workerVersioningMode: 2 };
    const oneTooMany = connections.call({ connection: 'c', namespace }, ({ workflowService }) =>
      workflowService.pollWorkflowTaskQueue({ namespace, taskQueue: { name: 'q' }, deploymentOptions }),
    );
    await expect(oneTooMany).rejects.toThrow(/maximum.*RESOURCE_EXHAUSTED/);
    expect(proxy.calls.filter(({ method }) => method.startsWith('Poll'))).toHaveLength(1);
  });

  test('end for a delete that always fails, and hold up nothing else', async (context) => {
    const { proxy, write, read } = await setUp(context);
    proxy.inject({ on: isWrite, fault: { code: 14, message: 'workflow not found' }, ...always });
    await expect(write('delete-version', { buildId: 'v1' })).rejects.toThrow('workflow not found (UNAVAILABLE)');
    expect(proxy.writes()).toHaveLength(6);
    expect(await read('queue', queue)).toMatchObject({ state: 'known' });
  });

  test.for([
    ['is down', (proxy) => proxy.setDown(true)],
    ['never answers', (proxy) => proxy.inject({ on: /./, fault: 'hang', ...always })],
  ])('fail every queued read together when the server %s, and recover', async ([, breakIt], context) => {
    const { proxy, read } = await setUp(context, { env: { TEMPORAL_GITOPS_CALL_TIMEOUT: '1h' } });
    breakIt(proxy);
    const facts = await many(2000, read);
    expect(new Set(facts.map(({ error }) => error)).size).toBe(1);
    expect(facts[0].error).toContain(`Cannot reach Temporal at ${proxy.address}`);
    expect(proxy.calls.length).toBeLessThan(100);
    proxy.reset();
    await waitUntil('a read', async () => (await read('queue', queue)).state === 'known');
  });

  test('end when the signal aborts, or patience runs out', async (context) => {
    const stop = new AbortController();
    const { ns, proxy, read, write } = await setUp(context, { signal: stop.signal });
    proxy.inject({ on: 'DescribeTaskQueue', fault: 'hang', ...always });
    const throttle = proxy.inject({ on: isWrite, fault: { code: 8 }, ...always });
    const hanging = read('queue', queue);
    const backingOff = write('delete-deployment').catch(({ message }) => message);
    await waitUntil('a retry', () => throttle.hits > 1);
    stop.abort();
    const error = 'Stopped before Temporal answered.';
    expect([await hanging, await backingOff]).toEqual([{ state: 'failed', error }, error]);
    expect(await read('deployments')).toEqual({ state: 'failed', error });

    const hasty = open(context, proxy.address, ns.name, { patience: 300 });
    expect((await hasty.read('queue', queue)).error).toBe(`Gave up on Temporal at ${proxy.address} after 300ms.`);
  });
});

test('a bad call timeout is refused', (context) => {
  const env = { TEMPORAL_GITOPS_CALL_TIMEOUT: '5' };
  expect(() => open(context, temporal.address, 'default', { env })).toThrow('TEMPORAL_GITOPS_CALL_TIMEOUT: "5" is not');
});

test('a server that reports no backlog is not read as having none', () => {
  const workerDeploymentVersionInfo = { taskQueueInfos: [{ name: 'q', type: 1 }] };
  for (const versionTaskQueues of [[], [{ name: 'q', type: 1 }]]) {
    expect(() => versionQueuesOf({ workerDeploymentVersionInfo, versionTaskQueues })).toThrow('backlog');
  }
});
