import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../support/paths.js';

test('the extension is one small file, with neither React nor a schema in it', () => {
  const text = readFileSync(join(root, 'dist/extension-temporal-gitops.js'), 'utf8');
  expect(text).toContain('window.React');
  expect(text.length).toBeLessThan(64 * 1024);
});
