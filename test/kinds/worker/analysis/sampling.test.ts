import { expect, test } from 'vitest';
import { lookAt, NEVER, type Run } from './stand-in.js';

/** Runs that start evenly over ten minutes, of which every eleventh is the candidate's. `at` is how far into the step one began. */
function busy(total: number, change: (at: number, run: Run, index: number) => Partial<Run> | false = () => false) {
  return Array.from({ length: total }, (_, index): Run => {
    const run = { side: index % 11 === 0 ? 'candidate' : 'current', start: (600 * index) / total, takes: 0.2 } as const;
    return { ...run, ...change(index / total, run, index) };
  });
}

const look = (runs: Run[]) => lookAt(runs, 601, { percentage: 9 });

test.for([1500, 20_000])('among %i open runs, an outage shows on both builds alike', async (total) => {
  const runs = busy(total, (at) => ({ next: at > 0.3 && at < 0.6 ? 'retry' : 'stay' }));
  const { verdict, candidate, current, described } = await look(runs);
  expect(verdict).toBe('passing');
  expect(candidate.failingActivities / candidate.runs).toBeGreaterThan(0.2);
  expect(candidate.failingActivities / candidate.runs).toBeCloseTo(current.failingActivities / current.runs, 1);
  expect((candidate.runs + current.runs) / total).toBeCloseTo(1, 2);
  expect(described).toBeLessThanOrEqual(200);
});

test.for([1500, 20_000])('among %i open runs, the newest do not hide a late failure', async (total) => {
  const runs = busy(total, (at, { side }) => ({ next: side === 'candidate' && at < 0.6 ? 'retry' : 'stay' }));
  expect((await look(runs)).verdict).toBe('rejected');
});

test('among 50,000 runs, a type with one in 500 of them is seen to hang', async () => {
  const runs = busy(
    50_000,
    (_, { side }, index) => index % 499 === 0 && { type: 'Refund', takes: side === 'candidate' ? NEVER : 1 },
  );
  expect((await look(runs)).rejection).toContain('its runs of Refund hang');
});

test('runs that all start in one burst are still seen', async () => {
  const runs = busy(20_000, (at, { side }) => ({ start: 302 + at, next: side === 'candidate' ? 'fail' : 'complete' }));
  expect((await look(runs)).verdict).toBe('rejected');
});

test.each([
  [900, 0, 2],
  [50_000, 0, 6],
  [900, 5000, 4],
])('%i runs in the step and %i earlier ones cost %i visibility calls', async (total, earlier, calls) => {
  const idle = busy(earlier, (at) => ({ side: 'current', start: at - 100, next: 'stay', upgrades: true }));
  expect(await look([...idle, ...busy(total)])).toMatchObject({ verdict: 'passing', visibility: calls });
});
