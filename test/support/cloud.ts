// A stand-in for the Temporal Cloud Ops API: the real protos, over TLS, on loopback.
import { Metadata, Server, ServerCredentials, status } from '@grpc/grpc-js';
import proto from '@temporalio/proto';
import { makeCerts } from './certs.js';
import { type Behaviour, CloudAccount, refusal } from './cloud-account.js';

const SERVICE = 'temporal.api.cloud.cloudservice.v1.CloudService';
const API_KEY = 'cloud-key-for-tests';
const certificates = makeCerts();

export interface CloudFault {
  on: string | RegExp;
  when?: 'before' | 'after';
  /** A status to answer with, or something to do before answering UNAVAILABLE. */
  fault: status | (() => unknown);
  times?: number;
}

export async function startCloud(behaviour: Partial<Behaviour> = {}) {
  const certs = await certificates;
  const account = new CloudAccount(behaviour);
  const calls: { method: string; request: Record<string, unknown>; at: number }[] = [];
  const faults: CloudFault[] = [];
  const newer = { edit: undefined as ((answer) => void) | undefined, received: [] as Buffer[] };

  async function misbehave(method: string, now: 'before' | 'after') {
    const rule = faults.find(({ on, when = 'before', times = 1 }) => when === now && times > 0 && method.match(on));
    if (!rule) return;
    rule.times = (rule.times ?? 1) - 1;
    if (typeof rule.fault === 'number') throw refusal(rule.fault, 'injected');
    await rule.fault();
    throw refusal(status.UNAVAILABLE, 'injected');
  }

  async function handle(method: string, request: Record<string, unknown>, metadata: Metadata) {
    calls.push({ method, request, at: Date.now() });
    if (metadata.get('authorization')[0] !== `Bearer ${API_KEY}`) throw refusal(account.behaviour.badKey, 'bad key');
    if (metadata.get('temporal-cloud-api-version')[0] !== 'v0.19.1') {
      throw refusal(status.INVALID_ARGUMENT, 'missing or unsupported API version');
    }
    await misbehave(method, 'before');
    const answer = account[method](request);
    await misbehave(method, 'after');
    return answer;
  }

  const server = new Server();
  for (const method of proto.lookupService(SERVICE).methodsArray) {
    if (!(method.name in account)) continue;
    const { resolvedRequestType: request, resolvedResponseType: response } = method.resolve();
    server.register(
      `/${SERVICE}/${method.name}`,
      (call, reply) =>
        handle(method.name, call.request, call.metadata).then(
          (answer) => reply(null, answer),
          (error) => reply({ code: error.code ?? status.INTERNAL, details: error.message, metadata: new Metadata() }),
        ),
      (value) => {
        const message = response.fromObject(value);
        newer.edit?.(message);
        return Buffer.from(response.encode(message).finish());
      },
      (bytes) => {
        newer.received.push(bytes);
        return request.toObject(request.decode(bytes), { longs: Number });
      },
      'unary',
    );
  }
  const pair = { cert_chain: Buffer.from(certs.serverCert.text), private_key: Buffer.from(certs.serverKey.text) };
  const port = await new Promise((resolve, reject) =>
    server.bindAsync('127.0.0.1:0', ServerCredentials.createSsl(null, [pair]), (error, bound) =>
      error ? reject(error) : resolve(bound),
    ),
  );
  const address = `localhost:${port}`;

  return {
    address,
    account,
    certs,
    calls,
    /** For fields that our protos lack: `edit` may give an answer's messages `$unknowns`, and `received` has each request's bytes. */
    newer,
    /** For `cli`. */
    env: { TEMPORAL_CLOUD_ADDRESS: address, TEMPORAL_CLOUD_API_KEY: API_KEY, NODE_EXTRA_CA_CERTS: certs.ca.path },
    writes: () => calls.filter(({ method }) => !method.startsWith('Get')),
    inject: (fault: CloudFault) => void faults.push(fault),
    stop: () => server.forceShutdown(),
  };
}
