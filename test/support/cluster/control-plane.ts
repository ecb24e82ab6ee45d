import { join } from 'node:path';
import { makeCerts } from '../certs.js';
import { tempDir } from '../paths.js';
import { freePort, type Running, start, waitForServer } from '../process.js';
import { program } from '../programs.js';
import { type Access, KubeApi } from './api.js';
import { installCrds } from './crds.js';

const controllers = [
  ...['deployment', 'replicaset', 'job', 'ttl-after-finished', 'horizontalpodautoscaling', 'disruption'],
  ...['garbagecollector', 'namespace', 'serviceaccount', 'root-ca-cert-publisher', 'clusterrole-aggregation'],
];

const flags = (values: Record<string, string | number | boolean>) =>
  Object.entries(values).map(([name, value]) => `--${name}=${value}`);

/** Writes a kubeconfig and returns its path. */
export function writeKubeconfig({ server, ca, token }: Access, namespace = 'default'): string {
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'test', cluster: { server, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name: 'test', user: { token } }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test', namespace } }],
    'current-context': 'test',
  };
  return join(tempDir({ kubeconfig: JSON.stringify(config) }), 'kubeconfig');
}

/** Starts etcd, the API server and the controller manager on loopback. */
export async function startControlPlane({ cron, crds }: { cron: boolean; crds: boolean }) {
  const certs = await makeCerts();
  const token = crypto.randomUUID();
  const home = tempDir({ 'tokens.csv': `${token},admin,admin,system:masters\n` });
  const servers: Running[] = [];

  async function serve(name: Parameters<typeof program>[0], args: string[], ready: () => unknown) {
    const server = start(await program(name), args, { cwd: home, env: { HOME: home, GOGC: '400' } });
    servers.push(server);
    await waitForServer(name, server, ready);
  }

  const etcd = `http://127.0.0.1:${await freePort()}`;
  const peer = `http://127.0.0.1:${await freePort()}`;
  const etcdFlags = flags({
    'data-dir': 'etcd',
    'unsafe-no-fsync': true,
    'listen-client-urls': etcd,
    'advertise-client-urls': etcd,
    'listen-peer-urls': peer,
    'initial-advertise-peer-urls': peer,
    'initial-cluster': `default=${peer}`,
  });
  await serve('etcd', etcdFlags, async () => (await fetch(`${etcd}/health`)).ok);

  const port = await freePort();
  const access = { server: `https://127.0.0.1:${port}`, ca: certs.ca.text, token };
  const api = new KubeApi(access);
  const apiFlags = flags({
    'etcd-servers': etcd,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'endpoint-reconciler-type': 'none',
    'secure-port': port,
    'tls-cert-file': certs.serverCert.path,
    'tls-private-key-file': certs.serverKey.path,
    'token-auth-file': 'tokens.csv',
    'authorization-mode': 'RBAC',
    'service-account-issuer': access.server,
    'service-account-key-file': certs.clientKey.path,
    'service-account-signing-key-file': certs.clientKey.path,
    'service-cluster-ip-range': '10.96.0.0/16',
    'enable-priority-and-fairness': false,
  });
  await serve('kube-apiserver', apiFlags, () => api.request('GET', '/readyz'));

  // First, because the garbage collector looks for new kinds only every 30 s.
  if (crds) await installCrds(api);
  const kubeconfig = writeKubeconfig(access);
  const managerFlags = flags({
    kubeconfig,
    controllers: [...controllers, ...(cron ? ['cronjob'] : [])].join(','),
    'secure-port': 0,
    'leader-elect': false,
    'root-ca-file': certs.ca.path,
    'kube-api-qps': 200,
    'kube-api-burst': 400,
    'horizontal-pod-autoscaler-sync-period': '2s',
  });
  await serve('kube-controller-manager', managerFlags, () => api.get('ServiceAccount', 'default', 'default'));

  return { api, stop: () => Promise.all(servers.map((server) => server.kill('SIGKILL'))) };
}
