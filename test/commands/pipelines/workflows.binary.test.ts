import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { filesIn } from '../../functions/package.js';
import { cleanEnv, cli, run, tempDir, writeFiles } from '../../support/cli.js';
import { root } from '../../support/paths.js';
import { runOrThrow } from '../../support/process.js';
import { missing } from '../../support/programs.js';

const examples = filesIn(join(root, 'examples'));
const workflows = Object.keys(examples).filter((path) => /^ +runs-on:/m.test(examples[path]));

describe.skipIf(missing('actionlint'))('actionlint', () => {
  test('accepts every GitHub workflow among the examples', async () => {
    expect(workflows).toEqual(expect.arrayContaining(['ci/github-actions.yaml', 'flux/publish-oci.yaml']));
    expect(await run('actionlint', workflows, { cwd: join(root, 'examples') })).toEqual({
      code: 0,
      stdout: '',
      stderr: '',
    });
  });

  test('would notice a mistake in one', async () => {
    const stdin = examples['ci/github-actions.yaml'].replace('github.token', 'github.tokne');
    expect(await run('actionlint', ['-'], { stdin })).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('tokne'),
    });
  });
});

test('the workflow for Flux commits each change to the rendered branch, and nothing after a failed render', async () => {
  const { env, jobs } = parse(examples['flux/publish-git.yaml']);
  const script = jobs.publish.steps
    .flatMap((step) => (['Render', 'Publish'].includes(step.name) ? step.run : []))
    .join('');
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  const git = (cwd, ...args) => runOrThrow('git', [...identity, ...args], { cwd, env: cleanEnv() });
  const origin = tempDir();
  await git(origin, 'init', '--quiet', '--initial-branch=main');

  async function publish(edit) {
    for (const [name, text] of Object.entries(filesIn(join(root, 'examples/flux/app'))))
      writeFiles(origin, { [`${env.PACKAGE}/${name}`]: edit(text) });
    await git(origin, 'add', '.');
    await git(origin, 'commit', '--quiet', '--allow-empty', '--message=change');
    const cwd = tempDir();
    await git(cwd, 'clone', '--quiet', origin, '.');
    const outcome = await run('bash', ['-ec', script], {
      cwd,
      env: { ...env, RUNNER_TEMP: tempDir(), GITHUB_SHA: 'abc' },
    });
    return { ...outcome, commits: Number(await git(origin, 'rev-list', '--count', env.BRANCH)) };
  }

  expect(await publish((text) => text)).toMatchObject({ code: 0, commits: 1 });
  expect(await publish((text) => text)).toMatchObject({ code: 0, commits: 1 });
  expect(await publish((text) => text.replace('engine: plain', ''))).toMatchObject({
    code: 1,
    commits: 1,
    stderr: expect.stringMatching(/temporal\.yaml.*must be plain when Flux applies/s),
  });
  expect(await publish((text) => text.replace('worker:v1', 'worker:v2'))).toMatchObject({ code: 0, commits: 2 });
  const { stdout } = await cli(['render', join(origin, env.PACKAGE), '--flux', '--offline']);
  expect(await git(origin, 'ls-tree', '--name-only', env.BRANCH)).toBe('manifests.yaml\n');
  expect(await git(origin, 'show', `${env.BRANCH}:manifests.yaml`)).toBe(stdout);
});
