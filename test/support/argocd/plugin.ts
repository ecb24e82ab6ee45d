import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { cli } from '../cli.js';
import type { KubeObject } from '../cluster/api.js';
import type { Env } from '../process.js';

export interface PluginOptions {
  name: string;
  /** The destination namespace. */
  namespace: string;
  project?: string;
  /** The application's directory in the repository. */
  path?: string;
  parameters?: readonly { name: string; string?: string; array?: string[]; map?: Record<string, string> }[];
  /** The sidecar's own environment, such as TEMPORAL_GITOPS_PLUGIN_CONFIG. */
  env?: Env;
}

/** Runs `temporal-gitops argocd generate` in a checkout, as the plugin server does. */
export async function generate(checkout: string, revision: string, options: PluginOptions): Promise<string> {
  const { name, namespace, project = 'default', path = '.', parameters = null } = options;
  const env = {
    ...options.env,
    ARGOCD_APP_NAME: name,
    ARGOCD_APP_NAMESPACE: namespace,
    ARGOCD_APP_PROJECT_NAME: project,
    ARGOCD_APP_REVISION: revision,
    ARGOCD_APP_REVISION_SHORT: revision.slice(0, 7),
    ARGOCD_APP_REVISION_SHORT_8: revision.slice(0, 8),
    ARGOCD_APP_SOURCE_REPO_URL: 'https://git.example.com/repo.git',
    ARGOCD_APP_SOURCE_PATH: path,
    ARGOCD_APP_SOURCE_TARGET_REVISION: 'HEAD',
    ARGOCD_APP_PARAMETERS: JSON.stringify(parameters),
    KUBE_VERSION: '1.34',
    KUBE_API_VERSIONS: 'v1,apps/v1,autoscaling/v2,batch/v1,policy/v1',
  };
  const { code, stdout, stderr } = await cli(['argocd', 'generate'], { cwd: join(checkout, path), env });
  if (code !== 0) throw new Error(`generate exited with ${code}: ${stderr}`);
  return stdout;
}

/** Reads a render as Argo CD does: YAML 1.1, with lists flattened, and only strings for annotations. */
export function parseManifests(text: string): KubeObject[] {
  const documents = parseAllDocuments(text, {
    version: '1.1',
    customTags: (tags) => tags.filter((tag) => typeof tag === 'string' || !tag.tag.endsWith(':timestamp')),
  });
  return documents.flatMap((document) => {
    if (document.errors[0]) throw document.errors[0];
    const value = document.toJS();
    const objects: KubeObject[] = value === null ? [] : (value.items ?? [value]);
    for (const { kind, metadata } of objects) {
      if (!kind) throw new Error('A rendered object has no kind');
      if (Object.values(metadata?.annotations ?? {}).some((each) => typeof each !== 'string')) {
        throw new Error(`${kind} ${metadata?.name} has an annotation that is not a string`);
      }
    }
    return objects;
  });
}
