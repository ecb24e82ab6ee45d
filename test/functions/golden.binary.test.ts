import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { toYaml } from '../../src/manifests/krm/index.js';
import { cli, run, tempDir } from '../support/cli.js';
import { root } from '../support/paths.js';
import { missing } from '../support/programs.js';
import { applied, exec, filesIn, KPT, KUSTOMIZE, kptfile, transformer } from './package.js';

// To accept a change: vitest run test/functions/golden.binary.test.ts --update. Build IDs and names must never change.
const packages = readdirSync(join(root, 'testdata')).filter((name) =>
  readdirSync(join(root, 'testdata', name)).includes('input'),
);

// The released binary renders these inputs too, so they cannot take the newer fields that would end a warning.
const WARNINGS = {
  managed: /^(warning: .*no CA to check the server with.*\n.*\n)+$/,
  migrate: /^(warning: .*scales only the versioned pods.*\n.*\n)+$/,
};

describe.each(packages)('%s', (name) => {
  const input = join(root, 'testdata', name, 'input');
  const golden = join(root, 'testdata', name, 'expected.yaml');
  // A function tells the cleanup that its marks may be committed.
  const inPlace = '    temporal-gitops.dev/in-place: "true"\n';
  const expected = () =>
    applied(
      readFileSync(golden, 'utf8').replace(
        /kind: CronJob\nmetadata:\n {2}name: .*-cleanup\n(.*\n)*? +annotations:\n/,
        `$&${inPlace}`,
      ),
    );
  const files = filesIn(input);
  const warned = WARNINGS[name] ? expect.stringMatching(WARNINGS[name]) : '';

  test('render PATH', async () => {
    const { code, stdout, stderr } = await cli(['render', input, '--offline']);
    expect({ code, stderr }).toEqual({ code: 0, stderr: warned });
    await expect(stdout).toMatchFileSnapshot(golden);
  });

  test.skipIf(missing('kpt'))('kpt, in place and twice', async () => {
    const cwd = tempDir({ ...files, Kptfile: kptfile({ mutators: [exec('version-workers'), exec('emit-hooks')] }) });
    expect(await run('kpt', KPT, { cwd })).toMatchObject({ code: 0 });
    const first = filesIn(cwd);
    expect(await run('kpt', KPT, { cwd })).toMatchObject({ code: 0 });
    expect(filesIn(cwd)).toEqual(first);
    expect(applied(Object.values(first).join('---\n'))).toEqual(expected());
    expect(applied((await cli(['render', cwd, '--offline'])).stdout)).toEqual(expected());
    for (const comment of Object.values(files).join('').match(/# .*/g) ?? [])
      expect(Object.values(first).join('')).toContain(comment);
  });

  test.skipIf(missing('kustomize'))('kustomize, twice over', async () => {
    const cwd = tempDir({
      ...files,
      'once.yaml': transformer('render', '--offline'),
      'kustomization.yaml': toYaml({ resources: Object.keys(files), transformers: ['once.yaml'] }),
    });
    const outer = tempDir({
      'twice.yaml': transformer('render', '--offline'),
      'kustomization.yaml': toYaml({ resources: [`../${cwd.split('/').at(-1)}`], transformers: ['twice.yaml'] }),
    });
    for (const directory of [cwd, outer]) {
      const { code, stdout, stderr } = await run('kustomize', KUSTOMIZE, { cwd: directory });
      expect({ code, stderr }).toEqual({ code: 0, stderr: warned });
      expect(applied(stdout)).toEqual(expected());
    }
  });
});
