import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { filesMatching, read } from '../docs/markdown.js';
import { run, tempDir } from '../support/cli.js';
import { root } from '../support/paths.js';
import { missing } from '../support/programs.js';

const workflows = filesMatching('.github/workflows');

describe.skipIf(missing('actionlint'))('actionlint', () => {
  test('accepts the project’s own workflows', async () => {
    expect(workflows).toHaveLength(3);
    expect(await run('actionlint', workflows, { cwd: root })).toEqual({ code: 0, stdout: '', stderr: '' });
  });
});

test('the workflows run only scripts that exist', () => {
  const text = workflows.map(read).join('');
  const named = [...text.matchAll(/(?:npm run|script:) (\S+)/g)].map(([, name]) => name);
  expect(named).toEqual(expect.arrayContaining(['test:full', 'simulate']));
  expect(Object.keys(JSON.parse(read('package.json')).scripts)).toEqual(expect.arrayContaining(named));
});

test.each([
  ['v1.2.3', '## 1.2.3', 0, /^$/],
  ['v1.2.4', '## 1.2.3', 1, /package.json has the version 1.2.3/],
  ['v1.2.3', '## 1.2.30', 1, /no section for 1.2.3/],
])('a release of 1.2.3 with the tag %s and the notes "%s" exits with %i', async (tag, notes, code, error) => {
  const script = parse(read('.github/workflows/release.yaml')).jobs.version.steps.at(-1).run;
  const cwd = tempDir({ 'package.json': '{"version": "1.2.3"}', 'CHANGELOG.md': `${notes}\n` });
  expect(await run('bash', ['-ec', script], { cwd, env: { GITHUB_REF_NAME: tag } })).toMatchObject({
    code,
    stderr: expect.stringMatching(error),
  });
});
