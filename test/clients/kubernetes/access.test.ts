import { once } from 'node:events';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Api } from '../../../src/clients/kubernetes/api.js';
import { findAccess } from '../../../src/clients/kubernetes/config.js';
import { tempDir } from '../../support/cli.js';
import { waitUntil } from '../../support/wait.js';

const file = (text: string) => join(tempDir({ config: text }), 'config');
const kubeconfig = (server: string) =>
  file(`
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: "${server}", insecure-skip-tls-verify: true}}]
users: [{name: u, user: {token: secret}}]`);

describe('finding the cluster', () => {
  test('has no default server', async () => {
    for (const env of [{}, { HOME: tempDir() }, { KUBECONFIG: join(tempDir(), 'none') }]) {
      await expect(findAccess(env)).rejects.toThrow('There is no kubeconfig');
    }
    await expect(findAccess({ KUBECONFIG: file('clusters: []') })).rejects.toThrow('No context with a server');
  });

  test('does not quote a broken kubeconfig', async () => {
    const KUBECONFIG = file('users: [{token: secret');
    await expect(findAccess({ KUBECONFIG })).rejects.toThrow(/config: This cannot be read as a kubeconfig\. [^\n]*$/);
  });

  test('merges several files, and the first wins', async () => {
    const KUBECONFIG = [1, 2].map((port) => kubeconfig(`https://127.0.0.1:${port}`)).join(delimiter);
    expect((await findAccess({ KUBECONFIG })).server.port).toBe('1');
  });
});

describe.concurrent('a call', () => {
  /** A server that answers as scripted, and repeats the last line. */
  async function serve({ onTestFinished }, script, signal?: AbortSignal) {
    const requests = [];
    const server = createServer((request, response) => {
      const line = script[requests.push(request) - 1] ?? script.at(-1);
      if (line === 'cut') request.socket.destroy();
      else if (line !== 'hang') response.writeHead(line).end('{"message":"words"}');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const KUBECONFIG = kubeconfig(`http://127.0.0.1:${server.address().port}/prefix/`);
    return { requests, api: new Api(await findAccess({ KUBECONFIG }), signal) };
  }

  test('outlasts a cut, a hang, an outage and throttling', async (context) => {
    const { api, requests } = await serve(context, ['cut', 'hang', 503, 429, 200]);
    expect((await api.send({ method: 'GET', path: '/x', timeout: 1000 })).body).toEqual({ message: 'words' });
    expect(requests.at(-1)).toMatchObject({ url: '/prefix/x?', headers: { authorization: 'Bearer secret' } });
  });

  test.for([
    [403, 1, 'words (HTTP 403)'],
    [500, 6, 'words (HTTP 500)'],
    ['cut', 6, 'Cannot reach Kubernetes at 127.0.0.1'],
  ])('that always meets %s is sent %i times', async ([line, times, message], context) => {
    const { api, requests } = await serve(context, [line]);
    await expect(api.get('/x')).rejects.toThrow(message);
    expect(requests).toHaveLength(times);
  });

  test('ends when the signal aborts', async (context) => {
    const stop = new AbortController();
    const { api, requests } = await serve(context, ['hang'], stop.signal);
    const call = api.get('/x').catch(({ message }) => message);
    await waitUntil('the request', () => requests.length);
    stop.abort();
    expect(await call).toBe('Stopped before Kubernetes answered.');
  });
});
