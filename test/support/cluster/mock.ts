import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { makeCerts } from '../certs.js';
import type { Access } from './api.js';
import { Collection, type KubeObject, parseSelector, type Requirement } from './mock-objects.js';

/** One list, however many pages it took. */
export interface Listing {
  plural: string;
  requirements: Requirement[];
  /** Set if it asked for one object by name. */
  name?: string;
}

export interface MockKubernetes {
  access: Access;
  /** Every list so far. */
  listings: Listing[];
  /** Every request so far, with the bytes of its body and its answer's. */
  requests: { method: string; path: string; bytes: number }[];
  add(object: KubeObject): void;
  objects(plural: string): KubeObject[];
  stop(): void;
}

type Answer = [status: number, body: object];

const PATH = /\/namespaces\/[^/]+\/([^/]+)(?:\/([^/]+))?/;
const CONFIG_MAP_LIMIT = 1024 * 1024;

const failure = (code: number, message: string): Answer => [code, { kind: 'Status', code, message }];

/** The real server's table has about this much beside the resource version, mostly the descriptions of its columns. */
const COLUMNS = ' '.repeat(1450);
const tableOf = ({ metadata }) => ({ metadata: { resourceVersion: metadata.resourceVersion }, columns: COLUMNS });

function scaled(live: KubeObject, replicas: number): KubeObject {
  const status = { replicas, updatedReplicas: replicas, availableReplicas: replicas, readyReplicas: replicas };
  return { ...live, spec: { ...(live.spec as object), replicas }, status };
}

function sizeOf({ data = {}, binaryData = {} }: KubeObject): number {
  const sizes = [
    ...Object.values(data).map((value) => Buffer.byteLength(value)),
    ...Object.values(binaryData).map((value) => Buffer.byteLength(value, 'base64')),
  ];
  return sizes.reduce((sum, size) => sum + size, 0);
}

/** An API server on loopback with one namespace, in which every kind exists. It has no controllers and no access rules. */
export async function startMockKubernetes(): Promise<MockKubernetes> {
  const collections = new Map<string, Collection>();
  const listings: Listing[] = [];
  const requests: MockKubernetes['requests'] = [];
  /** What is left of each unfinished list, by its `continue` token. */
  const remainders = new Map<string, KubeObject[]>();
  let revision = 0;

  function collectionOf(plural: string): Collection {
    if (!collections.has(plural)) collections.set(plural, new Collection());
    return collections.get(plural);
  }

  function save(plural: string, object: KubeObject): KubeObject {
    const metadata = { uid: crypto.randomUUID(), ...object.metadata, resourceVersion: `${++revision}` };
    const saved = { ...object, metadata };
    collectionOf(plural).set(saved);
    return saved;
  }

  function startList(plural: string, query: URLSearchParams): KubeObject[] {
    const requirements = parseSelector(query.get('labelSelector') ?? '');
    const fields = query.get('fieldSelector');
    const name = fields?.match(/^metadata\.name==?([^,]+)$/)?.[1];
    if (fields && !name) throw new Error(`The mock does not know the field selector "${fields}".`);
    listings.push({ plural, requirements, name });
    return collectionOf(plural).select(requirements, name);
  }

  function list(plural: string, query: URLSearchParams, metadataOnly: boolean): Answer {
    const token = query.get('continue') || crypto.randomUUID();
    const found = query.get('continue') ? remainders.get(token) : startList(plural, query);
    if (!found) return failure(410, 'The list has expired.');
    const page = found.splice(0, Number(query.get('limit')) || found.length);
    if (found.length > 0) remainders.set(token, found);
    else remainders.delete(token);
    const items = metadataOnly ? page.map(({ metadata }) => ({ metadata })) : page;
    return [200, { metadata: { resourceVersion: `${revision}`, continue: found.length > 0 ? token : '' }, items }];
  }

  function write(plural: string, object: KubeObject): Answer {
    if (sizeOf(object) > CONFIG_MAP_LIMIT) return failure(422, `${object.metadata.name} holds more than 1 MiB.`);
    return [200, save(plural, object)];
  }

  async function answer(request: IncomingMessage): Promise<Answer> {
    const { pathname, searchParams } = new URL(request.url, 'https://127.0.0.1');
    const [, plural, name] = PATH.exec(pathname) ?? [];
    const body = JSON.parse((await text(request)) || '{}');
    const metadataOnly = request.headers.accept?.includes('as=PartialObjectMetadata') ?? false;
    if (request.method === 'GET' && plural && !name) return list(plural, searchParams, metadataOnly);

    const live = collectionOf(plural).byName.get(name ?? body.metadata?.name);
    if (request.method === 'POST') return live ? failure(409, 'It already exists.') : write(plural, body);
    if (!live) return failure(404, `${pathname} was not found.`);
    const expected = body.preconditions ?? body.metadata ?? {};
    if (['uid', 'resourceVersion'].some((field) => expected[field] && expected[field] !== live.metadata[field])) {
      return failure(409, 'The object has been modified.');
    }
    const isTable = request.headers.accept?.includes('as=Table') && searchParams.get('includeObject') === 'None';
    const shown = ([status, object]: Answer): Answer => [status, isTable && status === 200 ? tableOf(object) : object];
    switch (request.method) {
      case 'GET':
        return shown([200, live]);
      case 'PATCH':
        // A Deployment's pods are up at once.
        if (pathname.endsWith('/scale')) return write(plural, scaled(live, body.spec.replicas));
        return shown(write(plural, { ...live, data: { ...(live.data as object), ...body.data } }));
      case 'PUT':
        return write(plural, body);
      case 'DELETE':
        collectionOf(plural).delete(name);
        return [200, { kind: 'Status', status: 'Success' }];
      default:
        return failure(405, `The mock does not know ${request.method} ${pathname}.`);
    }
  }

  const certs = await makeCerts();
  const server = createServer({ cert: certs.serverCert.text, key: certs.serverKey.text }, async (request, response) => {
    const [status, body] = await answer(request).catch((error) => failure(400, error.message));
    const json = JSON.stringify(body);
    const bytes = Number(request.headers['content-length'] ?? 0) + Buffer.byteLength(json);
    requests.push({ method: request.method, path: request.url.split('?')[0], bytes });
    response.writeHead(status, { 'content-type': 'application/json' }).end(json);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  return {
    access: { server: `https://127.0.0.1:${port}`, ca: certs.ca.text, token: 'bench' },
    listings,
    requests,
    add: (object) => void save(`${object.kind.toLowerCase()}s`, object),
    objects: (plural) => [...collectionOf(plural).byName.values()],
    stop: () => server.close().closeAllConnections(),
  };
}
