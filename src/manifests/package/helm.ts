import type { Package } from '../../kinds/index.js';
import { HELM_POLICY, neverPrune } from '../edits/marks.js';
import { annotate, type Resource, readStream } from '../krm/index.js';
import { renderPlain } from './render.js';

/** Helm 4 names each resource's template in an annotation, and Helm 3 in a comment. The text may not be a valid resource. */
function templateOf(text: string): string | undefined {
  const annotated = /postrenderer\.helm\.sh\/postrender-filename["']?: *["']?([^"'\n,}]+)/.exec(text);
  return (annotated ?? [...text.matchAll(/^# Source: (.+)/gm)].at(-1))?.[1];
}

/** What Helm gives a post-renderer. Helm 4 includes the chart's hooks. */
export function readPostRendererInput(input: Uint8Array): Resource[] {
  return readStream(input, { file: 'stdin', fileOf: templateOf, lines: false });
}

/** An ordinary render lacks Helm's mark, because Argo CD reads it too, and would leave the pods of a deleted Application. */
export function renderForHelm(pkg: Package): Resource[] {
  return renderPlain(pkg, 'Helm').map((resource) =>
    isNeverPruned(resource) ? annotate(resource, { [HELM_POLICY]: 'keep' }) : resource,
  );
}

function isNeverPruned({ annotations }: Resource): boolean {
  return Object.entries(neverPrune(annotations)).every(([key, value]) => annotations[key] === value);
}
