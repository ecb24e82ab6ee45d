import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from './paths.js';
import { runOrThrow } from './process.js';

export interface Pem {
  path: string;
  text: string;
}

export type Certs = Record<'ca' | 'serverCert' | 'serverKey' | 'clientCert' | 'clientKey', Pem>;

const extensions = `[req]
distinguished_name = dn
[dn]
[ca]
basicConstraints = critical,CA:TRUE
keyUsage = keyCertSign
[server]
subjectAltName = DNS:localhost,DNS:temporal.test,IP:127.0.0.1
extendedKeyUsage = serverAuth
[client]
extendedKeyUsage = clientAuth
`;

/** A throwaway CA, a client certificate, and a server's for localhost, temporal.test and 127.0.0.1. */
export async function makeCerts(clientSubject = '/CN=client'): Promise<Certs> {
  const cwd = tempDir({ 'openssl.cnf': extensions });
  const openssl = (...args: string[]) => runOrThrow('openssl', args, { cwd });
  for (const [name, subject] of Object.entries({ ca: '/CN=test-ca', server: '/CN=server', client: clientSubject })) {
    await openssl('ecparam', '-name', 'prime256v1', '-genkey', '-noout', '-out', `${name}.key`);
    await openssl('req', '-new', '-config', 'openssl.cnf', '-key', `${name}.key`, '-subj', subject, '-out', 'csr');
    await openssl(
      ...['x509', '-req', '-in', 'csr', '-days', '2', '-sha256', '-out', `${name}.crt`],
      ...['-extfile', 'openssl.cnf', '-extensions', name],
      ...(name === 'ca' ? ['-signkey', 'ca.key'] : ['-CA', 'ca.crt', '-CAkey', 'ca.key', '-CAcreateserial']),
    );
  }
  const pem = (name: string) => ({ path: join(cwd, name), text: readFileSync(join(cwd, name), 'utf8') });
  return {
    ca: pem('ca.crt'),
    serverCert: pem('server.crt'),
    serverKey: pem('server.key'),
    clientCert: pem('client.crt'),
    clientKey: pem('client.key'),
  };
}
