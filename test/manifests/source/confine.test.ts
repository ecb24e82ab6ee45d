import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { afterAll, describe, expect, test } from 'vitest';
import { loadSource } from '../../../src/manifests/source/index.js';
import { tempDir } from '../../support/cli.js';
import { missing } from '../../support/programs.js';
import { chart, configMap, manifest, names, valueOfKind } from './support.js';

const requests = [];
const server = createServer((request, response) => {
  requests.push(request.url);
  response.end(configMap('remote'));
}).listen(0, '127.0.0.1');
await once(server, 'listening');
const origin = `http://127.0.0.1:${server.address().port}`;
const url = `${origin}/refused.yaml`;
afterAll(() => server.close());

/** Loads repo/app, beside a directory that belongs to someone else. */
async function load(app, { links = {}, ...options } = {}) {
  const root = tempDir({
    'other/a.yaml': configMap('other'),
    'other/kustomization.yaml': 'resources: [a.yaml]',
    'other/Chart.yaml': chart('other'),
    'repo/base/a.yaml': configMap('base'),
    'repo/base/kustomization.yaml': 'resources: [a.yaml]',
    ...Object.fromEntries(Object.entries(app).map(([name, text]) => [`repo/app/${name}`, text])),
  });
  for (const [name, target] of Object.entries(links)) symlinkSync(`${root}/${target}`, `${root}/repo/app/${name}`);
  try {
    return await loadSource('.', { cwd: `${root}/repo/app`, confineTo: `${root}/repo`, ...options });
  } finally {
    expect(requests).not.toContain('/refused.yaml');
  }
}

const OUTSIDE = 'leads outside the repository';
const UNGRANTED = 'allow file does not grant';
const REMOTE = 'names a remote or absolute location';

test.each([{ 'b.yaml': 'other/a.yaml' }, { more: 'other' }, { '.krmignore': 'other/a.yaml' }])(
  'a directory may not link out: %j',
  (links) => expect(load({ 'a.yaml': configMap('a') }, { links })).rejects.toThrow(OUTSIDE),
);

describe.skipIf(missing('kustomize')).concurrent('kustomize', () => {
  const builtin = (kind, rest) => manifest(kind, 'x', rest, 'builtin');

  test('what stays in the repository builds, URLs in its data included', async () => {
    const source = await load({
      'kustomization.yaml': `resources: [../base]
commonAnnotations: {path: "${url}"}
configMapGenerator: [{name: made, files: [k=data.txt], literals: ["url=${url}"], options: {disableNameSuffixHash: true}}]
patches: [{target: {name: base}, patch: '[{"op": "add", "path": "/data", "value": {"a": "b"}}]'}]
patchesStrategicMerge: [${JSON.stringify(configMap('base', 'data: {c: d}\n'))}]
transformers: [suffix.yaml]`,
      'suffix.yaml': builtin('SuffixTransformer', 'suffix: -x\nfieldSpecs: [{path: metadata/name}]'),
      'data.txt': 'text',
    });
    expect(names(source).sort()).toEqual(['base-x', 'made-x']);
  });

  test('unconfined, a remote resource is fetched', async () => {
    expect(
      names(await load({ 'kustomization.yaml': `resources: ["${origin}/allowed.yaml"]` }, { confineTo: undefined })),
    ).toEqual(['remote']);
  });

  test.each([
    ['resources: [../../other]', OUTSIDE],
    ['components: [link]', OUTSIDE],
    ['resources: [nested]', UNGRANTED],
    [`resources: ["${url}"]`, UNGRANTED],
    [`Reſources: ["${url}"]`, UNGRANTED],
    ['bases: ["git@127.0.0.1:a/b"]', 'in a form that is not fetched'],
    ['resources: [/absent]', REMOTE],
    [`crds: ["${url}"]`, REMOTE],
    [`configurations: ["${url}"]`, REMOTE],
    [`openapi: {path: "${url}"}`, REMOTE],
    [`patches: [{Path: "${url}"}]`, REMOTE],
    [`patchesStrategicMerge: ["${url}"]`, REMOTE],
    [`replacements: [{path: "${url}"}]`, REMOTE],
    [`configMapGenerator: [{name: a, files: ["k=${url}"]}]`, REMOTE],
    [`secretGenerator: [{name: a, envs: ["${url}"]}]`, REMOTE],
    [`transformers: ["${url}"]`, REMOTE],
    ['transformers: [patch.yaml]', REMOTE],
    [`generators: [${JSON.stringify(builtin('ConfigMapGenerator', `files: ["${url}"]`))}]`, REMOTE],
    ['transformers: [../base]', 'names a directory'],
    [`helmCharts: [{name: a, repo: "${url}"}]`, 'would have kustomize run Helm'],
    [`# note\u2028resources: ["${url}"]`, 'YAML parsers read differently'],
  ])('%j is refused', async (kustomization, message) => {
    const app = {
      'kustomization.yaml': kustomization,
      'nested/kustomization.yaml': `resources: ["${url}"]`,
      'patch.yaml': builtin('PatchTransformer', `path: ${url}`),
    };
    await expect(load(app, { links: { link: 'other' } })).rejects.toThrow(message);
  });
});

describe.skipIf(missing('helm')).concurrent('Helm', () => {
  const app = {
    'Chart.yaml': chart('app'),
    'templates/a.yaml': configMap('a', 'data: {ip: "{{ getHostByName "localhost" }}"}'),
  };
  const needs = (repository) => ({
    'Chart.yaml': chart('app', `dependencies: [{name: other, version: 1.0.0, repository: "${repository}"}]`),
  });

  test('no name is resolved and no schema fetched', async () => {
    const source = await load({ ...app, 'values.schema.json': JSON.stringify({ $ref: url }) });
    expect(valueOfKind(source, 'ConfigMap').data).toEqual({ ip: '' });
  });

  test.each([
    [{}, { values: [url] }, 'URLs are not fetched'],
    [{}, { values: ['../../other/a.yaml'] }, OUTSIDE],
    [{}, { values: ['/../absent.yaml'] }, OUTSIDE],
    [{}, { links: { 'templates/b.yaml': 'other/a.yaml' } }, OUTSIDE],
    [{}, { links: { files: 'repo/app' } }, 'links to a directory that holds it'],
    [needs('file://../../other'), {}, OUTSIDE],
    [needs(url), {}, UNGRANTED],
  ])('%j with %j is refused', (files, options, message) =>
    expect(load({ ...app, ...files }, options)).rejects.toThrow(message),
  );
});
