import { isMap } from 'yaml';
import { InputError } from '../../core/problem.js';
import { decode } from './decode.js';
import { checkNotEmpty, originOf, resourcesIn } from './document.js';
import { checkCount, checkSize, limitPassedBy, Totals } from './limits.js';
import { type CutItem, cutList } from './list-cut.js';
import { locate, parseTree, type Tree } from './parse.js';
import { valueAt } from './path.js';
import { detach, toYaml } from './print.js';
import { headerOf, type Resource, resourceOf } from './resource.js';
import type { Result } from './result.js';

/** What a KRM function reads and writes. */
export interface ResourceList {
  readonly items: readonly Resource[];
  readonly functionConfig?: Resource | undefined;
  /** Earlier functions' results come first. */
  readonly results: readonly Result[];
}

const RUN_IT = 'Run this command as a function of kpt or kustomize, or use `render PATH`.';

/** Items exactly as they came, dash and indentation included. */
const received = new WeakMap<Resource, string>();

export function readResourceList(input: Uint8Array | string): ResourceList {
  const text = decode(input, 'stdin');
  if (text.trim() === '') throw new InputError({ file: 'stdin', message: 'is empty.', mend: RUN_IT });
  const list = readByItems(text) ?? readWhole(text);
  if (list.items.length === 0)
    throw new InputError({ file: 'stdin', message: 'holds no items.', mend: 'Check the path.' });
  return list;
}

/** The list may be as large as the whole input, so the size limit is on its items. */
function readByItems(text: string): ResourceList | undefined {
  const cut = cutList(text);
  if (!cut) return undefined;
  checkCount(cut.items.length, 'stdin');
  checkSize(cut.envelope, { file: 'stdin' });
  const totals = new Totals();
  try {
    return { ...readEnvelope(parseTree(cut.envelope, {})), items: cut.items.flatMap((item) => readItem(item, totals)) };
  } catch (error) {
    // Perhaps an alias into another item. If it is a real fault, the whole parse finds it again.
    if (error instanceof InputError && !limitPassedBy(text)) return undefined;
    throw error;
  }
}

function readItem({ text, written }: CutItem, totals: Totals): Resource[] {
  checkSize(text, { file: 'stdin' });
  const resources = resourcesIn(text, parseTree(text, {}), {}, totals);
  if (written && resources.length === 1 && resources[0]) received.set(resources[0], written);
  return resources;
}

function readWhole(text: string): ResourceList {
  checkSize(text, { file: 'stdin' });
  const tree = parseTree(text, { file: 'stdin', line: 1 });
  return { ...readEnvelope(tree), items: resourcesIn(text, tree, {}, new Totals()) };
}

function readEnvelope(tree: Tree): Omit<ResourceList, 'items'> {
  const items = valueAt(tree.value, ['items']);
  if (
    headerOf(tree.value).kind !== 'ResourceList' ||
    !Array.isArray(items) ||
    tree.duplicates.some(({ length }) => length === 1)
  ) {
    throw new InputError({ file: 'stdin', message: 'is not a ResourceList with items.', mend: RUN_IT });
  }
  const results = valueAt(tree.value, ['results']);
  const config = locate(tree, ['functionConfig'])[0]?.node;
  const value = valueAt(tree.value, ['functionConfig']);
  return {
    functionConfig:
      isMap(config) && config.items.length > 0
        ? resourceOf(value, detach(tree, config), originOf(headerOf(value), {}))
        : undefined,
    results: Array.isArray(results) ? results : [],
  };
}

export function writeResourceList({ items, functionConfig, results }: ResourceList): string {
  checkNotEmpty(items);
  return [
    'apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n',
    ...items.map((item) => received.get(item) ?? `-${indent(item.text.replace(/^\n+/, '')).slice(1)}`),
    functionConfig ? `functionConfig:\n${indent(functionConfig.text)}` : '',
    results.length > 0 ? toYaml({ results }) : '',
  ].join('');
}

function indent(text: string): string {
  return text.replace(/(^|\n)(?=[^\n])/g, '$1  ');
}
