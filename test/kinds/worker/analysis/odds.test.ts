// How often all the signals together are wrong. docs/analysis.md has the figures that the full size prints.
import { expect, test } from 'vitest';
import { IS_FULL_SIZE } from '../../../support/size.js';
import { badStep, goodStep, hangs, slower } from './traffic.js';

const [GOOD, BAD] = IS_FULL_SIZE ? [10_000, 2000] : [200, 100];
const TIMEOUT = 60 * 60_000;

async function shareRejected(what: string, steps: number, play: (seed: number) => Promise<{ rejection?: string }>) {
  let rejected = 0;
  for (let seed = 1; seed <= steps; seed++) if ((await play(100_000 + seed)).rejection) rejected++;
  if (IS_FULL_SIZE) console.log(`${what}: ${rejected} of ${steps} rejected`);
  return rejected / steps;
}

test('at most 1 in 100 good builds is rejected', { timeout: TIMEOUT }, async () => {
  expect(await shareRejected('good', GOOD, goodStep)).toBeLessThanOrEqual(0.01);
});

test.for([
  ['hangs', hangs],
  ['takes twice maxSlowdown', slower(6)],
] as const)(
  'a build that %s is caught within 100 of its runs in 99 of 100',
  { timeout: TIMEOUT },
  async ([what, fault]) => {
    expect(await shareRejected(what, BAD, (seed) => badStep(seed, fault))).toBeGreaterThanOrEqual(0.99);
  },
);
