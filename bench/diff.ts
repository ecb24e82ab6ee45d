import assert from 'node:assert/strict';
import { join } from 'node:path';
import { tempDir } from '../test/support/paths.js';
import { type Figure, within } from './figures.js';
import { medians, product, timed } from './measure.js';
import { packageOf } from './packages.js';

/** Two commits that differ in a worker's image, beside `unrelated` files, ten to a folder. Gives the package's path. */
async function repositoryWith(unrelated: number): Promise<string> {
  const file = (path: string, text: string) => `M 100644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}\n`;
  const commit = (tag: string) =>
    `commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 0\n${Object.entries(packageOf(5))
      .map(([name, text]) => file(`deploy/${name}`, String(text).replace('1.4.2', tag)))
      .join('')}`;
  const others = Array.from({ length: unrelated }, (_, n) => file(`src/${Math.floor(n / 10)}/${n}.txt`, `${n}\n`));
  const directory = tempDir();
  await timed('git', ['init', '-q', directory]);
  await timed('git', ['-C', directory, 'fast-import'], { stdin: commit('1.4.2') + others.join('') + commit('1.4.3') });
  return join(directory, 'deploy');
}

export async function diff(): Promise<Figure[]> {
  const compare = (path: string) => async () => {
    const { seconds, stdout } = await product(['diff', '--offline', 'main~1', 'main', '--path', path]);
    assert.match(stdout, /1\.4\.3/);
    return seconds;
  };
  const seconds = await medians(5, {
    alone: compare(await repositoryWith(0)),
    crowded: compare(await repositoryWith(30_000)),
  });
  return [within('`diff` beside 30,000 unrelated files', seconds.crowded, ['without them', seconds.alone], 2)];
}
