import { describe, expect, test } from 'vitest';
import { lookAt, NEVER } from './stand-in.js';
import { type Change, hangs, MISHAPS, onCandidate, PLAIN, runsOf, slower, type Traffic, watch } from './traffic.js';

// Unless a case says otherwise, the step is at 50%, and has one run of a quarter of a second each second.

function step(given: Partial<Traffic>, ...changes: Change[]) {
  const traffic = { ...PLAIN, ...given };
  return watch(runsOf(1, traffic, ...changes), traffic);
}

const fails = onCandidate(() => ({ next: 'fail' }));
const rare: Change = (_, random) => random.chance(0.02) && { type: 'Refund' };

describe('a bad build is rejected in time, and passes at no look before', () => {
  test.each([
    ['it hangs', {}, [hangs], 40, 'its runs of Type0 hang'],
    ['it hangs in workflows that never end', { stays: true }, [hangs], 40, 'its activities of Type0 hang'],
    ['it hangs, among eight types', { types: 8 }, [hangs], 40, 'hang'],
    ['it hangs at 100%', { percentage: 100 }, [hangs], 40, 'hang'],
    ['it hangs after its first runs', {}, [onCandidate(({ start }) => start > 6 && { takes: NEVER })], 50, 'hang'],
    [
      'it hangs in a third of its runs',
      { rate: 2 },
      [onCandidate((_, random) => random.chance(1 / 3) && { takes: NEVER })],
      60,
      'hang',
    ],
    ['it waits for good where Current’s runs end', {}, [onCandidate(() => ({ next: 'stay' }))], 40, 'its runs of'],
    ['it is 16 times slower', {}, [slower(16)], 70, 'over 3 times slower than Current’s'],
    ['it is 16 times slower in workflows that never end', { stays: true }, [slower(16)], 70, 'its activities of'],
    ['it is 16 times slower at 100%', { percentage: 100 }, [slower(16)], 70, 'slower'],
    ['it retries every activity', {}, [onCandidate(() => ({ next: 'retry' }))], 20, 'it failed more often'],
    ['it fails every run', {}, [fails], 20, 'it failed more often'],
    ['it fails every run at 100%', { percentage: 100 }, [fails], 10, 'it failed more often'],
    ['no first task is ever done', { seconds: 300 }, [onCandidate(() => ({ takenAt: NEVER }))], 270, 'hang'],
  ])('%s', async (_, traffic, changes, seconds, words) => {
    const { rejection, now, verdicts, workflowIds } = await step(traffic, ...changes);
    expect(rejection).toContain(words);
    expect(now).toBeLessThanOrEqual(seconds);
    expect(verdicts).not.toContain('passing');
    expect(workflowIds).toHaveLength(3);
  });

  test('a rare type hangs among many good runs', async () => {
    const traffic = { ...PLAIN, rate: 2, seconds: 450, types: 3 };
    const runs = runsOf(
      1,
      traffic,
      rare,
      onCandidate(({ type }) => type === 'Refund' && { takes: NEVER }),
    );
    const [first] = runs.filter(({ takes }) => takes === NEVER);
    expect((await lookAt(runs, first.start + 31)).against).toContain('Refund');
    expect((await watch(runs, traffic)).rejection).toContain('its runs of Refund hang');
  });
});

describe.each([false, true])('a good build passes, where its workflows never end: %s', (stays) => {
  test.each([
    ...Object.entries(MISHAPS).map(([name, mishap]) => [name, { rate: 2 }, [mishap(60)]] as const),
    ['a heavy tail', { spread: 'pareto', median: 1 }, []],
    ['ten times the duration, but under a second more', { median: 0.05 }, [slower(10)]],
    ['twice the duration', { median: 2 }, [slower(2)]],
    ['an activity that never ends on either build', {}, [() => ({ takes: NEVER })]],
    ['a Current that hangs', {}, [({ side }) => side === 'current' && { takes: NEVER }]],
    ['a Current that has no workers', {}, [({ side }) => side === 'current' && { takenAt: NEVER }]],
    ['a Current that fails at once', { median: 5 }, [({ side }) => side === 'current' && { takes: 0, next: 'fail' }]],
    ['a step at 100%', { percentage: 100 }, []],
  ])('with %s', async (_, traffic, changes) => {
    const { verdict, doubt, rejection } = await step({ ...traffic, stays }, ...changes);
    expect([verdict, rejection ?? doubt]).toEqual(['passing', undefined]);
  });
});

test('workflows that continue as new for ever reach a verdict, and count once', async () => {
  const firsts = runsOf(1, { ...PLAIN, seconds: 80 });
  const runs = firsts.flatMap(({ side, start }, id) =>
    Array.from({ length: 5 }, (_, turn) => ({
      side,
      start: start + 20 * turn,
      takes: 20,
      next: 'continue',
      workflowId: `${id}`,
    })),
  );
  const { verdict, candidate } = await lookAt(runs, 90);
  expect([verdict, candidate.runs]).toEqual(['passing', firsts.filter(({ side }) => side === 'candidate').length]);
});

test('activities that nobody takes hold the step, although Current’s have not ended yet either', async () => {
  const { against, verdicts } = await step(
    { median: 3600 },
    onCandidate(() => ({ runsAt: NEVER })),
  );
  expect(against).toContain('no run of Type0 on v2 has got as far');
  expect(verdicts).not.toContain('passing');
});

test('maxSlowdown sets the limit', async () => {
  const runs = runsOf(1, { ...PLAIN, median: 1 }, slower(5));
  const verdictAt = async (maxSlowdown: number) => (await lookAt(runs, 180, { maxSlowdown })).verdict;
  expect([await verdictAt(3), await verdictAt(8)]).toEqual(['rejected', 'passing']);
});

test('runs that wait for an evicted pod hold the step, and reject nothing', async () => {
  const runs = runsOf(
    1,
    { ...PLAIN, seconds: 260 },
    onCandidate(({ start }) => start > 60 && { takenAt: NEVER }),
  );
  expect((await lookAt(runs, 60)).verdict).toBe('passing');
  expect(await lookAt(runs, 260)).toMatchObject({
    verdict: 'inconclusive',
    against: expect.stringContaining('may hang'),
  });
});

test('a build that has finished nothing is held with no runs of Current’s to go by', async () => {
  const runs = runsOf(1, PLAIN, hangs).filter(({ side }) => side === 'candidate');
  const { against, words } = await lookAt(runs, 180);
  expect(against).toBe('no run of Type0 on v2 has got as far as Current’s do');
  expect(words).toContain(`${runs.length} runs on v2, none failing, 0 finished`);
});

test('500 of 500 failures at 100% are rejected although Current had no runs before', async () => {
  const runs = Array.from({ length: 500 }, (_, index) => ({
    side: 'candidate',
    start: index / 10,
    takes: 0,
    next: 'fail',
  }));
  expect((await lookAt(runs, 60, { percentage: 100 })).verdict).toBe('rejected');
});

test('earlier runs whose activities hang on the candidate reject it', async () => {
  const earlier: Change = ({ start }) => ({ start: start - 1000, wokenAt: start, upgrades: true });
  const verdictOf = async (...changes: Change[]) => (await step({ stays: true }, earlier, ...changes)).verdict;
  expect([await verdictOf(), await verdictOf(hangs)]).toEqual(['passing', 'rejected']);
});

test('each build has its figures', async () => {
  const runs = ['candidate', 'current'].flatMap((side) =>
    [1, 2, 3, NEVER].map((takes, index) => ({ side, start: index, takes: side === 'candidate' ? takes * 2 : takes })),
  );
  expect(await lookAt(runs, 20)).toMatchObject({
    candidate: { runs: 4, finishedRuns: 3, medianSeconds: 4 },
    current: { runs: 4, finishedRuns: 3, medianSeconds: 2 },
  });
});
