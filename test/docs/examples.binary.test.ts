import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { toYaml } from '../../src/manifests/krm/index.js';
import { violations } from '../report/schema.js';
import { cli } from '../support/cli.js';
import { blocksOf, filesMatching, prose, read } from './markdown.js';

const pages = filesMatching('README.md', 'docs/*.md', 'functions/*.md');
const blocks = pages.flatMap(blocksOf);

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
  // A block that starts with a file's name needs the files beside it, and guides.server.test.ts renders those together.
  const isWhole = ({ body, values }) =>
    !/^# \S+\.yaml\n/.test(body) && values.some((value) => value?.kind === 'TemporalSync' && value.metadata);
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
    ...pages.flatMap((page) => [...prose(read(page)).matchAll(/`([^`]+)`/g)].map(([, span]) => span)),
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
