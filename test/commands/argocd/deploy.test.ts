import { cpSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { readGrant } from '../../../src/commands/argocd/allow.js';
import { readParameters } from '../../../src/commands/argocd/parameters.js';
import { run, tempDir } from '../../support/cli.js';
import { missing } from '../../support/programs.js';

const deploy = fileURLToPath(new URL('../../../deploy', import.meta.url));
const docs = readFileSync(new URL('../../../docs/argocd.md', import.meta.url), 'utf8');
const [install, allow] = [...docs.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text);

test('the allow file, as shipped and as documented, grants one project its namespaces', () => {
  for (const file of [`${deploy}/allow.yaml`, `${tempDir({ 'allow.yaml': allow })}/allow.yaml`]) {
    const grantOf = (project) => readGrant({ TEMPORAL_GITOPS_PLUGIN_CONFIG: file, ARGOCD_APP_PROJECT_NAME: project });
    expect(grantOf('shop')('temporal.example.com:7233', 'pr-12')).toMatchObject({ profile: 'read-only' });
    expect(grantOf('shop')('temporal.example.com:7233', 'bank')).toBeUndefined();
    expect(grantOf('shop')('temporal.example.com:7234', 'shop')).toBeUndefined();
    expect([grantOf('shop2'), grantOf(undefined)]).toEqual([undefined, undefined]);
  }
});

test("the Application's parameters are ones that the plugin takes", () => {
  const { parameters } = parse(readFileSync(`${deploy}/application.yaml`, 'utf8')).spec.source.plugin;
  expect(readParameters(JSON.stringify(parameters))).toEqual({ values: ['values-prod.yaml'] });
});

test('the Application retries the newest commit, so that a revert is not queued behind a rejected build', () => {
  const { retry } = parse(readFileSync(`${deploy}/application.yaml`, 'utf8')).spec.syncPolicy;
  expect(retry).toMatchObject({ refresh: true });
});

describe.skipIf(missing('kustomize'))('installing', () => {
  test('the component adds a sidecar whose every mount has a volume', async () => {
    const volumes = ['var-files', 'plugins', 'tmp'].map((name) => ({ name, emptyDir: {} }));
    const spec = { template: { spec: { containers: [{ name: 'argocd-repo-server', image: 'argocd' }], volumes } } };
    const repoServer = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'argocd-repo-server' }, spec };
    const cwd = tempDir({ 'kustomization.yaml': install, 'install.yaml': JSON.stringify(repoServer) });
    cpSync(deploy, `${cwd}/deploy`, { recursive: true });
    const { stdout, stderr } = await run('kustomize', ['build'], { cwd });
    expect(stderr).toBe('');

    const [configMap, deployment] = parseAllDocuments(stdout).map((document) => document.toJS());
    const pod = deployment.spec.template.spec;
    const sidecar = pod.containers.find(({ name }) => name === 'temporal-gitops');
    expect(pod.containers).toHaveLength(2);
    expect(sidecar.image).toBe('registry.example.com/platform/temporal-gitops:0.1.0');
    expect(pod.volumes.map(({ name }) => name)).toEqual(
      expect.arrayContaining(sidecar.volumeMounts.map(({ name }) => name)),
    );
    expect(pod.volumes).toContainEqual({
      name: 'temporal-gitops-config',
      configMap: { name: configMap.metadata.name },
    });
    expect(Object.keys(configMap.data)).toEqual(['allow.yaml', 'plugin.yaml']);
  });
});
