import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { chart, configMap } from '../../manifests/source/support.js';
import { makeCerts } from '../../support/certs.js';
import { tempDir, writeFiles } from '../../support/cli.js';
import { runOrThrow } from '../../support/process.js';

const digestOf = (content) => `sha256:${createHash('sha256').update(content).digest('hex')}`;

/**
 * On loopback: a Helm repository at any path, an OCI registry, and Git's own HTTP server. The first two have the chart `lib`
 * at 1.0.0 and 1.1.0. A path with `private` in it needs the login `robot:hunter2`.
 */
export async function startSources() {
  const certs = await makeCerts();
  const root = tempDir();
  const files = new Map<string, { type?: string; content: string | Buffer }>();
  const versions = ['1.1.0', '1.0.0'];
  for (const version of versions) {
    const cwd = tempDir({
      'lib/Chart.yaml': chart('lib').replace('1.0.0', version),
      'lib/templates/a.yaml': configMap(`lib-${version}`),
    });
    await runOrThrow('tar', ['-czf', 'lib.tgz', 'lib'], { cwd });
    const archive = readFileSync(`${cwd}/lib.tgz`);
    files.set(`lib-${version}.tgz`, { content: archive });
    const blob = (mediaType, content) => {
      files.set(digestOf(content), { type: mediaType, content });
      return { mediaType, digest: digestOf(content), size: content.length };
    };
    const type = 'application/vnd.oci.image.manifest.v1+json';
    const content = JSON.stringify({
      schemaVersion: 2,
      mediaType: type,
      config: blob('application/vnd.cncf.helm.config.v1+json', JSON.stringify({ name: 'lib', version })),
      layers: [blob('application/vnd.cncf.helm.chart.content.v1.tar+gzip', archive)],
    });
    files.set(version, { type, content }).set(digestOf(content), { type, content });
  }
  const entries = {
    lib: versions.map((version) => ({ apiVersion: 'v2', name: 'lib', version, urls: [`lib-${version}.tgz`] })),
  };
  files.set('index.yaml', { content: JSON.stringify({ apiVersion: 'v1', entries }) });
  files.set('list', { type: 'application/json', content: JSON.stringify({ tags: versions }) });
  files.set('single.yaml', { content: configMap('single') });

  const requests: string[] = [];
  async function answer(request, response) {
    const { pathname, search, searchParams } = new URL(request.url, 'https://127.0.0.1');
    requests.push(pathname);
    if (pathname.includes('private') && request.headers.authorization !== `Basic ${btoa('robot:hunter2')}`)
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="test"' }).end();
    if (pathname.includes('moved'))
      return response.writeHead(302, { location: `/elsewhere/single.yaml?${searchParams}` }).end();
    if (pathname.startsWith('/git/')) {
      const env = {
        PATH: process.env.PATH,
        GIT_PROJECT_ROOT: root,
        GIT_HTTP_EXPORT_ALL: '1',
        PATH_INFO: pathname,
        QUERY_STRING: search.slice(1),
        REQUEST_METHOD: request.method,
        CONTENT_TYPE: request.headers['content-type'],
      };
      const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
      request.pipe(backend.stdin.on('error', () => {}));
      const output = await buffer(backend.stdout);
      const type = /Content-Type: (.*)/.exec(output.toString())?.[1] ?? 'text/plain';
      return response.writeHead(200, { 'content-type': type }).end(output.subarray(output.indexOf('\r\n\r\n') + 4));
    }
    const file = files.get(pathname.slice(pathname.lastIndexOf('/') + 1));
    if (!file) return response.writeHead(404).end();
    const { type = 'application/octet-stream', content } = file;
    const headers = {
      'content-type': type,
      'content-length': content.length,
      'docker-content-digest': digestOf(content),
    };
    return response.writeHead(200, headers).end(content);
  }
  const server = createServer({ key: certs.serverKey.text, cert: certs.serverCert.text }, answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    host: `127.0.0.1:${server.address().port}`,
    ca: certs.ca.path,
    requests,
    stop: () => server.close(),
    /** Commits files to the repository at `/git/<name>.git`, and tags the commit. */
    async commit(name: string, tag: string, content: Record<string, string>) {
      const cwd = `${root}/git/${name}.git`;
      writeFiles(cwd, content);
      const script = `git init -q && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm change && git tag ${tag}`;
      await runOrThrow('sh', ['-c', script], { cwd });
    },
  };
}
