import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { IMAGE, noContainers, withDocker } from '../functions/container.js';
import { applied, filesIn, kptfile } from '../functions/package.js';
import { cleanEnv, cli, run } from '../support/cli.js';
import { root, tempDir } from '../support/paths.js';
import { runOrThrow } from '../support/process.js';
import { missing } from '../support/programs.js';
import { baseContext, serveReleases } from './inputs.js';

const sync = `apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSync
metadata: {name: shop, namespace: shop}
spec:
  image: registry.example.com/temporal-gitops:0.2.0
  connections:
    default: {hostPort: "127.0.0.1:1"}
  workers:
    orders: {external: true, temporalNamespace: shop}
`;

describe.skipIf(missing('buildah', 'kustomize', 'helm'))('the image', () => {
  const storage = ['--storage-driver', 'vfs', '--root', tempDir(), '--runroot', tempDir()];
  const env = cleanEnv({ BUILDAH_ISOLATION: 'chroot' });
  const buildah = (args, stdin = '') => runOrThrow('buildah', [...storage, ...args], { env, stdin });
  const inImage = (argv, { flags = [], stdin = '' } = {}) =>
    buildah(['run', ...flags, 'running', '--', ...argv], stdin);

  beforeAll(async () => {
    const releases = await serveReleases();
    const args = {
      BASE_IMAGE: 'localhost/base',
      KUSTOMIZE_VERSION: 'test',
      KUSTOMIZE_URL: releases.url,
      HELM_VERSION: 'test',
      HELM_URL: releases.url,
    };
    const flags = Object.entries(args).map(([name, value]) => `--build-arg=${name}=${value}`);
    await buildah(['build', '--pull-never', '-t', args.BASE_IMAGE, await baseContext()]);
    await buildah(['build', '--pull-never', ...flags, '-t', 'localhost/product', root]).finally(releases.stop);
    await buildah(['from', '--pull-never', '--name', 'running', 'localhost/product']);
  });
  afterAll(() => buildah(['rmi', '--all', '--force']));

  test('starts the binary, as a numeric user that is not root', async () => {
    const { config } = JSON.parse(await buildah(['inspect', '--type', 'image', 'localhost/product'])).OCIv1;
    const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
    expect(config.User).toBe('999:999');
    expect(await inImage(['id', '-u'])).toBe('999\n');
    expect(await inImage([...config.Entrypoint, '--version'])).toContain(version);
  });

  test('has kustomize and Helm', async () => {
    expect(await inImage(['kustomize', 'version'])).toMatch(/v\d+\./);
    expect(await inImage(['helm', 'version', '--short'])).toMatch(/v\d+\./);
  });

  test('renders as the binary does outside it, also as the user that kpt picks', async () => {
    const args = ['render', '--offline', '-'];
    const rendered = await inImage(['temporal-gitops', ...args], { flags: ['--user', '65534'], stdin: sync });
    expect(rendered).toContain('shop-temporal-sweep');
    expect(rendered).toBe((await cli(args, { stdin: sync })).stdout);
  });

  test('holds the extension, where the component copies it from', async () => {
    const patch = readFileSync(join(root, 'deploy/server-patch.yaml'), 'utf8');
    const [, path = ''] = /command: \[cp, (\S+),/.exec(patch) ?? [];
    expect(await inImage(['grep', '-c', 'registerAppViewExtension', path])).toBe('1\n');
  });

  test('holds the SBOM beside the bundle', async () => {
    const path = '/opt/temporal-gitops/temporal-gitops.cdx.json';
    expect(await inImage(['grep', '', path])).toBe(readFileSync(join(root, 'dist/temporal-gitops.cdx.json'), 'utf8'));
  });

  test.skipIf(noContainers())('is a function that kpt renders with, and describes', async () => {
    const { config } = JSON.parse(await buildah(['inspect', '--type', 'image', 'localhost/product'])).OCIv1;
    expect(config.Cmd ?? []).toEqual([]);
    const docker = withDocker({ entrypoint: config.Entrypoint, buildah: { storage, container: 'running' } });
    const Kptfile = kptfile({ mutators: [{ image: IMAGE, configMap: { offline: 'true' } }] });
    const options = { cwd: tempDir({ Kptfile, 'sync.yaml': sync }), env: { ...docker, BUILDAH_ISOLATION: 'chroot' } };

    expect(await run('kpt', ['fn', 'render'], options)).toMatchObject({ code: 0 });
    const expected = await cli(['render', '--offline', '-'], { stdin: sync });
    expect(applied(Object.values(filesIn(options.cwd)).join('---\n'))).toEqual(applied(expected.stdout));
    expect((await run('kpt', ['fn', 'doc', '--image', IMAGE], options)).stdout).toContain('As a kpt function:');
  });
});
