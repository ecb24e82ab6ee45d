import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { beforeAll, expect, test } from 'vitest';
import { parseAllDocuments, stringify } from 'yaml';
import { tempDir } from '../support/cli.js';
import { root } from '../support/paths.js';

const THE_ONE_LINE = "export { toys } from '../../test/kinds/toy/index.js';";
const binary = join(tempDir(), 'with-toys.cjs');

beforeAll(async () => {
  const list = join(root, 'src/kinds/index.ts');
  const register = ({ path }) =>
    path === list ? { contents: readFileSync(list, 'utf8') + THE_ONE_LINE, loader: 'ts' } : undefined;
  await build({
    entryPoints: [join(root, 'src/commands/cli/main.ts')],
    bundle: true,
    platform: 'node',
    external: ['@temporalio/*', '@grpc/*', '@kubernetes/*', 'prom-client'],
    logLevel: 'error',
    outfile: binary,
    plugins: [{ name: 'register', setup: ({ onLoad }) => onLoad({ filter: /index\.ts$/ }, register) }],
  });
});

function packageOf(toys: Record<string, string>): string {
  const manifest = (kind, name, spec) =>
    stringify({ apiVersion: 'temporal-gitops.dev/v1alpha1', kind, metadata: { name, namespace: 'shop' }, spec });
  const sync = manifest('TemporalSync', 'shop', {
    image: 'example.com/jobs:1',
    connections: { default: { hostPort: '127.0.0.1:1' } },
  });
  const declared = Object.entries(toys).map(([name, colour]) => manifest('TemporalToy', name, { colour }));
  return tempDir({ 'all.yaml': [sync, ...declared].join('---\n') });
}

function openShelf() {
  const shelf = tempDir();
  const ledger = join(tempDir(), 'ledger.json');
  const env = { TOY_SHELF: shelf, NODE_PATH: join(root, 'node_modules') };
  function run(...args: string[]): string {
    const { status, stdout, stderr } = spawnSync(process.execPath, [binary, ...args], { env, encoding: 'utf8' });
    expect(status, stdout + stderr).toBe(0);
    return stdout;
  }
  return {
    run,
    report: (...args: string[]) => JSON.parse(run(...args, '--ledger', ledger, '-o', 'json')),
    toys: () => Object.fromEntries(readdirSync(shelf).map((name) => [name, readFileSync(join(shelf, name), 'utf8')])),
    entries: () => Object.keys(JSON.parse(readFileSync(ledger, 'utf8')).toys ?? {}),
  };
}

test('a new kind is planned, applied, reported, removed and torn down', () => {
  const shelf = openShelf();
  const both = packageOf({ ball: 'red', kite: 'blue' });
  const planned = shelf.report('plan', both);
  expect(planned).toMatchObject({
    outcome: 'pending',
    toys: [{ name: 'ball', items: [{ action: 'paint-toy' }] }, { name: 'kite' }],
  });
  expect(shelf.toys()).toEqual({});

  expect(shelf.report('apply', both).outcome).toBe('done');
  expect([shelf.toys(), shelf.entries().sort()]).toEqual([{ ball: 'red', kite: 'blue' }, ['ball', 'kite']]);
  expect(shelf.run('plan', both)).toMatch(/Toy ball +on the shelf/);

  const one = packageOf({ ball: 'red' });
  expect(shelf.report('apply', one).actions).toMatchObject([{ action: 'delete-toy', verdict: 'delete' }]);
  expect([shelf.toys(), shelf.entries()]).toEqual([{ ball: 'red' }, ['ball']]);

  expect(shelf.report('apply', one, '--phase', 'teardown').outcome).toBe('done');
  expect([shelf.toys(), shelf.entries()]).toEqual([{}, []]);
});

test('a diff shows its removal as irreversible', () => {
  const shelf = openShelf();
  const base = packageOf({ ball: 'red' });
  shelf.report('apply', base);
  const { effects } = JSON.parse(shelf.run('diff', base, packageOf({}), '-o', 'json'));
  expect(effects).toMatchObject([
    { subject: 'toy', name: 'ball', reason: 'toy-delete', cause: 'change', irreversible: true },
  ]);
});

test('the Jobs get its credentials and its part of the intent, and the cluster never sees its manifest', () => {
  const output = openShelf().run('render', '--offline', packageOf({ ball: 'red' }));
  const rendered = parseAllDocuments(output).map((document) => document.toJS());
  const ofKind = (kind: string) => rendered.find((resource) => resource.kind === kind);
  expect(ofKind('Job').spec.template.spec.volumes).toEqual([
    { name: expect.any(String), secret: { secretName: 'ball-key' } },
  ]);
  expect(JSON.parse(ofKind('ConfigMap').data['intent.json']).toys).toEqual([{ name: 'ball', colour: 'red' }]);
  expect(ofKind('TemporalToy')).toBeUndefined();
});
