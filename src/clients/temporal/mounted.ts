import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { type Connection, type KeyRef, TOKEN_FIELDS, usesTls } from '../../core/intent.js';
import { TOKENS_FOLDER, tokenFileOf } from '../../core/job-contract.js';
import { type Credentials, type Endpoint, headerValue } from './endpoint.js';
import { clientCredentials } from './oauth2.js';

type Target = Omit<Connection, 'name'>;

function readKey(directory: string, { name, key }: KeyRef): Buffer {
  try {
    return readFileSync(join(directory, name, key));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const problem = code === 'ENOENT' ? 'is missing' : `cannot be read (${code})`;
    throw new Error(`Key ${key} of Secret ${name} ${problem}. The Job needs that Secret in its own namespace.`);
  }
}

function readToken(directory: string, audience: string): string {
  const what = `The ServiceAccount token for the audience ${audience}`;
  const path = join(directory, TOKENS_FOLDER, tokenFileOf(audience));
  if (!existsSync(path)) throw new Error(`${what} is not mounted. Check that no jobPatches remove its volume.`);
  return headerValue(readFileSync(path, 'utf8'), what);
}

const besidePublicRoots = (ca: Buffer) => Buffer.from([...rootCertificates, ca].join('\n'));

/** Each file is read when it is needed, because the kubelet replaces it. */
function bearerOf(
  { apiKeySecretRef, oauth2, serviceAccountToken }: Target,
  directory: string,
  ca: Buffer | undefined,
): Pick<Credentials, 'apiKey' | 'refresh'> {
  const line = (ref: KeyRef) => () =>
    headerValue(readKey(directory, ref).toString(), `Key ${ref.key} of Secret ${ref.name}`);
  if (oauth2) return clientCredentials(oauth2, line(oauth2.clientSecretRef), ca && besidePublicRoots(ca));
  if (serviceAccountToken) return { apiKey: () => readToken(directory, serviceAccountToken.audience) };
  return { apiKey: apiKeySecretRef && line(apiKeySecretRef) };
}

/** The connection's own address and TLS settings, with no credentials. */
export function bareEndpoint(target: Target): Endpoint {
  const { hostPort, tls } = target;
  return {
    address: hostPort,
    credentials: 'none',
    load: () => ({ tls: usesTls(target) && { serverNameOverride: tls?.serverName } }),
  };
}

/** A Job's view of a connection: each Secret that it names is a folder of `directory`. */
export function mountedEndpoint(target: Target, directory: string): Endpoint {
  const { hostPort, tls, mutualTLSSecretRef: pair } = target;
  if (!pair && !tls?.caSecretRef && !TOKEN_FIELDS.some((field) => target[field])) return bareEndpoint(target);
  const read = (ref: KeyRef) => readKey(directory, ref);
  const load = () => {
    const bundled = pair && existsSync(join(directory, pair.name, 'ca.crt')) ? { ...pair, key: 'ca.crt' } : undefined;
    const caRef = tls?.caSecretRef ?? bundled;
    const ca = caRef && read(caRef);
    // A Secret's `ca.crt` often signs only the client's certificate, and the controller adds any CA to the public ones.
    const keepsPublicRoots = caRef === bundled || target.resource !== undefined;
    return {
      tls: {
        serverNameOverride: tls?.serverName,
        serverRootCACertificate: ca && (keepsPublicRoots ? besidePublicRoots(ca) : ca),
        clientCertPair: pair && { crt: read({ ...pair, key: 'tls.crt' }), key: read({ ...pair, key: 'tls.key' }) },
      },
      ...bearerOf(target, directory, ca),
    };
  };
  const issued = target.oauth2 ? 'OAuth 2.0' : target.serviceAccountToken && 'ServiceAccount token';
  return { address: hostPort, credentials: issued ?? 'mounted Secrets', load };
}
