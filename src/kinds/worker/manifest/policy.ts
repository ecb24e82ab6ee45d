import type { Connection } from '../../../core/intent.js';
import type { Problem } from '../../../core/problem.js';
import { type Path, valueAt } from '../../../manifests/krm/index.js';
import { CLUSTER_CONNECTION } from '../../../manifests/sync/connections.js';
import type { Context } from '../../../manifests/sync/context.js';
import { didYouMean } from '../../../manifests/sync/validate.js';
import { fieldsOf, type WorkerManifest } from './schema.js';

/** One entry laid over `defaults`. */
export interface Entry {
  readonly own: WorkerManifest;
  readonly fields: WorkerManifest;
  /** A problem at a field, in whichever of the two wrote it. */
  readonly at: (path: Path, message: string, mend: string) => Problem;
}

export function entryOf(context: Context, base: Path, own: WorkerManifest): Entry {
  const defaults = fieldsOf(context).defaults ?? {};
  const fields = {
    ...defaults,
    ...own,
    rollout: { ...defaults.rollout, ...own.rollout },
    rollback: { ...defaults.rollback, ...own.rollback },
    sunset: { ...defaults.sunset, ...own.sunset },
  };
  const at: Entry['at'] = (path, message, mend) => {
    const isDefault = valueAt(own, path) === undefined && valueAt(defaults, path) !== undefined;
    return context.atSync(['spec', ...(isDefault ? ['defaults'] : base), ...path], message, mend);
  };
  return { own, fields, at };
}

export interface Scopes {
  readonly connections: readonly Connection[];
  readonly defaultNamespace: string | undefined;
}

/** The connection and Temporal namespace of an entry. */
export function scopeOf({ problems }: Context, { fields, at }: Entry, { connections, defaultNamespace }: Scopes) {
  const names = connections.map(({ name }) => name);
  // A package may hold a ClusterConnection only for others to use, so that does not count beside one of its own.
  const own = connections.filter(({ resource }) => resource?.kind !== CLUSTER_CONNECTION);
  const [only, another] = own.length > 0 ? own : connections;
  const wanted = fields.connection ?? (another ? undefined : only?.name) ?? 'default';
  const connection = connections.find(({ name }) => name === wanted);
  if (!connection) {
    const choice = names.length > 0 ? `, or use one of ${names.join(', ')}` : '';
    const mend = didYouMean(wanted, names) ?? `Add it to spec.connections${choice}.`;
    problems.push(at(['connection'], `needs the connection "${wanted}", which is not declared.`, mend));
  }
  const temporalNamespace = fields.temporalNamespace ?? defaultNamespace;
  if (temporalNamespace === undefined) {
    const message = 'is missing, and the package does not declare exactly one self-hosted namespace to use.';
    problems.push(at(['temporalNamespace'], message, 'Set it here or in spec.defaults.'));
  }
  return connection && temporalNamespace !== undefined ? { connection, temporalNamespace } : undefined;
}
