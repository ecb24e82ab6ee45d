import { GROUP } from '../../core/labels.js';
import { type Part, partName } from '../../core/names.js';
import { WAVE } from '../../manifests/labels.js';
import type { ConfigMap, SyncRef } from './kinds.js';

// The labels and annotations by which Argo CD and Flux know what they applied.

const ARGO = 'argocd.argoproj.io';
const INSTANCE = 'app.kubernetes.io/instance';
export const TRACKING_ID = `${ARGO}/tracking-id`;
export const INSTALLATION_ID = `${ARGO}/installation-id`;
/** The label of the ConfigMaps that a Job has made a part of an Application, so that they can be listed alone. */
export const TRACKED = `${GROUP}/tracked`;

/** The Argo CD Application or Flux Kustomization that applied an object. */
export function applicationOf({ metadata: { annotations = {}, labels = {} } }: ConfigMap): string | undefined {
  const tracked = annotations[TRACKING_ID]?.split(':')[0];
  const flux = ['namespace', 'name'].flatMap((part) => labels[`kustomize.toolkit.fluxcd.io/${part}`] ?? []).join('/');
  return tracked ?? (flux || labels[INSTANCE]);
}

/** An Argo CD that tracks by label leaves no tracking ID, but the API server still records it as the writer. */
export function isAppliedByArgo({ metadata: { annotations = {}, managedFields = [] } }: ConfigMap): boolean {
  return TRACKING_ID in annotations || managedFields.some(({ manager }) => manager?.startsWith('argocd'));
}

/** What makes a Job's own ConfigMap a part of the Application that applied the intent. Undefined if Argo CD did not. */
export function argoTracking(sync: SyncRef, part: Part, { metadata: { annotations = {}, labels = {} } }: ConfigMap) {
  const [application] = annotations[TRACKING_ID]?.split(':') ?? [];
  const instance = labels[INSTANCE];
  if (application === undefined && (instance === undefined || !(WAVE in annotations))) return undefined;
  const installation = annotations[INSTALLATION_ID];
  return {
    labels: { [TRACKED]: 'true', ...(instance !== undefined && { [INSTANCE]: instance }) },
    annotations: {
      ...(application && {
        [TRACKING_ID]: `${application}:/ConfigMap:${sync.namespace}/${partName(sync.name, part)}`,
      }),
      ...(installation && { [INSTALLATION_ID]: installation }),
      // It is in no render, and must be neither diffed nor pruned for that. The history outlasts the Application too.
      [`${ARGO}/compare-options`]: 'IgnoreExtraneous',
      [`${ARGO}/sync-options`]: part === 'history' ? 'Prune=false,Delete=false' : 'Prune=false',
    },
  };
}
