import { existsSync, readFileSync } from 'node:fs';
import { Agent, type RequestOptions } from 'node:https';
import { isIPv6 } from 'node:net';
import { delimiter, dirname, join, resolve } from 'node:path';
import { SECOND } from '../../core/duration.js';
import type { Env } from '../../core/ports.js';
import { InputError } from '../../core/problem.js';
import { proxyFor } from './proxy.js';

/** Where the API server is, and how to be known to it. */
export interface Access {
  readonly server: URL;
  /** The host and port of the proxy that calls go through, if there is one. */
  readonly proxy?: string | undefined;
  /** Asked for each request, since tokens expire. */
  options(): Promise<RequestOptions>;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
/** How long a proxy may take to open a tunnel. Without a limit, one that hangs would keep the process from ending. */
const TUNNEL_TIMEOUT = 10 * SECOND;

/** The part of a kubeconfig that the library does not read. */
interface TokenFiles {
  readonly users?: readonly { readonly name: string; readonly user?: { readonly tokenFile?: unknown } }[];
}

/** As kubectl does, a KUBECONFIG that is set wins even in a Pod. Unlike it, there is no default server. */
export async function findAccess(env: Env, serviceAccount = SERVICE_ACCOUNT): Promise<Access> {
  if (env.KUBECONFIG) return fromKubeconfig(env.KUBECONFIG.split(delimiter), env);
  const host = env.KUBERNETES_SERVICE_HOST;
  if (host && existsSync(join(serviceAccount, 'token'))) {
    const server = new URL(`https://${isIPv6(host) ? `[${host}]` : host}:${env.KUBERNETES_SERVICE_PORT || 443}`);
    // A Pod's proxy variables are there for Temporal, and an API server inside the cluster is dialled directly.
    const agent = new Agent({ ca: readFileSync(join(serviceAccount, 'ca.crt')), keepAlive: true });
    const token = () => readFileSync(join(serviceAccount, 'token'), 'utf8').trim();
    return { server, options: async () => ({ agent, headers: { authorization: `Bearer ${token()}` } }) };
  }
  return fromKubeconfig(env.HOME ? [join(env.HOME, '.kube', 'config')] : [], env);
}

async function fromKubeconfig(paths: readonly string[], env: Env): Promise<Access> {
  const files = paths.filter((path) => existsSync(path));
  if (files.length === 0) {
    const message = `There is no kubeconfig${paths.length > 0 ? ` at ${paths.join(', ')}` : ''}.`;
    throw new InputError({ message, mend: 'Set KUBECONFIG, or run in a Pod that has a service account token.' });
  }
  // The library is large, and only a kubeconfig needs it. A Job never loads it. `scripts/build.mjs` names the exports to bundle.
  const { KubeConfig, loadYaml } = await import('@kubernetes/client-node');
  const parts = files.map((file) => {
    const part = new KubeConfig();
    try {
      part.loadFromFile(file);
    } catch {
      // The parser's message quotes the lines around the fault, which may hold a token.
      throw new InputError({
        file,
        message: 'This cannot be read as a kubeconfig.',
        mend: 'Try `kubectl config view`.',
      });
    }
    return part;
  });
  // Look-ups take the first of a name, which is kubectl's rule for merging.
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: parts.flatMap((part) => part.clusters),
    users: parts.flatMap((part) => part.users),
    contexts: parts.flatMap((part) => part.contexts),
    currentContext: parts.find((part) => part.currentContext)?.currentContext ?? '',
  });
  const cluster = config.getCurrentCluster();
  if (!cluster || !URL.canParse(cluster.server)) {
    const mend = 'Choose one with `kubectl config use-context`.';
    throw new InputError({
      file: files[0],
      field: 'current-context',
      message: 'No context with a server is set, so there is no cluster to use.',
      mend,
    });
  }
  const server = new URL(cluster.server);
  const proxy = proxyFor(server, cluster.proxyUrl, env);
  Object.assign(cluster, { proxyUrl: proxy?.href });

  const user = config.getCurrentUser();
  const userFile = files.find((_, index) => user && parts[index]?.getUser(user.name));
  const users = userFile === undefined ? [] : loadYaml<TokenFiles>(readFileSync(userFile, 'utf8')).users;
  const tokenFile = users?.find(({ name }) => name === user?.name)?.user?.tokenFile;
  const token = userFile && tokenFile ? tokenReader(userFile, String(tokenFile), user?.token) : undefined;

  let agent: RequestOptions['agent'];
  let certificate: string | undefined;
  async function options(): Promise<RequestOptions> {
    const fresh: RequestOptions = proxy ? { timeout: TUNNEL_TIMEOUT } : {};
    await config.applyToHTTPSOptions(fresh);
    if (token) fresh.headers = { ...fresh.headers, Authorization: `Bearer ${token()}` };
    // The library makes an agent for each request. Keeping one saves a handshake each time.
    if (String(fresh.cert) !== certificate) {
      certificate = String(fresh.cert);
      agent = fresh.agent && Object.assign(fresh.agent, { keepAlive: true });
    }
    return { ...fresh, agent };
  }
  return { server, proxy: proxy?.host, options };
}

/** Reads a `tokenFile` anew each time, because it is rotated. While it is missing or empty, the last token is used. */
function tokenReader(kubeconfig: string, tokenFile: string, inlineToken: string | undefined): () => string {
  const path = resolve(dirname(kubeconfig), tokenFile);
  let last = inlineToken ?? '';
  function read(): string {
    try {
      last = readFileSync(path, 'utf8').trim() || last;
    } catch {
      // The file is gone for a moment when it is replaced.
    }
    return last;
  }
  if (read() !== '') return read;
  throw new InputError({
    file: kubeconfig,
    field: 'tokenFile',
    message: 'names a file that is empty or cannot be read, so there is no token to send.',
    mend: 'Check the path. A relative one starts at the directory of the kubeconfig.',
  });
}
