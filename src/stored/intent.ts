import * as z from 'zod';
import { canonicalJson } from '../core/canonical.js';
import type { Intent, Worker } from '../core/intent.js';
import { shortHash } from '../core/names.js';
import { InputError } from '../core/problem.js';
import { storedNamespaceSchema } from '../kinds/namespace/stored.js';
import { formatPath, type Path, valueAt } from '../manifests/krm/index.js';

/** Format 2 adds `requires`: the guards that a reader must know. An intent that needs none is written as format 1. */
const NEWEST_FORMAT = 2;
const FEATURES: Readonly<Record<string, (intent: Intent) => boolean>> = {
  'take-over-from': ({ namespaces }) =>
    namespaces.some((namespace) => 'takeOverFrom' in namespace && namespace.takeOverFrom),
};
const LIMIT = 200 * 1024;
/** Client-side apply keeps an escaped copy in an annotation, which may have 256 KiB. */
const ESCAPED_LIMIT = 254 * 1024;

/** Built on demand: a render only encodes. */
function storedSchema() {
  const text = z.string();
  const texts = z.array(text);
  const amount = z.number().min(0);
  const keyRef = { name: text, key: text };
  const kindRef = { apiVersion: text, kind: text };
  const steps = z
    .array(z.object({ rampPercentage: z.number().gt(0).max(100), pauseDuration: amount }))
    .refine((list) => list.every((step, index) => step.rampPercentage > (list[index - 1]?.rampPercentage ?? 0)));
  const probe = z.object({
    workflowType: text,
    taskQueue: text.optional(),
    input: z.unknown().optional(),
    inputFrom: z.object({ kind: z.enum(['ConfigMap', 'Secret']), ...keyRef }).optional(),
  });
  const sunset = z.object({
    scaledownDelay: amount,
    deleteDelay: amount,
    inactiveDelay: amount,
    keep: amount,
    maxVersions: amount,
    headroom: amount,
  });
  // A strategy from a later release moves no traffic.
  const rollout = z.object({
    strategy: z.enum(['Manual', 'AllAtOnce', 'Progressive']).catch('Manual'),
    steps,
    gate: probe.optional(),
    check: probe.optional(),
    attempt: amount,
    retiredQueues: texts,
  });
  const rollback = z.object({
    strategy: z.enum(['Manual', 'AllAtOnce', 'Progressive', 'SameAsRollout']).catch('Manual'),
    steps,
    maxVersionAge: amount.optional(),
  });
  const policy = z.object({
    connection: text,
    temporalNamespace: text,
    actAs: texts,
    takeOverFrom: texts,
    follower: z.boolean(),
    deletionPolicy: z.enum(['delete', 'retain']).catch('retain'),
    migrate: z.boolean().optional(),
    resource: z.object({ ...kindRef, connection: z.object({ ...kindRef, name: text }) }).optional(),
  });
  // `policy`, `sunset`, `rollout` and `rollback` are places in the tables. A name that is the default is left out.
  const worker = z.object({
    key: text,
    deploymentName: text.optional(),
    buildId: text.optional(),
    policy: z.int(),
    sunset: z.int(),
    rollout: z.int().optional(),
    rollback: z.int().optional(),
    pods: z
      .array(z.object({ source: text.optional(), replicas: amount.optional(), maxReplicas: amount.optional() }))
      .optional(),
    attached: texts.optional(),
    resource: text.optional(),
    buildPrefix: text.optional(),
  });
  return z.object({
    format: z.literal([1, NEWEST_FORMAT]),
    name: text,
    namespace: text,
    identity: text,
    dryRun: z.boolean(),
    hookTimeout: amount,
    teardown: z.boolean(),
    connections: z.array(
      z.object({
        name: text,
        hostPort: text,
        tls: z.object({ serverName: text.optional(), caSecretRef: z.object(keyRef).optional() }).optional(),
        mutualTLSSecretRef: z.object({ name: text }).optional(),
        apiKeySecretRef: z.object(keyRef).optional(),
        resource: z.object({ ...kindRef, name: text }).optional(),
      }),
    ),
    cloud: z.object({ hostPort: text, apiKeySecretRef: z.object(keyRef) }).optional(),
    policies: z.array(policy),
    sunsets: z.array(sunset),
    rollouts: z.array(rollout),
    rollbacks: z.array(rollback),
    workers: z.array(worker),
    orphans: z.array(
      z.object({ connection: text, temporalNamespace: text, match: text, after: amount, actAs: texts, sunset }),
    ),
    namespaces: z.array(storedNamespaceSchema()),
    namespaceDeletion: z.object({ maxDeletes: amount, deleteAfter: amount }),
    pushgateway: text.optional(),
  });
}

/** Values that many workers share, each stored once. */
function table() {
  const places = new Map<string, number>();
  const rows: unknown[] = [];
  function place(row: unknown): number {
    const id = canonicalJson(row);
    const found = places.get(id) ?? rows.push(row) - 1;
    places.set(id, found);
    return found;
  }
  return { rows, place };
}

/** Canonical JSON: equal intents give equal text. */
export function encodeIntent(intent: Intent): string {
  const [policies, sunsets, rollouts, rollbacks] = [table(), table(), table(), table()];
  const unless = (value: string | undefined, usual: string) => (value === usual ? undefined : value);
  const workers = intent.workers.map(({ key, deploymentName, buildId, routing, pods, resource, sunset, ...rest }) => ({
    key,
    deploymentName: unless(deploymentName, `${intent.namespace}/${key}`),
    buildId,
    policy: policies.place({
      ...rest,
      migrate: pods?.migrate,
      resource: resource && { ...resource, name: undefined, buildPrefix: undefined },
    }),
    sunset: sunsets.place(sunset),
    rollout: routing && rollouts.place(routing.rollout),
    rollback: routing && rollbacks.place(routing.rollback),
    pods: pods?.deployments.map((set) => ({ ...set, source: unless(set.source, key) })),
    attached: pods?.attached,
    resource: unless(resource?.name, key),
    buildPrefix: resource?.buildPrefix,
  }));
  const tables = { policies: policies.rows, sunsets: sunsets.rows, rollouts: rollouts.rows, rollbacks: rollbacks.rows };
  const requires = Object.keys(FEATURES).filter((feature) => FEATURES[feature]?.(intent));
  const format = requires.length > 0 ? { format: NEWEST_FORMAT, requires } : { format: 1 };
  const text = canonicalJson({ ...intent, ...format, workers, ...tables });
  const size = Buffer.byteLength(text);
  if (size <= LIMIT && Buffer.byteLength(JSON.stringify(text)) <= ESCAPED_LIMIT) return text;
  throw new InputError({
    message: `The intent of ${intent.name} takes ${Math.ceil(size / 1024)} KiB, too much for its ConfigMap (200 KiB at most).`,
    mend: 'Split the package, or move large gate inputs to a ConfigMap outside it.',
  });
}

function refuseNewer(stored: unknown, file: string): void {
  const mend = 'Set spec.image to the release that renders.';
  const format = valueAt(stored, ['format']);
  if (typeof format === 'number' && format > NEWEST_FORMAT) {
    const message = `The stored intent has format ${format}, and this release reads only up to ${NEWEST_FORMAT}.`;
    throw new InputError({ file, field: 'format', message, mend });
  }
  const unknown = [valueAt(stored, ['requires']) ?? []].flat().filter((name) => !Object.hasOwn(FEATURES, String(name)));
  if (unknown.length > 0) {
    const message = `The stored intent requires ${unknown.join(', ')}, which this release does not have.`;
    throw new InputError({ file, field: 'requires', message, mend });
  }
}

/** `where` names the ConfigMap in an error. */
export function decodeIntent(text: string, where: string): Intent {
  const damaged = (path: Path) =>
    new InputError({
      file: where,
      field: formatPath(path) || undefined,
      message: 'The stored intent is damaged.',
      mend: 'Sync the package again, which rewrites it.',
    });
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw damaged([]);
  }
  refuseNewer(value, where);
  const parsed = storedSchema().safeParse(value);
  if (!parsed.success) throw damaged((parsed.error.issues[0]?.path ?? []) as Path);

  const { format: _, policies, sunsets, rollouts, rollbacks, ...intent } = parsed.data;
  const workers = intent.workers.map((stored, index): Worker => {
    function row<T>(rows: readonly T[], field: 'policy' | 'sunset' | 'rollout' | 'rollback'): T {
      const found = rows[stored[field] ?? -1];
      if (found === undefined) throw damaged(['workers', index, field]);
      return found;
    }
    const { key, buildId, buildPrefix, attached } = stored;
    const { migrate = false, resource, ...policy } = row(policies, 'policy');
    if (!intent.connections.some(({ name }) => name === policy.connection)) throw damaged(['connections']);
    return {
      ...policy,
      key,
      buildId,
      deploymentName: stored.deploymentName ?? `${intent.namespace}/${key}`,
      sunset: row(sunsets, 'sunset'),
      routing:
        stored.rollout === undefined
          ? undefined
          : { rollout: row(rollouts, 'rollout'), rollback: row(rollbacks, 'rollback') },
      pods: stored.pods && {
        migrate,
        attached,
        deployments: stored.pods.map((set) => ({ ...set, source: set.source ?? key })),
      },
      resource: resource && { ...resource, name: stored.resource ?? key, buildPrefix },
    };
  });
  return { ...intent, workers };
}

/** Tells one stored intent from another. It fits in a label. */
export function digestOf(text: string): string {
  return shortHash(text, 32);
}
