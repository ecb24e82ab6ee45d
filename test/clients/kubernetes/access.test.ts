import { once } from 'node:events';
import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect, createServer as createTcpServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Api } from '../../../src/clients/kubernetes/api.js';
import { findAccess } from '../../../src/clients/kubernetes/config.js';
import { proxyFor } from '../../../src/clients/kubernetes/proxy.js';
import { makeCerts } from '../../support/certs.js';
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

describe('a kubeconfig', async () => {
  const { ca, serverCert, serverKey, clientCert, clientKey } = await makeCerts();

  async function listen({ onTestFinished }, server): Promise<number> {
    const sockets = [];
    server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => {
      server.close();
      for (const socket of sockets) socket.destroy();
    });
    return server.address().port;
  }

  /** A server over TLS that answers with the credentials that it was sent. */
  const echo = (context) =>
    listen(
      context,
      createTlsServer({ cert: serverCert.text, key: serverKey.text }, ({ headers }, response) =>
        response.end(JSON.stringify(headers.authorization)),
      ),
    );

  function written(cluster: object, user: object, files = {}) {
    const trust = { 'certificate-authority': ca.path, 'tls-server-name': 'localhost' };
    const config = {
      'current-context': 'c',
      contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
      clusters: [{ name: 'c', cluster: { ...trust, ...cluster } }],
      users: [
        { name: 'other', user: { tokenFile: 'missing' } },
        { name: 'u', user },
      ],
    };
    const directory = tempDir({ config: JSON.stringify(config), ...files });
    return { directory, KUBECONFIG: join(directory, 'config') };
  }

  test('with tokenFile sends what the file beside it holds now, or last held', async (context) => {
    const server = `https://127.0.0.1:${await echo(context)}`;
    const { directory, KUBECONFIG } = written({ server }, { token: 'inline', tokenFile: 'token' }, { token: 'one\n' });
    const api = new Api(await findAccess({ KUBECONFIG }), undefined);
    expect(await api.get('/x')).toBe('Bearer one');
    writeFileSync(join(directory, 'token'), 'two');
    expect(await api.get('/x')).toBe('Bearer two');
    rmSync(join(directory, 'token'));
    expect(await api.get('/x')).toBe('Bearer two');
  });

  describe('with an exec plugin', () => {
    const apiVersion = 'client.authentication.k8s.io/v1';
    const printing = (status: object) => `echo '${JSON.stringify({ status }).replace('RUN', () => `'$run'`)}'`;

    /** The plugin is a script beside the kubeconfig. The server refuses the token `revoked-1`, and echoes any other. */
    async function withPlugin(
      context,
      script: string,
      { exec = {}, user = {}, cluster = {}, signal = undefined } = {},
    ) {
      const tls = { cert: serverCert.text, key: serverKey.text, requestCert: true, rejectUnauthorized: false };
      const echoing = createTlsServer(tls, ({ headersDistinct: headers, socket }, response) => {
        if (headers.authorization?.[0].endsWith('revoked-1')) response.writeHead(401);
        response.end(JSON.stringify({ ...headers, subject: socket.getPeerCertificate().subject?.CN }));
      });
      const server = `https://127.0.0.1:${await listen(context, echoing)}`;
      const login = `#!/bin/sh\nlog=$(dirname $0)/log\necho "$KUBERNETES_EXEC_INFO" >>$log\nrun=$(wc -l <$log)\n${script}`;
      const { directory, KUBECONFIG } = written(
        { server, ...cluster },
        { exec: { apiVersion, command: './bin/login', ...exec }, ...user },
        { 'bin/login': login, 'bin/log': '' },
      );
      chmodSync(join(directory, 'bin/login'), 0o755);
      const api = new Api(await findAccess({ KUBECONFIG, PATH: process.env.PATH }), signal);
      const runs = () =>
        readFileSync(join(directory, 'bin/log'), 'utf8')
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line));
      return { api, runs, server, token: async () => (await api.get('/x')).authorization[0] };
    }

    test('runs it once for all calls, with its arguments, its variables and the cluster', async (context) => {
      const exec = { args: ['a'], env: [{ name: 'B', value: 'b' }], provideClusterInfo: true };
      const cluster = { extensions: [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'c' } }] };
      const { token, runs, server } = await withPlugin(context, printing({ token: "'$1$B'" }), { exec, cluster });
      expect([...(await Promise.all([token(), token()])), await token()]).toEqual(Array(3).fill('Bearer ab'));
      const told = {
        server,
        'tls-server-name': 'localhost',
        'certificate-authority-data': btoa(ca.text),
        config: { audience: 'c' },
      };
      expect(runs()).toEqual([{ kind: 'ExecCredential', apiVersion, spec: { interactive: false, cluster: told } }]);
    });

    test('runs it again once its token has expired', async (context) => {
      const { token } = await withPlugin(
        context,
        printing({ token: 'RUN', expirationTimestamp: '2001-01-01T00:00:00Z' }),
      );
      expect([await token(), await token()]).toEqual(['Bearer 1', 'Bearer 2']);
    });

    test('logs in again, once, when the server refuses its token', async (context) => {
      const renewed = await withPlugin(context, printing({ token: 'revoked-RUN' }));
      expect(await Promise.all([renewed.token(), renewed.token()])).toEqual(Array(2).fill('Bearer revoked-2'));
      const stuck = await withPlugin(context, printing({ token: 'revoked-1' }));
      await expect(stuck.token()).rejects.toThrow('HTTP 401');
      expect(stuck.runs()).toHaveLength(2);
    });

    test('presents its certificate', async (context) => {
      const status = { clientCertificateData: clientCert.text, clientKeyData: clientKey.text };
      const { api } = await withPlugin(context, `cat <<'END'\n${JSON.stringify({ status })}\nEND`);
      expect((await api.get('/x')).subject).toBe('client');
    });

    test('does not run it beside a token, and impersonates in full', async (context) => {
      const user = {
        token: 't',
        as: 'ann',
        'as-uid': '7',
        'as-groups': ['a', 'b'],
        'as-user-extra': { 'x.io/y': ['z'] },
      };
      const { api, runs } = await withPlugin(context, 'exit 1', { user });
      expect(await api.get('/x')).toMatchObject({
        authorization: ['Bearer t'],
        'impersonate-user': ['ann'],
        'impersonate-uid': ['7'],
        'impersonate-group': ['a', 'b'],
        'impersonate-extra-x.io%2fy': ['z'],
      });
      expect(runs()).toEqual([]);
    });

    test.for([
      ['exit 3', {}, 'ended with exit code 3. Log in as you do for kubectl.', 1],
      ['echo hunter2', {}, 'printed no ExecCredential with a token, or with a certificate and its key.', 1],
      ['', { command: './gone', installHint: 'Install it.\n' }, 'was not found. Install it.', 0],
      ['', { interactiveMode: 'Always' }, 'needs a terminal, and there is none.', 0],
    ])('reports a login that fails, and does not repeat it: %s %j', async ([script, exec, why, times], context) => {
      const { token, runs } = await withPlugin(context, script, { exec });
      await expect(token()).rejects.toThrow(
        new RegExp(`^Cannot log in to Kubernetes: the exec plugin \\S+ of \\S+ ${why}$`),
      );
      expect(runs()).toHaveLength(times);
    });

    test('stops a login that hangs when the signal aborts', async (context) => {
      const stop = new AbortController();
      const { token, runs } = await withPlugin(context, 'exec sleep 600', { signal: stop.signal });
      const call = token().catch(({ message }) => message);
      await waitUntil('the login', () => runs().length);
      stop.abort();
      expect(await call).toBe('Stopped before Kubernetes answered.');
    });
  });

  test.each([
    [{}, { tokenFile: 'missing' }, /config: tokenFile: names a file that is empty or cannot be read/],
    [{ 'proxy-url': 'ftp://me:hunter2@127.0.0.1:1' }, {}, /^(?!.*hunter2)proxy-url: is not the address of a proxy/],
  ])('is refused with %j and %j', async (cluster, user, error) => {
    await expect(findAccess(written({ server: 'https://127.0.0.1:1', ...cluster }, user))).rejects.toThrow(error);
  });

  test.for(['proxy-url', 'HTTPS_PROXY'])('goes through the proxy of %s, on one tunnel', async (source, context) => {
    const port = await echo(context);
    const tunnels = [];
    const proxy = createServer().on('connect', ({ url, headers }, socket) => {
      tunnels.push([url, headers['proxy-authorization'], headers.authorization]);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(connect(port, '127.0.0.1').on('error', () => {})).pipe(socket);
    });
    const setting = { [source]: `http://me:pw@127.0.0.1:${await listen(context, proxy)}` };
    const { KUBECONFIG } = written({ server: 'https://kube.localhost:1', ...setting }, { token: 'secret' });
    const api = new Api(await findAccess({ KUBECONFIG, ...setting }), undefined);
    expect([await api.get('/x'), await api.get('/y')]).toEqual(['Bearer secret', 'Bearer secret']);
    expect(tunnels).toEqual([['kube.localhost:1', `Basic ${btoa('me:pw')}`, undefined]]);
  });

  test('leaves the server’s name for a SOCKS proxy to resolve', async (context) => {
    const port = await echo(context);
    const asked = [];
    const proxy = createTcpServer(async (socket) => {
      await once(socket, 'data');
      socket.write(Buffer.from([5, 0]));
      const [request] = await once(socket, 'data');
      asked.push(request.subarray(5, -2).toString());
      socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
      socket.pipe(connect(port, '127.0.0.1').on('error', () => {})).pipe(socket);
    });
    const cluster = {
      server: 'https://kube.localhost:1',
      'proxy-url': `socks5://127.0.0.1:${await listen(context, proxy)}`,
    };
    const api = new Api(await findAccess(written(cluster, { token: 'secret' })), undefined);
    expect(await api.get('/x')).toBe('Bearer secret');
    expect(asked).toEqual(['kube.localhost']);
  });

  test('whose proxy hangs keeps its deadline, and names the proxy without its password', async (context) => {
    const address = `127.0.0.1:${await listen(context, createTcpServer())}`;
    const cluster = { server: 'https://127.0.0.1:1', 'proxy-url': `http://me:hunter2@${address}` };
    const api = new Api(await findAccess(written(cluster, {})), undefined);
    await expect(api.send({ method: 'GET', path: '/x', timeout: 50 })).rejects.toThrow(
      `Cannot reach Kubernetes at 127.0.0.1:1 through the proxy at ${address}: no answer in time`,
    );
  });
});

test.each([
  ['https://api.example.com', {}, 'secure:1'],
  ['http://api.example.com', {}, 'plain:1'],
  ['https://api.example.com', { HTTPS_PROXY: '', https_proxy: 'lower:1' }, 'lower:1'],
  ['https://api.example.com', { HTTPS_PROXY: '' }, undefined],
  ['https://localhost:6443', {}, undefined],
  ['https://127.0.0.2', {}, undefined],
  ['https://[::1]', {}, undefined],
  ['https://api.example.com', { no_proxy: '*' }, undefined],
  ['https://api.example.com', { NO_PROXY: 'other, Example.com' }, undefined],
  ['https://api.example.com', { NO_PROXY: '*.example.com:443' }, undefined],
  ['https://api.example.com', { NO_PROXY: 'example.com:6443,ample.com,.api.example.com,,' }, 'secure:1'],
  ['https://192.0.2.7', { NO_PROXY: '192.0.2.0/24' }, undefined],
  ['https://192.0.2.7', { NO_PROXY: '192.0.2.8,192.0.2.0/99,2.7,::/0' }, 'secure:1'],
  ['https://[2001:db8::1]:6443', { NO_PROXY: '[2001:db8:0::1]:6443' }, undefined],
])('the proxy for %s with %j is %s, unless the kubeconfig names one', (server, variables, proxy) => {
  const env = { HTTPS_PROXY: 'http://secure:1', HTTP_PROXY: 'http://plain:1', ...variables };
  expect(proxyFor(new URL(server), undefined, env)?.host).toBe(proxy);
  expect(proxyFor(new URL(server), 'http://named:1', env)?.host).toBe('named:1');
});
