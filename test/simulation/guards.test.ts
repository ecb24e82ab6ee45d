import { expect, it } from 'vitest';
import { loadSimulation } from './bundle.js';
import type { Guard } from './guards/guard.js';
import { GUARDS } from './guards/index.js';
import { historyOf } from './history.js';

const { check, explain } = await loadSimulation();

/** The first history that breaks the guard's rule without it, or else the last that was tried. */
async function playWithout([, deceit, broken, ...shownBy]: Guard) {
  for (const one of shownBy) {
    const history = typeof one === 'number' ? historyOf(one) : one;
    const wrong = (await check(history, undefined, undefined, deceit)) ?? 'no rule was broken';
    if (broken.test(wrong) || one === shownBy.at(-1)) return { history, wrong };
  }
}

it.each(GUARDS.map((guard) => [guard[0], guard] as const))(
  'a history notices when %s is taken out',
  async (name, guard) => {
    const { history, wrong } = await playWithout(guard);
    const advice = `Its deceit or its history no longer shows this. For a seed that does, run: npm run find-seed -- '${name}'`;
    expect(wrong, advice).toMatch(guard[2]);
    expect(await check(history)).toBeUndefined();
  },
);

it('a failure is shrunk, and explained', async () => {
  // Shrinking plays a history hundreds of times, and this guard's history is short.
  const guard = GUARDS.find(([name]) => name === 'the wait after a removal');
  const [, deceit, , seed] = guard;
  const { wrong } = await playWithout(guard);
  const [summary, , history] = (await explain({ seed, wrong }, deceit)).split('\n');
  expect(summary).toMatch(new RegExp(`^Seed ${seed}: .*time to revert`));
  expect(JSON.parse(history).events.length).toBeLessThan(historyOf(seed).events.length);
});
