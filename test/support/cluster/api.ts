import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import type { KubernetesObject, V1APIGroupList, V1APIResourceList } from '@kubernetes/client-node';

export interface Access {
  server: string;
  ca: string;
  token: string;
}

export type Labels = Record<string, string>;
export type KubeObject = KubernetesObject & Record<string, unknown>;

interface KindInfo {
  apiVersion: string;
  plural: string;
  namespaced: boolean;
}

class ApiError extends Error {
  constructor(
    readonly status: number | undefined,
    message: string,
  ) {
    super(message);
  }
}

function undefinedIfNotFound(error: unknown): undefined {
  if (error instanceof ApiError && error.status === 404) return undefined;
  throw error;
}

/**
 * The API server in plain JSON, sharing no code with the product's client.
 * A kind is `Deployment`, or `Namespace.cloud.temporal.io` where the bare name is taken.
 */
export class KubeApi {
  private readonly agent: Agent;
  private readonly kinds = new Map<string, KindInfo>();

  constructor(readonly access: Access) {
    // Idle sockets are dropped well before the server drops them, so that no request meets one as it closes.
    this.agent = new Agent({ ca: access.ca, keepAlive: true, timeout: 30_000 });
  }

  async request<T = KubeObject>(method: string, path: string, body?: unknown): Promise<T> {
    const response = await this.send(method, path, body);
    const content = await text(response);
    if ((response.statusCode ?? 500) >= 300) throw new ApiError(response.statusCode, `${method} ${path}: ${content}`);
    return response.headers['content-type'] === 'application/json' ? JSON.parse(content) : (content as T);
  }

  async kind(kind: string): Promise<KindInfo> {
    if (!this.kinds.has(kind)) await this.discover();
    const info = this.kinds.get(kind);
    if (!info) throw new Error(`The cluster has no kind ${kind}`);
    return info;
  }

  /** With no namespace, a namespaced kind's path spans them all. */
  async path(kind: string, namespace?: string, name?: string): Promise<string> {
    const { apiVersion, plural, namespaced } = await this.kind(kind);
    const scope = namespaced && namespace ? `/namespaces/${namespace}` : '';
    return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${scope}/${plural}${name ? `/${name}` : ''}`;
  }

  async get<T = KubeObject>(kind: string, namespace: string | undefined, name: string): Promise<T | undefined> {
    return this.request<T>('GET', await this.path(kind, namespace, name)).catch(undefinedIfNotFound);
  }

  async list<T = KubeObject>(kind: string, namespace?: string, labels: Labels = {}): Promise<T[]> {
    const selector = Object.entries(labels).map((pair) => pair.join('='));
    const query = new URLSearchParams({ labelSelector: selector.join(',') });
    const { items } = await this.request<{ items: T[] }>('GET', `${await this.path(kind, namespace)}?${query}`);
    const { apiVersion } = await this.kind(kind);
    return items.map((item) => ({ apiVersion, kind: kind.split('.')[0], ...item }));
  }

  async create(kind: string, namespace: string | undefined, object: object): Promise<KubeObject> {
    return this.request('POST', await this.path(kind, namespace), object);
  }

  /** A JSON merge patch. The name may end in a subresource: `orders/status`. */
  async patch(kind: string, namespace: string | undefined, name: string, patch: object): Promise<KubeObject> {
    return this.request('PATCH', await this.path(kind, namespace, name), patch);
  }

  /** Starts the deletion, if the object exists. */
  async delete(kind: string, namespace: string | undefined, name: string, options: object = {}): Promise<void> {
    const body = { propagationPolicy: 'Background', ...options };
    await this.request('DELETE', await this.path(kind, namespace, name), body).catch(undefinedIfNotFound);
  }

  /** Yields every object of the kind and then each change, until the server ends the watch. */
  async *watch<T>(kind: string): AsyncGenerator<{ type: string; object: T }> {
    const input = await this.send('GET', `${await this.path(kind)}?watch=true&timeoutSeconds=86400`);
    try {
      for await (const line of createInterface({ input })) yield JSON.parse(line);
    } finally {
      // A watch that is left open would throw, with nobody to catch it, when the server stops.
      input.destroy();
    }
  }

  private send(method: string, path: string, body?: unknown): Promise<IncomingMessage> {
    const content = JSON.stringify(body) ?? '';
    const headers = {
      authorization: `Bearer ${this.access.token}`,
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      'content-length': Buffer.byteLength(content),
    };
    return new Promise((resolve, reject) => {
      request(this.access.server + path, { method, headers, agent: this.agent }, resolve)
        .on('error', reject)
        .end(content);
    });
  }

  private async discover(): Promise<void> {
    const { groups } = await this.request<V1APIGroupList>('GET', '/apis');
    for (const group of [undefined, ...groups]) {
      const apiVersion = group?.preferredVersion?.groupVersion ?? 'v1';
      const { resources } = await this.request<V1APIResourceList>('GET', group ? `/apis/${apiVersion}` : '/api/v1');
      for (const { kind, name: plural, namespaced } of resources.filter(({ name }) => !name.includes('/'))) {
        for (const key of [kind, `${kind}.${group?.name ?? ''}`]) {
          if (!this.kinds.has(key)) this.kinds.set(key, { apiVersion, plural, namespaced });
        }
      }
    }
  }
}
