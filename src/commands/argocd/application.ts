import { posix } from 'node:path';
import { type LoadOptions, mentions } from '../../manifests/source/index.js';
import { readParameters } from './parameters.js';

/** How to load the Application whose directory Argo CD has started us in. */
export function loadOptionsOf(env: NodeJS.ProcessEnv): LoadOptions {
  const parameters = readParameters(env);
  return {
    ...parameters,
    namespace: parameters.namespace ?? (env.ARGOCD_APP_NAMESPACE || undefined),
    confineTo: repositoryRoot(env),
    destination: {
      // An Application outside Argo CD's own namespace is called <namespace>_<name>.
      releaseName: env.ARGOCD_APP_NAME?.replace(/^.*_/, '') || undefined,
      kubeVersion: /^v?\d+\.\d+(\.\d+)?/.exec(env.KUBE_VERSION ?? '')?.[0],
      apiVersions: env.KUBE_API_VERSIONS?.split(',').filter(Boolean),
    },
  };
}

/** By the text alone: if this failed on a broken package, Argo CD would quietly render it without us. */
export function hasTemporalSync(env: NodeJS.ProcessEnv): boolean {
  return mentions('.', /^(?![ \t]*#).*\bkind["']?\s*:\s*["']?TemporalSync\b/m, { confineTo: repositoryRoot(env) });
}

/** Argo CD does not say where the repository is. When nothing shows it, only this directory is in bounds. */
function repositoryRoot(env: NodeJS.ProcessEnv): string {
  const cwd = process.cwd();
  const unpacked = /^.*?\/_cmp_server\/[^/]+/.exec(cwd)?.[0];
  if (unpacked) return unpacked;
  const path = posix.join('/', env.ARGOCD_APP_SOURCE_PATH ?? '').replace(/\/$/, '');
  return (cwd.endsWith(path) && cwd.slice(0, cwd.length - path.length)) || cwd;
}
