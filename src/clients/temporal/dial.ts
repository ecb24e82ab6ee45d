import { credentials as channelCredentials } from '@grpc/grpc-js';
import { Connection } from '@temporalio/client';
import { CloudOperationsConnection } from '@temporalio/cloud';
import protobuf from 'protobufjs/light.js';
import type { Credentials, Endpoint } from './endpoint.js';
import { cleanError } from './errors.js';
import { type Channel, Link, type RetryOptions } from './retry.js';

// An update replaces a whole message, so it has to send back the fields that are newer than our protos.
Object.assign(protobuf.Reader, { discardUnknown: false });

const CLOUD_API_VERSION = 'v0.19.1';
/** A shorter header value is no credential, and hiding it would garble messages. */
const SHORTEST_SECRET = 6;

const channelArgs = {
  'grpc.initial_reconnect_backoff_ms': 100,
  'grpc.max_reconnect_backoff_ms': 500,
  'grpc.use_local_subchannel_pool': 1,
  // Nothing reads gRPC's own record of each call.
  'grpc.enable_channelz': 0,
  // Saves a DNS lookup, and DNS has no say in how we retry.
  'grpc.service_config_disable_resolution': 1,
};

function settingsOf(address: string, { tls, apiKey, headers }: Credentials, secrets: Set<string>) {
  const secret = (value: string) => {
    const token = value.replace(/^(Bearer|Basic) /i, '');
    if (token.length >= SHORTEST_SECRET) secrets.add(token);
    return value;
  };
  for (const value of Object.values(headers ?? {})) secret(value);
  return {
    address,
    tls,
    apiKey: apiKey && (() => secret(apiKey())),
    metadata: { ...headers },
    channelArgs,
    // None, in place of the SDK's own retries.
    interceptors: [],
  };
}

function link<C extends Channel>(
  endpoint: Endpoint,
  options: RetryOptions,
  connect: (settings: ReturnType<typeof settingsOf>) => C,
): Link<C> {
  const secrets = new Set<string>();
  const credentials = endpoint.load();
  const settings = settingsOf(endpoint.address, credentials, secrets);
  // grpc-js sends even an IP address as the TLS server name, and has no option against it. Node then prints the
  // deprecation warning DEP0123, although the certificate is checked against that address as it should be.
  if (settings.tls) process.noDeprecation ||= true;
  try {
    return new Link(connect(settings), { address: endpoint.address, secrets, refresh: credentials.refresh }, options);
  } catch (error) {
    const { message } = cleanError(error, secrets);
    throw new Error(`Cannot dial ${endpoint.address} (credentials: ${endpoint.credentials}): ${message}`);
  }
}

export function dialServer(endpoint: Endpoint, options: RetryOptions): Link<Connection> {
  return link(endpoint, options, (settings) => Connection.lazy(settings));
}

export function dialCloud(endpoint: Endpoint, options: RetryOptions): Link<CloudOperationsConnection> {
  return link(endpoint, options, ({ tls, apiKey, metadata, ...rest }) => {
    if (!apiKey) throw new Error('Temporal Cloud needs an API key.');
    const { serverNameOverride, serverRootCACertificate: ca } = typeof tls === 'object' ? tls : {};
    const settings = {
      ...rest,
      apiKey,
      metadata: { ...metadata, 'temporal-cloud-api-version': CLOUD_API_VERSION },
      tls: { serverNameOverride },
      // The client has no option for a CA, but lets this replace its own.
      credentials: channelCredentials.createSsl(ca && Buffer.from(ca)),
    };
    return CloudOperationsConnection.lazy(settings);
  });
}
