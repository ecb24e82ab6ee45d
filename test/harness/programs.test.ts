import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { run, tempDir } from '../support/cli.js';
import { runOrThrow } from '../support/process.js';
import { missing } from '../support/programs.js';
import { download } from '../support/releases.js';

const script = '#!/bin/sh\necho hello\n';
const sha256 = (content) => createHash('sha256').update(content).digest('hex');
const cwd = tempDir({ 'linux/tool': script });
await runOrThrow('tar', ['-czf', 'tool.tar.gz', 'linux'], { cwd });
const archive = readFileSync(join(cwd, 'tool.tar.gz'));
const files = {
  '/tool': script,
  '/tool.sha256': sha256(script),
  '/tool.tar.gz': archive,
  '/sums': `${sha256('other')}  other.tar.gz\n${sha256(archive)}  tool.tar.gz\n`,
};
const server = createServer(({ url }, response) => response.writeHead(files[url] ? 200 : 404).end(files[url]));
await once(server.listen(0, '127.0.0.1'), 'listening');
const base = `http://127.0.0.1:${server.address().port}`;
afterAll(() => server.close());
afterEach(() => vi.unstubAllEnvs());

test.each([
  ['tool', 'tool.sha256', undefined],
  ['tool.tar.gz', 'sums', 'linux/tool'],
])('downloads %s', async (file, sums, member) => {
  const target = join(tempDir(), 'bin', 'tool');
  await download({ url: `${base}/${file}`, checksums: `${base}/${sums}`, member }, target);
  expect(await runOrThrow(target, [])).toBe('hello\n');
});

test.each([
  ['tool.tar.gz', 'tool.sha256', 'has checksum'],
  ['tool', 'sums', 'has checksum'],
  ['gone', 'sums', 'HTTP 404'],
])('refuses %s against %s', async (file, sums, message) => {
  const target = join(tempDir(), 'tool');
  await expect(download({ url: `${base}/${file}`, checksums: `${base}/${sums}` }, target)).rejects.toThrow(message);
  expect(existsSync(target)).toBe(false);
});

test('a missing program is announced', () => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  expect([missing('sh'), missing('no-such-program')]).toEqual([false, true]);
  expect(write).toHaveBeenCalledExactlyOnceWith(expect.stringContaining('SKIPPING'));
  write.mockRestore();
});

test("programs inherit none of the developer's settings", async () => {
  vi.stubEnv('TEMPORAL_API_KEY', 'mine');
  vi.stubEnv('NODE_OPTIONS', '--title=mine');
  const { stdout } = await run('env', []);
  expect(stdout).not.toContain('=mine');
  expect(stdout.match(/^\w+/gm).sort()).toEqual([
    'CODE_CACHE',
    'GOGC',
    'HOME',
    'KUBECONFIG',
    'NODE_OPTIONS',
    'PATH',
    'TMPDIR',
  ]);
});
