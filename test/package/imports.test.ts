import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempDir } from '../support/cli.js';
import { root } from '../support/paths.js';

const importing = (path: string) => `import { it } from '${path}';\n`;

function check(files: Record<string, string>) {
  const cwd = tempDir({ 'functions/run.ts': '', ...files });
  return spawnSync(process.execPath, [join(root, 'scripts/check-imports.mjs')], { cwd, encoding: 'utf8' });
}

test.each([
  ['a folder that is not listed', { 'src/extras/a.ts': '' }, 'not in the allow-list'],
  ['the engine naming a kind', { 'src/engine/a.ts': importing('../kinds/worker/index.js') }, 'may not import'],
  ['a plan that is not pure', { 'src/kinds/toy/plan/a.ts': importing('node:fs') }, 'may not import node:fs'],
  ['one kind using another', { 'src/kinds/toy/plan/a.ts': importing('../../worker/types.js') }, 'may not import'],
  ['a feature that is not pure', { 'src/kinds/toy/paint/a.ts': importing('@temporalio/proto') }, 'may not import'],
  ['a feature using its backend', { 'src/kinds/toy/paint/a.ts': importing('./backend.js') }, 'may not import'],
  ['the core naming a kind', { 'src/core/a.ts': importing('../kinds/index.js') }, 'may not import'],
  [
    'a circle of types',
    { 'src/core/a.ts': "import type { B } from './b.js';", 'src/core/b.ts': importing('./a.js') },
    'import each other',
  ],
  ['the plugin using the command line', { 'src/commands/argocd/a.ts': importing('../cli/main.js') }, 'may not import'],
  ['a circle', { 'src/core/a.ts': importing('./b.js'), 'src/core/b.ts': importing('./a.js') }, 'import each other'],
])('the lint refuses %s', (_, files, message) => {
  expect(check(files)).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
});

test('the lint lets a new kind use the core and its own types', () => {
  const text = importing('../../../core/kind.js') + importing('../types.js');
  expect(check({ 'src/kinds/toy/plan/a.ts': text })).toMatchObject({ status: 0, stderr: '' });
});
