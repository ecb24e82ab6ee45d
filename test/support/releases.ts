import { createHash } from 'node:crypto';
import { chmodSync, copyFileSync, mkdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { tempDir } from './paths.js';
import { runOrThrow } from './process.js';

export interface Release {
  url: string;
  /** A bare SHA-256, or lines of `<SHA-256>  <file name>`. */
  checksums: string;
  /** The program's path inside the archive, if `url` is one. */
  member?: string;
}

const os = process.platform;
const arch = process.arch === 'x64' ? 'amd64' : process.arch;

function github(repo: string, tag: string, asset: string, checksums: string, member?: string): Release {
  const base = `https://github.com/${repo}/releases/download/${encodeURIComponent(tag)}`;
  return { url: `${base}/${asset}`, checksums: `${base}/${checksums}`, member };
}

function kubernetes(name: string): Release {
  const url = `https://dl.k8s.io/release/v1.34.3/bin/${os}/${arch}/${name}`;
  return { url, checksums: `${url}.sha256` };
}

const etcd = `etcd-v3.6.4-${os}-${arch}`;
const prometheus = `prometheus-2.34.0.${os}-${arch}`;
const helm = `https://get.helm.sh/helm-v4.2.0-${os}-${arch}.tar.gz`;

/** Where each program comes from: its conda-forge or Debian package, and its makers' own release. */
export const sources = {
  temporal: {
    conda: 'temporalio-cli=1.7.0',
    release: github('temporalio/cli', 'v1.7.0', `temporal_cli_1.7.0_${os}_${arch}.tar.gz`, 'checksums.txt', 'temporal'),
  },
  etcd: {
    conda: 'etcd',
    release: github(
      'etcd-io/etcd',
      'v3.6.4',
      `${etcd}.${os === 'linux' ? 'tar.gz' : 'zip'}`,
      'SHA256SUMS',
      `${etcd}/etcd`,
    ),
  },
  'kube-apiserver': { conda: 'kubernetes-server=1.34', release: kubernetes('kube-apiserver') },
  'kube-controller-manager': { conda: 'kubernetes-server=1.34', release: kubernetes('kube-controller-manager') },
  kubectl: { conda: 'kubernetes-client=1.34', release: kubernetes('kubectl') },
  kustomize: {
    conda: 'kustomize=5',
    release: github(
      'kubernetes-sigs/kustomize',
      'kustomize/v5.8.1',
      `kustomize_v5.8.1_${os}_${arch}.tar.gz`,
      'checksums.txt',
      'kustomize',
    ),
  },
  // Neither conda-forge nor Debian has it.
  kpt: { release: github('kptdev/kpt', 'v1.0.0-beta.56', `kpt_${os}_${arch}`, 'checksums.txt') },
  prometheus: {
    conda: 'prometheus',
    release: github(
      'prometheus/prometheus',
      'v2.34.0',
      `${prometheus}.tar.gz`,
      'sha256sums.txt',
      `${prometheus}/prometheus`,
    ),
  },
  promtool: {
    // conda-forge's prometheus leaves it out.
    debian: 'prometheus',
    release: github(
      'prometheus/prometheus',
      'v2.34.0',
      `${prometheus}.tar.gz`,
      'sha256sums.txt',
      `${prometheus}/promtool`,
    ),
  },
  actionlint: {
    conda: 'actionlint',
    release: github(
      'rhysd/actionlint',
      'v1.7.12',
      `actionlint_1.7.12_${os}_${arch}.tar.gz`,
      'actionlint_1.7.12_checksums.txt',
      'actionlint',
    ),
  },
  // Argo CD's scripts are Lua 5.1, and ours use nothing that later versions changed. Its makers release no binary.
  lua: { conda: 'lua', release: undefined },
  helm: {
    conda: 'kubernetes-helm=4',
    release: { url: helm, checksums: `${helm}.sha256sum`, member: `${os}-${arch}/helm` },
  },
};

async function get(url: string): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(600_000) });
  if (!response.ok) throw new Error(`${url}: HTTP ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

/** Puts a release's program at `target`, if its checksum is the published one. */
export async function download({ url, checksums, member }: Release, target: string): Promise<void> {
  const [content, published] = await Promise.all([get(url), get(checksums)]);
  const name = basename(url);
  const rows = published.toString().trim().split('\n');
  const expected = rows.map((row) => row.trim().split(/\s+\*?/)).find(([, file = name]) => file === name)?.[0];
  const actual = createHash('sha256').update(content).digest('hex');
  if (actual !== expected) throw new Error(`${url} has checksum ${actual}, but ${checksums} says ${expected}`);
  const dir = tempDir({ [name]: content });
  if (member) await runOrThrow('tar', ['-xf', name, member], { cwd: dir });
  mkdirSync(dirname(target), { recursive: true });
  copyFileSync(join(dir, member ?? name), target);
  chmodSync(target, 0o755);
}
