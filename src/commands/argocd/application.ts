import { posix } from 'node:path';
import { InputError } from '../../core/problem.js';
import { kindOfDirectory, type LoadOptions, mentions, SOURCE_OPTIONS } from '../../manifests/source/index.js';
import { releaseNameOf } from '../../manifests/source/overrides.js';
import { BUILD_VARIABLES, expandOptions, optionsOf, parametersSchema } from '../../manifests/source/parameters.js';
import { grantedSources } from './allow.js';

/** Only what Argo CD's form should offer for this kind of source. */
export function announceParameters(directory: string): object[] {
  const kind = kindOfDirectory(directory);
  return SOURCE_OPTIONS.filter(({ only = kind }) => only === kind).map(
    ({ name, description, placeholder, repeats }) => ({
      name,
      title: description,
      tooltip: `As --${name} <${placeholder}>`,
      collectionType: repeats ? 'array' : 'string',
    }),
  );
}

function parametersOf(env: NodeJS.ProcessEnv) {
  try {
    return parametersSchema.nullable().parse(JSON.parse(env.ARGOCD_APP_PARAMETERS || 'null')) ?? [];
  } catch {
    const mend = 'Give each parameter a name, and a string, array or map.';
    throw new InputError({ field: 'ARGOCD_APP_PARAMETERS', message: 'is not a JSON list of parameters.', mend });
  }
}

/** How to load the Application whose directory Argo CD has started us in. */
export function readApplication(env: NodeJS.ProcessEnv) {
  // An older Argo CD lacks some of them.
  const blanks = Object.fromEntries(BUILD_VARIABLES.map((name) => [name, '']));
  const { options: parameters, warnings } = expandOptions(optionsOf(parametersOf(env)), { ...blanks, ...env });
  const options: LoadOptions = {
    ...parameters,
    namespace: parameters.namespace ?? (env.ARGOCD_APP_NAMESPACE || undefined),
    confineTo: repositoryRoot(env),
    sources: grantedSources(env),
    destination: {
      releaseName: releaseNameOf(env.ARGOCD_APP_NAME),
      kubeVersion: /^v?\d+\.\d+(\.\d+)?/.exec(env.KUBE_VERSION ?? '')?.[0],
      apiVersions: env.KUBE_API_VERSIONS?.split(',').filter(Boolean),
    },
  };
  return { options, warnings };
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
