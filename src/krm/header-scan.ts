import type { Header } from './resource.js';
import { resolvePlain } from './scalar.js';

const FIELD = /^([A-Za-z][\w./-]*):(?: +(.*))?$/;
const SIMPLE_VALUE = /^(?:'([^']*)'|"([^"\\]*)"|(\w[\w./-]*))(?: +#.*)?$/;

interface Field {
  readonly rest: string;
  readonly below: string[];
}

/**
 * The header of a document that kpt or kustomize has already parsed and laid out, read from its lines.
 * Undefined at anything but the plainest layout; the caller then parses it properly.
 */
export function scanHeader(text: string): Header | undefined {
  if (/[:\-[,]\s+\*/.test(text)) return undefined;
  const top = fieldsOf(text.split('\n'));
  const metadata = nested(top?.get('metadata'));
  const annotations = metadata?.has('annotations') ? nested(metadata.get('annotations')) : new Map<string, Field>();
  if (!top || !metadata || !annotations) return undefined;
  const [apiVersion, kind, name] = [top.get('apiVersion'), top.get('kind'), metadata.get('name')].map(stringOf);
  const namespace = stringOf(metadata.get('namespace'));
  if (!apiVersion || !kind || !name || (metadata.has('namespace') && !namespace)) return undefined;
  const values: Record<string, string> = {};
  for (const [key, field] of annotations) {
    const value = stringOf(field);
    if (value === undefined || resolvePlain(key) !== key) return undefined;
    values[key] = value;
  }
  return { apiVersion, kind, name, namespace, annotations: values };
}

function fieldsOf(lines: readonly string[]): Map<string, Field> | undefined {
  const fields = new Map<string, Field>();
  let below: string[] | undefined;
  for (const line of lines) {
    if (line === '' || line.startsWith('#')) continue;
    if (below && (line.startsWith(' ') || line.startsWith('- '))) {
      below.push(line);
      continue;
    }
    const [, key, rest = ''] = FIELD.exec(line) ?? [];
    if (key === undefined || fields.has(key)) return undefined;
    below = [];
    fields.set(key, { rest, below });
  }
  return fields;
}

function nested(field: Field | undefined): Map<string, Field> | undefined {
  if (!field || !/^(#.*)?$/.test(field.rest) || !field.below.every((line) => line.startsWith('  '))) return undefined;
  return fieldsOf(field.below.map((line) => line.slice(2)));
}

function stringOf(field: Field | undefined): string | undefined {
  if (!field || field.below.length > 0) return undefined;
  const [, single, double, plain] = SIMPLE_VALUE.exec(field.rest) ?? [];
  return single ?? double ?? (plain !== undefined && resolvePlain(plain) === plain ? plain : undefined);
}
