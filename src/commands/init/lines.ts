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
