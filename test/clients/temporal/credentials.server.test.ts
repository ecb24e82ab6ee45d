import { join } from 'node:path';
import { afterAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { openConnections } from '../../../src/clients/temporal/connections.js';
import { factOf } from '../../../src/clients/temporal/errors.js';
import { tempDir, writeFiles } from '../../support/cli.js';
import { startProxy } from '../../support/proxy.js';
import { startTemporal } from '../../support/temporal.js';

const KEY = 'the-secret-key';
const warnings = [];
process.on('warning', ({ code }) => warnings.push(code));
const temporal = await startTemporal();
const proxies = await Promise.all(
  [{}, {}, { tls: 'tls', apiKey: KEY }, { tls: 'mtls' }].map((options) => startProxy(temporal.address, options)),
);
const [a, b, keyed, mutual] = proxies;
beforeEach(() => {
  for (const proxy of proxies) proxy.reset();
});
afterAll(() => Promise.all([temporal, ...proxies].map((each) => each.stop())));

/** Connections are named `0`, `1` and so on. */
function open(targets, options, cloudAddress?: string) {
  const connections = targets.map((target, n) => ({ name: `${n}`, hostPort: target.address, ...target.spec }));
  const cloud = cloudAddress && { hostPort: cloudAddress, apiKeySecretRef: { name: 'cloud', key: 'apikey' } };
  const opened = openConnections({ connections, cloud }, { env: {}, ...options });
  onTestFinished(() => opened.close());
  return {
    read: (n = 0, namespace = 'default') =>
      factOf(() => opened.call({ connection: `${n}`, namespace }, (to) => to.workflowService.getSystemInfo({}))),
    readCloud: () => factOf(() => opened.callCloud('default', (cloud) => cloud.getNamespaces({}))),
    dialled: () => opened.dialled().map(({ address, credentials }) => `${address} ${credentials}`),
  };
}

const configured = (toml: string) => ({ TEMPORAL_CONFIG_FILE: join(tempDir({ 'c.toml': toml }), 'c.toml') });
const plainProfile = (name, { address }, extra = '') =>
  `[profile.${name}]\naddress = "${address}"\napi_key = "key-of-${name}"\ntls.disabled = true\n${extra}\n`;
const keyedProfile = `[profile.keyed]
address = "${keyed.address}"
api_key = "${KEY}"
tls.server_ca_cert_path = "${keyed.certs.ca.path}"
`;
const keysSeenBy = ({ calls }) => [...new Set(calls.map(({ headers }) => headers.authorization ?? 'none'))];
const known = { state: 'known' };
const failed = (text: string) => ({ state: 'failed', error: expect.stringContaining(text) });

describe('in a Job', () => {
  const withKey = {
    ...keyed,
    spec: { tls: { caSecretRef: { name: 'ca', key: 'pem' } }, apiKeySecretRef: { name: 'api', key: 'key' } },
  };

  test('mTLS comes from the mounted Secret, whatever the environment says', async () => {
    const { ca, clientCert, clientKey } = mutual.certs;
    const mounts = tempDir({ 'pair/tls.crt': clientCert.text, 'pair/tls.key': clientKey.text, 'pair/ca.crt': ca.text });
    const spec = { mutualTLSSecretRef: { name: 'pair' }, tls: { serverName: 'temporal.test' } };
    const env = { TEMPORAL_GITOPS_CREDENTIALS: mounts, TEMPORAL_ADDRESS: a.address, TEMPORAL_API_KEY: KEY };
    const { read, dialled } = open([{ ...mutual, spec }, b], { env });
    expect(dialled()).toEqual([]);
    expect(await read()).toMatchObject(known);
    expect(dialled()).toEqual([`${mutual.address} mounted Secrets`]);
    expect(mutual.calls[0].headers[':authority']).toBe('temporal.test');
    expect([keysSeenBy(mutual), a.calls, b.calls]).toEqual([['none'], [], []]);
  });

  test('the API key is read for each call, and never shown', async () => {
    const mounts = tempDir({ 'ca/pem': keyed.certs.ca.text });
    const { read } = open([withKey], { env: { TEMPORAL_GITOPS_CREDENTIALS: mounts } });
    expect(await read()).toEqual(failed('Key key of Secret api is missing'));
    writeFiles(mounts, { 'api/key': 'an-expired-key' });
    expect(await read()).toEqual(failed('UNAUTHENTICATED'));
    writeFiles(mounts, { 'api/key': `${KEY}\n` });
    expect(await read()).toMatchObject(known);
    keyed.inject({ on: /./, fault: { code: 7, message: `no access for ${KEY}` } });
    expect(await read()).toEqual(failed('no access for *** ('));
    writeFiles(mounts, { 'api/key': `${KEY}\nmore` });
    expect((await read()).error).toBe('Key key of Secret api is empty, or is not one line of printable ASCII.');
  });

  test('a missing Secret is named, and nothing is dialled', async () => {
    const { read, dialled } = open([withKey], { env: { TEMPORAL_GITOPS_CREDENTIALS: tempDir() } });
    expect(await read()).toEqual(failed('Key pem of Secret ca is missing'));
    expect(dialled()).toEqual([]);
  });

  test('a server that the CA did not sign gets no key', async () => {
    const spec = { apiKeySecretRef: withKey.spec.apiKeySecretRef };
    const { read } = open([{ ...keyed, spec }], { env: { TEMPORAL_GITOPS_CREDENTIALS: tempDir({ 'api/key': KEY }) } });
    expect(await read()).toEqual(failed('certificate'));
    expect(keyed.calls).toEqual([]);
  });
});

describe('elsewhere', () => {
  test('a profile is chosen by address, and takes nothing from the environment', async () => {
    const env = {
      ...configured(keyedProfile + plainProfile('default', b)),
      TEMPORAL_ADDRESS: a.address,
      TEMPORAL_API_KEY: 'key-of-env',
      TEMPORAL_GRPC_META_TEAM: 'env',
    };
    const { read, dialled } = open([keyed], { env });
    expect(await read()).toMatchObject(known);
    expect(dialled()).toEqual([`${keyed.address} profile keyed`]);
    expect(keyed.calls[0].headers.team).toBeUndefined();
  });

  test('TLS to an IP address prints no deprecation warning', async () => {
    expect(keyed.address).toMatch(/^127\.0\.0\.1:/);
    expect(await open([keyed], { env: configured(keyedProfile) }).read()).toMatchObject(known);
    expect(warnings).not.toContain('DEP0123');
  });

  test('among profiles for one address, the one for the namespace wins', async () => {
    const { read } = open([a], { env: configured(plainProfile('x', a) + plainProfile('y', a, 'namespace = "shop"')) });
    await read(0, 'shop');
    await read(0, 'other');
    expect(keysSeenBy(a)).toEqual(['Bearer key-of-y', 'Bearer key-of-x']);
  });

  test('TEMPORAL_ADDRESS and its companions stand for the only server, with nothing from a profile', async () => {
    const { ca, clientCert, clientKey } = mutual.certs;
    const env = {
      ...configured(plainProfile('default', b)),
      TEMPORAL_ADDRESS: mutual.address,
      TEMPORAL_API_KEY: '',
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: ca.path,
      TEMPORAL_TLS_CLIENT_CERT_PATH: clientCert.path,
      TEMPORAL_TLS_CLIENT_KEY_DATA: clientKey.text,
    };
    const { read, dialled } = open([a], { env });
    expect(await read()).toMatchObject(known);
    expect(dialled()).toEqual([`${mutual.address} environment`]);
    expect([keysSeenBy(mutual), a.calls]).toEqual([['none'], []]);
  });

  test.for([
    ['a key with no address', [a], {}],
    ['an address, with two servers', [a, b], { TEMPORAL_ADDRESS: b.address }],
  ])('%s is not used', async ([, targets, env]) => {
    const { read, dialled } = open(targets, { env: { TEMPORAL_API_KEY: KEY, TEMPORAL_TLS: 'false', ...env } });
    expect(await read()).toMatchObject(known);
    expect([dialled(), keysSeenBy(a)]).toEqual([[`${a.address} none`], ['none']]);
  });

  test('--profile stands for the only server, but among several only for its own', async () => {
    const options = { env: configured(plainProfile('p', b)), profile: 'p' };
    await open([a], options).read();
    expect([keysSeenBy(a), keysSeenBy(b)]).toEqual([[], ['Bearer key-of-p']]);

    const { read, dialled } = open([a, b], options);
    await Promise.all([read(0), read(1)]);
    expect(dialled()).toEqual([`${a.address} none`, `${b.address} profile p`]);
    expect(keysSeenBy(a)).toEqual(['none']);
    expect(() => open([a, keyed], options)).toThrow(`Profile p is for ${b.address}, which is none of`);
  });

  test.for([
    [plainProfile('other', a), 'has no profile p. Use one of: other.'],
    [`[profile.p]\napi_key = "${KEY}"`, 'Profile p has no address'],
    [`[profile.p]\napi_key = ${KEY}`, /c\.toml:2: Temporal's client configuration is not valid\. Fix it[^\n]*$/],
  ])('a bad --profile is refused: %#', ([toml, message]) => {
    expect(() => open([a], { env: configured(toml), profile: 'p' })).toThrow(message);
  });
});

describe('under a grant', () => {
  const env = {
    ...configured(keyedProfile + plainProfile('default', a)),
    TEMPORAL_ADDRESS: b.address,
    TEMPORAL_CLOUD_API_KEY: KEY,
    TEMPORAL_CLOUD_ADDRESS: keyed.address,
  };

  test('what is not granted is not dialled', async () => {
    const grant = (hostPort, namespace) => (hostPort === a.address && namespace === 'shop' ? {} : undefined);
    const { read, readCloud, dialled } = open([a, b], { env, grant }, keyed.address);
    for (const fact of [await read(0, 'bank'), await read(1, 'shop'), await readCloud()]) {
      expect(fact).toEqual(failed('does not grant'));
    }
    expect([dialled(), ...proxies.flatMap(({ calls }) => calls)]).toEqual([[]]);
  });

  test('only the grant decides the credentials and the TLS settings', async () => {
    const spec = { tls: { serverName: 'temporal.test' } };
    const grant = (hostPort) => (hostPort === keyed.address ? { profile: 'keyed' } : {});
    const { read } = open(
      [keyed, a].map((proxy) => ({ ...proxy, spec })),
      { env, grant },
    );
    expect([await read(0), await read(1)]).toMatchObject([known, known]);
    expect(keyed.calls[0].headers[':authority']).toBe(keyed.address);
    expect(keysSeenBy(a)).toEqual(['none']);
  });
});

describe("Temporal Cloud's key", () => {
  test('comes from the profile with its address, which stands for no other server', async () => {
    const { read, readCloud } = open([a], { env: configured(keyedProfile), profile: 'keyed' }, keyed.address);
    // The dev server has no Cloud service: this answer shows that the call got through the proxy.
    expect(await readCloud()).toEqual(failed('UNIMPLEMENTED'));
    expect(keyed.calls[0].headers['temporal-cloud-api-version']).toMatch(/^v0\./);
    await read();
    expect(keysSeenBy(a)).toEqual(['none']);
  });

  test('goes from the environment only to the address named there', async () => {
    const unnamed = open([], { env: { TEMPORAL_CLOUD_API_KEY: KEY, TEMPORAL_API_KEY: KEY } }, keyed.address);
    expect(await unnamed.readCloud()).toEqual(failed(`TEMPORAL_CLOUD_ADDRESS=${keyed.address}`));
    expect(unnamed.dialled()).toEqual([]);

    const env = { TEMPORAL_CLOUD_API_KEY: KEY, TEMPORAL_CLOUD_ADDRESS: keyed.address };
    const named = open([], { env, patience: 100 }, keyed.address);
    await named.readCloud();
    expect(named.dialled()).toEqual([`${keyed.address} environment`]);
  });
});
