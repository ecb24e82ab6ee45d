import { structuredPatch } from 'diff';
import { createPatch } from 'rfc6902';
import { isMapping, toYaml } from '../../manifests/krm/index.js';
import type { ResourceChange } from './schema.js';

type Operation = ResourceChange['patch'][number];

/** Both libraries take quadratic time. Past these sizes a whole is replaced, which is longer but as true. */
const MOST_EDITS = 2000;
const MOST_PAIRS = 2500;
/** Each hunk is headed by its place in the object, so it needs little context. */
const CONTEXT_LINES = 1;

/** RFC 6902. Undefined stands for an object that is not there. */
export function jsonPatch(before: unknown, after: unknown): Operation[] {
  if (before === undefined) return [{ op: 'add', path: '', value: after }];
  if (after === undefined) return [{ op: 'remove', path: '' }];
  const operations = createPatch(before, after, (from, to, pointer) =>
    Array.isArray(from) && Array.isArray(to) && from.length * to.length > MOST_PAIRS
      ? toYaml(from) === toYaml(to)
        ? []
        : [{ op: 'replace', path: pointer.toString(), value: to }]
      : undefined,
  );
  return operations as Operation[];
}

/** A unified diff of the two as YAML. A hunk is headed by the field of its first change: there is no file to count lines in. */
export function unifiedLines(before: unknown, after: unknown): string[] {
  const [from = '', to = ''] = [before, after].map((value) => (value === undefined ? '' : toYaml(sorted(value))));
  const linesOf = (text: string) => text.split('\n').slice(0, -1);
  const patch =
    from && to && structuredPatch('', '', from, to, '', '', { context: CONTEXT_LINES, maxEditLength: MOST_EDITS });
  if (!patch) return [...linesOf(from).map((line) => `-${line}`), ...linesOf(to).map((line) => `+${line}`)];
  const [oldLines, newLines] = [linesOf(from), linesOf(to)];
  return patch.hunks.flatMap(({ oldStart, newStart, lines }) => {
    const first = lines.findIndex((line) => !line.startsWith(' '));
    const [all, start] = lines[first]?.startsWith('-') ? [oldLines, oldStart] : [newLines, newStart];
    return [`@@ ${parentsOf(all, start - 1 + first) || '.'} @@`, ...lines];
  });
}

function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sorted);
  if (!isMapping(value)) return value;
  const names = Object.keys(value).sort();
  return Object.fromEntries(names.map((name) => [name, sorted(value[name])]));
}

function parentsOf(lines: readonly string[], index: number): string {
  const depthOf = (line = '') => line.search(/[^ -]|$/);
  const keys: string[] = [];
  let depth = depthOf(lines[index]);
  for (let at = index - 1; at >= 0 && depth > 0; at--) {
    const line = lines[at] ?? '';
    if (line === '' || depthOf(line) >= depth) continue;
    depth = depthOf(line);
    keys.unshift(line.slice(depth).replace(/:( .*)?$/, ''));
  }
  return keys.join('.');
}
