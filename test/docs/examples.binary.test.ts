import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { toYaml } from '../../src/manifests/krm/index.js';
import { violations } from '../report/schema.js';
import { cli } from '../support/cli.js';
import { root } from '../support/paths.js';

const inside = (folder) => readdirSync(join(root, folder)).map((name) => `${folder}/${name}`);
const pages = ['README.md', ...inside('docs'), ...inside('functions').map((folder) => `${folder}/README.md`)]
  .filter((page) => page.endsWith('.md') && existsSync(join(root, page)))
  .map((page) => ({ page, text: readFileSync(join(root, page), 'utf8') }));

const FENCED = /^( *)```(\w*)\n(.*?)^\1```$/gms;
const prose = (text) => text.replace(FENCED, '');
const blocks = pages.flatMap(({ page, text }) =>
  [...text.matchAll(FENCED)].map(({ 1: margin, 2: language, 3: body, index }) => ({
    where: `${page}:${text.slice(0, index).split('\n').length}`,
    language,
    body: body.replace(new RegExp(`^${margin}`, 'gm'), ''),
  })),
);

describe.concurrent('YAML', () => {
  const SYNC = {
    apiVersion: 'temporal-gitops.dev/v1alpha1',
    kind: 'TemporalSync',
    metadata: { name: 'shop', namespace: 'shop' },
    spec: {
      image: 'temporal-gitops:1',
      connections: { default: { hostPort: '127.0.0.1:1' } },
      cloud: { hostPort: '127.0.0.1:1', apiKeySecretRef: { name: 'cloud', key: 'key' } },
    },
  };
  const examples = blocks
    .filter(({ language }) => language === 'yaml')
    .map((block) => {
      const documents = parseAllDocuments(block.body);
      const errors = documents.flatMap((document) => document.errors);
      return { ...block, errors, values: errors.length > 0 ? [] : documents.map((document) => document.toJS()) };
    });
  const isWhole = ({ values }) => values.some((value) => value?.kind === 'TemporalSync' && value.metadata);
  const isNamespace = (value) => /temporal/.test(value?.apiVersion) && value.kind?.endsWith('Namespace');
  const packages = examples.filter(isWhole);
  const namespaces = examples.filter((example) => !isWhole(example) && example.values.some(isNamespace));
  // A piece of a TemporalSync starts at `spec` or at `workers`, and names no other kind.
  const fragments = examples.flatMap((example) => {
    const [{ kind = 'TemporalSync', spec, workers } = {}] = example.values.filter(Boolean);
    const isPiece = !isWhole(example) && kind === 'TemporalSync' && (spec ?? workers);
    return isPiece ? { ...example, spec: spec ?? example.values[0] } : [];
  });

  async function expectToRender(stdin) {
    const { code, stdout, stderr } = await cli(['render', '-', '--offline'], { stdin });
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(stdout).toContain('-temporal-sweep');
  }

  test('every block parses, and each sort of example is found', () => {
    expect(examples.filter(({ errors }) => errors.length > 0).map(({ where }) => where)).toEqual([]);
    for (const sort of [packages, namespaces, fragments]) expect(sort).not.toEqual([]);
  });

  test.each(packages)('the package at $where renders', ({ body }) => expectToRender(body));

  test.each(namespaces)('the namespace at $where renders in a package', ({ body }) =>
    expectToRender(`${toYaml(SYNC)}---\n${body}`),
  );

  test.each(fragments)('the fragment at $where passes the schema', ({ spec }) => {
    expect(violations('temporalsync_v1alpha1.json', { ...SYNC, spec })).toEqual([]);
  });
});

describe.concurrent('command lines', () => {
  const helps = new Map();
  async function helpOf(command) {
    const key = command.join(' ');
    if (!helps.has(key)) helps.set(key, cli([...command, '--help']));
    const { stdout } = await helps.get(key);
    const section = (title) => new RegExp(`^${title}:\\n(.*?)(\\n\\n|(?!.))`, 'ms').exec(stdout)?.[1] ?? '';
    const names = (title, pattern) => [...section(title).matchAll(pattern)].flatMap((match) => match.slice(1));
    return { commands: names('Commands', /^ {2}(\S+)/gm), flags: names('Options', /^ {2}(?:(-\w), )?(--[\w-]+)/gm) };
  }

  /** The words that the binary would not know. */
  async function unknownIn(line) {
    const words = line.split(/\s+/).filter(Boolean);
    const command = [];
    let help = await helpOf(command);
    while (help.commands.length > 0 && /^\w/.test(words[0] ?? '')) {
      if (!help.commands.includes(words[0])) return [words[0]];
      command.push(words.shift());
      help = await helpOf(command);
    }
    // A value may start with a dash too, as in `--name-suffix -pr-12`.
    const flags = words.flatMap((word) => /^(--[\w-]+|-\w$)/.exec(word)?.[0] ?? []);
    return flags.filter((flag) => !help.flags.includes(flag));
  }

  const code = [
    ...blocks.filter(({ language }) => language !== 'text').map(({ body }) => body.replaceAll('\\\n', ' ')),
    ...pages.flatMap(({ text }) => [...prose(text).matchAll(/`([^`]+)`/g)].map(([, span]) => span)),
  ];
  const lines = code.flatMap((text) => [...text.matchAll(/(?<![\w/.-])temporal-gitops +([a-z-][^\n|>#;&']*)/g)]);

  test('a wrong command or flag is noticed', async () => {
    expect(lines.length).toBeGreaterThan(10);
    expect(await unknownIn('fn rendre')).toEqual(['rendre']);
    expect(await unknownIn('plan a/ -o json --offline')).toEqual(['--offline']);
  });

  test.each([...new Set(lines.map(([, line]) => line.trim()))])('temporal-gitops %s', async (line) => {
    expect(await unknownIn(line)).toEqual([]);
  });
});

describe('links', () => {
  /** As GitHub makes them. */
  function anchorsOf(path) {
    const seen = new Map();
    return [...prose(readFileSync(path, 'utf8')).matchAll(/^#+ (.*)/gm)].map(([, title]) => {
      const anchor = title
        .toLowerCase()
        .replace(/\]\(.*?\)|[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-');
      const earlier = seen.get(anchor) ?? 0;
      seen.set(anchor, earlier + 1);
      return earlier === 0 ? anchor : `${anchor}-${earlier}`;
    });
  }

  test.each(pages)('in $page lead somewhere', ({ page, text }) => {
    const targets = [...prose(text).matchAll(/\]\((?!\w+:)([^)\s]+)\)/g)].map(([, target]) => target);
    const broken = targets.filter((target) => {
      const [file, anchor] = target.split('#');
      const path = file === '' ? join(root, page) : join(root, dirname(page), file);
      return !existsSync(path) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
    });
    expect(broken).toEqual([]);
  });
});
