import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import proto from '@temporalio/proto';
import { openConnections } from '../../../src/clients/temporal/connections.js';
import { makeCerts } from '../../support/certs.js';
import { tempDir } from '../../support/cli.js';

const SERVICES = ['workflowservice.v1.WorkflowService', 'operatorservice.v1.OperatorService'];
const certificates = makeCerts();

export const refuse = (code: number, details: string) => () => {
  throw { code, details };
};

/** A Temporal frontend over TLS that has only the given methods. One refuses by throwing `{code, details}`. */
export async function startFrontend(methods: Record<string, (request, headers) => object | undefined>) {
  const certs = await certificates;
  const server = new Server();
  for (const service of SERVICES.map((name) => `temporal.api.${name}`)) {
    for (const method of proto.lookupService(service).methodsArray.filter(({ name }) => name in methods)) {
      const { resolvedRequestType: request, resolvedResponseType: response } = method.resolve();
      server.register(
        `/${service}/${method.name}`,
        (call, reply) => {
          try {
            reply(null, methods[method.name](call.request, call.metadata.getMap()) ?? {});
          } catch (error) {
            reply(error);
          }
        },
        (value) => Buffer.from(response.encode(response.fromObject(value)).finish()),
        (bytes) => request.decode(bytes),
        'unary',
      );
    }
  }
  const pair = { cert_chain: Buffer.from(certs.serverCert.text), private_key: Buffer.from(certs.serverKey.text) };
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', ServerCredentials.createSsl(null, [pair]));
  return { address: `localhost:${port}`, certs, stop: () => server.forceShutdown() };
}

/** A Job's connection `default` to such a frontend. Both end with the test. `cloud` is a stand-in for Cloud's API. */
export async function connectTo({ onTestFinished }, methods, cloud = undefined) {
  const { address, certs, stop } = await startFrontend(methods);
  const connection = { name: 'default', hostPort: address, tls: { caSecretRef: { name: 'ca', key: 'pem' } } };
  const mounts = {
    'ca/pem': certs.ca.text,
    'cloud/key': cloud?.env.TEMPORAL_CLOUD_API_KEY ?? '',
    'cloud/ca': cloud?.certs.ca.text ?? '',
  };
  const servers = {
    connections: [connection],
    cloud: cloud && {
      hostPort: cloud.address,
      apiKeySecretRef: { name: 'cloud', key: 'key' },
      tls: { caSecretRef: { name: 'cloud', key: 'ca' } },
    },
  };
  const connections = openConnections(servers, { env: { TEMPORAL_GITOPS_CREDENTIALS: tempDir(mounts) } });
  onTestFinished(() => connections.close().then(stop));
  return { connections, address };
}
