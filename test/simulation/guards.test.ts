import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { root } from '../support/paths.js';
import { IS_FULL_SIZE } from '../support/size.js';
import { loadSimulation } from './bundle.js';
import { GUARDS } from './guards.js';
import { historyOf } from './history.js';

const { check } = await loadSimulation();

// Each guard that is played needs a bundle of its own, which takes over a second.
const PLAYED = IS_FULL_SIZE ? GUARDS : GUARDS.filter((_, index) => index % 5 === 0);

it('every guard is in its file exactly once', () => {
  const timesIn = (file, text) => readFileSync(join(root, 'src', file), 'utf8').split(text).length - 1;
  expect(GUARDS.filter(([, file, from]) => timesIn(file, from) !== 1)).toEqual([]);
});

it.each(PLAYED)('a history notices when %s is taken out', async (guard, file, from, to, broken, shownBy) => {
  const cut = await loadSimulation({ file, from, to });
  const history = typeof shownBy === 'number' ? historyOf(shownBy) : shownBy;
  const advice = `Its history no longer shows this. For a seed that does, run: npm run find-seed -- '${guard}'`;
  expect((await cut.check(history)) ?? 'no rule was broken', advice).toMatch(broken);
  expect(await check(history)).toBeUndefined();
});

it('a failure is shrunk, and explained', async () => {
  // Shrinking plays a history hundreds of times, and this guard's history is short.
  const [, file, from, to, , seed] = GUARDS.find(([guard]) => guard === 'the wait after a removal');
  const { simulate, explain } = await loadSimulation({ file, from, to });
  const [failure] = (await simulate(seed, 1)).failures;
  const [summary, , history] = (await explain(failure)).split('\n');
  expect(summary).toMatch(new RegExp(`^Seed ${failure.seed}: .*time to revert`));
  expect(JSON.parse(history).events.length).toBeLessThan(historyOf(seed).events.length);
});
