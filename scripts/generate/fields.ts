import type * as z from 'zod';
import { tableHead, tableRow } from '../../src/report/gfm.js';

type Schema = z.core.JSONSchema.JSONSchema;

/** A table of every field below the schema. A field in `links` has a table of its own, under that heading. */
export function fieldTable(schema: Schema, links: Readonly<Record<string, string>> = {}, defaults = true): string {
  function rows(parent: Schema, prefix: string): string[] {
    return Object.entries(parent.properties ?? {}).flatMap(([name, field]) => {
      const { description = '', default: value } = field as Schema;
      const inner = withoutNull(field as Schema);
      const path = prefix + name;
      const link = links[path] && `[${links[path]}](#${links[path].toLowerCase()})`;
      const [meaning = '', stated] = description.split(/ Default: (.*)\.$/);
      const given = value === undefined || JSON.stringify(value) === '{}' ? stated : `\`${literal(value)}\``;
      const isRequired = parent.required?.includes(name);
      const fallback = defaults ? (isRequired ? 'required' : given) : isRequired ? 'yes' : '';
      const row = tableRow(
        [`\`${path}\``, typeOf(inner, link), fallback ?? '', meaning].map((cell) => cell.replaceAll('|', '\\|')),
      );
      const [suffix, element] = elementOf(inner);
      return [row, ...(link ? [] : rows(element, `${path}${suffix}.`))];
    });
  }
  return [tableHead(['Field', 'Type', defaults ? 'Default' : 'Always there', 'Meaning']), ...rows(schema, '')].join(
    '\n',
  );
}

function literal(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function withoutNull(schema: Schema): Schema {
  const [only, ...others] = schema.anyOf?.filter(({ type }) => type !== 'null') ?? [];
  return only && others.length === 0 ? withoutNull(only) : schema;
}

/** What a list or a map holds, and how a path goes into it. */
function elementOf(schema: Schema): [suffix: string, element: Schema] {
  if (schema.type === 'array') return ['[]', withoutNull(schema.items as Schema)];
  const isMap = !schema.properties && typeof schema.additionalProperties === 'object';
  return isMap ? ['.*', withoutNull(schema.additionalProperties as Schema)] : ['', schema];
}

function typeOf(schema: Schema, link?: string): string {
  const [suffix, element] = elementOf(schema);
  if (suffix) return `${suffix === '[]' ? 'list' : 'map'} of ${typeOf(element, link)}`;
  if (link) return link;
  if (schema.not) return 'not allowed';
  // A duration is the only text that may also be a bare 0.
  if (schema.anyOf?.some((choice) => choice.const === 0)) return 'duration';
  const choices = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  return (
    choices?.map((choice) => `\`${choice}\``).join(', ') ??
    (schema.anyOf ?? [schema])
      .flatMap(({ type }) => type ?? 'any')
      .filter((type) => type !== 'null')
      .join(' or ')
  );
}
