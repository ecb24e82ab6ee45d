import { LABEL } from '../../core/labels.js';
import { partName } from '../../core/names.js';
import type { Package } from '../../kinds/index.js';
import { mergeOutput } from '../edits/merge.js';
import { createResource, type Resource } from '../krm/index.js';
import { renderPlain } from './render.js';

/**
 * Flux's health check sees one object, and runs at once after the apply, while the status is still the last commit's. So the
 * render puts the digest of its intent on the status ConfigMap, beside the digest that the Jobs' health is about.
 */
export function renderForFlux(pkg: Package): Resource[] {
  const { name, namespace } = pkg.intent;
  const metadata = {
    name: partName(name, 'status'),
    namespace,
    labels: { [LABEL.sync]: name },
    annotations: { [LABEL.digest]: pkg.stored.digest },
  };
  const status = createResource({ apiVersion: 'v1', kind: 'ConfigMap', metadata });
  return mergeOutput(renderPlain(pkg, 'Flux'), () => false, [status]);
}
