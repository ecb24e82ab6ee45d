import { existsSync, readFileSync } from 'node:fs';
import { Agent, type RequestOptions } from 'node:https';
import { isIPv6 } from 'node:net';
import { delimiter, dirname, join, resolve } from 'node:path';
import { SECOND } from '../../core/duration.js';
import type { Env } from '../../core/ports.js';
import { InputError, messageOf } from '../../core/problem.js';
import { type ExecConfig, ExecPlugin, LoginError } from './exec-plugin.js';
import { proxyFor } from './proxy.js';

/** Where the API server is, and how to be known to it. */
export interface Access {
  readonly server: URL;
  /** The host and port of the proxy that calls go through, if there is one. */
  readonly proxy?: string | undefined;
  /** Asked for each request, since tokens expire. */
  options(signal: AbortSignal | undefined): Promise<Options>;
}

interface Options extends RequestOptions {
  /** Set if a new login can replace these credentials. It is called when the server refuses them. */
  readonly forget?: (() => void) | undefined;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
/** How long a proxy may take to open a tunnel. Without a limit, one that hangs would keep the process from ending. */
const TUNNEL_TIMEOUT = 10 * SECOND;

type Named<T> = readonly (T & { readonly name: string })[] | null | undefined;

/** The parts of a kubeconfig that the library does not read. */
interface Written {
  readonly users?: Named<{ readonly user?: WrittenUser | null }>;
  readonly clusters?: Named<{ readonly cluster?: WrittenCluster }>;
}

interface WrittenUser {
  readonly tokenFile?: unknown;
  readonly 'as-uid'?: string;
  readonly 'as-groups'?: string[];
  readonly 'as-user-extra'?: Readonly<Record<string, string[]>>;
}

interface WrittenCluster {
  readonly 'certificate-authority'?: string;
  readonly extensions?: Named<{ readonly extension?: unknown }>;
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

  /** The first entry of that name as it is written, and the file that its relative paths start from. */
  function written<T>(name: string | undefined, list: (kubeconfig: Written) => Named<T>) {
    return files.flatMap((file) => {
      const entry = list(loadYaml<Written | undefined>(readFileSync(file, 'utf8')) ?? {})?.find(
        (one) => one.name === name,
      );
      return entry ? [{ ...entry, file }] : [];
    })[0];
  }
  const user = config.getCurrentUser();
  const { file: userFile = '', user: fields } = written(user?.name, ({ users }) => users) ?? {};
  const token = fields?.tokenFile ? tokenReader(userFile, String(fields.tokenFile), user?.token) : undefined;
  const exec: ExecConfig | undefined = user?.exec;
  // The library would run it too. As for kubectl, any other credential of the user's takes its place.
  if (user) Object.assign(user, { exec: undefined });
  const hasOther = token || user?.token || user?.username || user?.certData || user?.certFile;
  const info =
    exec?.provideClusterInfo && clusterInfo(written(cluster.name, ({ clusters }) => clusters)?.cluster, cluster.caFile);
  const plugin =
    exec && !hasOther ? new ExecPlugin(exec, { kubeconfig: userFile, cluster: info || {}, env }) : undefined;

  let agent: RequestOptions['agent'];
  let certificate: string | undefined;
  async function options(signal: AbortSignal | undefined): Promise<Options> {
    const login = await plugin?.credential(signal);
    if (user && login) {
      const encoded = (pem: string | undefined) => pem && Buffer.from(pem).toString('base64');
      Object.assign(user, { certData: encoded(login.clientCertificateData), keyData: encoded(login.clientKeyData) });
    }
    const fresh: RequestOptions = proxy ? { timeout: TUNNEL_TIMEOUT } : {};
    await config.applyToHTTPSOptions(fresh).catch((error) => {
      throw new LoginError(`Cannot log in to Kubernetes with ${userFile || files[0]}: ${messageOf(error)}`);
    });
    const bearer = token?.() ?? login?.token;
    const headers = {
      ...fresh.headers,
      ...impersonation(fields),
      ...(bearer && { Authorization: `Bearer ${bearer}` }),
    };
    // The library makes an agent for each request. Keeping one saves a handshake each time.
    if (String(fresh.cert) !== certificate) {
      certificate = String(fresh.cert);
      agent = fresh.agent && Object.assign(fresh.agent, { keepAlive: true });
    }
    return { ...fresh, headers, agent, forget: login && (() => plugin?.forget(login)) };
  }
  return { server, proxy: proxy?.host, options };
}

/** The library sends only `as`. */
function impersonation(user: WrittenUser | null | undefined): Record<string, string | string[]> {
  const extras = Object.entries(user?.['as-user-extra'] ?? {});
  return {
    ...(user?.['as-uid'] && { 'Impersonate-Uid': user['as-uid'] }),
    ...(user?.['as-groups'] && { 'Impersonate-Group': user['as-groups'] }),
    ...Object.fromEntries(extras.map(([key, values]) => [`Impersonate-Extra-${encodeURIComponent(key)}`, values])),
  };
}

/** What a plugin that sets `provideClusterInfo` is told. */
function clusterInfo(cluster: WrittenCluster | undefined, caFile: string | undefined): object {
  const { extensions, 'certificate-authority': _, ...fields } = cluster ?? {};
  return {
    ...fields,
    ...(caFile && existsSync(caFile) && { 'certificate-authority-data': readFileSync(caFile, 'base64') }),
    config: extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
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
