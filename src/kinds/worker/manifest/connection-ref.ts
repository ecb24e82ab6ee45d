import * as z from 'zod';
import { problemAt, type Resource } from '../../../manifests/krm/index.js';
import { namesOf } from '../../../manifests/labels.js';
import {
  CLUSTER_CONNECTION,
  CONNECTION_KIND,
  CONTROLLER_GROUP,
  type PackageConnections,
} from '../../../manifests/sync/connections.js';
import type { Context } from '../../../manifests/sync/context.js';
import { text } from '../../../manifests/sync/fields.js';
import { didYouMean, says } from '../../../manifests/sync/validate.js';

export const connectionRefSchema = z
  .object({
    name: text.nullish(),
    objectRef: z
      .object({
        apiGroup: z.literal(CONTROLLER_GROUP).nullish(),
        kind: z.enum(['Connection', CLUSTER_CONNECTION]),
        name: text,
        namespace: z
          .null(says('is set, but a worker cannot use a connection of another namespace.', 'Remove it.'))
          .optional(),
      })
      .nullish(),
  })
  .refine(
    ({ name, objectRef }) => Boolean(name) !== Boolean(objectRef),
    says('must name exactly one connection.', 'Set either name or objectRef.'),
  );

/**
 * The connection that a controller's worker resource names: a resource of the package, else an entry of that name.
 * `resource` is unset if it is applied from another package.
 */
export function resolveConnectionRef(
  { problems }: Context,
  { all, of }: PackageConnections,
  worker: Resource,
  { name: shorthand, objectRef }: z.output<typeof connectionRefSchema>,
) {
  const { kind, name } = objectRef ?? { kind: CONNECTION_KIND[worker.kind] ?? '', name: shorthand ?? '' };
  const ofKind = [...of.keys()].filter((candidate) => candidate.kind === kind);
  const resource =
    ofKind.findLast((candidate) => candidate.name === name) ??
    ofKind.findLast((candidate) => namesOf(candidate).includes(name));
  // A Connection and a ClusterConnection of one name may lead to different servers.
  const candidates = all.filter(
    (one) => !one.resource || (one.resource.kind === CLUSTER_CONNECTION) === (kind === CLUSTER_CONNECTION),
  );
  const connection = resource ? of.get(resource) : candidates.find((candidate) => candidate.name === name);
  if (connection) {
    return { ref: { apiVersion: worker.apiVersion, kind, name: resource?.name ?? name }, connection, resource };
  }
  const names = candidates.map((candidate) => candidate.name);
  const mend =
    didYouMean(name, names) ??
    `Add it. If another package applies it, copy its fields to spec.connections.${name} in the TemporalSync.`;
  const path = ['spec', 'workerOptions', 'connectionRef', ...(objectRef ? ['objectRef'] : []), 'name'];
  problems.push(problemAt(worker, path, `names no ${kind} in the package, so the Jobs cannot reach its server.`, mend));
  return undefined;
}
