// The manifests that `init --from-server` writes for Schedules and Nexus endpoints.

import { whyUnread } from '../../core/facts.js';
import { GROUP, NAMESPACE_ANNOTATION } from '../../core/labels.js';
import { API_VERSION } from '../../core/package.js';
import { InputError } from '../../core/problem.js';
import { count, listed } from '../../core/words.js';
import type { Intent } from '../../kinds/index.js';
import { changedFields, wantedOf } from '../../kinds/schedule/plan/changes.js';
import { firesAfter } from '../../kinds/schedule/plan/times.js';
import type { LiveSchedule } from '../../kinds/schedule/types.js';
import { createResource, isKind, LOCAL_CONFIG, type Resource, readStream, valueAt } from '../../manifests/krm/index.js';
import { readIntent } from '../../manifests/package/read.js';
import type { Source } from '../../manifests/source/index.js';
import { encodeIntent } from '../../stored/intent.js';
import type { Contents } from '../scan/contents.js';
import { withKeys } from '../scan/intent.js';
import { fieldLines } from './lines.js';
import { forChart, isLocalIn } from './manifest.js';
import { endpointSpec, scheduleSpec } from './specs.js';

const SCHEDULE = {
  kind: 'TemporalSchedule',
  noun: 'Schedule',
  nameAt: ['spec', 'scheduleId'],
  namespaceAt: ['spec', 'temporalNamespace'],
};
const ENDPOINT = {
  kind: 'TemporalNexusEndpoint',
  noun: 'Nexus endpoint',
  nameAt: ['spec', 'name'],
  namespaceAt: undefined,
};

interface Found {
  readonly sort: typeof SCHEDULE | typeof ENDPOINT;
  readonly name: string;
  readonly namespace: string;
  readonly owner?: string | undefined;
  readonly spec?: object;
  readonly schedule?: LiveSchedule;
  /** Why it cannot be declared, as a clause that follows "because". */
  readonly refusal?: string | undefined;
}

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

const labelOf = ({ sort, name, namespace }: Found) => `${sort.noun} ${name} in ${namespace}`;

/** Chooses those that Git can say exactly as the server has them, and names the rest. */
export function declareContents(contents: readonly Contents[], to: Destination): Declared {
  const later = contents.flatMap(({ namespace, schedulesError, endpointsError }) =>
    Object.entries({ Schedules: schedulesError, 'Nexus endpoints': endpointsError }).flatMap(([what, error]) =>
      error === undefined ? [] : `Left out: the ${what} of ${namespace}, because they could not be listed: ${error}`,
    ),
  );
  const accepted = contents.flatMap(foundIn).flatMap((found) => {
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
  const skipping = manifests.filter(({ schedule }) => schedule?.exclusions.length).map(labelOf);
  if (skipping.length > 0)
    later.push(`These skip some times, which Git has no field for, so only the server has them: ${listed(skipping)}.`);
  return { manifests, later };
}

function foundIn({ namespace, schedules, endpoints }: Contents): Found[] {
  return [
    ...schedules.map(({ id: name, fact }): Found => {
      const place = { sort: SCHEDULE, name, namespace };
      if (fact.state !== 'known') return { ...place, refusal: `it could not be read: ${whyUnread(fact)}` };
      const schedule = fact.value;
      const spec = scheduleSpec(name, namespace, schedule);
      const refusal =
        schedule.opaque.length > 0 ? `a payload in ${listed(schedule.opaque)} is not plain JSON.` : undefined;
      return { ...place, owner: schedule.marks.owner, spec, schedule, refusal };
    }),
    ...endpoints.map((live) => ({
      sort: ENDPOINT,
      name: live.name,
      namespace,
      owner: live.marks.owner,
      spec: endpointSpec(namespace, live),
      refusal: live.description === undefined ? 'its description is not plain text.' : undefined,
    })),
  ];
}

function whyNotOurs({ sort, name, namespace, owner }: Found, { resources, identity }: Destination): string | undefined {
  if (owner !== undefined && owner !== identity) return `it belongs to ${owner}.`;
  const isDeclared = resources.some(
    (one) =>
      isKind(one, GROUP, sort.kind) &&
      (valueAt(one.value, sort.nameAt) ?? one.name) === name &&
      ((sort.namespaceAt && valueAt(one.value, sort.namespaceAt)) ?? namespace) === namespace,
  );
  return isDeclared ? 'the package declares it already.' : undefined;
}

/** Reads its manifest as a render would. Gives the intent of that, or else why it will not do. */
function readBack(found: Found, { name, namespace, connections }: Intent): Intent | string {
  const spec = { image: name, connections: { default: { hostPort: connections[0]?.hostPort } } };
  const sync = createResource({ apiVersion: API_VERSION, kind: 'TemporalSync', metadata: { name, namespace }, spec });
  try {
    const { intent } = readIntent([sync, ...readStream(linesOf(found, name).join('\n'))]);
    const [wanted] = intent.schedules ?? [];
    if (!wanted || !found.schedule) return intent;
    const changed = changedFields(wantedOf(wanted, found.schedule), found.schedule);
    if (changed.length > 0) return `a manifest cannot say its ${listed(changed)} exactly.`;
    return firesAfter(wanted, Date.now()) ? intent : 'it will never fire again.';
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const [first] = error.problems;
    return `it would not render: ${[first?.field, first?.message].filter(Boolean).join(' ')}`;
  }
}

/** Its name in Temporal is in the spec, where a kustomize prefix does not change it. */
function linesOf({ sort, spec }: Found, name: string, connection?: string, isLocal = false): string[] {
  const annotations = { [NAMESPACE_ANNOTATION.policy]: 'retain', ...(isLocal && { [LOCAL_CONFIG]: 'true' }) };
  return fieldLines({
    apiVersion: API_VERSION,
    kind: sort.kind,
    metadata: { name, annotations },
    spec: { connection, ...spec },
  });
}

/** The file, and what it holds in words. */
export function contentsFile(
  { manifests }: Declared,
  {
    kind,
    connection,
    resources,
  }: { kind: Source['kind']; connection: string | undefined; resources: readonly Resource[] },
): { readonly content: string; readonly holds: string } {
  const sorts = [SCHEDULE, ENDPOINT].map((sort) => {
    const places = manifests
      .filter((found) => found.sort === sort)
      .map((found) => ({ found, temporalNamespace: found.namespace, deploymentName: found.name }));
    const taken = resources.filter((one) => isKind(one, GROUP, sort.kind)).map(({ name }) => name);
    return { noun: sort.noun, named: withKeys(places, taken) };
  });
  const lines = [
    '# Read from the server. With retain, taking a manifest out changes nothing in Temporal.',
    ...sorts
      .flatMap(({ named }) => named)
      .flatMap(({ found, key }, index) => [
        ...(index > 0 ? ['---'] : []),
        ...linesOf(found, key, connection, isLocalIn(kind)),
      ]),
  ];
  return {
    content: `${(kind === 'helm' ? forChart(lines) : lines).join('\n')}\n`,
    holds: sorts.flatMap(({ noun, named }) => (named.length > 0 ? count(named.length, noun) : [])).join(' and '),
  };
}
