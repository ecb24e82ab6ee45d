import { InputError } from '../../../core/problem.js';
import { isKind, isMapping, type Resource, readValues, valueAt } from '../../../manifests/krm/index.js';
import type { Variable } from './variables.js';
import { type Container, listAt } from './workloads.js';

type Entry = [key: string, text: string];

/**
 * The settings in the files that a container mounts from the package's ConfigMaps, each under a name such as
 * `temporal.host_port`, by which it reads as a variable.
 */
export function fileSettings(resources: readonly Resource[], container: Container): Map<string, Variable> {
  const { namespace } = container.resource;
  const settings = new Map<string, Variable>();
  for (const { name: volumeName, subPath } of listAt(container.fields, 'volumeMounts')) {
    const volume = listAt(container.template, 'spec', 'volumes').find(({ name }) => name === volumeName);
    for (const source of [volume, ...listAt(volume, 'projected', 'sources')].flatMap((one) =>
      listAt(one, 'configMap'),
    )) {
      const configMap = resources.find(
        (one) =>
          isKind(one, '', 'ConfigMap') &&
          one.name === source.name &&
          (!namespace || (one.namespace ?? namespace) === namespace),
      );
      const data = configMap?.value.data;
      const all = Object.keys(isMapping(data) ? data : {}).map((key) => ({ key, path: key }));
      for (const { key, path } of source.items ? listAt(source, 'items') : all) {
        if (subPath && !`${path}/`.startsWith(`${subPath}/`)) continue;
        for (const [name, text] of entriesOf(String(key), String(valueAt(data, [String(key)]) ?? ''))) {
          const variable = asVariable(String(key), name);
          if (!settings.has(variable))
            settings.set(variable, { text, label: `${name} in ${key} of ConfigMap ${source.name}` });
        }
      }
    }
  }
  return settings;
}

function asVariable(file: string, key: string): string {
  const isTemporalsOwn = /^temporal\b/i.test(file) && !/temporal/i.test(key);
  return (isTemporalsOwn ? `temporal.${key}` : key)
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/(?<=temporal\.)(client|connection|profile\.default)\./, '');
}

function entriesOf(file: string, text: string): Entry[] {
  if (!/temporal/i.test(file + text)) return [];
  if (!/\.(ya?ml|json)$/i.test(file)) return assignments(text);
  try {
    return readValues(text, file).flatMap((document) => flattened(document, []));
  } catch (error) {
    // It may be a template that the container fills in.
    if (error instanceof InputError) return [];
    throw error;
  }
}

function flattened(value: unknown, path: readonly string[]): Entry[] {
  if (isMapping(value)) return Object.entries(value).flatMap(([key, inner]) => flattened(inner, [...path, key]));
  return typeof value === 'object' ? [] : [[path.join('.'), String(value)]];
}

/** The lines that TOML, INI, properties and `.env` files have in common. What is found is only a guess. */
function assignments(text: string): Entry[] {
  let section = '';
  return text.split('\n').flatMap((untrimmed): Entry[] => {
    const line = untrimmed.trim();
    if (line.startsWith('[')) section = `${/[\w.-]+/.exec(line)?.[0]}.`;
    const [, key, , value] = /^(?:export +)?([\w.-]+)\s*[=:]\s*(["']?)([^\s"']*)\2(?:\s+[#;].*)?$/.exec(line) ?? [];
    return key && value ? [[section + key, value]] : [];
  });
}
