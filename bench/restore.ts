import assert from 'node:assert/strict';
import { join } from 'node:path';
import { type Files, tempDir } from '../test/support/paths.js';
import { type Figure, within } from './figures.js';
import { product, timed } from './measure.js';
import { packageOf } from './packages.js';

const BACK = 500;
const LIMIT = 60;

/** A kustomization whose worker has a new build in every commit. Gives its path. */
async function repositoryOf(change: (text: string, commit: number) => string): Promise<string> {
  const file = (path: string, text: string) => `M 100644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}\n`;
  const base: Files = packageOf(5);
  const files = { ...base, 'kustomization.yaml': JSON.stringify({ resources: Object.keys(base) }) };
  const commit = (_: unknown, index: number) =>
    `commit refs/heads/main\ncommitter Bench <bench@example.com> ${index} +0000\ndata 0\n${Object.entries(files)
      .map(([name, text]) => file(`deploy/${name}`, change(String(text), index)))
      .join('')}`;
  const directory = tempDir();
  await timed('git', ['init', '-q', '-b', 'main', directory]);
  await timed('git', ['-C', directory, 'fast-import'], { stdin: Array.from({ length: BACK + 1 }, commit).join('') });
  return join(directory, 'deploy');
}

async function search(what: string, change: Parameters<typeof repositoryOf>[0]): Promise<Figure> {
  const path = await repositoryOf(change);
  const checkOut = (revision: string) => timed('git', ['-C', join(path, '..'), 'checkout', '-qf', revision]);
  await checkOut(`main~${BACK}`);
  const render = await product(['render', '--offline', path]);
  const [, worker = '', build = ''] =
    /temporal\.io\/deployment-name: (\S+)\s+temporal\.io\/build-id: "?([^\s"]+)/.exec(render.stdout) ?? [];
  await checkOut('main');
  const { seconds, stdout } = await product(['restore', worker, path, '--offline', '--build', build]);
  assert.match(stdout, /^Restored /);
  return { ...within(what, seconds, ['one render', render.seconds]), target: `< ${LIMIT} s`, holds: seconds < LIMIT };
}

export async function restore(): Promise<Figure[]> {
  return [
    await search(`\`restore --offline\` of a build ${BACK} commits back`, (text, n) =>
      text.replace('1.4.2', `1.4.${n}`),
    ),
    await search('the same, if every commit has its tag', (text, n) => text.replace('128Mi', `${128 + n}Mi`)),
  ];
}
