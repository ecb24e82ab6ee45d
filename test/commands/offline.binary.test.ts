import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, tempDir } from '../support/cli.js';
import { temporalSync } from '../support/package.js';

test('only a command that dials loads the gRPC client, and none of these the Kubernetes client', async () => {
  const sync = temporalSync({ name: 'shop', address: '127.0.0.1:1' }, { orders: { buildId: 'v1' } });
  const path = tempDir({ 'sync.yaml': JSON.stringify(sync) });
  const spy = "process.on('exit', () => console.error(Object.keys(require.cache).join(' ')));";
  const env = { NODE_OPTIONS: `--require ${join(tempDir({ 'spy.cjs': spy }), 'spy.cjs')}` };
  const clientsOf = async (...args: string[]) =>
    (await cli(args, { env })).stderr.match(/\b(temporal|kubernetes)(?=\.chunk\.cjs)/g) ?? [];
  expect(await clientsOf('render', path, '--offline')).toEqual([]);
  expect(await clientsOf('diff', path, path, '--offline')).toEqual([]);
  expect(await clientsOf('apply', path, '--timeout', '0s', '--profile', 'missing')).toEqual(['temporal']);
});
