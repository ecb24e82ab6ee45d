import { chmodSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { cli, run, tempDir, writeFiles } from '../../support/cli.js';
import { repository } from '../restore/repository.js';
import { object, stream, sync, temporalNamespace } from './packages.js';

const plain = (value) => ({
  'deploy/shop/all.yaml': stream(sync(), object('ConfigMap', 'settings', { data: { value } })),
});

const SOURCES = {
  directory: plain,
  kpt: (value) => ({
    ...plain(value),
    'deploy/shop/Kptfile': 'apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: shop}\n',
  }),
  kustomize: (value) => ({
    'base/all.yaml': plain(value)['deploy/shop/all.yaml'],
    'base/kustomization.yaml': 'resources: [all.yaml]\n',
    'deploy/shop/kustomization.yaml': 'resources: [../../base]\n',
  }),
  helm: (value) => ({
    'deploy/shop/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
    'deploy/shop/values.yaml': `value: ${value}\n`,
    'deploy/shop/templates/all.yaml': plain('{{ .Values.value }}')['deploy/shop/all.yaml'],
  }),
};

test.concurrent.each(Object.keys(SOURCES))(
  'compares two revisions of a %s source, and leaves the work tree alone',
  async (kind) => {
    const { cwd, git } = await repository(SOURCES[kind]('old'), SOURCES[kind]('new'));
    writeFiles(cwd, SOURCES[kind]('uncommitted'));
    const before = await git('diff');
    const { code, stdout, stderr } = await cli(
      ['diff', 'HEAD^', 'HEAD', '--path', 'deploy/shop', '--offline', '-o', 'json'],
      { cwd },
    );
    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout).resources).toMatchObject([
      { name: 'settings', patch: [{ op: 'replace', path: '/data/value', value: 'new' }] },
    ]);
    expect(await git('diff')).toBe(before);
  },
);

test.concurrent('a wrong revision or path is an error, and a new package is not', async () => {
  const { cwd } = await repository({ 'README.md': 'Soon.' }, plain('new'));
  const diff = (...args) => cli(['diff', ...args, '--offline'], { cwd });
  expect(await diff('HEAD^', 'HEAD', '--path', 'deploy/shop')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('The package is new'),
  });
  expect(await diff('mian', 'HEAD', '--path', 'deploy/shop')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is not a commit'),
  });
  expect(await diff('HEAD^', 'HEAD', '--path', 'deploy/shpo')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is in neither'),
  });
  expect(await diff('HEAD^', 'HEAD')).toMatchObject({ code: 1, stderr: expect.stringContaining('--path') });
});

test.concurrent('a branch that is behind shows what merging it does, and the repository gains nothing', async () => {
  const { cwd, git } = await repository(plain('old'));
  async function commit(branch, from, files) {
    await git('checkout', '--quiet', '-b', branch, from);
    writeFiles(cwd, files);
    await git('add', '--all');
    await git('commit', '--quiet', '--message=change');
  }
  const billing = { 'deploy/shop/billing.yaml': stream(temporalNamespace('billing', 'delete')) };
  await commit('trunk', 'HEAD', billing);
  await commit('behind', 'trunk^', plain('new'));
  await commit('rival', 'trunk^', { ...plain('other'), ...billing });
  const diff = async (...sides) =>
    JSON.parse((await cli(['diff', ...sides, '--path', 'deploy/shop', '--offline', '-o', 'json'], { cwd })).stdout);
  const objects = await git('count-objects');

  expect(await diff('trunk', 'behind')).toMatchObject({ effects: [], problems: [], resources: [{ name: 'settings' }] });
  // Going back to an ancestor is no merge.
  expect((await diff('trunk', 'trunk^')).effects).toMatchObject([{ irreversible: true }]);
  expect(await diff('rival', 'behind')).toMatchObject({
    effects: [{ irreversible: true }],
    problems: [{ level: 'warning', message: expect.stringContaining('behind could not be merged into rival') }],
  });
  expect(await git('count-objects')).toBe(objects);
});

const example = (name) => parse(readFileSync(new URL(`../../../examples/ci/${name}`, import.meta.url), 'utf8'));

test.concurrent('the GitHub workflow’s scripts post a comment, then update it', async () => {
  const { cwd } = await repository(plain('old'), plain('new'));
  const { env: shared, jobs } = example('github-actions.yaml');
  const temp = tempDir({
    gh: '#!/bin/sh\ncase "$*" in *--paginate*) echo "$FOUND";; *) echo "$*"; cat comment.md;; esac\n',
  });
  chmodSync(`${temp}/gh`, 0o755);
  const step = (name, more) => {
    const env = {
      ...shared,
      RUNNER_TEMP: temp,
      GITHUB_STEP_SUMMARY: `${temp}/summary`,
      GITHUB_REPOSITORY: 'o/r',
      NUMBER: '7',
      ...more,
    };
    const script = jobs.diff.steps.find((each) => each.name === name).run;
    return run('bash', ['-ec', `PATH="$RUNNER_TEMP:$PATH"\n${script}`], { cwd, env });
  };
  expect(await step('Diff', { IS_FORK: 'true' })).toMatchObject({ code: 0 });
  expect((await step('Comment')).stdout).toMatch(
    /POST repos\/o\/r\/issues\/7\/comments.*\n<!-- temporal-gitops: deploy\/shop -->\n## Temporal.*value: new/s,
  );
  expect((await step('Comment', { FOUND: '42' })).stdout).toContain('PATCH repos/o/r/issues/comments/42');
});

test.concurrent('the GitLab job’s script writes the note', async () => {
  const { cwd } = await repository(plain('old'), plain('new'));
  const { variables, script } = example('gitlab-ci.yaml')['temporal-diff'];
  const env = { ...variables, CI_MERGE_REQUEST_DIFF_BASE_SHA: 'HEAD^', CI_COMMIT_SHA: 'HEAD' };
  expect(await run('bash', ['-ec', script.join('\n')], { cwd, env })).toMatchObject({ code: 0 });
  expect(readFileSync(`${cwd}/temporal-diff.md`, 'utf8')).toContain('+  value: new');
});
