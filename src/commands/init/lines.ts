import { toYaml } from '../../manifests/krm/index.js';

/** Starts the comment on each value that could not be found, and on each that is a guess. */
export const FILL_IN = '# FILL IN: ';

export const block = (key: string, lines: readonly string[]) =>
  lines.length > 0 ? [`${key}:`, ...lines.map((line) => `  ${line}`)] : [];

/** Helm would run `{{` and drop `<no value>`, so text that holds either is written with YAML's escapes. */
export function scalar(text: string): string {
  if (!/\{\{|<no value>|\n/.test(text)) return toYaml(text).trimEnd();
  return toYaml(text, { flow: true }).trimEnd().replaceAll('{', '\\u007b').replaceAll('<', '\\u003c');
}

/** A hint may quote a name from the package, which must neither end the comment nor be run by Helm. */
export function fillIn(hint: string): string {
  return FILL_IN + hint.replace(/[\p{C}\p{Zl}\p{Zp}{]/gu, '?');
}

/** A field whose value is empty, so that nothing runs until it is filled in. */
export function blank(field: string, ...hints: readonly (string | undefined)[]): string {
  return `${field}: "" ${fillIn(hints.filter(Boolean).join('. '))}`;
}

/** A field with a value, which is marked as a guess if there is a `doubt` about it. */
export function filled(field: string, value: string, doubt?: string): string {
  return `${field}: ${scalar(value)}${doubt ? ` ${fillIn(doubt)}` : ''}`;
}

/** A mapping in block style, whose text is safe in a chart. Undefined fields are left out. */
export function fieldLines(mapping: object): string[] {
  return Object.entries(mapping).flatMap(([key, value]) => {
    if (value === undefined) return [];
    const nested = nestedLines(value);
    return nested.length > 0 ? block(scalar(key), nested) : `${scalar(key)}: ${inline(value)}`;
  });
}

function nestedLines(value: unknown): string[] {
  if (!Array.isArray(value)) return typeof value === 'object' && value !== null ? fieldLines(value) : [];
  return value.flatMap((item) => {
    const [first = inline(item), ...rest] = nestedLines(item);
    return [`- ${first}`, ...rest.map((line) => `  ${line}`)];
  });
}

function inline(value: unknown): string {
  return typeof value === 'string' ? scalar(value) : toYaml(value, { flow: true }).trimEnd();
}
