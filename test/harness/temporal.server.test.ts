import { Connection } from '@temporalio/client';
import { afterAll, describe, expect, test } from 'vitest';
import { startProxy } from '../support/proxy.js';
import { startTemporal, waitUntil } from '../support/temporal.js';
import { spawnWorker, startStream, startWorker } from '../support/worker.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

describe.concurrent('on one server', () => {
  test('versions reach each status', async () => {
    const ns = await temporal.namespace();
    await ns.history('a/b', ['v1', 'v2']);
    await ns.setManager('a/b', 'someone');
    await ns.drained('a/b', 'v0');
    await ns.register('a/b', 'v3');
    const poller = await ns.poll('a/b', 'v4');
    await ns.setRamping('a/b', 'v4', 20);
    await ns.startPinned('a/b', 'v3');
    await ns.waitUnpolled('a/b', 'v1', 'v3');
    expect(await ns.isPolled('a/b', 'v4')).toBe(true);
    poller.stop();
    expect(await ns.versions('a/b')).toEqual({
      v0: 'Drained',
      v1: 'Drained',
      v2: 'Current',
      v3: 'Inactive',
      v4: 'Ramping',
    });
    expect(await ns.routing('a/b')).toEqual({ current: 'v2', ramping: 'v4', percentage: 20, manager: 'someone' });
  });

  test('real workers serve a stream, from unversioned to v1', async () => {
    const ns = await temporal.namespace();
    const plain = await startWorker(ns, { taskQueue: 'orders' });
    const stream = startStream(ns, 'orders');
    await waitUntil('both types to complete', () => stream.completed.length >= 2);
    const v1 = await spawnWorker(ns, {
      deployment: 'orders',
      buildId: 'v1',
      env: { CONFIG_VALUE: 'one', GATE: 'fail' },
    });
    await ns.setCurrent('orders', 'v1');
    await waitUntil('v1 to serve', () => stream.completed.filter(({ config }) => config === 'one').length >= 2);
    expect(new Set((await stream.finish()).map(({ buildId }) => buildId))).toEqual(new Set(['unversioned', 'v1']));

    const execute = (type) => ns.client.workflow.execute(type, { workflowId: type, taskQueue: 'orders' });
    await expect(execute('gate')).rejects.toThrow('failed');
    await execute('check');
    for (const [type, behavior] of Object.entries({ pinnedWait: 1, autoUpgradeWait: 2 })) {
      const handle = await ns.client.workflow.signalWithStart(type, {
        workflowId: type,
        taskQueue: 'orders',
        signal: 'finish',
      });
      expect(await handle.result()).toEqual({ buildId: 'v1', config: 'one' });
      expect((await handle.describe()).raw.workflowExecutionInfo.versioningInfo.behavior).toBe(behavior);
    }
    await plain.stop();
    expect((await v1.kill()).code).toBe(0);
  });

  test('the proxy breaks calls before or after they take effect', async () => {
    const ns = await temporal.namespace();
    await ns.register('d', 'v1');
    const proxy = await startProxy(temporal.address);
    const connection = Connection.lazy({ address: proxy.address, interceptors: [] });
    const request = { namespace: ns.name, deploymentName: 'd', buildId: 'v1', identity: 'test' };
    const promote = () => connection.workflowService.setWorkerDeploymentCurrentVersion(request);
    const on = 'SetWorkerDeploymentCurrentVersion';

    proxy.inject({ on, fault: 'cut' });
    await expect(promote()).rejects.toMatchObject({ code: 1 });
    proxy.inject({ on, fault: async () => ({ code: 8, message: 'slow down' }) });
    await expect(promote()).rejects.toMatchObject({ code: 8, details: 'slow down' });
    expect(await ns.status('d', 'v1')).toBe('Inactive');
    proxy.inject({ on, fault: 'cut', when: 'after' });
    await expect(promote()).rejects.toMatchObject({ code: 1 });
    expect(await ns.status('d', 'v1')).toBe('Current');
    expect(proxy.writes().map((call) => call.request.buildId)).toEqual(['v1', 'v1', 'v1']);

    const read = (deploymentName) =>
      connection.workflowService.describeWorkerDeployment({ ...request, deploymentName });
    await expect(read('other')).rejects.toMatchObject({ code: 5 });
    proxy.inject({ on: /^Describe/, fault: 'hang' });
    await expect(connection.withDeadline(Date.now() + 500, () => read('d'))).rejects.toMatchObject({ code: 4 });
    proxy.setDown(true);
    await expect(read('d')).rejects.toMatchObject({ code: 14 });
    proxy.reset();
    await waitUntil('the proxy to come back', () => read('d'));
    proxy.inject({ on: /^Describe/, fault: () => Promise.reject(new Error('the test’s own failure')) });
    await expect(read('d')).rejects.toMatchObject({ code: 1 });
    await expect(proxy.stop()).rejects.toThrow('the test’s own failure');
  });

  test('the proxy demands a client certificate and an API key', async () => {
    const ns = await temporal.namespace();
    const proxy = await startProxy(temporal.address, { tls: 'mtls', apiKey: 'key' });
    const { ca, clientCert, clientKey } = proxy.certs;
    const trust = { serverRootCACertificate: Buffer.from(ca.text), serverNameOverride: 'temporal.test' };
    const tls = { ...trust, clientCertPair: { crt: Buffer.from(clientCert.text), key: Buffer.from(clientKey.text) } };
    const dial = (options) =>
      Connection.lazy({ address: proxy.address, interceptors: [], ...options }).workflowService.getSystemInfo({});
    await expect(dial({ tls: trust, apiKey: 'key' })).rejects.toMatchObject({ code: 14 });
    await expect(dial({ tls })).rejects.toMatchObject({ code: 16 });
    await dial({ tls, apiKey: 'key' });

    const env = {
      TEMPORAL_ADDRESS: proxy.address,
      TEMPORAL_API_KEY: 'key',
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: ca.path,
      TEMPORAL_TLS_CLIENT_CERT_PATH: clientCert.path,
      TEMPORAL_TLS_CLIENT_KEY_PATH: clientKey.path,
    };
    await (await startWorker(ns, { deployment: 'd', buildId: 'v1', env })).stop();
    expect(proxy.calls.map(({ method }) => method)).toContain('PollWorkflowTaskQueue');
    await proxy.stop();
  });
});

test('a restart keeps the data', async () => {
  const ns = await temporal.namespace();
  await ns.history('d', ['v1']);
  await temporal.restart();
  await ns.waitForStatus('d', 'v1', 'Current');
});
