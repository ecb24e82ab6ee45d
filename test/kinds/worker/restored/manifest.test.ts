import { describe, expect, test } from 'vitest';
import { headline } from '../../../../src/commands/diff/headline.js';
import { diff, readSides } from '../../../../src/commands/diff/index.js';
import { documentFor } from '../../../../src/commands/restore/document.js';
import { describeProblem } from '../../../../src/core/problem.js';
import { capture, objectsOfBuild } from '../../../../src/kinds/worker/restored/capture.js';
import { annotate, toYaml } from '../../../../src/manifests/krm/index.js';
import { readIntent } from '../../../../src/manifests/package/read.js';
import { renderPackage, transformPackage } from '../../../../src/manifests/package/render.js';
import { decodeIntent } from '../../../../src/stored/intent.js';
import { configMap, deployment, errorsOf, object, read, sync, usesConfig } from '../../../manifests/package/package.js';
import { tempDir } from '../../../support/paths.js';

const hpa = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'orders', {
  spec: { scaleTargetRef: { kind: 'Deployment', name: 'orders' }, maxReplicas: 5 },
});

const commit = (tag: string, { spec = {}, more = [], name = 'orders', replicas = 3 } = {}) => [
  sync(spec),
  configMap('settings', { colour: `${tag}-blue` }),
  deployment({
    name,
    key: 'orders',
    container: {
      image: `orders:${tag}`,
      ...usesConfig('settings'),
      env: [{ name: 'A', valueFrom: { secretKeyRef: { name: tag, key: 'a' } } }],
    },
    spec: { replicas },
  }),
  ...more,
];

/** The file that `restore` writes for the build of `earlier`. */
function fileOf(earlier, later = commit('v2')) {
  const [then, [now]] = [read(earlier), read(later).managed];
  const { buildId } = then.managed[0];
  const objects = capture(objectsOfBuild(then, now, buildId), now);
  return documentFor('directory', 'old', { worker: 'orders', buildId, objects });
}

const v1 = fileOf(commit('v1'));
const V1 = read(commit('v1')).managed[0].buildId;
const render = (manifests) => renderPackage(read(manifests));
const ofBuild = (rendered, tag = 'v1') =>
  rendered.filter(({ annotations }) => annotations['temporal-gitops.dev/build-id']?.startsWith(`${tag}-`));
const podsOf = (rendered, tag = 'v1') => ofBuild(rendered, tag).find(({ kind }) => kind === 'Deployment').value;
const WAVE = 'argocd.argoproj.io/sync-wave';
const OPTIONS = 'argocd.argoproj.io/sync-options';

test('a ScaledObject that a Job keeps awake is restored free to sleep', () => {
  const keda = object('keda.sh/v1alpha1', 'ScaledObject', 'orders', { spec: { scaleTargetRef: { name: 'orders' } } });
  const [then, [now]] = [read(commit('v1', { more: [keda] })), read(commit('v2')).managed];
  const awake = { 'autoscaling.keda.sh/force-activation': 'true' };
  const live = objectsOfBuild(then, now, then.managed[0].buildId).map((one) =>
    one.kind === 'ScaledObject' ? annotate(one, awake) : one,
  );
  const { annotations } = capture(live, now).find(({ kind }) => kind === 'ScaledObject');
  expect(Object.keys(annotations).filter((key) => /keda|zero/.test(key))).toEqual([
    'temporal-gitops.dev/scales-to-zero',
  ]);
});

describe('a render', () => {
  test('lets a ScaledObject sleep once its file’s minimum is edited to 0', () => {
    const spec = { scaleTargetRef: { name: 'orders' }, minReplicaCount: 1 };
    const file = fileOf(commit('v1', { more: [object('keda.sh/v1alpha1', 'ScaledObject', 'orders', { spec })] }));
    const sleeps = (one) =>
      ofBuild(render([...commit('v2'), one])).some(
        ({ annotations }) => annotations['temporal-gitops.dev/scales-to-zero'],
      );
    expect([sleeps(file), sleeps(file.replace('minReplicaCount: 1', 'minReplicaCount: 0'))]).toEqual([false, true]);
  });

  test('gives the objects that its own commit gave, but leaves their size to the Jobs', () => {
    const [then, now] = [render(commit('v1')), render([...commit('v2'), v1])];
    const values = (rendered) => Object.fromEntries(ofBuild(rendered).map(({ kind, value }) => [kind, value]));
    const { ConfigMap, Deployment } = values(then);
    const hook = now.find(({ name }) => name === 'shop-temporal-sync');
    const metadata = {
      ...Deployment.metadata,
      annotations: {
        ...Deployment.metadata.annotations,
        [WAVE]: hook.annotations[WAVE],
        [OPTIONS]: `${Deployment.metadata.annotations[OPTIONS]},ServerSideApply=true`,
      },
    };
    expect(values(now)).toEqual({
      ConfigMap,
      Deployment: { ...Deployment, metadata, spec: { ...Deployment.spec, replicas: undefined } },
    });
    expect(now.filter(({ kind }) => kind.startsWith('Temporal'))).toEqual([]);
  });

  test('leaves a pod with a variable given twice to a client-side apply, since the server would refuse it', () => {
    const twice = v1.replace(/^( +)- name: A$/m, '$1- {name: A, value: first}\n$&');
    expect(twice).not.toBe(v1);
    expect(podsOf(render([...commit('v2'), twice])).metadata.annotations[OPTIONS]).not.toContain('ServerSide');
  });

  test('leaves the target alone, and tells the Jobs of the version', () => {
    const { intent, stored, warnings } = read([...commit('v2'), v1]);
    expect(intent.workers[0].buildId).toBe(read(commit('v2')).intent.workers[0].buildId);
    expect(decodeIntent(stored.text, 'intent').workers[0].pods.restored).toEqual([
      { buildId: V1, sizes: { orders: 3 }, attached: [] },
    ]);
    expect(warnings).toEqual([]);
    const [bare] = read([...commit('v2'), v1.replace(/^ +replicas: 3\n/m, '')]).intent.workers[0].pods.restored;
    expect([bare.sizes, bare.unsized]).toEqual([{}, ['orders']]);
  });

  test('in place changes nothing the second time, even after the Deployment was renamed', () => {
    const first = transformPackage(read([...commit('v2', { name: 'renamed' }), v1]), ['workers', 'hooks']);
    const again = readIntent(first);
    expect(transformPackage(again, ['workers', 'hooks']).map(({ text }) => text)).toEqual(
      first.map(({ text }) => text),
    );
    expect(again.warnings).toEqual([]);
  });

  test('restarts the pods for an edit to their ConfigMap, and again for its revert', () => {
    const templateWith = (file: string) => podsOf(render([...commit('v2'), file])).spec.template;
    const templates = ['v1-blue', 'red', 'green'].map((colour) =>
      JSON.stringify(templateWith(v1.replace('v1-blue', colour))),
    );
    expect(new Set(templates).size).toBe(3);
  });

  test('keeps the pods in their version whatever an edit says', () => {
    const edited = v1.replace(`value: ${V1}`, 'value: v2');
    expect(edited).not.toBe(v1);
    const { env } = podsOf(render([...commit('v2'), edited])).spec.template.spec.containers[0];
    expect(env).toContainEqual({ name: 'TEMPORAL_WORKER_BUILD_ID', value: V1 });
  });

  test('keeps what its pods need, and applies a template that an edit names', () => {
    const edited = v1.replace(/(configMapRef:\s+name:) .*/, '$1 settings');
    const rendered = render([...commit('v2', { more: [object('v1', 'Secret', 'v1')] }), edited]);
    expect(rendered.find(({ kind }) => kind === 'Secret').annotations).toMatchObject({
      'cli-utils.sigs.k8s.io/on-remove': 'keep',
    });
    expect(rendered.map(({ name }) => name)).toContain('settings');
  });

  test('has its autoscaler, unless the Jobs must be able to delete that', () => {
    const file = fileOf(commit('v1', { more: [hpa] }));
    const kinds = (orders) =>
      ofBuild(render([...commit('v2', { spec: { workers: { orders } } }), file])).map(({ kind }) => kind);
    expect(kinds({})).toContain('HorizontalPodAutoscaler');
    expect(kinds({ suspend: [V1] })).toEqual(['Deployment', 'ConfigMap']);
  });

  test('of a revert to the build keeps its hotfix, at the size that Git gives', () => {
    const reverted = [...commit('v1', { replicas: 7 }), v1.replace('orders:v1', 'orders:v1-fix')];
    const rendered = render(reverted);
    expect(ofBuild(rendered)).toHaveLength(2);
    expect(podsOf(rendered).spec).toMatchObject({
      replicas: 7,
      template: { spec: { containers: [{ image: 'orders:v1-fix' }] } },
    });
    expect(read(reverted).warnings.map(describeProblem)).toEqual([expect.stringContaining('is the build in Git too')]);
  });

  test.for([
    ['server', { connections: { default: { hostPort: '127.0.0.1:7234' } } }],
    ['temporal-namespace', { defaults: { temporalNamespace: 'staging' } }],
    ['deployment-name', { workers: { orders: { deploymentName: 'other' } } }],
  ])('for another %s starts none of its pods', ([annotation, spec]) => {
    const pkg = read([...commit('v2', { spec }), v1]);
    expect(ofBuild(renderPackage(pkg))).toEqual([]);
    expect(pkg.warnings.map(describeProblem)).toEqual([expect.stringMatching(`/${annotation}"]: .* is not rendered`)]);
  });

  test('without its worker starts none of its pods, and does not stop the worker’s removal', () => {
    const pkg = read([sync(), v1]);
    expect(ofBuild(renderPackage(pkg))).toEqual([]);
    expect(pkg.warnings.map(describeProblem)).toEqual([expect.stringContaining('is not a managed worker here')]);
  });

  test('after a change of address keeps the old names, and connects to the new one', () => {
    const moved = commit('v2', { spec: { connections: { default: { hostPort: '127.0.0.1:7234' } } } });
    const { metadata, spec } = podsOf(render([...moved, fileOf(commit('v1'), moved)]));
    expect([metadata.name, spec.selector]).toEqual([
      podsOf(render(commit('v1'))).metadata.name,
      podsOf(render(commit('v1'))).spec.selector,
    ]);
    expect(JSON.stringify({ metadata, spec })).not.toContain('7233');
  });
});

const SECRET =
  '    ---\n    apiVersion: v1\n    kind: Secret\n    metadata: {name: db}\n    stringData: {a: hunter2}\n';

test.for([
  [
    'a misspelt worker',
    v1.replace('worker: orders', 'worker: order'),
    /spec.worker: is not a managed worker.*"orders"/,
  ],
  ['a misspelt kind', v1.replace('WorkerVersion', 'WorkerVersoin'), /Did you mean "TemporalWorkerVersion"/],
  ['another group', v1.replace('temporal-gitops.dev/v1alpha1', 'v1'), /apiVersion: .* Use temporal-gitops.dev/],
  [
    'another build ID',
    v1.replace(`buildId: ${V1}`, 'buildId: v1-fix'),
    /is not the TemporalWorkerVersion’s spec.buildId/,
  ],
  ['a Secret', v1 + SECRET, /Secret\/db: kind: cannot be in a TemporalWorkerVersion/],
  ['an unmarked object', v1 + SECRET.replace('Secret', 'ConfigMap'), /ConfigMap\/db: .*is missing, so no Job/],
  [
    'a renamed object',
    v1.replace(/name: orders-v1-.*/, 'name: orders'),
    /metadata.name: is not the name of this version’s copy of orders. Name it orders-v1-/,
  ],
  ['a typo in a name', v1.replace('name: orders-v1-', 'name: order-v1-'), /metadata.name: .* Name it orders-v1-/],
  ['a typo in a name’s hash', v1.replace(/(name: orders-v1-.*)-\w{8}/, '$1-00000000'), /metadata.name: .* Name it /],
  ['no pods', v1.replace('replicas: 3', 'replicas: 0'), /spec.replicas: .*list the build under suspend/],
  ['no Deployment', v1.replace(/(manifests: \|\n).*? {4}---\n/s, '$1'), /spec.manifests: holds no Deployment/],
  [
    'broken YAML',
    v1.replace('image: orders:v1', 'image: [orders'),
    /app.yaml:\d+: TemporalWorkerVersion\/old: spec.manifests: /,
  ],
  [
    'objects in place of text',
    v1.replace(/manifests: \|.*/s, 'manifests: [{}]\n'),
    /spec.manifests: has the wrong type/,
  ],
  ['a second file', `${v1}---\n${v1}`, /spec.buildId: is in another TemporalWorkerVersion too/],
])('%s is an error', ([, file, expected]) => {
  const [first, ...others] = errorsOf(() => render([...commit('v2'), file]));
  expect(first).toMatch(expected);
  expect([first, ...others].join()).not.toContain('hunter2');
});

test('a fault in the text names its line in the file', () => {
  const file = v1.replace('replicas: 3', 'replicas: many');
  const line = file.split('\n').findIndex((one) => one.includes('many')) + 1;
  expect(errorsOf(() => read([file, ...commit('v2')]))).toEqual([
    expect.stringContaining(`app.yaml:${line}: Deployment/`),
  ]);
});

describe('diff', () => {
  const hotfix = v1.replace('orders:v1', 'orders:v1-fix');
  async function between(base, head) {
    const text = (manifests) => manifests.map((one) => (typeof one === 'string' ? one : toYaml(one))).join('---\n');
    const directory = tempDir({ 'base/all.yaml': text(base), 'head/all.yaml': text(head) });
    return diff(await readSides(`${directory}/base`, `${directory}/head`, {}), undefined);
  }

  test.for([
    ['an edit', [...commit('v2'), v1], [...commit('v2'), hotfix]],
    ['an edit that comes with its file', commit('v2'), [...commit('v2'), hotfix]],
    ['the revert of an edit', [...commit('v2'), hotfix], [...commit('v2'), v1]],
    ['the removal of a hotfix to the build in Git', [...commit('v1'), hotfix], commit('v1')],
  ])('shows %s as code that changes under running workflows', async ([, base, head]) => {
    const result = await between(base, head);
    expect(result.effects).toMatchObject([{ level: 'warning', buildId: V1 }]);
    expect(headline(result)).toContain(`Worker orders changes the code under the running workflows of ${V1}.`);
  });

  test('shows a plain restore and its removal as harmless', async () => {
    expect((await between(commit('v2'), [...commit('v2'), v1])).effects).toMatchObject([{ level: 'info' }]);
    const { effects, resources } = await between([...commit('v2'), hotfix], commit('v2'));
    expect(effects).toMatchObject([
      { level: 'info', message: expect.stringContaining('stay as they are, with the hotfix') },
    ]);
    expect(resources.filter(({ name }) => name.includes('-v1-')).map(({ change }) => change)).toEqual(['left', 'left']);
  });

  test('pairs no restored object with another version’s', async () => {
    const v0 = fileOf(commit('v0'));
    const { resources } = await between([...commit('v2'), v0, v1], [...commit('v2'), v1]);
    expect(
      resources.filter(({ name }) => !name.startsWith('shop-')).map(({ change, name }) => [change, name.split('-')[1]]),
    ).toEqual([
      ['left', 'v0'],
      ['left', 'v0'],
    ]);
  });
});
