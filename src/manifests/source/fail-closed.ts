import type { Problem } from '../../core/problem.js';
import { isSync, LOCAL_CONFIG, type Path, problemAt, type Resource, valueAt } from '../krm/index.js';
import { isEmitted } from '../labels.js';

// No cluster knows the kind TemporalSync, so Argo CD refuses a render that has one, before it applies or prunes anything.
// That is all that stops a render without the plugin. These are the ways in which such a render can lack it.
const WAYS = {
  'local-config': {
    path: ['metadata', 'annotations', LOCAL_CONFIG],
    why: 'makes kustomize leave the TemporalSync out',
    mend: 'Remove this annotation.',
  },
  'chart-condition': {
    path: [],
    why: 'is in the chart only when temporal-gitops runs Helm',
    mend: 'Remove the {{ if }} on .Capabilities.APIVersions and its {{ end }}, or set temporalGitops.enabled: true in values.yaml.',
  },
  subdirectory: {
    path: [],
    why: 'is in a subdirectory, which Argo CD does not read by default',
    mend: 'Move its file to the top of the package.',
  },
} satisfies Record<string, { path: Path; why: string; mend: string }>;

/** The `TemporalSync` of a package that needs the plugin: Argo CD applies it, and it is not rendered already. */
export function syncForPlugin(resources: readonly Resource[]): Resource | undefined {
  const sync = resources.find(isSync);
  if (!sync || /^plain$/i.test(`${valueAt(sync.value, ['spec', 'engine'])}`) || resources.some(isEmitted))
    return undefined;
  return sync;
}

export function failsOpen(sync: Resource, way: keyof typeof WAYS): Problem {
  const { path, why, mend } = WAYS[way];
  const message = `${why}. If Argo CD renders without the plugin, the sync then prunes the Jobs and starts unversioned workers.`;
  return problemAt(sync, path, message, `${mend} Such a sync then fails before it changes anything.`);
}
