import { describe, expect, test } from 'vitest';
import type { Side } from '../../../../src/kinds/worker/analysis/signal.js';
import { lookAt, NEVER, type Run } from './stand-in.js';
import { type Change, onCandidate, PLAIN, runsOf, watch } from './traffic.js';

const TRAFFIC = { ...PLAIN, rate: 3, seconds: 60 };

const queuedOn =
  (side: Side): Change =>
  (run) =>
    run.side === side && { runsAt: run.start + 10 };

/** A look every four seconds, at each of three steps. */
async function looksAt(median: number, ...changes: Change[]) {
  const steps = [1, 2, 3].map((seed) => runsOf(seed, { ...TRAFFIC, median }, ...changes));
  const times = Array.from({ length: 15 }, (_, index) => 4 * (index + 1));
  return Promise.all(steps.flatMap((runs) => times.map(async (now) => ({ now, ...(await lookAt(runs, now)) }))));
}

describe.each<[Run['next'], number]>([
  ['fail', 0.25],
  ['fail', 5],
  ['retry', 0.25],
  ['retry', 5],
])('in an outage where all runs of both builds %s after %d s', (next, median) => {
  test.each(['candidate', 'current'] as const)('a good build passes although activities queue on %s', async (side) => {
    const looks = await looksAt(median, () => ({ next }), queuedOn(side));
    expect(looks.flatMap(({ rejection }) => rejection ?? [])).toHaveLength(0);
    expect(looks.flatMap(({ now, doubt }) => (now >= 40 && doubt) || [])).toEqual([]);
  });
});

test('a build that hangs where Current fails is held, although some of its runs fail too', async () => {
  const hangsMostly = onCandidate((_, random) => random.chance(0.7) && { takes: NEVER });
  const runs = runsOf(1, TRAFFIC, () => ({ next: 'fail' }), hangsMostly);
  expect((await lookAt(runs, 60)).against).toContain('has got as far');
});

test.each([0.25, 20])('a build that fails after %d s is rejected while Current’s runs are all busy', async (takes) => {
  const fails = onCandidate(() => ({ takes, next: 'fail' }));
  const { rejection, now } = await watch(runsOf(1, { ...TRAFFIC, median: 3600 }, fails), TRAFFIC);
  expect(rejection).toContain('it failed more often');
  expect(now).toBeLessThanOrEqual(takes + 20);
});

test('a build that fails alone is rejected although Current’s activities queue', async () => {
  const fails = onCandidate(() => ({ next: 'fail' }));
  const { rejection, now } = await watch(runsOf(1, TRAFFIC, fails, queuedOn('current')), TRAFFIC);
  expect(rejection).toContain('it failed more often');
  expect(now).toBeLessThanOrEqual(20);
});

describe('earlier auto-upgrade runs, which wake during the step among many idle ones', () => {
  const IDLE: Run[] = Array(300).fill({ side: 'current', start: -900, wokenAt: NEVER, takes: 1, upgrades: true });
  const earlier: Change = ({ start }) => ({ start: -900, wokenAt: start, upgrades: true });
  const queued: Change = ({ side, wokenAt = 0 }) => side === 'current' && { runsAt: wokenAt + 10 };
  const seeds = Array.from({ length: 20 }, (_, index) => index + 1);
  const steps = (...changes: Change[]) =>
    Promise.all(seeds.map((seed) => watch([...IDLE, ...runsOf(seed, TRAFFIC, earlier, ...changes)], TRAFFIC, 4)));
  const rejected = async (...changes: Change[]) => (await steps(...changes)).filter((one) => one.rejection).length;

  test.each(['fail', 'retry'] as const)('reject no good build in an outage where they all %s', async (next) => {
    expect([await rejected(() => ({ next })), await rejected(() => ({ next }), queued)]).toEqual([0, 0]);
  });

  test('reject a build that fails them, although Current fails some too', async () => {
    const fails: Change = ({ side }, random) => (side === 'candidate' || random.chance(0.1)) && { next: 'fail' };
    expect([await rejected(fails), await rejected(fails, queued)]).toEqual([20, 20]);
  });
});
