import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { buildSync } from 'esbuild';
import { root } from '../paths.js';
import type { Site } from './site.js';

type Answer = [status: number, body: unknown, type?: string];

const API = 'api/v1/applications/shop';
const here = (name: string) => join(root, 'test/support/web', name);
const refusal = (status: number, message: string): Answer => [status, { message }];

function refOf({ apiVersion, kind, metadata: { name, namespace = 'shop', uid, ownerReferences } }) {
  const [version, group] = apiVersion.split('/').reverse();
  const parentRefs = ownerReferences?.map((owner) => ({ ...owner, namespace }));
  return { group, version, kind, namespace, name, uid, parentRefs };
}

let script: string | undefined;

/**
 * Stands in for the part of Argo CD's server that the extension uses, on loopback and under a path. Each of `commits` is a
 * button on its page. While `refuse` gives a status for a URL, that is the answer.
 */
export async function startWeb(site: Site, commits: Record<string, () => Promise<unknown>> = {}) {
  const define = { 'process.env.NODE_ENV': '"production"' };
  script ??= buildSync({ entryPoints: [here('page.js')], bundle: true, write: false, define }).outputFiles[0].text;

  async function answer(request: IncomingMessage): Promise<Answer> {
    const { pathname, searchParams: query } = new URL(request.url, 'http://127.0.0.1');
    const path = pathname.replace(/^\/argo\//, '');
    const refused = web.refuse?.(request.url);
    if (refused) return refusal(refused, refused === 403 ? 'permission denied' : 'the cluster is unreachable');
    if (request.method === 'POST' && request.headers['content-type'] !== 'application/json')
      return refusal(415, 'Invalid content type');
    switch (`${request.method} ${path}`) {
      case 'GET ':
        return [200, readFileSync(here('page.html'), 'utf8'), 'text/html'];
      case 'GET page.js':
        return [200, script, 'text/javascript'];
      case 'GET extensions.js':
        return [200, readFileSync(join(root, 'dist/extension-temporal-gitops.js'), 'utf8'), 'text/javascript'];
      case 'GET commit':
        return [200, Object.keys(commits)];
      case 'POST commit':
        await commits[(await json(request)).name]();
        return [200, {}];
      case `GET ${API}`: {
        const resources = site
          .objects()
          .map(refOf)
          .filter(({ parentRefs }) => !parentRefs);
        return [200, { metadata: { name: 'shop', namespace: 'argocd' }, status: { resources } }];
      }
      case `GET ${API}/resource-tree`:
        return [200, { nodes: site.objects().map(refOf) }];
      case `GET ${API}/resource`: {
        const [kind, name] = [query.get('kind'), query.get('resourceName')];
        const found = site.objects().find((one) => one.kind === kind && one.metadata.name === name);
        return found
          ? [200, { manifest: JSON.stringify(found) }]
          : refusal(400, `${kind} ${name} not found as part of application shop`);
      }
      case `POST ${API}/resource/actions/v2`: {
        const { resourceName, action, resourceActionParameters: given } = await json(request);
        web.actions.push(action);
        void site.runAction(resourceName, action, Object.fromEntries(given.map(({ name, value }) => [name, value])));
        return [200, {}];
      }
      default:
        return refusal(404, 'Not Found');
    }
  }

  const server = createServer(async (request, response) => {
    const [status, body, type] = await answer(request).catch((error) => refusal(500, error.message));
    response.writeHead(status, { 'content-type': type ?? 'application/json' }).end(type ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const web = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/argo/`,
    /** The actions that were run. */
    actions: [] as string[],
    refuse: undefined as ((url: string) => number | false) | undefined,
    stop: () => server.close().closeAllConnections(),
  };
  return web;
}
