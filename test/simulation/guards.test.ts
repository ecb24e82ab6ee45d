import { expect, it } from 'vitest';
import { loadSimulation } from './bundle.js';
import { GUARDS } from './guards.js';
import { historyOf } from './history.js';
import { check } from './simulate.js';

it.each(GUARDS)('a history notices when %s is taken out', async (_, file, from, to, broken, seed) => {
  const { simulate } = await loadSimulation({ file, from, to });
  // After a change to the histories, the search goes on from the seed. Put the one that it finds in its place.
  const [failure] = (await simulate(seed, 20_000)).failures;
  expect(failure?.wrong).toMatch(broken);
  expect(await check(historyOf(failure.seed))).toBeUndefined();
});

it('a failure is shrunk, and explained', async () => {
  const [, file, from, to, , seed] = GUARDS[0];
  const { simulate, explain } = await loadSimulation({ file, from, to });
  const [failure] = (await simulate(seed, 20_000)).failures;
  expect(await explain(failure)).toMatch(new RegExp(`^Seed ${failure.seed}: .*live work`));
});
