import { InputError, type Problem } from '../../core/problem.js';
import { isMapping, isSync, problemAt, type Resource, valueAt } from '../krm/index.js';
import { namesOf } from '../labels.js';
import { respelt } from './respell.js';
import { connectionSchema, type Spec, type temporalSyncSchema } from './schema.js';
import { didYouMean, validate } from './validate.js';

/** The package's one `TemporalSync`. If it is both the config and an item, the item wins: mutators have seen that. */
export function findSync(resources: readonly Resource[], config: Resource | undefined, problems: Problem[]): Resource {
  const found = resources.filter(isSync);
  if (config && isSync(config) && !found.some((item) => namesOf(item).includes(config.name))) found.unshift(config);
  const [sync, ...others] = found;
  if (!sync) {
    const mend = 'Add one, and list it in the kustomization if there is one; `temporal-gitops init` does both.';
    throw new InputError(...(problems.length > 0 ? problems : [{ message: 'The package has no TemporalSync.', mend }]));
  }
  const first = `${sync.name}${sync.origin.file ? ` in ${sync.origin.file}` : ''}`;
  for (const other of others) {
    problems.push(problemAt(other, [], `is a second TemporalSync, after ${first}.`, 'Keep one in each package.'));
  }
  return sync;
}

export interface ReadSpec {
  readonly spec: Spec;
  /** What failed the schema, such as `defaults`. Nothing that follows from it is reported. */
  readonly broken: ReadonlySet<string>;
}

/** Keeps what is sound in a faulty spec, so that the faults elsewhere are found in the same run. */
export function readSpec(syncSchema: typeof temporalSyncSchema, sync: Resource, problems: Problem[]): ReadSpec {
  const broken = new Set<string>();
  const faults: Problem[] = [];
  const whole = validate(syncSchema, sync, [], faults);
  problems.push(...faults.filter(({ field }) => field !== 'apiVersion'));
  if (whole) return { spec: whole.spec, broken };

  const value = respelt(syncSchema, sync.value);
  const written = (...path: string[]) => valueAt(value, ['spec', ...path]);
  const sound: Record<string, unknown> = {};
  for (const [field, schema] of Object.entries(syncSchema.shape.spec.shape)) {
    if (schema.safeParse(written(field)).success) sound[field] = written(field);
    else broken.add(field);
  }
  const declared = written('connections');
  const spec = syncSchema.shape.spec.parse(sound);
  const connections = Object.entries(isMapping(declared) ? declared : {}).map(([name, value]) => [
    name,
    connectionSchema.safeParse(value).data ?? { hostPort: `${name}:1` },
  ]);
  // An unknown field may be a misspelt one that others depend on.
  if (!isMapping(written()) || hasMisspeltField(written())) broken.add('defaults');
  const cloud = broken.has('cloud') ? { hostPort: '', apiKeySecretRef: { name: '', key: '' } } : spec.cloud;
  return {
    spec: { ...spec, cloud, connections: Object.fromEntries(connections) },
    broken,
  };
}

function hasMisspeltField(spec: unknown): boolean {
  const needed = ['connections', 'defaults', 'workers', 'cloud'];
  return Object.keys(spec as object).some((key) => !needed.includes(key) && didYouMean(key, needed));
}
