import jsonPatch from 'fast-json-patch';
import { describe, expect, test } from 'vitest';
import { formatDiff } from '../../../src/commands/diff/index.js';
import { controllerWorker, deployment, object, offline, sync, temporalNamespace } from './packages.js';

const changes = ({ resources }) => resources.map(({ change, kind, name }) => `${change} ${kind} ${name}`);
const settings = (data) => object('ConfigMap', 'settings', { data });

test('the same package in another order is no change, and says that Temporal was not asked', async () => {
  const result = await offline([sync(), settings({ a: '1', b: '2' })], [settings({ b: '2', a: '1' }), sync()]);
  expect(result).toMatchObject({ outcome: 'unchanged', resources: [], folded: 0 });
  expect(formatDiff(result, 'text')).toMatch(/--offline.*Temporal was not asked/s);
});

test('a change is readable, and its patch turns BASE into HEAD', async () => {
  const [before, after] = [settings({ 'a/b': '1', c: '2' }), settings({ 'a/b': '3', d: '4' })];
  const result = await offline([sync(), before, object('Service', 'old')], [sync(), after, object('Service', 'new')]);
  expect(changes(result)).toEqual(['removed Service old', 'changed ConfigMap settings', 'added Service new']);
  const { patch, lines } = result.resources[1];
  expect(jsonPatch.applyPatch(before, patch, true, false).newDocument).toEqual(after);
  expect(lines).toEqual(expect.arrayContaining(['-  a/b: "1"', '+  a/b: "3"']));
});

describe.each(['argocd', 'plain'])('with engine %s', (engine) => {
  const managed = (image, spec = {}) => [
    sync({ engine, defaults: { temporalNamespace: 'shop' }, ...spec }),
    deployment('orders', image, { worker: 'orders' }),
  ];

  test('a new version is shown against its predecessor, and digests are folded', async () => {
    const result = await offline(managed('orders:v1'), managed('orders:v2'));
    expect(changes(result)).toEqual([
      expect.stringMatching(/^added Deployment orders-v2/),
      'changed ConfigMap shop-temporal-intent',
    ]);
    expect(result.resources[0].predecessor).toMatch(/^orders-v1/);
    expect(result.resources[0].lines.filter((line) => /^[-+]/.test(line))).toEqual([
      expect.stringMatching(/^- +image: orders:v1$/),
      expect.stringMatching(/^\+ +image: orders:v2$/),
    ]);
    expect(result.resources[0].lines[0]).toBe('@@ spec.template.spec.containers @@');
    expect(result.resources[1].lines[0]).toBe('@@ data.intent.json.workers @@');
    expect(result.resources[1].lines).toContainEqual(expect.stringMatching(/^\+ +(- )?buildId: v2-/));
  });

  test('a real change to our Jobs is shown', async () => {
    const result = await offline(managed('orders:v1'), managed('orders:v1', { image: 'temporal-gitops:next' }));
    expect(result.resources.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['Job', 'CronJob']));
    expect(result.resources.filter(({ change }) => change === 'removed')).toEqual([]);
  });

  test('what is never pruned is left, not removed', async () => {
    const result = await offline(
      [...managed('orders:v1'), controllerWorker('mail', 'mail:v1', 'shop')],
      [sync({ engine })],
    );
    expect(changes(result).filter((line) => !line.startsWith('changed'))).toEqual([
      expect.stringMatching(/^left Deployment orders-v1/),
      'left WorkerDeployment mail',
    ]);
  });
});

test.each([
  ['plain', 'left'],
  ['argocd', 'removed'],
])('with engine %s, an object that Helm is told to keep is %s', async (engine, change) => {
  const kept = object('Service', 'old', {}, { 'helm.sh/resource-policy': 'keep' });
  expect(changes(await offline([sync({ engine }), kept], [sync({ engine })]))).toEqual([`${change} Service old`]);
});

test('what the cleanup will delete is not shown as left in the cluster', async () => {
  const dropped = [object('PersistentVolumeClaim', 'data'), object('Secret', 'key')];
  const result = await offline([sync(), settings({}), ...dropped], [sync(), settings({})]);
  expect(changes(result)).toEqual([
    'removed Secret key',
    'left PersistentVolumeClaim data',
    'changed ConfigMap shop-temporal-intent',
    expect.stringMatching(/^changed Role shop-temporal-cleanup-/),
  ]);
  expect(formatDiff(result, 'text')).toContain('removed once no old version needs it');
});

test('a value that only happens to equal a build ID is shown as it is', async () => {
  const at = (buildId, env) => [
    sync({ workers: { orders: { temporalNamespace: 'shop', buildId } } }),
    deployment('orders', `orders:${buildId}`, { worker: 'orders', env }),
  ];
  const api = { name: 'API', value: 'v1' };
  const { resources } = await offline(at('v1', [api]), at('v2', [{ name: 'NEW', value: 'v2' }, api]));
  expect(resources[0].lines.filter((line) => /^[-+]/.test(line)).map((line) => line.replace(/ +/, ''))).toEqual([
    '+- name: NEW',
    '+value: v2',
    '-image: orders:v1',
    '+image: orders:v2',
  ]);
});

test('offline, a renamed namespace shows what leaves and what comes, each in its namespace', async () => {
  const at = (name) => [sync({ workers: { orders: { external: true } } }), temporalNamespace(name, 'delete')];
  expect(formatDiff(await offline(at('old'), at('new')), 'text')).toMatch(
    /Cannot be undone\n +namespace old +delete .*\n +worker orders in old +delete .*\n\nCaused by this change\n +namespace new .*\n +worker orders in new /,
  );
});

test('offline, the headline has a new build and the strategy of whoever routes to it', async () => {
  const rollout = { strategy: 'Progressive', steps: [{ rampPercentage: 10, pauseDuration: '1h' }] };
  const ours = (buildId, rollout) => [
    sync({ workers: { orders: { external: true, temporalNamespace: 'shop', buildId, rollout } } }),
  ];
  const theirs = (image) => {
    const resource = controllerWorker('orders', image, 'shop');
    return [sync(), { ...resource, spec: { ...resource.spec, rollout } }];
  };
  const headline = async (base, head) =>
    formatDiff(await offline(base, head), 'text')
      .trim()
      .split('\n')
      .at(-1);
  expect(await headline(ours('v1', rollout), ours('v2', rollout))).toMatch(/^Worker orders .* v1 to v2: 10% for 1h/);
  expect(await headline(theirs('orders:v1'), theirs('orders:v2'))).toMatch(/v1-… to v2-…: 10% for 1h/);
  const manual = { strategy: 'Manual' };
  expect(await headline(ours('v1', manual), ours('v2', manual))).toContain('no traffic moves');
});

test('no form has a Secret’s value', async () => {
  const secrets = (word) => {
    const secret = (name, fields, annotations) => object('Secret', name, fields, annotations);
    const applied = { 'kubectl.kubernetes.io/last-applied-configuration': `{"data":{"a":"${word}-applied"}}` };
    return [
      secret(
        'plain',
        { data: { a: btoa(`${word}-encoded`), same: btoa('unchanged-value') }, stringData: { b: word } },
        applied,
      ),
      secret(`only-${word.length}`, { stringData: { a: `${word}\nlines` } }),
      secret('malformed', { stringData: `${word}-scalar` }),
      { apiVersion: 'v1', kind: 'List', items: [secret('listed', { stringData: { a: `${word}-listed` } })] },
      {
        ...object('Object', 'wrapper', { spec: { manifest: secret('inner', { data: { a: word } }) } }),
        apiVersion: 'example.com/v1',
      },
      settings({ pasted: `token=${word}-encoded`, url: `postgres://app:${word}@db/app` }),
    ];
  };
  const result = await offline([sync(), ...secrets('hunter')], [sync(), ...secrets('hunter22')]);
  for (const format of ['text', 'markdown', 'json']) {
    const shown = formatDiff(result, format);
    expect(shown).not.toMatch(new RegExp(`hunter|${btoa('hunter')}|${btoa('unchanged')}`));
    expect(shown).toContain('(secret 1)');
  }
  expect(
    result.resources
      .find(({ name }) => name === 'plain')
      .patch.map(({ path }) => path)
      .sort(),
  ).toEqual(['/data/a', '/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration', '/stringData/b']);
});

test('a huge change fits a comment, names every resource, and keeps its fences', async () => {
  const text = `\`\`\`\`\n@everyone\n${'a line of configuration\n'.repeat(300)}`;
  const many = Array.from({ length: 200 }, (_, n) => object('ConfigMap', `c${n}`, { data: { text } }));
  const markdown = formatDiff(await offline([sync()], [sync(), ...many]), 'markdown');
  expect(markdown.length).toBeLessThan(65_536);
  expect(markdown.match(/^- `?(<code>)?ConfigMap shop\/c\d+/gm)).toHaveLength(200);
  expect(markdown).toContain('Cut to fit');
  const outside = markdown.replace(/^(`{3,})diff\n.*?\n\1$/gms, '');
  expect(outside).not.toMatch(/@everyone|```/);
  expect(outside.match(/<details>/g)).toHaveLength(outside.match(/<\/details>/g).length);
});

test('adopting the tool shows only what it adds', async () => {
  const result = await offline([object('Service', 'web')], [object('Service', 'web'), sync()]);
  expect(new Set(result.resources.map(({ change }) => change))).toEqual(new Set(['added']));
  expect(changes(result)).not.toContain('added Service web');
});

test('a broken BASE can be fixed, and a broken HEAD fails', async () => {
  const fixed = await offline([sync({ dryrun: true })], [sync()]);
  expect(fixed.outcome).toBe('changed');
  expect(fixed.unseen[0]).toContain('does not render');
  const broken = await offline([sync()], [sync({ dryrun: true })]);
  expect(broken).toMatchObject({ outcome: 'failed', resources: [] });
  expect(formatDiff(broken, 'markdown')).toMatch(/The sync would fail.*all\.yaml:\d+.*spec\.dryrun.*dryRun/s);
});
