import { existsSync, readFileSync } from 'node:fs';
import { Agent, type RequestOptions } from 'node:https';
import { isIPv6 } from 'node:net';
import { delimiter, join } from 'node:path';
import type { Env } from '../../core/ports.js';
import { InputError } from '../../core/problem.js';

/** Where the API server is, and how to be known to it. */
export interface Access {
  readonly server: URL;
  /** Asked for each request, since tokens expire. */
  options(): Promise<RequestOptions>;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** As kubectl does, a KUBECONFIG that is set wins even in a Pod. Unlike it, there is no default server. */
export async function findAccess(env: Env, serviceAccount = SERVICE_ACCOUNT): Promise<Access> {
  if (env.KUBECONFIG) return fromKubeconfig(env.KUBECONFIG.split(delimiter));
  const host = env.KUBERNETES_SERVICE_HOST;
  if (host && existsSync(join(serviceAccount, 'token'))) {
    const server = new URL(`https://${isIPv6(host) ? `[${host}]` : host}:${env.KUBERNETES_SERVICE_PORT || 443}`);
    const agent = new Agent({ ca: readFileSync(join(serviceAccount, 'ca.crt')), keepAlive: true });
    const token = () => readFileSync(join(serviceAccount, 'token'), 'utf8').trim();
    return { server, options: async () => ({ agent, headers: { authorization: `Bearer ${token()}` } }) };
  }
  return fromKubeconfig(env.HOME ? [join(env.HOME, '.kube', 'config')] : []);
}

async function fromKubeconfig(paths: readonly string[]): Promise<Access> {
  const files = paths.filter((path) => existsSync(path));
  if (files.length === 0) {
    const message = `There is no kubeconfig${paths.length > 0 ? ` at ${paths.join(', ')}` : ''}.`;
    throw new InputError({ message, mend: 'Set KUBECONFIG, or run in a Pod that has a service account token.' });
  }
  // The library is large, and only a kubeconfig needs it. A Job never loads it.
  const { KubeConfig } = await import('@kubernetes/client-node');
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
  const server = config.getCurrentCluster()?.server;
  if (!server || !URL.canParse(server)) {
    const mend = 'Choose one with `kubectl config use-context`.';
    throw new InputError({
      file: files[0],
      field: 'current-context',
      message: 'No context with a server is set.',
      mend,
    });
  }
  let agent: RequestOptions['agent'];
  let certificate: string | undefined;
  async function options(): Promise<RequestOptions> {
    const fresh: RequestOptions = {};
    await config.applyToHTTPSOptions(fresh);
    // The library makes an agent for each request. Keeping one saves a handshake each time.
    if (String(fresh.cert) !== certificate) {
      certificate = String(fresh.cert);
      agent = fresh.agent && Object.assign(fresh.agent, { keepAlive: true });
    }
    return { ...fresh, agent };
  }
  return { server: new URL(server), options };
}
