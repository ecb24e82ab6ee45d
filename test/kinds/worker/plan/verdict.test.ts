import { describe, expect, test } from 'vitest';
import { judgeStep } from '../../../../src/kinds/worker/analysis/verdict.js';
import { type Random, randomOf } from '../../../simulation/random.js';
import { figures, samples } from './state.js';

const DEFAULTS = { minSamples: 20, maxFailureIncrease: 5 };
const names = { candidate: 'v2', current: 'v1' };
const DOUBTS = {
  unseen: 'it cannot see',
  'few-runs': 'that a step needs',
  'replay-errors': 'suggests replay errors',
  'looks-worse': 'may still be chance',
  'own-failures': 'larger share of runs with a failing activity',
};

function judge(given, percentage = 10, isFirst = true) {
  const { summary, doubt } = judgeStep(() => ({ state: 'known', value: samples(given) }), {
    names,
    percentage,
    isFirst,
    settings: DEFAULTS,
  });
  return { verdict: summary.verdict, why: Object.keys(DOUBTS).find((why) => doubt?.includes(DOUBTS[why])) };
}

const cohort = (candidate, current) => ({ candidate, current });
const tasks = (runs: number, failingTasks: number) => figures(runs, 0, { failingTasks });

test.each([
  ['no traffic', {}, 'few-runs'],
  ['19 good runs', { started: cohort(figures(19), figures(200)) }, 'few-runs'],
  ['20 good runs', { started: cohort(figures(20), figures(200)) }, 'passing'],
  ['20 good runs and no Current to compare with', { started: cohort(figures(20), figures(0)) }, 'passing'],
  ['20 failed runs and no Current to compare with', { started: cohort(figures(20, 20), figures(0)) }, 'looks-worse'],
  ['6 runs that all failed', { started: cohort(figures(6, 6), figures(54)) }, 'rejected'],
  ['1 run that failed', { started: cohort(figures(1, 1), figures(1000)) }, 'looks-worse'],
  ['an outage that hits both builds', { started: cohort(figures(100, 90), figures(900, 820)) }, 'passing'],
  ['a difference that may be chance', { started: cohort(figures(20, 3), figures(200, 10)) }, 'looks-worse'],
  [
    'failing activities, beside a Current whose tasks fail',
    { started: cohort(figures(34, 0, { failingActivities: 17 }), tasks(32, 28)) },
    'own-failures',
  ],
  ['a sure difference within the margin', { started: cohort(figures(1e5, 4000), figures(1e6)) }, 'passing'],
  ['a signal that is unseen', { started: cohort(figures(99), figures(999)), unseen: ['replay errors'] }, 'unseen'],
  [
    'replay errors among many good new runs',
    { started: cohort(figures(500), figures(4500)), older: cohort(tasks(8, 8), figures(150)) },
    'rejected',
  ],
  [
    'replay errors that Temporal has not reported yet',
    {
      started: cohort(figures(500), figures(4500)),
      older: cohort(tasks(2, 2), figures(900)),
      reported: cohort(figures(0), figures(900)),
    },
    'replay-errors',
  ],
  [
    'two replay errors',
    { started: cohort(figures(500), figures(4500)), older: cohort(tasks(2, 2), figures(150)) },
    'replay-errors',
  ],
  [
    'earlier runs that fail on both builds, while most of Current’s are idle',
    { started: cohort(figures(50), figures(450)), older: cohort(tasks(10, 10), tasks(100_000, 90)) },
    'passing',
  ],
  [
    'failing activities that a small sample of Current’s runs has missed',
    {
      started: cohort(figures(50), figures(450)),
      older: cohort(figures(30, 0, { failingActivities: 30 }), figures(100_000, 0, { sampled: 0.002 })),
    },
    'looks-worse',
  ],
])('%s', (_, given, expected) => {
  const { verdict, why } = judge(given);
  expect(why ?? verdict).toBe(expected);
});

test('runs from an earlier step are no samples for a later one', () => {
  const given = { older: cohort(figures(50), figures(50)) };
  expect([judge(given, 50, true).verdict, judge(given, 50, false).verdict]).toEqual(['passing', 'inconclusive']);
});

describe('in seeded rollouts at 10%, judged again and again', () => {
  const ROLLOUTS = 10_000;
  const BACKGROUNDS = [0, 0.01, 0.05, 0.1, 0.2];

  /** Whether it is rejected within `most` of its runs. It is judged after every run at first, and then ever less often. */
  function isRejected(random: Random, background: number, worseBy: number, most: number): boolean {
    const [candidate, current] = [figures(0), figures(0)];
    const given = samples({ started: { candidate, current } });
    for (let nextLook = 1; candidate.runs < most; ) {
      const side = random.chance(0.1) ? candidate : current;
      side.runs++;
      if (random.chance(background + (side === candidate ? worseBy : 0))) side.failedWorkflows++;
      if (candidate.runs < Math.min(nextLook, most)) continue;
      if (judge(given).verdict === 'rejected') return true;
      nextLook = Math.ceil(candidate.runs * 1.1);
    }
    return false;
  }

  function shareRejected(seed: number, background: number, worseBy: number, most: number): number {
    const random = randomOf(seed);
    const each = ROLLOUTS / BACKGROUNDS.length;
    const rejected = Array.from({ length: each }, () => isRejected(random, background, worseBy, most));
    return rejected.filter(Boolean).length / each;
  }

  test.each(BACKGROUNDS)('a good build is rejected in at most 1 in 100, where %s of all runs fail', (background) => {
    expect(shareRejected(1, background, 0, 500)).toBeLessThanOrEqual(0.01);
  });

  test.each(BACKGROUNDS)('one that is 20 points worse than %s is caught within 200 runs in 99 of 100', (background) => {
    expect(shareRejected(2, background, 0.2, 200)).toBeGreaterThanOrEqual(0.99);
  });
});
