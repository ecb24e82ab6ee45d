import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../support/paths.js';

const WORKER_WORDS =
  /\b(workers?|versions?|builds?|ramps?|pods?|pins?|pinned|copies|rollouts?|emergenc\w+|deployments?|controllers?|near cap)\b/i;
/** Kubernetes' own fields, our releases, and a class of Node's. */
const OTHER_SENSES = /apiVersion|resourceVersion|[Vv]ersion \d|AbortController/g;

function hasWorkerWord(line: string): boolean {
  const words = line.replace(OTHER_SENSES, '').replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ');
  return WORKER_WORDS.test(words);
}

test.each(['item.buildId', 'const NEAR_CAP = 1', '// its old versions'])('%s has a worker’s word', (line) => {
  expect(hasWorkerWord(line)).toBe(true);
});

test.each(['src/core', 'src/engine'])('%s has none of the worker’s words', (folder) => {
  const files = readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' });
  const lines = files
    .filter((file) => file.endsWith('.ts'))
    .flatMap((file) => {
      const text = readFileSync(join(root, folder, file), 'utf8');
      return text.split('\n').flatMap((line, index) => (hasWorkerWord(line) ? `${file}:${index + 1}: ${line}` : []));
    });
  expect(lines).toEqual([]);
});
