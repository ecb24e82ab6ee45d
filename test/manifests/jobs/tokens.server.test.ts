import { once } from 'node:events';
import { createServer } from 'node:https';
import { describe, expect, test } from 'vitest';
import { noCluster } from '../../support/cluster.js';
import { secret, useShops } from './shop.js';

describe.skipIf(noCluster())('with short-lived tokens', () => {
  const shop = useShops();

  test('the Jobs send one from an issuer, and one of their ServiceAccount', async (context) => {
    const { kube, proxy, app, files } = await shop(context, { proxy: { tls: 'tls' } });
    const { ca, serverCert, serverKey } = proxy.certs;
    const issuer = createServer({ cert: serverCert.text, key: serverKey.text }, (_, response) =>
      response.setHeader('content-type', 'application/json').end('{"access_token":"issued","token_type":"Bearer"}'),
    );
    await once(issuer.listen(0, '127.0.0.1'), 'listening');
    context.onTestFinished(() => issuer.close().closeAllConnections());

    const server = { hostPort: proxy.address, tls: { caSecretRef: { name: 'ca', key: 'pem' } } };
    const tokenUrl = `https://127.0.0.1:${issuer.address().port}/token`;
    const connections = {
      default: { ...server, oauth2: { tokenUrl, clientId: 'shop', clientSecretRef: { name: 'login', key: 'secret' } } },
      account: { ...server, serviceAccountToken: { audience: 'temporal' } },
    };
    const workers = { orders: {}, mail: { connection: 'account' } };
    await app.deploy(files(workers, { connections }, secret('ca', { pem: ca.text }), secret('login', { secret: 's' })));

    const tokenFor = (key: string) =>
      proxy.calls.find(({ request }) => request?.deploymentName === `${kube.name}/${key}`).headers.authorization;
    expect(tokenFor('orders')).toBe('Bearer issued');
    expect(JSON.parse(Buffer.from(tokenFor('mail').split('.')[1], 'base64url').toString())).toMatchObject({
      aud: ['temporal'],
      sub: expect.stringContaining(`system:serviceaccount:${kube.name}:`),
    });
  });
});
