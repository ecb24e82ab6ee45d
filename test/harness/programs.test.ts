import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { run, tempDir } from '../support/cli.js';
import { runOrThrow } from '../support/process.js';
import { install, missing } from '../support/programs.js';
import { download, sources } from '../support/releases.js';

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

test('kpt is installed from a server that is laid out as its makers’ release', async () => {
  const [url, checksums] = [sources.kpt.release.url, sources.kpt.release.checksums].map((one) => new URL(one).pathname);
  expect(url).toMatch(/^\/kptdev\/kpt\/releases\/download\/v[^/]+\/kpt_(linux|darwin)_(amd64|arm64)$/);
  files[url] = script;
  // The archive's name starts with the program's.
  files[checksums] = `${sha256(archive)}  ${basename(url)}-1.0.0.tar.gz\n${sha256(script)}  ${basename(url)}\n`;
  const release = { ...sources.kpt.release, url: base + url, checksums: base + checksums };
  const prefix = tempDir();
  await install('kpt', { ...sources.kpt, release }, prefix);
  expect(await runOrThrow(join(prefix, 'bin', 'kpt'), [])).toBe('hello\n');
});

test('in CI any missing program is an error, whether or not the tests can install it', () => {
  vi.stubEnv('CI', 'true');
  expect(missing('sh')).toBe(false);
  expect(() => missing('sh', 'no-such-program')).toThrow('CI may not skip the tests that need no-such-program');
});

test('elsewhere a missing program is announced', () => {
  vi.stubEnv('CI', undefined);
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
