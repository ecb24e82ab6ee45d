import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { REASONS } from '../../src/kinds/reasons.js';
import { root } from '../support/paths.js';
import { blocksOf, filesMatching, headingsOf, prose, read } from './markdown.js';

const pages = filesMatching('*.md');

describe('links', () => {
  /** As GitHub makes them. */
  function anchorsOf(page: string) {
    const seen = new Map();
    return headingsOf(read(page)).map((title) => {
      const anchor = title
        .toLowerCase()
        .replace(/\]\(.*?\)|[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-');
      const earlier = seen.get(anchor) ?? 0;
      seen.set(anchor, earlier + 1);
      return earlier === 0 ? anchor : `${anchor}-${earlier}`;
    });
  }

  function brokenIn(page: string, text = read(page)) {
    const targets = [...prose(text).matchAll(/\]\((?!\w+:)([^)\s]+)\)/g)].map(([, target]) => target);
    return targets.filter((target) => {
      const [file, anchor] = target.split('#');
      const path = file === '' ? page : join(dirname(page), file);
      return !existsSync(join(root, path)) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
    });
  }

  test('a missing file, picture or heading is noticed', () => {
    const text = '[a](safety.md#the-cap) [b](safety.md#a-cap) [c](safe.md) ![d](none.svg) [e](#none)';
    expect(brokenIn('docs/moves.md', text)).toEqual(['safety.md#a-cap', 'safe.md', 'none.svg', '#none']);
  });

  test.each(pages)('in %s lead somewhere', (page) => expect(brokenIn(page)).toEqual([]));
});

test.each([
  ['ts', 'typescript/worker.ts'],
  ['python', 'python/worker.py'],
  ['go', 'go/main.go'],
  ['java', 'java/src/main/java/Main.java'],
])('the walk-through’s %s is a part of %s, which workers.server.test.ts runs', (language, file) => {
  const blocks = blocksOf('docs/walkthrough.md').filter((block) => block.language === language);
  expect(blocks.map(({ body }) => body)).toEqual([expect.stringContaining('TEMPORAL_WORKER_BUILD_ID')]);
  const program = read(`examples/workers/${file}`);
  const margins = new Set(program.match(/^[ \t]*/gm));
  const indented = [...margins].map((margin) => `\n${blocks[0].body.replace(/^(?=.)/gm, margin)}`);
  expect(indented.some((lines) => program.includes(lines))).toBe(true);
});

test('the on-call page’s tables have only real reason codes', () => {
  const codes = [...read('docs/on-call.md').matchAll(/^\| (`[^|]+)\|/gm)].flatMap(([, cell]) =>
    [...cell.matchAll(/`(.*?)`/g)].map(([, code]) => code),
  );
  expect(codes).not.toEqual([]);
  expect(codes.filter((code) => !(code in REASONS))).toEqual([]);
});

// With discovery alone, Argo CD renders without the plugin whenever its sidecar is down, and those syncs fail.
test('every Application that is shipped or documented names the plugin', () => {
  const sources = [
    ...filesMatching('deploy/*.yaml', 'examples/*.yaml').map((where) => ({ where, body: read(where) })),
    ...pages.flatMap(blocksOf).filter(({ language }) => language === 'yaml'),
  ];
  const plugins = sources
    .filter(({ body }) => /^kind: Application(Set)?$/m.test(body))
    .flatMap(({ where, body }) => parseAllDocuments(body).map((document) => ({ where, ...document.toJS() })))
    .filter(({ kind }) => kind?.startsWith('Application'))
    .map(({ where, spec }) => ({ where, name: (spec.template?.spec ?? spec).source.plugin?.name }));
  const { name } = parse(read('deploy/plugin.yaml')).metadata;
  expect(plugins.length).toBeGreaterThanOrEqual(3);
  expect(plugins.filter((plugin) => plugin.name !== name)).toEqual([]);
});
