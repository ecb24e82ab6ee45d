import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { cleanEnv } from '../cli.js';
import { type Files, tempDir, writeFiles } from '../paths.js';
import { type Running, start } from '../process.js';
import type { Access } from './api.js';
import { writeKubeconfig } from './control-plane.js';

export interface Launch {
  argv: string[];
  env: Record<string, string>;
  /** By absolute path. */
  files: Files;
  mountPaths: string[];
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const HOST = '.host';

// The bind mount exists only in the new, private namespace: from outside, .host stays an empty directory.
const enter = `mount --rbind / "$0/${HOST}" && exec "$(PATH="$PATH:/usr/sbin:/sbin" command -v chroot)" "$0" "$@"`;
const unshare = [process.getuid?.() === 0 ? '-m' : '-rm', '--propagation', 'private', 'sh', '-c', enter];

/** Fills the gaps in `root` with links to the host's files, so that it looks like the host with the volumes added. */
function linkHost(root: string, dir = '/'): void {
  if (!existsSync(dir) || !statSync(dir).isDirectory()) return;
  for (const name of readdirSync(dir)) {
    const path = join(dir, name);
    const ours = lstatSync(join(root, path), { throwIfNoEntry: false });
    if (!ours) symlinkSync(join('/', HOST, path), join(root, path));
    else if (ours.isDirectory()) linkHost(root, path);
  }
}

function makeRoot({ files, mountPaths }: Pick<Launch, 'files' | 'mountPaths'>): string {
  const root = tempDir();
  writeFiles(root, files);
  for (const path of [...mountPaths, HOST]) {
    if (!existsSync(join(root, path))) mkdirSync(join(root, path), { recursive: true });
  }
  return root;
}

export function canUnshare(): boolean {
  const root = makeRoot({ files: {}, mountPaths: [] });
  linkHost(root);
  return spawnSync('unshare', [...unshare, root, 'true']).status === 0;
}

/** Runs a container's command with its volumes at their real paths, and in-cluster access to the API. */
export function launchMounted(launch: Launch, { server }: Access): Running {
  const { hostname, port } = new URL(server);
  const inCluster = { KUBECONFIG: undefined, KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
  const env = cleanEnv({ ...inCluster, ...launch.env });
  const root = makeRoot(launch);
  linkHost(root);
  return start('unshare', [...unshare, root, ...launch.argv], { env });
}

/** Without mount namespaces: moves the volumes, and the variables and arguments that start with their paths. */
export function launchRewritten(launch: Launch, access: Access): Running {
  const root = makeRoot(launch);
  const isMounted = (value: string) =>
    launch.mountPaths.some((path) => `${value}/`.startsWith(`${path}/`) || path.startsWith(`${value}/`));
  const rewrite = (value: string) => (/^\/./.test(value) && isMounted(value) ? join(root, value) : value);
  const [token, namespace] = ['token', 'namespace'].map((name) =>
    launch.files[`${SERVICE_ACCOUNT}/${name}`]?.toString(),
  );
  const env = cleanEnv({
    ...(token && { KUBECONFIG: writeKubeconfig({ ...access, token }, namespace) }),
    ...Object.fromEntries(Object.entries(launch.env).map(([name, value]) => [name, rewrite(value)])),
  });
  const [command = '', ...args] = launch.argv;
  const ownFile = (arg: string) => existsSync(arg) && statSync(arg).isFile();
  return start(
    command,
    args.map((arg) => (ownFile(arg) ? arg : rewrite(arg))),
    { env, cwd: root },
  );
}
