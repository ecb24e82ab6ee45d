import type { Connection } from '@temporalio/client';
import type { CloudOperationsConnection } from '@temporalio/cloud';
import { isCloudHost } from '../../core/cloud.js';
import { HOUR, parseDuration, SECOND } from '../../core/duration.js';
import type { Scope } from '../../core/facts.js';
import type { Connection as Declared } from '../../core/intent.js';
import type { Env } from '../../core/ports.js';
import { InputError } from '../../core/problem.js';
import type { Dialled } from '../../core/report.js';
import { type CredentialOptions, createResolver, type Servers } from './credentials.js';
import { dialCloud, dialServer } from './dial.js';
import type { Endpoint } from './endpoint.js';
import { type Limit, Pace } from './pace.js';
import type { Channel, Link, RetryOptions } from './retry.js';
import { explainStandby } from './standby.js';

const TIMEOUT_VARIABLE = 'TEMPORAL_GITOPS_CALL_TIMEOUT';

/** The server's default limits for one namespace, by the kind of call. */
const LIMITS = {
  deployments: { rate: 50, burst: 100 },
  visibility: { rate: 10, burst: 10 },
  /** Cloud allows 30, of which the namespace's own clients need some. */
  cloudVisibility: { rate: 20, burst: 20 },
  other: { rate: 2400, burst: 2400 },
} as const satisfies Record<string, Limit>;

type Bucket = keyof typeof LIMITS;
export type RateClass = 'deployments' | 'visibility' | 'queues' | 'other';
export type Services = Pick<Connection, 'workflowService' | 'operatorService'>;
export type CloudService = CloudOperationsConnection['cloudService'];

export interface ConnectionOptions extends CredentialOptions {
  /** The longest that one call may take, in milliseconds, with its queueing and retries. */
  readonly patience?: number | undefined;
}

/** `send` makes one RPC and may be run again. A gRPC status is thrown as an `RpcError`, once retries are spent. */
export interface Connections {
  call<T>(scope: Scope, send: (services: Services) => Promise<T>, rateClass?: RateClass): Promise<T>;
  callCloud<T>(temporalNamespace: string, send: (cloud: CloudService) => Promise<T>): Promise<T>;
  /** Whether the package says how to reach Temporal Cloud's API. */
  readonly hasCloud: boolean;
  dialled(): Dialled[];
  close(): Promise<void>;
}

/** Cloud counts the describing of a task queue as a visibility call. A private link shows only in the server's name. */
export function bucketOf(rateClass: RateClass, { hostPort, tls }: Declared): Bucket {
  if (rateClass !== 'queues' && rateClass !== 'visibility') return rateClass;
  if (isCloudHost(hostPort) || isCloudHost(tls?.serverName)) return 'cloudVisibility';
  return rateClass === 'queues' ? 'other' : rateClass;
}

function callTimeout(env: Env): number {
  const text = env[TIMEOUT_VARIABLE];
  const timeout = text ? parseDuration(text) : 10 * SECOND;
  if (timeout && timeout <= HOUR) return timeout;
  const message = `${JSON.stringify(text)} is not a duration between 1ms and 1h.`;
  throw new InputError({ field: TIMEOUT_VARIABLE, message, mend: 'Write one such as 30s.' });
}

/** Dials each connection when it is first used. */
export function openConnections(servers: Servers, options: ConnectionOptions): Connections {
  const retry = { timeout: callTimeout(options.env), patience: options.patience };
  const resolver = createResolver(servers, options);
  const paces = new Map<string, Pace>();
  const dialled = new Map<string, Dialled>();
  const links = new Map<string, Link<Channel>>();
  let closed: Error | undefined;

  function paceOf(address: string, namespace: string, bucket: Bucket): Pace {
    const key = JSON.stringify([address, namespace, bucket]);
    const pace = paces.get(key) ?? new Pace(LIMITS[bucket]);
    paces.set(key, pace);
    return pace;
  }

  /** A dial that throws is tried again, since a Secret that is missing now may be mounted by the next call. */
  function linkTo<C extends Channel>(
    name: string,
    endpoint: Endpoint,
    dial: (endpoint: Endpoint, retry: RetryOptions) => Link<C>,
  ): Link<C> {
    if (closed) throw closed;
    const { address, credentials } = endpoint;
    const key = JSON.stringify([name, address, credentials]);
    const link = (links.get(key) as Link<C> | undefined) ?? dial(endpoint, retry);
    links.set(key, link);
    dialled.set(key, { name, address, credentials });
    return link;
  }

  return {
    async call({ connection: name, namespace }, send, rateClass = 'other') {
      const connection = servers.connections.find((each) => each.name === name);
      if (!connection) throw new Error(`The package has no connection named ${name}.`);
      const endpoint = resolver.server(connection, namespace);
      const link = linkTo(name, endpoint, dialServer);
      // The SDK sets this header for the workflow service alone, and Cloud routes every call by it.
      const headers = { 'temporal-namespace': namespace };
      const ask = <T>(request: (channel: Connection) => Promise<T>, paced: RateClass = 'other') =>
        link.call(paceOf(endpoint.address, namespace, bucketOf(paced, connection)), (channel) =>
          channel.withMetadata(headers, () => request(channel)),
        );
      return ask(send, rateClass).catch(async (error) => {
        throw await explainStandby(error, endpoint.address, namespace, ask);
      });
    },
    async callCloud(temporalNamespace, send) {
      if (!servers.cloud)
        throw new Error('The TemporalSync has no spec.cloud, which says how to reach Temporal Cloud.');
      const endpoint = resolver.cloud(servers.cloud, temporalNamespace);
      const link = linkTo('Temporal Cloud', endpoint, dialCloud);
      return link.call(paceOf(endpoint.address, '', 'other'), ({ cloudService }) => send(cloudService));
    },
    hasCloud: servers.cloud !== undefined,
    dialled: () => [...dialled.values()].sort((a, b) => a.name.localeCompare(b.name)),
    async close() {
      closed ??= new Error('Stopped before Temporal answered.');
      for (const link of links.values()) link.close(closed);
      links.clear();
    },
  };
}
