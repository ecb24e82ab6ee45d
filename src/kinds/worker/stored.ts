import * as z from 'zod';
import { canonicalJson } from '../../core/canonical.js';
import type { KindStorage, StoredIntent } from '../kind.js';
import { workerEntrySchema } from './entry.js';
import { moveRuleSchema } from './moves/policy.js';
import { restoredSchema } from './restored/policy.js';
import { rollbackSchema, rolloutSchema } from './rollout/policy.js';
import type { Intent, Worker, WorkerTypes } from './types.js';
import { sunsetSchema } from './versions/policy.js';

const text = z.string();
const texts = z.array(text);
const amount = z.number().min(0);
const kindRef = { apiVersion: text, kind: text };
const policy = z.object({
  connection: text,
  temporalNamespace: text,
  actAs: texts,
  takeOverFrom: texts,
  follower: z.boolean(),
  deletionPolicy: z.enum(['delete', 'retain']).catch('retain'),
  migrate: z.boolean().optional(),
  moves: z.array(moveRuleSchema).optional(),
  suspend: texts.optional(),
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
  images: texts.optional(),
  restored: z.array(restoredSchema).optional(),
  resource: text.optional(),
  buildPrefix: text.optional(),
});

const storedSchema = z.object({
  policies: z.array(policy),
  sunsets: z.array(sunsetSchema),
  rollouts: z.array(rolloutSchema),
  rollbacks: z.array(rollbackSchema),
  workers: z.array(worker),
  orphans: z.array(
    z.object({
      connection: text,
      temporalNamespace: text,
      match: text,
      after: amount,
      actAs: texts,
      sunset: sunsetSchema,
    }),
  ),
});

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

function encode(intent: Intent): object {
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
    images: pods?.images,
    restored: pods?.restored,
    resource: unless(resource?.name, key),
    buildPrefix: resource?.buildPrefix,
  }));
  return {
    workers,
    policies: policies.rows,
    sunsets: sunsets.rows,
    rollouts: rollouts.rows,
    rollbacks: rollbacks.rows,
  };
}

function decode({ parse, damaged, common }: StoredIntent): Partial<Intent> {
  const { policies, sunsets, rollouts, rollbacks, orphans, workers: compact } = parse(storedSchema);
  const workers = compact.map((stored, index): Worker => {
    function row<T>(rows: readonly T[], field: 'policy' | 'sunset' | 'rollout' | 'rollback'): T {
      const found = rows[stored[field] ?? -1];
      if (found === undefined) throw damaged(['workers', index, field]);
      return found;
    }
    const { key, buildId, buildPrefix, attached, images } = stored;
    const { migrate = false, resource, ...policy } = row(policies, 'policy');
    if (!common.connections.some(({ name }) => name === policy.connection)) throw damaged(['connections']);
    return {
      ...policy,
      key,
      buildId,
      deploymentName: stored.deploymentName ?? `${common.namespace}/${key}`,
      sunset: row(sunsets, 'sunset'),
      routing:
        stored.rollout === undefined
          ? undefined
          : { rollout: row(rollouts, 'rollout'), rollback: row(rollbacks, 'rollback') },
      pods: stored.pods && {
        migrate,
        attached,
        images,
        restored: stored.restored,
        deployments: stored.pods.map((set) => ({ ...set, source: set.source ?? key })),
      },
      resource: resource && { ...resource, name: stored.resource ?? key, buildPrefix },
    };
  });
  return { workers, orphans };
}

export const stored: KindStorage<WorkerTypes> = {
  entry: workerEntrySchema,
  outlastsTeardown: (entry) => !entry.namespaceDeleted,
  isOutOfGit: (entry) => entry.orphanSince !== undefined || entry.spared !== undefined,
  encode,
  decode,
};
