import { readFileSync, writeFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { isMap, isSeq, parseDocument } from 'yaml';
import { kustomizationIn } from './rendering.js';

/** Lists a file in the kustomization of `directory`, or says that the user must. */
export function includeIn(directory: string, file: string): { done?: string; todo?: string } {
  const path = kustomizationIn(directory);
  const todo = { todo: `${path}: add ${file} to resources.` };
  try {
    const bytes = readFileSync(path);
    // Anything but UTF-8 would not be written back as it was.
    const edited = Buffer.from(bytes.toString()).equals(bytes) ? withResource(bytes.toString(), file) : undefined;
    if (edited === undefined) return todo;
    writeFileSync(path, edited);
    return { done: `Added it to the resources of ${path}.` };
  } catch {
    return todo;
  }
}

/** The kustomization with one more line, naming the file under `resources`. Undefined if one line cannot do it. */
export function withResource(text: string, file: string): string | undefined {
  const document = parseDocument(text);
  if (document.errors.length > 0 || !isMap(document.contents)) return undefined;
  const before = document.toJS();
  if (before.resources?.includes?.(file)) return text;
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const whole = text.endsWith('\n') ? text : text + newline;
  const list = document.get('resources', true);

  let edited = `${whole}resources:${newline}- ${file}${newline}`;
  if (isSeq(list) && list.range) {
    // Before the first entry, whose line gives the indentation and has no trailing comment to step over.
    const [start] = list.range;
    const margin = whole.slice(whole.lastIndexOf('\n', start) + 1, start);
    edited = list.flow
      ? `${whole.slice(0, start + 1)}${file}${list.items.length > 0 ? ', ' : ''}${whole.slice(start + 1)}`
      : `${whole.slice(0, start)}- ${file}${newline}${margin}${whole.slice(start)}`;
  }
  const after = parseDocument(edited);
  const wanted = { ...before, resources: [file, ...(isSeq(list) ? before.resources : [])] };
  return after.errors.length === 0 && isDeepStrictEqual(after.toJS(), wanted) ? edited : undefined;
}
