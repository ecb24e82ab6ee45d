import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { tempDir } from '../support/paths.js';
import { runOrThrow, start } from '../support/process.js';
import { findProgram, program } from '../support/programs.js';

function copy(from, to) {
  mkdirSync(dirname(to), { recursive: true });
  copyFileSync(from, to);
}

/** A build context for a base image, made of this machine's Node and shell tools. */
export async function baseContext() {
  const context = tempDir({
    Dockerfile: 'FROM scratch\nCOPY root/ /\nENV PATH=/usr/local/bin:/usr/bin:/bin\n',
    // kpt names this user, and the default base image has it.
    'root/etc/passwd': 'nobody:x:65534:65534::/nonexistent:/bin/false\n',
  });
  const root = join(context, 'root');
  const tools = ['env', 'tar', 'gzip', 'grep', 'sha256sum', 'mkdir', 'ln', 'id'];
  const programs = {
    '/bin/sh': '/bin/sh',
    '/usr/local/bin/node': process.execPath,
    ...Object.fromEntries(tools.map((name) => [`/usr/bin/${name}`, findProgram(name)])),
  };
  for (const [path, source] of Object.entries(programs)) copy(source, join(root, path));
  const linked = [...Object.values(programs), await program('kustomize'), await program('helm')];
  const { stdout } = await start('ldd', linked).done;
  for (const library of new Set(stdout.match(/\/\S+(?= \(0x)/g))) copy(library, join(root, library));
  mkdirSync(join(root, 'tmp'));
  chmodSync(join(root, 'tmp'), 0o1777);
  return context;
}

async function archive(name, member) {
  const cwd = tempDir();
  copy(await program(name), join(cwd, member));
  await runOrThrow('tar', ['-cf', 'archive.tar', member], { cwd });
  return gzipSync(readFileSync(join(cwd, 'archive.tar')), { level: 0 });
}

/** Serves this machine's kustomize and Helm on loopback, laid out as their makers' releases of version `test`. */
export async function serveReleases() {
  const arch = process.arch === 'x64' ? 'amd64' : process.arch;
  const kustomize = `kustomize_test_linux_${arch}.tar.gz`;
  const helm = `helm-test-linux-${arch}.tar.gz`;
  const files = {
    [kustomize]: await archive('kustomize', 'kustomize'),
    [helm]: await archive('helm', `linux-${arch}/helm`),
  };
  const checksum = (name) => `${createHash('sha256').update(files[name]).digest('hex')}  ${name}\n`;
  files['checksums.txt'] = checksum(kustomize) + checksum(helm);
  files[`${helm}.sha256sum`] = checksum(helm);
  const server = createServer(({ url }, response) => {
    const content = files[basename(url)];
    response.writeHead(content ? 200 : 404, { 'content-length': content?.length ?? 0 }).end(content);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, stop: () => server.close() };
}
