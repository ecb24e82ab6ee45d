import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findProgram } from '../../../src/manifests/source/program.js';
import { tempDir } from '../../support/cli.js';

test('a directory on PATH that has a program’s name is passed over', () => {
  const [first, second] = [tempDir({ 'kustomize/README': '' }), tempDir({ kustomize: '' })];
  chmodSync(join(second, 'kustomize'), 0o755);
  vi.stubEnv('PATH', [first, second].join(delimiter));
  onTestFinished(() => vi.unstubAllEnvs());
  expect(findProgram('kustomize')).toBe(join(second, 'kustomize'));
});
