import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { generatedFiles } from '../../scripts/generate/files.js';
import { sync, temporalNamespace } from '../commands/diff/packages.js';
import { deleted, sample } from './fixtures.js';
import { violations } from './schema.js';

const root = fileURLToPath(new URL('../../', import.meta.url));
const read = (path) => readFileSync(root + path, 'utf8');
const check = (manifest) => violations(`${manifest.kind.toLowerCase()}_v1alpha1.json`, manifest);

test.each(Object.entries(generatedFiles()))('%s is up to date', (path, content) => {
  expect(read(path), 'Run `npm run generate`.').toBe(content);
});

test('every field in the reference has a type and a meaning', () => {
  const rows = read('docs/reference.md')
    .split('\n')
    .filter((line) => line.startsWith('| `'));
  expect(rows.length).toBeGreaterThan(100);
  expect(rows.filter((row) => row.endsWith('|  |') || row.split(' | ')[1] === '')).toEqual([]);
});

test('every manifest of ours in the repository fits its schema', () => {
  const files = execFileSync('git', ['ls-files', '*.yaml', '*.yml'], { cwd: root, encoding: 'utf8' }).split('\n');
  const manifests = files
    .filter((file) => file && !file.includes('/templates/'))
    .flatMap((file) => parseAllDocuments(read(file)).map((document) => ({ file, value: document.toJS() })))
    .filter(({ value }) => value?.apiVersion === 'temporal-gitops.dev/v1alpha1');
  expect(manifests.length).toBeGreaterThan(0);
  expect(manifests.flatMap(({ file, value }) => check(value).map((error) => `${file}: ${error}`))).toEqual([]);
});

test('the schemas take what is sound, and refuse what is not', () => {
  expect(check(sync({ hookTimeout: '1h', workers: { orders: null } }))).toEqual([]);
  expect(check(sync({ dryrun: true }))).toEqual(['/spec must NOT have additional properties']);
  expect(check(sync({ workers: { a: { buildId: 1.1 } } }))).toContain('/spec/workers/a/buildId must be string');
  expect(check(temporalNamespace('shop', 'retain'))).toEqual([]);
  expect(check(temporalNamespace('shop', 'keep'))).toHaveLength(1);
  expect(
    violations('report.json', { schedules: [], nexusEndpoints: [], ...sample, actions: [deleted], addedLater: true }),
  ).toEqual([]);
  expect(violations('report.json', { schedules: [], nexusEndpoints: [], ...sample, outcome: 'fine' })).toHaveLength(1);
});
