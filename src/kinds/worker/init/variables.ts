import { append } from '../../../core/groups.js';
import type { KeyRef } from '../../../core/intent.js';
import { isMapping, type Mapping, type Resource, valueAt } from '../../../manifests/krm/index.js';
import { type Container, listAt } from './workloads.js';

/** What the package says about one variable. The values of Secrets are never read, so none can be written out. */
export interface Variable {
  readonly text?: string | undefined;
  readonly secret?: KeyRef | undefined;
  /** What to call it, if it is a setting in a file. */
  readonly label?: string | undefined;
  /** Where the value is kept, if that is not in the container's own fields. */
  readonly keptIn?: string | undefined;
}

export interface Environment {
  readonly variables: ReadonlyMap<string, Variable>;
  /** The ConfigMaps and Secrets of `envFrom` whose keys the package does not show. */
  readonly unseen: readonly string[];
}

/** Gives a container's variables as Kubernetes would, with its `--temporal-…` flags among them. */
export function environmentReader(resources: readonly Resource[]): (container: Container) => Environment {
  const stores = new Map<string, { resource: Resource; entries: Mapping }[]>();
  for (const resource of resources) {
    const store = storeOf(resource);
    if (store) append(stores, store.id, { resource, entries: store.entries });
  }

  return (container) => {
    const { namespace } = container.resource;
    const entriesOf = (id: string) =>
      stores.get(id)?.find(({ resource }) => !namespace || (resource.namespace ?? namespace) === namespace)?.entries;
    const fromSecret = (name: string, key: string) => ({
      secret: { name, key },
      keptIn: `key ${key} of Secret ${name}`,
    });
    const fromConfigMap = (name: string, key: string): Variable => {
      const value = valueAt(entriesOf(`ConfigMap ${name}`), [key]);
      return { text: value === undefined ? undefined : String(value), keptIn: `key ${key} of ConfigMap ${name}` };
    };
    const variables = new Map<string, Variable>();
    const unseen: string[] = [];

    for (const { prefix = '', secretRef, configMapRef } of listAt(container.fields, 'envFrom')) {
      const name = String(valueAt(secretRef ?? configMapRef, ['name']));
      const [id, read] = secretRef ? [`Secret ${name}`, fromSecret] : [`ConfigMap ${name}`, fromConfigMap];
      const entries = entriesOf(id);
      if (!entries) unseen.push(id);
      for (const key of Object.keys(entries ?? {})) variables.set(`${prefix ?? ''}${key}`, read(name, key));
    }
    for (const { name, value, valueFrom } of listAt(container.fields, 'env')) {
      const at = (...path: string[]) => String(valueAt(valueFrom, path));
      let variable: Variable;
      if (!isMapping(valueFrom)) variable = expand(String(value ?? ''), variables);
      else if (valueFrom.secretKeyRef) variable = fromSecret(at('secretKeyRef', 'name'), at('secretKeyRef', 'key'));
      else if (valueFrom.configMapKeyRef)
        variable = fromConfigMap(at('configMapKeyRef', 'name'), at('configMapKeyRef', 'key'));
      else variable = podField(container, at('fieldRef', 'fieldPath'));
      variables.set(String(name), variable);
    }
    const words = [container.fields.command ?? [], container.fields.args ?? []].flat().map(String);
    for (const [index, word] of words.entries()) {
      const [, flag, value] = /^--?(temporal[-._][-.\w]+)(?:=(.*))?$/i.exec(word) ?? [];
      const next = words[index + 1] ?? '-';
      if (flag) variables.set(`--${flag}`, expand(value ?? (next.startsWith('-') ? 'true' : next), variables));
    }
    return { variables, unseen };
  };
}

/** The ConfigMap or Secret that a resource is or makes. Only the keys of a Secret are used. */
function storeOf(resource: Resource): { id: string; entries: Mapping } | undefined {
  const at = (...path: string[]) => {
    const found = valueAt(resource.value, path);
    return isMapping(found) ? found : undefined;
  };
  const secret = (name: unknown, entries: Mapping | undefined) =>
    entries && { id: `Secret ${name ?? resource.name}`, entries };
  switch (resource.kind) {
    case 'ConfigMap':
      return { id: `ConfigMap ${resource.name}`, entries: at('data') ?? {} };
    case 'Secret':
      return secret(resource.name, { ...at('data'), ...at('stringData') });
    case 'SealedSecret':
      return secret(at('spec', 'template', 'metadata')?.name, at('spec', 'encryptedData'));
    case 'ExternalSecret': {
      const listed = Object.fromEntries(listAt(resource.value, 'spec', 'data').map(({ secretKey }) => [secretKey, '']));
      const keys = at('spec', 'target', 'template', 'data') ?? (at('spec')?.dataFrom ? undefined : listed);
      return secret(at('spec', 'target')?.name, keys);
    }
    default:
      return undefined;
  }
}

/** Fills in each `$(NAME)`. If one of them is not known, then the whole value is not. */
function expand(written: string, earlier: ReadonlyMap<string, Variable>): Variable {
  let keptIn: string | undefined;
  const text = written.replace(/\$\$|\$\(([^)]+)\)/g, (_, name: string | undefined) => {
    if (name === undefined) return '$';
    const variable = earlier.get(name);
    if (variable?.text === undefined) keptIn ??= variable?.keptIn ?? 'a variable that the package does not set';
    return variable?.text ?? '';
  });
  return keptIn === undefined ? { text } : { keptIn };
}

function podField({ resource, template }: Container, fieldPath: string): Variable {
  const [, map = '', key = ''] = /^metadata\.(labels|annotations)\['(.+)'\]$/.exec(fieldPath) ?? [];
  const value = fieldPath === 'metadata.namespace' ? resource.namespace : valueAt(template, ['metadata', map, key]);
  return typeof value === 'string' ? { text: value } : { keptIn: 'a field of its pod' };
}
