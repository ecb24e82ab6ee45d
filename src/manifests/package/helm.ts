import type { Package } from '../../kinds/index.js';
import { neverPrune } from '../edits/marks.js';
import { annotate, type Resource, readStream } from '../krm/index.js';
import { isCopy } from '../labels.js';
import { renderPlain } from './render.js';

const HELM_HOOK = 'helm.sh/hook';

/** Helm 4 names each resource's template in an annotation, and Helm 3 in a comment. The text may not be a valid resource. */
function templateOf(text: string): string | undefined {
  const annotated = /postrenderer\.helm\.sh\/postrender-filename["']?: *["']?([^"'\n,}]+)/.exec(text);
  return (annotated ?? [...text.matchAll(/^# Source: (.+)/gm)].at(-1))?.[1];
}

/**
 * What Helm gives a post-renderer. Helm 4 includes the chart's hooks. They come first, so that where a hook has the name of
 * an ordinary resource, a reference means the ordinary one.
 */
export function readPostRendererInput(input: Uint8Array): Resource[] {
  const resources = readStream(input, { file: 'stdin', fileOf: templateOf, lines: false });
  const isHook = ({ annotations }: Resource) => HELM_HOOK in annotations;
  return [...resources.filter(isHook), ...resources.filter((resource) => !isHook(resource))];
}

/** An ordinary render lacks Helm's mark, because Argo CD reads it too, and would leave the pods of a deleted Application. */
export function renderForHelm(pkg: Package): Resource[] {
  return renderPlain(pkg, 'Helm').map((resource) => {
    if (!isNeverPruned(resource)) return resource;
    // Helm makes a hook only at its events, and may delete it, but a version needs its objects for as long as it runs.
    const hookKeys = isCopy(resource)
      ? Object.keys(resource.annotations).filter((key) => key.startsWith(HELM_HOOK))
      : [];
    const withoutHook = Object.fromEntries(hookKeys.map((key) => [key, undefined]));
    return annotate(resource, { ...withoutHook, 'helm.sh/resource-policy': 'keep' });
  });
}

function isNeverPruned({ annotations }: Resource): boolean {
  return Object.entries(neverPrune(annotations)).every(([key, value]) => annotations[key] === value);
}
