import { printable } from '../../core/printable.js';
import type { Intent } from '../../kinds/index.js';
import { CREATION_ORDER } from '../../kinds/registry.js';
import { edit, type Resource } from '../../manifests/krm/index.js';
import { isCopy } from '../../manifests/labels.js';

const SUMMARY_KEY = 'summary.txt';
/** Client-side apply keeps the whole object, as JSON, in an annotation. All annotations together may have 256 KiB. */
const MOST_BYTES = 254 * 1024;
const CUT = '(This list is cut short. `temporal-gitops diff` shows every removal.)';

/**
 * `argocd app diff` leaves hooks out, and shows the intent as one line of JSON. So the intent's ConfigMap also gets a
 * line for each thing in Git, which that diff shows when a commit drops the thing. No Job reads it. It depends on Git
 * alone, because anything live would make the Application OutOfSync at every refresh.
 */
export function withSummary(configMap: Resource, intent: Intent, resources: readonly Resource[]): Resource {
  const sizeOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value));
  const lines = linesOf(intent, resources).map(printable);
  let room = MOST_BYTES - sizeOf(configMap.value) - sizeOf({ [SUMMARY_KEY]: `${CUT}\n` });
  if (lines.length === 0 || room < 0) return configMap;
  const kept = lines.filter((line) => {
    room -= sizeOf(line);
    return room >= 0;
  });
  const value = `${[...kept, ...(kept.length < lines.length ? [CUT] : [])].join('\n')}\n`;
  return edit(configMap, [{ op: 'set', path: ['data', SUMMARY_KEY], value }]);
}

/** The kinds that others depend on come first: they take the most with them, and so are the last to be cut. */
function linesOf(intent: Intent, resources: readonly Resource[]): string[] {
  const declared = CREATION_ORDER.flatMap(({ name: list, type, report }) =>
    (intent[list] ?? []).map((spec) => {
      const { name, server, temporalNamespace, temporalName, removal } = report.declaration(spec, intent);
      const place = [
        `${type} ${name}`,
        temporalName && `(${temporalName})`,
        temporalNamespace && (temporalName || temporalNamespace !== name) && `in ${temporalNamespace}`,
        server && `on ${server}`,
      ];
      return `If ${place.filter(Boolean).join(' ')} leaves Git: ${removal}`;
    }),
  );
  const perVersion = resources
    .filter((resource) => resource.kind === 'Deployment' && isCopy(resource))
    .map(({ name }) => `If Deployment ${name} shows as deleted: It is not pruned, and stays until its work has ended.`);
  return [...declared, ...perVersion.sort()];
}
