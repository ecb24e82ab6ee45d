import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { run } from '../support/cli.js';
import { ORDERS, temporalSync } from '../support/package.js';
import { root, tempDir } from '../support/paths.js';
import { IS_FULL_SIZE } from '../support/size.js';
import { startTemporal } from '../support/temporal.js';
import { gitUrl, npm, packed } from './origins.js';

const temporal = await startTemporal();
afterAll(() => temporal.stop());

const NEEDED = [
  /^(package\.json|LICENSE|README\.md)$/,
  /^dist\/(NOTICES\.txt|extension-temporal-gitops\.js|temporal-gitops\.(cjs|cdx\.json)|\w+\.chunk\.cjs)$/,
  /^dist\/library\/(index\.js|[\w/-]+\.d\.ts)$/,
  /^deploy\/helm-plugin\/plugin\.yaml$/,
  /^schemas\/\w+\.json$/,
];

const compilerOptions = {
  strict: true,
  noUncheckedIndexedAccess: true,
  module: 'nodenext',
  target: 'es2023',
  types: [],
};

// From a Git URL, npm first installs every development dependency, to build the package.
const origins = Object.entries({ 'npm pack': packed, ...(IS_FULL_SIZE && { 'a git URL': gitUrl }) });

describe.for(origins)('installed from %s', ([, origin]) => {
  const project = tempDir({
    'package.json': JSON.stringify({ private: true, type: 'module' }),
    'tsconfig.json': JSON.stringify({ compilerOptions, files: ['consumer.ts'] }),
    'consumer.ts': readFileSync(join(import.meta.dirname, 'consumer.ts')),
  });
  const installed = join(project, 'node_modules', 'temporal-gitops');
  const read = (file: string) => readFileSync(join(installed, file), 'utf8');
  const binary = (...args: string[]) =>
    run(join(project, 'node_modules', '.bin', 'temporal-gitops'), args, { cwd: project });

  beforeAll(async () => {
    await npm(project, 'install', '--prefer-offline', '--no-audit', '--no-fund', await origin());
  }, 900_000);

  test('it renders, plans and applies', async () => {
    const ns = await temporal.namespace();
    await ns.history(ORDERS, ['v1', 'v2']);
    await ns.waitUnpolled(ORDERS);
    const path = tempDir({ 'sync.json': JSON.stringify(temporalSync(ns, { orders: {} })) });

    const rendered = await binary('render', path);
    expect(rendered).toMatchObject({ code: 0, stderr: expect.stringContaining('delete-drained') });
    expect(parseAllDocuments(rendered.stdout).map((document) => document.get('kind'))).toContain('CronJob');
    expect(await binary('plan', path, '--detailed-exitcode')).toMatchObject({ code: 2 });
    expect(await ns.versions(ORDERS)).toEqual({ v1: 'Drained', v2: 'Current' });
    expect(await binary('apply', path)).toMatchObject({ code: 0 });
    expect(await ns.describeVersion(ORDERS, 'v1')).toBeUndefined();
    expect(await ns.versions(ORDERS)).toEqual({ v2: 'Current' });
  });

  test('it holds its licences, and nothing that it does not need', () => {
    const files = readdirSync(installed, { recursive: true }).filter((file) =>
      statSync(join(installed, file)).isFile(),
    );
    expect(files.filter((file) => !NEEDED.some((pattern) => pattern.test(file)))).toEqual([]);
    expect(readdirSync(join(project, 'node_modules')).filter((name) => name[0] !== '.')).toEqual([
      'temporal-gitops',
      'zod',
    ]);
    expect(JSON.parse(read('package.json')).license).toBe('Apache-2.0');
    expect(read('LICENSE')).toMatch(/Apache License\s+Version 2\.0/);
    for (const name of ['yaml', 'commander', '@temporalio/client', '@grpc/grpc-js'])
      expect(read('dist/NOTICES.txt')).toContain(`\n${name} `);
    expect(files).toEqual(
      expect.arrayContaining([
        'dist/temporal-gitops.cdx.json',
        'dist/extension-temporal-gitops.js',
        'deploy/helm-plugin/plugin.yaml',
      ]),
    );
  });

  test('a strict TypeScript program compiles against the library, and plans', async () => {
    const tsc = join(root, 'node_modules', 'typescript', 'bin', 'tsc');
    expect(await run('node', [tsc, '-p', project])).toMatchObject({ code: 0, stdout: '' });
    const script = `import { readFileSync } from 'node:fs';
      import { decide, isRefused } from './consumer.js';
      console.log(JSON.stringify({ ...decide(readFileSync(0, 'utf8')), refused: isRefused('{"format":2}') }));`;
    const stdin = readFileSync(join(root, 'testdata', 'format-1', 'intent.json'));
    const { stdout, stderr } = await run('node', ['--input-type=module', '-e', script], { cwd: project, stdin });
    expect(stderr).toBe('');
    expect(JSON.parse(stdout)).toMatchObject({
      asked: expect.arrayContaining(['deployment', 'namespace']),
      verdicts: expect.arrayContaining(['wait']),
      refused: true,
    });
  });
});
