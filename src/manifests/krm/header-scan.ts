import type { Header } from './resource.js';
import { resolvePlain } from './scalar.js';

/** An alias, or a character that a regular expression takes for a line end and YAML does not. */
const MISLEADING = /[:\-[,]\s+\*|[\u2028\u2029]/;
const CONTENT = /^ *[^ #\n]/m;
const KEY = /[A-Za-z][\w./-]*/.source;
const SIMPLE_VALUE = /'([^'\n]*)'|"([^"\\\n]*)"|(\w[\w./-]*)/.source;

/** For one indentation: each line that starts something there, and any line that stands left of it. */
function level(indent: number) {
  const field = `(${KEY}):(?: +(?:${SIMPLE_VALUE}))?(?: +#.*| +(.+))?$`;
  return {
    starts: new RegExp(`^ {${indent}}(?![ #]|- |$)(?:${field})?`, 'gm'),
    stray: new RegExp(`^(?! {${indent}}) *[^ #\\n]`, 'm'),
  };
}

const [TOP, METADATA, ANNOTATIONS] = [level(0), level(2), level(4)];

interface Field {
  readonly line: RegExpExecArray;
  below: string;
}

/**
 * The header of a document that kpt or kustomize has already parsed and laid out, read from its lines.
 * Undefined at anything but the plainest layout; the caller then parses it properly.
 */
export function scanHeader(text: string): Header | undefined {
  const top = MISLEADING.test(text) ? undefined : fieldsOf(text, TOP);
  const metadata = nested(top?.get('metadata'), METADATA);
  if (!top || !metadata) return undefined;
  const annotations = metadata.has('annotations') ? nested(metadata.get('annotations'), ANNOTATIONS) : [];
  const [apiVersion, kind, name] = [top.get('apiVersion'), top.get('kind'), metadata.get('name')].map(stringOf);
  const namespace = stringOf(metadata.get('namespace'));
  if (!annotations || !apiVersion || !kind || !name || (metadata.has('namespace') && !namespace)) return undefined;
  const values: Record<string, string> = {};
  for (const [key, field] of annotations) {
    const value = stringOf(field);
    if (value === undefined || resolvePlain(key) !== key) return undefined;
    values[key] = value;
  }
  return { apiVersion, kind, name, namespace, annotations: values };
}

function fieldsOf(text: string, { starts }: typeof TOP): Map<string, Field> | undefined {
  const fields = new Map<string, Field>();
  let last: Field | undefined;
  let end = 0;
  starts.lastIndex = 0;
  for (let line = starts.exec(text); line; line = starts.exec(text)) {
    const key = line[1];
    const between = text.slice(end, line.index);
    if (key === undefined || fields.has(key) || (!last && CONTENT.test(between))) return undefined;
    if (last) last.below = between;
    last = { line, below: '' };
    fields.set(key, last);
    end = starts.lastIndex;
  }
  if (last) last.below = text.slice(end);
  return last && fields;
}

function nested(field: Field | undefined, inner: typeof TOP): Map<string, Field> | undefined {
  if (!field || field.line.slice(2).some((value) => value !== undefined) || inner.stray.test(field.below))
    return undefined;
  return fieldsOf(field.below, inner);
}

function stringOf(field: Field | undefined): string | undefined {
  if (!field || field.line[5] !== undefined || (field.below !== '\n' && CONTENT.test(field.below))) return undefined;
  const { 2: single, 3: double, 4: plain } = field.line;
  return single ?? double ?? (plain !== undefined && resolvePlain(plain) === plain ? plain : undefined);
}
