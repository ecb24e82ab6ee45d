import { expect, test } from 'vitest';
import { isUnder } from '../../../src/manifests/source/remote.js';

test.each([
  ['https://git.test/team', 'https://git.test/team', true],
  ['https://git.test/team/', 'https://git.test/team/bases.git', true],
  ['https://git.test/team/bases.git', 'https://git.test/team/bases', true],
  ['https://git.test/team', 'https://git.test/team-b/bases', false],
  ['https://git.test/team', 'https://git.test/team/../other', false],
  ['https://git.test/team', 'https://git.test/team/%2e%2e/other', false],
  ['https://git.test/team', 'http://git.test/team', false],
  ['https://git.test', 'https://git.test.other.test', false],
  ['https://git.test', 'https://git.test:8443', false],
  ['https://git.test', 'https://git.test@other.test', false],
])('a grant of %s covers %s: %s', (prefix, url, expected) => {
  expect(isUnder(prefix, url)).toBe(expected);
});
