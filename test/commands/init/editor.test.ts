import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { contentsFile } from '../../../src/commands/init/contents.js';
import { writeSchemas } from '../../../src/commands/init/editor.js';
import { initialise } from '../../../src/commands/init/index.js';
import { loadSource } from '../../../src/manifests/source/index.js';
import { filesIn } from '../../functions/package.js';
import { root, tempDir } from '../../support/paths.js';
import '../../manifests/source/support.js';

const ORDERS = `apiVersion: apps/v1
kind: Deployment
metadata: {name: orders, annotations: {temporal-gitops.dev/worker: orders}}
spec: {template: {spec: {containers: [{name: worker, image: "orders:v1"}]}}}
`;
const SCHEMA = '.schemas/temporalsync_v1alpha1.jsonc';

async function init(files) {
  const directory = tempDir(files);
  const { done } = await initialise(directory, { address: '127.0.0.1:1', temporalNamespace: 'shop' });
  return { directory, done: done.join('\n'), files: filesIn(directory) };
}

/** Follows a document's comment to its schema, as an editor does, and gives the fields that it would underline. */
function underlined(directory: string, document: string) {
  const [, path] = /^# yaml-language-server: \$schema=(\S+)$/m.exec(document);
  const ajv = new Ajv({ allowUnionTypes: true });
  ajv.validate(JSON.parse(readFileSync(join(directory, path), 'utf8')), parse(document));
  return (ajv.errors ?? []).map(({ instancePath }) => instancePath);
}

test.each([
  ['a plain directory', {}],
  ['a kpt package', { Kptfile: 'apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: shop}\n' }],
  ['a kustomization', { 'kustomization.yaml': 'resources: [orders.yaml]\n' }],
])('in %s, an editor finds the schema of what init wrote', async (_, own) => {
  const { directory, files } = await init({ ...own, 'orders.yaml': ORDERS });
  const written = files['temporal-sync.yaml'];
  expect(underlined(directory, written)).toEqual([]);
  expect(underlined(directory, written.replace('dryRun:', 'dryrun:'))).toEqual(['/spec']);
  expect(files[SCHEMA]).toBe(readFileSync(join(root, 'schemas/temporalsync_v1alpha1.json'), 'utf8'));
  expect((await loadSource(directory, {})).warnings).toEqual([]);
});

test('each manifest that was read from a server names the schema of its own kind', () => {
  const place = { name: 'pay', namespace: 'shop' };
  const workflow = { type: 'Pay', taskQueue: 'orders' };
  const target = { temporalNamespace: 'shop', taskQueue: 'orders' };
  const manifests = [
    { ...place, kind: 'TemporalSchedule', noun: 'Schedule', spec: { cron: ['0 2 * * *'], workflow } },
    { ...place, kind: 'TemporalNexusEndpoint', noun: 'endpoint', spec: { target } },
  ];
  const { content } = contentsFile({ manifests, later: [] }, 'directory', undefined, []);
  const directory = tempDir();
  writeSchemas(directory, [content]);
  expect(content.split('---\n').map((document) => underlined(directory, document))).toEqual([[], []]);
});

test('a chart gets no schema, since its template is not YAML', async () => {
  const chart = { 'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n', 'templates/orders.yaml': ORDERS };
  const { files } = await init(chart);
  expect(Object.keys(files)).toEqual([...Object.keys(chart), 'templates/temporal-sync.yaml']);
  expect(files['templates/temporal-sync.yaml']).not.toContain('$schema');
});

test.each([
  [SCHEMA, /in dry run\.$/],
  ['.schemas', /Could not write .*\.schemas, which only an editor needs/],
])('a file at %s is left as it is', async (path, said) => {
  const { files, done } = await init({ 'orders.yaml': ORDERS, [path]: 'mine' });
  expect([files[path], done]).toEqual(['mine', expect.stringMatching(said)]);
});
