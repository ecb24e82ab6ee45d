import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { identityOf, isLocalConfig, readStream, toYaml } from '../../src/manifests/krm/index.js';

/** Every file under a directory, by its path. */
export function filesIn(directory) {
  const paths = readdirSync(directory, { recursive: true }).filter((path) => statSync(join(directory, path)).isFile());
  return Object.fromEntries(paths.sort().map((path) => [path, readFileSync(join(directory, path), 'utf8')]));
}

/** What a stream would apply, whatever its order and layout. */
export function applied(text) {
  const resources = readStream(text).filter((resource) => !isLocalConfig(resource));
  return Object.fromEntries(resources.map((resource) => [identityOf(resource), resource.value]));
}

export const kptfile = (pipeline) =>
  toYaml({ apiVersion: 'kpt.dev/v1', kind: 'Kptfile', metadata: { name: 'shop' }, pipeline });

export const exec = (command) => ({ exec: `temporal-gitops fn ${command}` });

export const transformer = (...args) =>
  toYaml({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      name: args[0],
      annotations: {
        'config.kubernetes.io/function': toYaml({ exec: { path: 'temporal-gitops', args: ['fn', ...args] } }),
      },
    },
  });

export const KPT = ['fn', 'render', '--allow-exec', '--truncate-output=false'];
export const KUSTOMIZE = ['build', '--enable-alpha-plugins', '--enable-exec', '.'];
