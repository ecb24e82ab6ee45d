import { codeDigest } from '../../kinds/worker/restored/objects.js';
import { KIND, RESTORED_AS } from '../../kinds/worker/restored/schema.js';
import { LOCAL_CONFIG, type Resource, toYaml } from '../../manifests/krm/index.js';
import { API_VERSION } from '../../manifests/labels.js';
import type { Source } from '../../manifests/source/index.js';
import { block, fieldLines } from '../init/lines.js';
import { fileOf, isLocalIn } from '../init/manifest.js';

export interface Restoration {
  readonly worker: string;
  readonly buildId: string;
  readonly objects: readonly Resource[];
}

/** The text of a file that holds one `TemporalWorkerVersion`. */
export function documentFor(kind: Source['kind'], name: string, { worker, buildId, objects }: Restoration): string {
  const annotations = { [RESTORED_AS]: codeDigest(objects), [LOCAL_CONFIG]: isLocalIn(kind) ? 'true' : undefined };
  const stream = objects.map((object) => (kind === 'helm' ? forHelm(object) : object.text)).join('---\n');
  const manifests = stream.replace(/\n$/, '').split('\n');
  return fileOf(kind, [
    '# An old version, kept in Git for the workflows that are pinned to it. To hotfix it, edit its objects, but not their names.',
    '# Remove this file once the version has drained.',
    ...fieldLines({ apiVersion: API_VERSION, kind: KIND, metadata: { name, annotations } }),
    ...block('spec', [...fieldLines({ worker, buildId }), 'manifests: |', ...manifests.map((line) => `  ${line}`)]),
  ]).replace(/^ {4}$/gm, '');
}

/** Helm would run `{{`, and drops `<no value>` from its output, which only an escape in a quoted string gets past. */
function forHelm({ text, value }: Resource): string {
  const quoted = text.includes('<no value>') ? toYaml(value, { flow: true }).replaceAll('<', '\\u003c') : text;
  return quoted.replace(/\{{2,}/g, (braces) => `{{ "${braces}" }}`);
}
