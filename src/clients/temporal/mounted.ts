import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { type Connection, type KeyRef, usesTls } from '../../core/intent.js';
import { type Endpoint, headerValue } from './endpoint.js';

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
  const { hostPort, tls, mutualTLSSecretRef: pair, apiKeySecretRef: keyRef } = target;
  if (!pair && !keyRef && !tls?.caSecretRef) return bareEndpoint(target);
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
        serverRootCACertificate: ca && (keepsPublicRoots ? Buffer.from([...rootCertificates, ca].join('\n')) : ca),
        clientCertPair: pair && { crt: read({ ...pair, key: 'tls.crt' }), key: read({ ...pair, key: 'tls.key' }) },
      },
      apiKey: keyRef && (() => headerValue(read(keyRef).toString(), `Key ${keyRef.key} of Secret ${keyRef.name}`)),
    };
  };
  return { address: hostPort, credentials: 'mounted Secrets', load };
}
