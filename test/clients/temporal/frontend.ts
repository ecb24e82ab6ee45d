import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import proto from '@temporalio/proto';
import { makeCerts } from '../../support/certs.js';

const SERVICES = ['workflowservice.v1.WorkflowService', 'operatorservice.v1.OperatorService'];

/** A Temporal frontend over TLS that has only the given methods. One refuses by throwing `{code, details}`. */
export async function startFrontend(methods: Record<string, (request, headers) => object | undefined>) {
  const certs = await makeCerts();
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
