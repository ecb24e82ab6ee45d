import { expect, test } from 'vitest';
import { largestResourceList, packageOf, resourceListOf } from '../../../bench/packages.js';
import { run } from '../../support/cli.js';
import { binary } from '../../support/paths.js';

const list = resourceListOf(packageOf(1));
const item = (data) => `- apiVersion: v1\n  kind: ConfigMap\n  metadata:\n    name: a\n  data: ${data}\n`;
const stream = (data) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: ${data}\n`;
const json = (items) => `{"kind": "ResourceList", "items": [${items}{}]}`;
const FUNCTION = ['fn', 'render', '--offline'];
const RENDER = ['render', '--offline', '-'];

// This takes the place of the suite's own options, so V8 runs as it does for a user.
const env = { NODE_OPTIONS: '--max-old-space-size=512' };
const underSmallHeap = (args, stdin) => run(process.execPath, [binary, ...args], { stdin, env });

test('input near the limits renders under a 512 MB heap', async () => {
  const { code, stderr } = await underSmallHeap(FUNCTION, largestResourceList());
  expect(code, stderr).toBe(0);
});

test.each([
  ['a 3 MB flow list', RENDER, () => stream(`[${'1,'.repeat(1_500_000)}]`), 'over 500000 YAML tokens'],
  [
    'a 3 MB flow list in an item',
    FUNCTION,
    () => list + item(`[${'1,'.repeat(1_500_000)}]`),
    'over 500000 YAML tokens',
  ],
  ['a 53 MB JSON ResourceList', FUNCTION, () => json(`{"a": "${'a'.repeat(1e6)}"},`.repeat(53)), 'over 32 MiB'],
  ['a million items', FUNCTION, () => json('{},'.repeat(1e6)), 'over 50000 resources'],
  ['400,000 documents', RENDER, () => 'a\n---\n'.repeat(4e5), 'over 50000 resources'],
  [
    'millions of lines in an item',
    FUNCTION,
    () => `items:\n - a: |\n${'   \n'.repeat(8e6)}kind: ResourceList\n`,
    'over 1000000 lines',
  ],
])('%s is refused under a 512 MB heap', async (_, args, input, message) => {
  expect(await underSmallHeap(args, input())).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
});
