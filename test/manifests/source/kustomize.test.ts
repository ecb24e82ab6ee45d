import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isLocalConfig, readStream, readValues } from '../../../src/manifests/krm/index.js';
import { loadSource } from '../../../src/manifests/source/index.js';
import { configurations } from '../../../src/manifests/source/kustomize-config.js';
import { run, tempDir } from '../../support/cli.js';
import { missing } from '../../support/programs.js';
import { configMap, LOCAL, manifest, names, ours, valueOfKind } from './support.js';

const SHIPPED = readFileSync(new URL('../../../deploy/kustomize/temporal-gitops.yaml', import.meta.url), 'utf8');

const SYNC = ours(
  'TemporalSync',
  'shop',
  `${LOCAL}spec:
  image: example.com/temporal-gitops:1
  connections:
    default: {hostPort: "localhost:1", apiKeySecretRef: {name: key, key: k}}
    eu: {hostPort: "localhost:2", mutualTLSSecretRef: {name: key}, tls: {caSecretRef: {name: elsewhere, key: k}}}
  workers:
    orders:
      temporalNamespace: shop
      rollout: {gate: {inputFrom: {configMapKeyRef: {name: input, key: k}}}}
    audit: {temporalNamespace: audit}
  orphans: [{temporalNamespace: shop}, {temporalNamespace: other}]
`,
);

const PACKAGE = {
  'base/kustomization.yaml':
    'resources: [all.yaml]\nsecretGenerator: [{name: key, literals: [k=v]}]\nconfigMapGenerator: [{name: input, literals: [k=1]}]',
  'base/all.yaml': [
    SYNC,
    ours('TemporalNamespace', 'shop', LOCAL),
    ours('TemporalNamespace', 'audit', 'spec: {name: audit}\n'),
    configMap('settings', LOCAL),
  ].join('---\n'),
  'middle/kustomization.yaml': 'resources: [../base]',
  'prod/kustomization.yaml': 'resources: [../middle]\nnamePrefix: prod-\nnamespace: shop',
};

test('the shipped configurations are the ones that we build with', () => {
  expect(readValues(SHIPPED, 'shipped')).toEqual([configurations()]);
});

describe.skipIf(missing('kustomize')).concurrent('kustomize', () => {
  test('local-config objects survive from any base, still marked, and the rest is as kustomize builds it', async () => {
    const cwd = tempDir({
      ...PACKAGE,
      'prod/kustomization.yaml': `${PACKAGE['prod/kustomization.yaml']}\nbuildMetadata: [originAnnotations]`,
    });
    const before = readdirSync(cwd, { recursive: true });
    const { resources } = await loadSource('prod', { cwd });
    expect(
      resources
        .filter(isLocalConfig)
        .map(({ kind }) => kind)
        .sort(),
    ).toEqual(['ConfigMap', 'TemporalNamespace', 'TemporalSync']);
    const plain = readStream((await run('kustomize', ['build', 'prod'], { cwd })).stdout);
    expect(resources.filter((resource) => !isLocalConfig(resource)).map(({ value }) => value)).toEqual(
      plain.map(({ value }) => value),
    );
    expect(readdirSync(cwd, { recursive: true })).toEqual(before);
  });

  test('references follow prefixes, suffixes and hashes, and --image reaches spec.image', async () => {
    const image = ['example.com/temporal-gitops=localhost:5000/mirror:1.10'];
    const source = await loadSource('prod', { cwd: tempDir(PACKAGE), nameSuffix: '-pr-1', image });
    const secret = valueOfKind(source, 'Secret').metadata.name;
    expect(secret).toMatch(/^prod-key-pr-1-\w{10}$/);
    expect(valueOfKind(source, 'TemporalSync')).toMatchObject({
      metadata: { name: 'prod-shop-pr-1' },
      spec: {
        image: 'localhost:5000/mirror:1.10',
        connections: {
          default: { apiKeySecretRef: { name: secret } },
          eu: { mutualTLSSecretRef: { name: secret }, tls: { caSecretRef: { name: 'elsewhere' } } },
        },
        workers: {
          orders: {
            temporalNamespace: 'prod-shop-pr-1',
            rollout: {
              gate: { inputFrom: { configMapKeyRef: { name: names(source).find((name) => name.includes('input')) } } },
            },
          },
          audit: { temporalNamespace: 'audit' },
        },
        orphans: [{ temporalNamespace: 'prod-shop-pr-1' }, { temporalNamespace: 'other' }],
      },
    });
  });

  test("with the shipped configurations, a kustomization's own images reach spec.image", async () => {
    const kustomization =
      'resources: [../base]\nconfigurations: [c.yaml]\nimages: [{name: example.com/temporal-gitops, newTag: "2"}]';
    const cwd = tempDir({ ...PACKAGE, 'prod/c.yaml': SHIPPED, 'prod/kustomization.yaml': kustomization });
    expect(valueOfKind(await loadSource('prod/kustomization.yaml', { cwd }), 'TemporalSync').spec.image).toBe(
      'example.com/temporal-gitops:2',
    );
  });

  const calling = (program) => `  annotations:\n    config.kubernetes.io/function: |\n      exec: {path: ${program}}\n`;
  const withTransformer = (config) =>
    tempDir({
      'kustomization.yaml': 'resources: [a.yaml]\ntransformers: [fn.yaml]',
      'a.yaml': configMap('a'),
      'fn.yaml': config,
    });

  test('our own function is passed over, and its config read', async () => {
    const cwd = withTransformer(ours('TemporalSync', 'shop', calling('touch, args: [ran]')));
    expect(names(await loadSource('.', { cwd }))).toEqual(['a', 'shop']);
    expect(existsSync(`${cwd}/ran`)).toBe(false);
    await expect(loadSource('.', { cwd, confineTo: cwd })).rejects.toThrow('A TemporalSync belongs under resources');
  });

  test("another's function is an error, never silently left out", async () => {
    const cwd = withTransformer(manifest('Other', 'x', calling('cat'), 'example.com/v1'));
    await expect(loadSource('.', { cwd })).rejects.toThrow('kustomization.yaml: transformers: Other/x needs a program');
  });

  const SECRET = manifest('Secret', 's', 'stringData: {k: hunter2}\n');

  test.each([
    ['resources: [absent.yaml]', 'absent.yaml'],
    ['secretGenerator: [{name: s, literals: [hunter2]}]', 'literal'],
    ['secretGenerator: [{name: s, literals: [k=hunter2, k=hunter2]}]', 'kustomize build failed'],
    ['resources: [s.yaml]\nsecretGenerator: [{name: s, literals: [k=hunter2]}]', 'kustomize build failed'],
    ['resources: [s.yaml, s.yaml]', 'already registered'],
    ['resources: [nameless.yaml]', 'metadata.name'],
    ['resources: [kindless.yaml]', 'kind'],
    ['resources: [star.yaml]', 'star.yaml:5: has an alias with no anchor'],
    ['resources: [joined.yaml]', 'joined.yaml:7: Secret/s: kind: is given twice'],
    [`patches: [{patch: ${JSON.stringify(SECRET)}}]`, 'no matches'],
    [`patches: [{patch: "stringData: {k: hunter2"}]`, 'kustomize build failed'],
  ])('the failure of %j is explained without the Secret', async (kustomization, message) => {
    const cwd = tempDir({
      'kustomization.yaml': kustomization,
      's.yaml': SECRET,
      'star.yaml': SECRET.replace('hunter2', '*hunter2'),
      'joined.yaml': SECRET + SECRET,
      'nameless.yaml': SECRET.replace('name: s', 'x: s'),
      'kindless.yaml': SECRET.replace('kind: Secret', ''),
    });
    const error = await loadSource('.', { cwd }).catch(String);
    expect(error).toContain(message);
    expect(error).not.toMatch(/hunter2|aHVudGVyMg/);
  });
});

test('kustomize is told of every field of a TemporalSync that names a Secret or a ConfigMap', () => {
  const schema = JSON.parse(
    readFileSync(new URL('../../../schemas/temporalsync_v1alpha1.json', import.meta.url), 'utf8'),
  );
  function pathsIn(node, path: string): string[] {
    if (node.$ref)
      return pathsIn(
        node.$ref
          .split('/')
          .slice(1)
          .reduce((at, step) => at[step], schema),
        path,
      );
    // The one entry of a map that the shipped file can name.
    const values =
      path === '/spec/connections' && node.additionalProperties ? { default: node.additionalProperties } : {};
    const fields = Object.entries({ ...node.properties, ...values });
    return [
      path,
      ...[node.items ?? [], node.anyOf ?? [], node.allOf ?? []].flat().flatMap((inner) => pathsIn(inner, path)),
      ...fields.flatMap(([key, inner]) => pathsIn(inner, `${path}/${key}`)),
    ];
  }
  const named = new Set(pathsIn(schema, '').filter((path) => /(secret|configMap)\w*\/name$/i.test(path)));
  const told = configurations().nameReference.filter(({ kind }) => kind !== 'ServiceAccount');
  expect(new Set(told.flatMap(({ fieldSpecs }) => fieldSpecs.map(({ path }) => `/${path}`)))).toEqual(named);
});
