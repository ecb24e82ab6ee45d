import { expect, test } from 'vitest';
import { FUNCTION_NAMES } from '../../functions/index.js';
import { readResourceList, toYaml } from '../../src/manifests/krm/index.js';
import { configMap, deployment, sync } from '../manifests/package/package.js';
import { cli, run } from '../support/cli.js';
import { missing } from '../support/programs.js';

const items = [sync({ connections: { default: { hostPort: '127.0.0.1:1' } } }), deployment()];

function piped(data, args = []) {
  const functionConfig = configMap('function-input', { offline: 'true', ...data });
  return cli(args, {
    stdin: toYaml({ apiVersion: 'config.kubernetes.io/v1', kind: 'ResourceList', items, functionConfig }),
  });
}

test.concurrent.each([
  [undefined, 'render'],
  ['version-workers', 'version-workers'],
  ['emit-hooks', 'emit-hooks'],
  ['check-plan', 'check-plan'],
])('with no arguments, the config’s function %s runs as fn %s does', async (name, command) => {
  const [bare, named] = await Promise.all([piped({ function: name }), piped({ function: name }, ['fn', command])]);
  expect(bare).toEqual({ ...named, code: 0 });
});

test.concurrent.each([
  [{ function: 'rendre' }, [], /render/],
  [{ function: 'check-plan' }, ['fn', 'render'], /is check-plan, but the command runs render/],
])('the config %j with the arguments %j is refused, and the items stay', async (data, args, message) => {
  const { code, stdout, stderr } = await piped(data, args);
  const list = readResourceList(stdout);
  expect({ code, items: list.items.map(({ value }) => value) }).toEqual({ code: 1, items });
  expect(list.results).toMatchObject([{ severity: 'error', field: { path: 'data.function' } }]);
  expect(stderr).toMatch(message);
});

test.concurrent('with no arguments and nothing piped, it prints its usage and fails', async () => {
  expect(await cli([])).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(/^Usage: /) });
});

test.concurrent('input that is no ResourceList prints nothing, which kpt would take for a deletion', async () => {
  const outcome = await cli([], { stdin: toYaml(deployment()) });
  expect(outcome).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('not a ResourceList') });
});

test.skipIf(process.platform !== 'linux' || missing('script'))('on a terminal it reads no input', async () => {
  const { code, stdout } = await run('script', ['-qec', 'temporal-gitops', '/dev/null'], { stdin: 'typed\n' });
  expect({ code, stdout }).toEqual({ code: 1, stdout: expect.stringContaining('Usage: ') });
});

test.concurrent('the help, which kpt fn doc shows, names each function and each key of the config', async () => {
  const [, section] = (await cli(['--help'])).stdout.split('As a kpt function:');
  for (const word of [...FUNCTION_NAMES, 'function', 'namespace', 'offline', 'profile'])
    expect(section).toMatch(new RegExp(`^ +${word} +\\S`, 'm'));
});
