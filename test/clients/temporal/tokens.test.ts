import { once } from 'node:events';
import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { afterAll, afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { openConnections } from '../../../src/clients/temporal/connections.js';
import { MINUTE } from '../../../src/core/duration.js';
import { TOKENS_FOLDER, tokenFileOf } from '../../../src/core/job-contract.js';
import { tempDir, writeFiles } from '../../support/cli.js';
import { startFrontend } from './frontend.js';

const SECRET = 'the-client-secret';
const tokens: (string | undefined)[] = [];
const frontend = await startFrontend({
  GetSystemInfo: (_, { authorization }) => void tokens.push(authorization),
  GetClusterInfo(_, { authorization }) {
    throw { code: 7, details: `no access for ${authorization}` };
  },
});
afterAll(frontend.stop);
beforeEach(() => {
  tokens.length = 0;
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
});
afterEach(() => vi.useRealTimers());
const later = (minutes: number) => vi.setSystemTime(Date.now() + minutes * MINUTE);

function open(fields: object, options: (mounts: string) => object = inAJob) {
  const mounts = tempDir({ 'ca/pem': frontend.certs.ca.text, 'login/secret': `${SECRET}\n` });
  const tls = { caSecretRef: { name: 'ca', key: 'pem' } };
  const opened = openConnections(
    { connections: [{ name: 'a', hostPort: frontend.address, tls, ...fields }] },
    options(mounts),
  );
  onTestFinished(opened.close);
  const call = (method = 'getSystemInfo') =>
    opened.call({ connection: 'a', namespace: 'shop' }, (to) => to.workflowService[method]({}));
  return { call, mounts, source: () => opened.dialled()[0].credentials };
}

function inAJob(mounts: string) {
  return { env: { TEMPORAL_GITOPS_CREDENTIALS: mounts } };
}

describe('oauth2', () => {
  const granted = (count: number) => [200, { access_token: `token-${count}`, token_type: 'Bearer', expires_in: 600 }];

  /** `answer` gives a status and a body, or nothing for a token that lasts ten minutes. */
  async function startIssuer(answer = (_request): unknown[] | undefined => undefined) {
    const requests = [];
    const { serverCert, serverKey } = frontend.certs;
    const server = createServer({ cert: serverCert.text, key: serverKey.text }, async (request, response) => {
      const form = Object.fromEntries(new URLSearchParams(await text(request)));
      requests.push({ ...form, header: request.headers.authorization });
      const [status, body] = answer(requests.at(-1)) ?? granted(requests.length);
      response.writeHead(status, { 'content-type': 'application/json', location: '/other' }).end(JSON.stringify(body));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const tokenUrl = `https://127.0.0.1:${server.address().port}/token`;
    return { requests, oauth2: { tokenUrl, clientId: 'shop', clientSecretRef: { name: 'login', key: 'secret' } } };
  }

  test('one token serves every call for half its life, and the next is asked for with the secret of that time', async () => {
    const { requests, oauth2 } = await startIssuer();
    const { call, mounts, source } = open({ oauth2: { ...oauth2, scopes: ['a', 'b'], audience: 'temporal' } });
    await Promise.all([call(), call()]);
    later(4);
    await call();
    writeFiles(mounts, { 'login/secret': 'rotated' });
    later(2);
    await call();
    expect(tokens).toEqual([1, 1, 1, 2].map((count) => `Bearer token-${count}`));
    const grant = { grant_type: 'client_credentials', client_id: 'shop', scope: 'a b', audience: 'temporal' };
    expect(requests).toEqual([SECRET, 'rotated'].map((secret) => ({ ...grant, client_secret: secret })));
    expect(source()).toBe('OAuth 2.0');
    await expect(call('getClusterInfo')).rejects.toThrow('no access for Bearer *** (');
  });

  test('an issuer that takes the secret only in a header gets it there', async () => {
    const { requests, oauth2 } = await startIssuer(({ header }) =>
      header ? undefined : [401, { error: 'invalid_client' }],
    );
    await open({ oauth2 }).call();
    expect(decodeURIComponent(atob(requests[1].header.replace('Basic ', '')))).toBe(`shop:${SECRET}`);
    expect(tokens).toEqual(['Bearer token-2']);
  });

  test('an outage of the issuer fails calls only once the token has expired', async () => {
    let isDown = false;
    const { oauth2 } = await startIssuer(() => (isDown ? [503, {}] : undefined));
    const { call } = open({ oauth2 });
    await call();
    isDown = true;
    later(6);
    await call();
    later(5);
    await expect(call()).rejects.toThrow(`Cannot get an access token from ${oauth2.tokenUrl}: HTTP 503`);
    isDown = false;
    later(1);
    await call();
    expect(tokens).toEqual([1, 1, 10].map((count) => `Bearer token-${count}`));
  });

  test.for([
    [401, { error: 'invalid_client', error_description: SECRET }, '401, invalid_client', 2],
    [200, { token: SECRET }, '200', 1],
    [307, {}, '307', 1],
  ])(
    'an answer of %i %j is neither quoted, followed nor asked for again at once',
    async ([status, body, why, asked]) => {
      const { requests, oauth2 } = await startIssuer(() => [status, body]);
      const { call } = open({ oauth2 });
      const message = `${oauth2.tokenUrl} gave client shop no access token (HTTP ${why}). Check the connection’s oauth2, and key secret of Secret login.`;
      for (const _ of [1, 2]) expect(await call().catch((error) => error.message)).toBe(message);
      expect([requests.length, tokens]).toEqual([asked, []]);
    },
  );

  test('an issuer that no trusted CA signed gets no secret', async () => {
    const { requests, oauth2 } = await startIssuer();
    await expect(open({ oauth2, tls: undefined }).call()).rejects.toThrow(/^Cannot get an access token.*certificate/);
    expect(requests).toEqual([]);
  });

  test('neither a workstation nor the plugin calls the issuer', async () => {
    const { requests, oauth2 } = await startIssuer();
    const workstation = () => ({
      env: { TEMPORAL_ADDRESS: frontend.address, TEMPORAL_TLS_SERVER_CA_CERT_PATH: frontend.certs.ca.path },
    });
    await open({ oauth2 }, workstation).call();
    const plugin = open({ oauth2 }, (mounts) => ({ ...inAJob(mounts), grant: () => ({}), patience: 100 }));
    await expect(plugin.call()).rejects.toThrow('Temporal at');
    expect([requests, tokens, plugin.source()]).toEqual([[], [undefined], 'none']);
  });
});

test('a ServiceAccount token is read for each call', async () => {
  const { call, mounts, source } = open({ serviceAccountToken: { audience: 'temporal' } });
  await expect(call()).rejects.toThrow('The ServiceAccount token for the audience temporal is not mounted.');
  for (const token of ['first', 'second']) {
    writeFiles(mounts, { [`${TOKENS_FOLDER}/${tokenFileOf('temporal')}`]: token });
    await call();
  }
  expect([tokens, source()]).toEqual([['Bearer first', 'Bearer second'], 'ServiceAccount token']);
});
