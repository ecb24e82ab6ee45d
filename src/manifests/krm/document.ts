import { isMap, isSeq, type ParsedNode, type YAMLMap } from 'yaml';
import { GROUP } from '../../core/labels.js';
import { InputError, type Problem } from '../../core/problem.js';
import { groupOf, LOCAL_CONFIG } from './kinds.js';
import { checkCount, type Totals } from './limits.js';
import { countLines, locate, type Place, type Tree } from './parse.js';
import { isMapping, type Path, valueAt } from './path.js';
import { detach } from './print.js';
import { type Header, headerOf, type Origin, problemAt, type Resource, resourceOf } from './resource.js';

/** Empty output would make kpt or Argo CD delete everything. */
export function checkNotEmpty(resources: readonly Resource[]): void {
  if (resources.length === 0)
    throw new InputError({ message: 'There are no resources to write.', mend: 'Check the path.' });
}

/** Where a resource says it came from, if kpt has marked it. */
export function originOf({ annotations }: Header, fallback: Origin): Origin {
  const marked = (name: string) =>
    annotations[`internal.config.kubernetes.io/${name}`] ?? annotations[`config.kubernetes.io/${name}`];
  const file = marked('path');
  return file === undefined || (fallback.file ?? 'stdin') !== 'stdin'
    ? fallback
    : { file, index: Number(marked('index')) || 0 };
}

/** Whether a value is meant as a resource, however broken. Anything that might be must never be skipped. */
export function isManifestLike(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(isManifestLike);
  if (!isMapping(value)) return false;
  const keys = Object.keys(value).map((key) => key.toLowerCase());
  const { apiVersion, kind } = headerOf(value);
  const signs = ['apiversion', 'kind', 'metadata', 'spec', 'items'].filter((key) => keys.includes(key));
  const typed = keys.includes('apiversion') || keys.includes('kind');
  return (
    (typed && signs.length > 1) || signs.join() === 'metadata,spec' || isOurs(apiVersion) || /^Temporal/.test(kind)
  );
}

function isOurs(apiVersion: string): boolean {
  return /^(temporal-gitops\.dev|(cloud\.)?temporal\.io)(\/|$)/.test(apiVersion);
}

/** A custom resource may be called `AllowList` and have `items`, but then it has a name too. */
export function isList(value: unknown): value is { readonly items: readonly unknown[] | null } {
  const { kind, name } = headerOf(value);
  const items = valueAt(value, ['items']);
  return (kind === 'List' || (kind.endsWith('List') && name === '')) && (Array.isArray(items) || items === null);
}

/** The resources in one parsed document: itself, or the items of a List. */
export function resourcesIn(text: string, tree: Tree, place: Place, totals: Totals): Resource[] {
  let [offset, line] = [0, place.line];
  function placeOf(node: ParsedNode): Place {
    if (line !== undefined && node.range[0] > offset) {
      line += countLines(text, offset, node.range[0]);
      offset = node.range[0];
    }
    return { file: place.file, line };
  }

  /** A List item's own lines, so that problems can point into them. With aliases they may not stand alone. */
  function ownText({ range: [from, to], flow }: YAMLMap.Parsed): string | undefined {
    if (tree.aliases.size > 0) return undefined;
    return ' '.repeat(flow ? 0 : from - text.lastIndexOf('\n', from) - 1) + text.slice(from, to);
  }

  function at(path: Path, node: ParsedNode | null | undefined): Resource[] {
    const value = valueAt(tree.value, path);
    const header = headerOf(value);
    const duplicates = tree.duplicates
      .filter((duplicate) => path.every((step, index) => duplicate[index] === step))
      .map((duplicate) => duplicate.slice(path.length));
    if (isList(value) && !duplicates.some(({ length }) => length === 1)) {
      const items = value.items ?? [];
      checkCount(items.length, place.file);
      const paths = items.map((_, index) => [...path, 'items', index]);
      return paths.flatMap((item) => at(item, locate(tree, item).at(-1)?.node));
    }
    if (!isMap(node)) {
      const mend = isSeq(node) ? 'Put --- between resources, or wrap them in a List.' : 'Remove it.';
      throw new InputError({
        ...(node ? placeOf(node) : place),
        message: 'holds something that is not a resource.',
        mend,
      });
    }
    const whole = path.length === 0;
    const origin = originOf(header, whole ? place : placeOf(node));
    // kubectl takes a stream that starts with a bracket for JSON, so such documents are laid out afresh.
    const written = whole && !node.flow ? text : detach(tree, node);
    const resource = resourceOf(value, written, origin, whole ? text : ownText(node));
    const problems = problemsOf(resource, duplicates);
    if (problems.length > 0) throw new InputError(...problems);
    return [resource];
  }
  const resources = at([], tree.root);
  for (const resource of resources) totals.add(resource, tree.values / resources.length, place.file);
  return resources;
}

function problemsOf(resource: Resource, duplicates: readonly Path[]): Problem[] {
  const { value } = resource;
  const problems: Problem[] = [];
  const report = (path: Path, message: string, mend: string) => {
    const problem = problemAt(resource, path, message, mend);
    problems.push(resource.kind && resource.name ? problem : { ...problem, object: undefined });
  };
  const needsName =
    isOurs(resource.apiVersion) ||
    (valueAt(value, ['metadata', 'generateName']) === undefined && !isToolConfig(resource));
  const fields: [Path, boolean][] = [
    [['apiVersion'], true],
    [['kind'], true],
    [['metadata', 'name'], needsName],
    [['metadata', 'namespace'], false],
  ];
  for (const [path, required] of fields) {
    const found = valueAt(value, path) ?? '';
    if (typeof found !== 'string') report(path, 'is not a string.', 'Put it in quotes.');
    else if (required && found === '') report(path, 'is missing.', 'Add it.');
  }
  if (!isMapping(valueAt(value, ['metadata', 'annotations']) ?? {})) {
    report(['metadata', 'annotations'], 'is not a mapping.', 'Write it as key: value lines.');
  }
  // Charts often repeat a label, which kubectl allows. At the top, or in our kinds, a repeat hides something.
  for (const path of duplicates) {
    if (problems.length >= 100) break;
    if (path.length === 1) report(path, 'is given twice.', 'Put --- between resources.');
    else if (groupOf(resource) === GROUP) report(path, 'is given twice.', 'Keep one.');
  }
  return problems;
}

function isToolConfig(resource: Resource): boolean {
  return groupOf(resource) === 'kustomize.config.k8s.io' || LOCAL_CONFIG in resource.annotations;
}
