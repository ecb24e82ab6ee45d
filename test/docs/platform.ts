import { copyFileSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { ArgoApp } from '../support/argocd.js';
import { writeFiles } from '../support/cli.js';
import { startCluster, type TestCluster } from '../support/cluster.js';
import { root } from '../support/paths.js';
import { startProxy } from '../support/proxy.js';
import { startTemporal } from '../support/temporal.js';
import { read } from './markdown.js';
import { Reader } from './reader.js';

const API_KEY = 'key-of-the-walk-through';

/** As much of Argo CD's own manifests as the plugin's component patches. It runs no pod. */
const ARGO_CD = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: argocd-repo-server}
spec:
  replicas: 0
  selector: {matchLabels: {app: repo-server}}
  template:
    metadata: {labels: {app: repo-server}}
    spec:
      containers: [{name: argocd-repo-server, image: pause}]
      volumes: [{name: var-files, emptyDir: {}}, {name: plugins, emptyDir: {}}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: applications.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Application, plural: applications}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`;

/** Sets up what the walk-through's reader has before they start: servers, Argo CD, a Git remote and their checkouts. */
export async function startPlatform(onTestFinished: (stop: () => unknown) => void) {
  const [cluster, temporal] = await Promise.all([startCluster({ crds: false }), startTemporal()]);
  const proxy = await startProxy(temporal.address, { tls: 'tls', apiKey: API_KEY });
  onTestFinished(async () => {
    await cluster.stop();
    await Promise.all([proxy.stop(), temporal.stop()]);
  });
  const [ns, kube] = await Promise.all([
    temporal.namespace('shop'),
    cluster.namespace({ name: 'shop' }),
    cluster.namespace({ name: 'argocd' }),
  ]);

  const reader = new Reader({ KUBECONFIG: cluster.kubeconfig, USER: 'ann' });
  const inHome = (path: string) => join(reader.home, path);
  Object.assign(reader.values, {
    'temporal.example.com:7233': proxy.address,
    'https://git.example.com/shop.git': inHome('remote.git'),
    '/path/to/ca.crt': inHome('ca.crt'),
    YOUR_API_KEY: API_KEY,
  });
  copyFileSync(proxy.certs.ca.path, inHome('ca.crt'));
  symlinkSync(root, inHome('temporal-gitops'));
  mkdirSync(inHome('Library'));
  symlinkSync(inHome('.config'), inHome('Library/Application Support'));
  writeFiles(reader.home, {
    '.gitconfig':
      '[user]\nname = Ann\nemail = ann@example.com\n[push]\ndefault = current\n[init]\ndefaultBranch = main\n',
    'argocd/kustomization.yaml': 'namespace: argocd\nresources: [install.yaml]\n',
    'argocd/install.yaml': ARGO_CD,
  });
  await reader.run('git init --bare remote.git && git clone remote.git shop');
  const stringData = { TEMPORAL_ADDRESS: temporal.address, TEMPORAL_NAMESPACE: 'shop' };
  await kube.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'orders-settings' }, stringData });

  const registry = new Set<string>();
  const argo = argoCd(cluster, reader, registry);
  Object.assign(reader.standIns, { npm, docker: docker(registry), argocd: argo.command });
  return { reader, ns, kube, health: argo.health };
}

/** The built binary is on PATH already. */
function npm(args: string, cwd: string) {
  expect([args, existsSync(join(cwd, 'package-lock.json'))]).toEqual(['ci && npm link', true]);
}

/** Builds nothing: test/image does that. It only follows the image's name into the registry. */
function docker(registry: Set<string>) {
  const built = new Set<string>();
  return (args: string, cwd: string) => {
    const [, tag, context] = /^build -t (\S+) (\S+)$/.exec(args) ?? [];
    if (tag && existsSync(join(cwd, context, 'Dockerfile'))) return built.add(tag);
    const image = args.replace(/^push /, '');
    expect([...built], `docker ${args}`).toContain(image);
    return registry.add(image);
  };
}

/** The `argocd` command. It goes by the Application, the plugin and the health check that the reader put in the cluster. */
function argoCd(cluster: TestCluster, reader: Reader, registry: Set<string>) {
  const argocd = cluster.existing('argocd');
  let app: ArgoApp | undefined;

  async function open({ metadata, spec }) {
    const { metadata: ofPod, spec: pod } = (await argocd.get('Deployment', 'argocd-repo-server')).spec.template;
    const config = pod.volumes.find(({ configMap }) => configMap).configMap.name;
    const plugin = parse((await argocd.get('ConfigMap', config)).data['plugin.yaml']);
    expect(spec.source.plugin.name).toBe(plugin.metadata.name);
    expect(plugin).toEqual(parse(read('deploy/plugin.yaml')));
    expect([...registry]).toContain(pod.containers.find(({ name }) => name === 'temporal-gitops').image);
    const customizations = parse((await argocd.get('ConfigMap', 'argocd-cm')).data['resource.customizations']);
    return new ArgoApp(cluster, {
      name: metadata.name,
      namespace: spec.destination.namespace,
      project: spec.project,
      path: spec.source.path,
      env: { TEMPORAL_GITOPS_IMAGE: ofPod.annotations['temporal-gitops.dev/image'] },
      health: { ConfigMap: customizations.ConfigMap['health.lua'] },
    });
  }

  async function sync(name: string) {
    const application = await argocd.get('Application', name);
    app ??= await open(application);
    const { repoURL, targetRevision } = application.spec.source;
    const git = (args: string) => reader.run(`git -C '${repoURL}' ${args}`);
    const paths = (await git(`ls-tree -r --name-only ${targetRevision}`)).trim().split('\n');
    const files = await Promise.all(paths.map(async (path) => [path, await git(`show ${targetRevision}:${path}`)]));
    await app.deploy(Object.fromEntries(files));
    const jobs = (await app.refresh()).filter(({ kind }) => kind === 'Job');
    for (const job of jobs) expect([...registry]).toContain(job.spec.template.spec.containers[0].image);
  }

  return {
    health: async () => (await app.status()).health,
    command(args: string) {
      const [, name] = /^app sync (\S+) --prune$/.exec(args) ?? [];
      if (name) return sync(name);
      expect(args).toBe('app terminate-op shop');
      return app.terminate();
    },
  };
}
