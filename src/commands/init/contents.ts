// The manifests that `init --from-server` writes for Schedules and Nexus endpoints.

import { GROUP, NAMESPACE_ANNOTATION } from '../../core/labels.js';
import { InputError } from '../../core/problem.js';
import { count, listed } from '../../core/words.js';
import type { Intent } from '../../kinds/index.js';
import type { Declarable } from '../../kinds/owned/init.js';
import { withKeys } from '../../kinds/worker/scan/intent.js';
import { createResource, isKind, LOCAL_CONFIG, type Resource, readStream, valueAt } from '../../manifests/krm/index.js';
import { API_VERSION } from '../../manifests/labels.js';
import { readIntent } from '../../manifests/package/read.js';
import type { Source } from '../../manifests/source/index.js';
import { encodeIntent } from '../../stored/intent.js';
import type { Scanned } from '../scan/index.js';
import { schemaLines } from './editor.js';
import { fieldLines } from './lines.js';
import { fileOf, isLocalIn } from './manifest.js';

type Found = Declarable<Intent>;

export interface Destination {
  /** What the package has already. */
  readonly resources: readonly Resource[];
  /** Unset if the package's Kubernetes namespace is not known. */
  readonly identity: string | undefined;
  /** What the package will ask for apart from these, which shares their room in the stored intent. */
  readonly intent: Intent;
}

export interface Declared {
  readonly manifests: readonly Found[];
  readonly later: readonly string[];
}

const labelOf = ({ noun, name, namespace }: Found) => `${noun} ${name} in ${namespace}`;

/** Chooses those that Git can say exactly as the server has them, and names the rest. */
export function declareContents({ scan, declarable }: Scanned, to: Destination): Declared {
  const later = scan.namespaces.flatMap(({ name: namespace, schedulesError, nexusEndpointsError }) =>
    Object.entries({ Schedules: schedulesError, 'Nexus endpoints': nexusEndpointsError }).flatMap(([what, error]) =>
      error === undefined ? [] : `Left out: the ${what} of ${namespace}, because they could not be listed: ${error}`,
    ),
  );
  const accepted = declarable.flatMap((found) => {
    const read = whyNotOurs(found, to) ?? found.refusal ?? readBack(found, to.intent);
    if (typeof read !== 'string') return { found, read };
    later.push(`Left out: ${labelOf(found)}, because ${read}`);
    return [];
  });
  const manifests = accepted.map(({ found }) => found);
  try {
    encodeIntent({
      ...to.intent,
      schedules: accepted.flatMap(({ read }) => read.schedules ?? []),
      nexusEndpoints: accepted.flatMap(({ read }) => read.nexusEndpoints ?? []),
    });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    if (manifests.length === 0) return { manifests, later };
    const tooMany = `Left out, because together they are too large for one package: ${listed(manifests.map(labelOf))}. Make several packages, each with its own --temporal-namespace.`;
    return { manifests: [], later: [...later, tooMany] };
  }
  return { manifests, later };
}

function whyNotOurs(
  { kind, nameField, name, namespace, owner }: Found,
  { resources, identity }: Destination,
): string | undefined {
  if (owner !== undefined && owner !== identity) return `it belongs to ${owner}.`;
  const isDeclared = resources.some(
    (one) =>
      isKind(one, GROUP, kind) &&
      (valueAt(one.value, ['spec', nameField]) ?? one.name) === name &&
      (valueAt(one.value, ['spec', 'temporalNamespace']) ?? namespace) === namespace,
  );
  return isDeclared ? 'the package declares it already.' : undefined;
}

/** Reads its manifest as a render would. Gives the intent of that, or else why it will not do. */
function readBack(found: Found, { name, namespace, connections }: Intent): Intent | string {
  const spec = { image: name, connections: { default: { hostPort: connections[0]?.hostPort } } };
  const sync = createResource({ apiVersion: API_VERSION, kind: 'TemporalSync', metadata: { name, namespace }, spec });
  try {
    const { intent } = readIntent([sync, ...readStream(linesOf(found, name).join('\n'))]);
    return found.whyNotAsRendered?.(intent) ?? intent;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const [first] = error.problems;
    return `it would not render: ${[first?.field, first?.message].filter(Boolean).join(' ')}`;
  }
}

/** Its name in Temporal is in the spec, where a kustomize prefix does not change it. */
function linesOf({ kind, spec }: Found, name: string, connection?: string, isLocal = false): string[] {
  const annotations = { [NAMESPACE_ANNOTATION.policy]: 'retain', ...(isLocal && { [LOCAL_CONFIG]: 'true' }) };
  return fieldLines({
    apiVersion: API_VERSION,
    kind,
    metadata: { name, annotations },
    spec: { connection, ...spec },
  });
}

/** The file, and what it holds in words. */
export function contentsFile(
  { manifests }: Declared,
  kind: Source['kind'],
  connection: string | undefined,
  resources: readonly Resource[],
): { readonly content: string; readonly holds: string } {
  const sorts = ['TemporalSchedule', 'TemporalNexusEndpoint'].map((sort) => {
    const places = manifests
      .filter((found) => found.kind === sort)
      .map((found) => ({ found, temporalNamespace: found.namespace, deploymentName: found.name }));
    const taken = resources.filter((one) => isKind(one, GROUP, sort)).map(({ name }) => name);
    return withKeys(places, taken);
  });
  const lines = [
    '# Read from the server. With retain, taking a manifest out changes nothing in Temporal.',
    ...sorts
      .flat()
      .flatMap(({ found, key }, index) => [
        ...(index > 0 ? ['---'] : []),
        ...schemaLines(found.kind, kind),
        ...linesOf(found, key, connection, isLocalIn(kind)),
      ]),
  ];
  return {
    content: fileOf(kind, lines),
    holds: sorts.flatMap((named) => (named[0] ? count(named.length, named[0].found.noun) : [])).join(' and '),
  };
}
