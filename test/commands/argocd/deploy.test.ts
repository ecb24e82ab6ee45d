import { cpSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { readGrant } from '../../../src/commands/argocd/allow.js';
import { readApplication } from '../../../src/commands/argocd/application.js';
import { renderPackage } from '../../../src/manifests/package/render.js';
import { read, sync } from '../../manifests/package/package.js';
import { healthOf } from '../../support/argocd/health.js';
import { runAction, runLua, shipped } from '../../support/argocd/lua.js';
import { run, tempDir } from '../../support/cli.js';
import { missing } from '../../support/programs.js';

const deploy = fileURLToPath(new URL('../../../deploy', import.meta.url));
const docs = readFileSync(new URL('../../../docs/argocd.md', import.meta.url), 'utf8');
const blocks = [...docs.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text);
const [install, allow] = [blocks[0], blocks.find((text) => text.startsWith('connections:'))];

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
  expect(readApplication({ ARGOCD_APP_PARAMETERS: JSON.stringify(parameters) }).options).toMatchObject({
    values: ['values-prod.yaml'],
  });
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
    expect(sidecar.image).toBe('registry.example.com/platform/temporal-gitops:0.2.0');
    expect(pod.volumes.map(({ name }) => name)).toEqual(
      expect.arrayContaining(sidecar.volumeMounts.map(({ name }) => name)),
    );
    expect(pod.volumes).toContainEqual({
      name: 'temporal-gitops-config',
      configMap: { name: configMap.metadata.name },
    });
    expect(Object.keys(configMap.data)).toEqual(['allow.yaml', 'plugin.yaml']);
  });

  test('the component gives argocd-server the extension, where it looks for them', async () => {
    const container = { name: 'argocd-server', image: 'argocd', volumeMounts: [{ name: 'tmp', mountPath: '/tmp' }] };
    const workload = (name, containers) =>
      JSON.stringify({
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name },
        spec: { template: { spec: { containers } } },
      });
    const text = `${workload('argocd-repo-server', [])}\n---\n${workload('argocd-server', [container])}`;
    const cwd = tempDir({ 'kustomization.yaml': install, 'install.yaml': text });
    cpSync(deploy, `${cwd}/deploy`, { recursive: true });
    const built = parseAllDocuments((await run('kustomize', ['build'], { cwd })).stdout).map((one) => one.toJS());
    const { initContainers, containers, volumes } = built.find(({ metadata }) => metadata.name === 'argocd-server').spec
      .template.spec;
    const [
      {
        image,
        command,
        volumeMounts: [{ name, mountPath }],
      },
    ] = initContainers;
    expect([image, command.at(-1)]).toEqual(['registry.example.com/platform/temporal-gitops:0.2.0', `${mountPath}/`]);
    expect(volumes).toEqual([{ name, emptyDir: {} }]);
    expect(containers).toMatchObject([
      { image: 'argocd', volumeMounts: [{ name, mountPath: '/tmp/extensions/temporal-gitops' }, { name: 'tmp' }] },
    ]);
  });

  test.each([
    ['its own kustomization', 'base', 'r.example.com/tg:7'],
    ['an overlay', 'prod', `r.example.com/tg@sha256:${'a'.repeat(64)}`],
  ])('the sidecar is told the image that `kustomize edit set image` gives it in %s', async (_, path, image) => {
    const workload = (name) => ({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name },
      spec: { template: { spec: { containers: [] } } },
    });
    const top = tempDir({
      'base/kustomization.yaml': 'resources: [repo-server.json, server.json]\ncomponents: [deploy]\n',
      'base/repo-server.json': JSON.stringify(workload('argocd-repo-server')),
      'base/server.json': JSON.stringify(workload('argocd-ui-proxy')),
      'prod/kustomization.yaml': 'resources: [../base]\n',
    });
    cpSync(deploy, `${top}/base/deploy`, { recursive: true });
    const cwd = `${top}/${path}`;
    await run('kustomize', ['edit', 'set', 'image', `registry.example.com/temporal-gitops=${image}`], { cwd });
    const built = parseAllDocuments((await run('kustomize', ['build'], { cwd })).stdout).map((one) => one.toJS());
    const [repoServer, other] = built.filter(({ kind }) => kind === 'Deployment');
    const { metadata, spec } = repoServer.spec.template;
    const { fieldPath } = spec.containers[0].env.find(({ name }) => name === 'TEMPORAL_GITOPS_IMAGE').valueFrom
      .fieldRef;
    const [, key] = /^metadata\.annotations\['(.*)'\]$/.exec(fieldPath);
    expect([spec.containers[0].image, metadata.annotations[key]]).toEqual([image, image]);
    expect(other).toEqual(workload('argocd-ui-proxy'));
  });

  function installOver(data: object | undefined) {
    const spec = { template: { spec: { containers: [] } } };
    const objects = [
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'argocd-cm' }, data },
      { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'argocd-repo-server' }, spec },
    ];
    const text = objects.map((object) => JSON.stringify(object)).join('\n---\n');
    const cwd = tempDir({ 'kustomization.yaml': install, 'install.yaml': text });
    cpSync(deploy, `${cwd}/deploy`, { recursive: true });
    return run('kustomize', ['build'], { cwd });
  }

  const own = {
    'resource.customizations.health.ConfigMap': 'return {status = "Healthy"}',
    'resource.customizations.actions.batch_CronJob': 'definitions: []',
  };

  test.each([undefined, own])('the component adds our scripts, and keeps the settings %j', async (data) => {
    const built = parseAllDocuments((await installOver(data)).stdout).map((document) => document.toJS());
    const settings = built.find(({ metadata }) => metadata.name === 'argocd-cm').data;
    expect(settings).toEqual({ ...data, 'resource.customizations': expect.any(String) });
    expect(parse(settings['resource.customizations']).ConfigMap['health.lua']).toBe(shipped().health);
  });

  test('the build stops rather than replace a user’s own resource.customizations', async () => {
    const { code, stderr } = await installOver({ 'resource.customizations': 'Service: {}' });
    expect([code, stderr]).toEqual([1, expect.stringContaining('/data/resource.customizations')]);
  });
});

describe.skipIf(missing('lua'))('the scripts', () => {
  const sweep = renderPackage(read([sync()])).find(({ kind }) => kind === 'CronJob').value;
  const other = { ...sweep, metadata: { name: 'backup' } };

  test('a ConfigMap that is not ours is Healthy', () => {
    expect(runLua(shipped().health, { metadata: { name: 'settings' } })).toEqual({ status: 'Healthy' });
  });

  const [ready, able] = ['Ready', 'AbleToScale'].map((type) => ({ type, status: 'True' }));
  const inactive = (reason: string) => ({ type: 'ScalingActive', status: 'False', reason });
  const [notReady, paused] = [
    { type: 'Ready', status: 'False' },
    { type: 'Paused', status: 'True' },
  ];
  const HPA = 'HorizontalPodAutoscaler';

  test.each([
    [HPA, [], 60, 'Healthy'],
    [HPA, [able], 60, 'Healthy'],
    [HPA, [able, inactive('FailedGetResourceMetric')], 60, 'Healthy'],
    [HPA, [able, inactive('FailedGetExternalMetric')], 60, 'Healthy'],
    [HPA, [able, inactive('ScalingDisabled')], 60, 'Healthy'],
    [HPA, [able, inactive('InvalidSelector')], 0, 'Degraded'],
    [HPA, [{ ...able, status: 'False', reason: 'FailedGetScale' }], 0, 'Degraded'],
    ['ScaledObject', [], 0, 'Healthy'],
    ['ScaledObject', [notReady], 9, 'Healthy'],
    ['ScaledObject', [notReady], 11, 'Degraded'],
    ['ScaledObject', [ready, { type: 'Fallback', status: 'True' }], 60, 'Degraded'],
    ['ScaledObject', [ready, paused], 60, 'Healthy'],
    ['ScaledObject', [ready], 60, 'Healthy'],
  ])(
    'a version’s %s with %j, after %i minutes, is %s, and any other is as Argo CD has it',
    (kind, conditions, age, health) => {
      const creationTimestamp = new Date(Date.now() - age * 60_000).toISOString();
      const scaler = (annotations) => ({ kind, metadata: { annotations, creationTimestamp }, status: { conditions } });
      expect(healthOf(scaler({ 'temporal-gitops.dev/source': 'orders' }))).toBe(health);
      const stock = healthOf(scaler({}), { [kind]: undefined });
      expect(healthOf(scaler({}))).toBe(stock);
      if (kind !== HPA) return;
      const text = JSON.stringify(conditions.map((one) => ({ ...one, reason: one.reason ?? 'Ready' })));
      expect(healthOf({ ...scaler({ 'autoscaling.alpha.kubernetes.io/conditions': text }), status: {} })).toBe(stock);
    },
  );

  test('every action is offered on a sweep, and none is offered or runs on another CronJob', () => {
    const { discovery, actions } = shipped();
    expect(Object.keys(runLua(discovery, sweep)).sort()).toEqual(Object.keys(actions).sort());
    expect(runLua(discovery, other)).toEqual([]);
    for (const name of Object.keys(actions)) expect(() => runAction(name, other)).toThrow(/not a sweep/);
  });

  test.each([
    ['temporal-promote', {}, ['promote'], []],
    ['temporal-promote', { from: '10' }, ['promote'], ['--from=$(TEMPORAL_GITOPS_ACTION_from)']],
    ['temporal-promote-full', {}, ['promote', '--full'], []],
    ['temporal-rollback', { to: '' }, ['rollback'], []],
    ['temporal-rollback', { to: 'v1' }, ['rollback'], ['--to=$(TEMPORAL_GITOPS_ACTION_to)']],
    ['temporal-abort', { build: 'v2' }, ['abort'], ['--build=$(TEMPORAL_GITOPS_ACTION_build)']],
    ['temporal-release', {}, ['release'], []],
    ['temporal-release-force', {}, ['release', '--force'], []],
  ])('%s with %j runs its command', (name, parameters, command, flags) => {
    const [{ args }] = runAction(name, sweep, parameters).spec.template.spec.containers;
    expect(args).toEqual([...command, '--intent=shop/shop', ...flags, '--', '$(TEMPORAL_GITOPS_ACTION_worker)']);
  });
});
