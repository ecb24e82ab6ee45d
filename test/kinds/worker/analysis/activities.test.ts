import { describe, expect, test } from 'vitest';
import { DAY, MINUTE, SECOND } from '../../../../src/core/duration.js';
import { gatherActivities } from '../../../../src/kinds/worker/analysis/activities.js';
import { randomOf } from '../../../simulation/random.js';
import { IS_FULL_SIZE } from '../../../support/size.js';
import { judged } from './judge.js';

const SINCE = 10 * DAY;
const fleet = (more = {}) => ({ beats: [], backlog: 0, backlogAge: 0, hasWork: false, ...more });

function verdict({ candidate = {}, current = {}, age = 5 * MINUTE, isAfter = false, calls = {} }) {
  const fleets = { candidate: fleet(candidate), current: fleet(current) };
  const activities = {
    now: SINCE + age,
    since: SINCE,
    isAfter,
    fleets,
    calls: { candidate: [], current: [], ...calls },
  };
  return judged({ activities }, { percentage: isAfter ? 100 : 50 });
}

/** One worker, whose last beat was `ago` before the look. The pairs are finished and failed attempts. */
function beating([done, failed], earlier: number[], { ago = 0, life = 6 * MINUTE } = {}) {
  const total = { done: done + earlier[0], failed: failed + earlier[1], span: life };
  return { beats: [{ at: SINCE + 5 * MINUTE - ago, total, recent: { done, failed, span: MINUTE } }] };
}

describe('with no caller to be seen', () => {
  const sound = beating([30, 0], [40_000, 900], { ago: 30 * SECOND, life: DAY });
  const broken = beating([0, 90], [0, 200]);

  test.each([
    ['no first beat yet', { current: sound }, 'inconclusive'],
    ['a good build', { candidate: beating([30, 0], [120, 0]), current: sound }, 'passing'],
    ['a build that fails everything', { candidate: broken, current: sound }, 'rejected'],
    ['a build that finishes nothing', { candidate: beating([0, 0], [0, 0]), current: sound }, 'inconclusive'],
    ['one call that is retried for ever', { candidate: beating([31, 60], [120, 240]), current: sound }, 'passing'],
    ['the same, in a quiet minute', { candidate: beating([20, 60], [120, 240]), current: sound }, 'held'],
    ['an outage on both', { candidate: broken, current: beating([0, 95], [40_000, 900]) }, 'inconclusive'],
    ['an outage that Current has not reported yet', { candidate: beating([2, 90], [120, 0]), current: sound }, 'held'],
    [
      'an outage whose end only Current has reported',
      { candidate: beating([0, 90], [0, 200], { ago: 55 * SECOND }), current: beating([30, 0], [40_000, 900]) },
      'held',
    ],
    ['a Current with no heartbeats', { candidate: broken }, 'held'],
    [
      'a killed worker’s beat from before the step',
      { candidate: beating([30, 0], [120, 0], { ago: 6 * MINUTE }), current: sound },
      'inconclusive',
    ],
    [
      'a bad build at 100%',
      { candidate: broken, current: beating([0, 0], [40_000, 900], { life: DAY }), isAfter: true },
      'rejected',
    ],
    [
      'a good build at 100%',
      { candidate: beating([60, 1], [240, 3]), current: beating([0, 0], [40_000, 900], { life: DAY }), isAfter: true },
      'passing',
    ],
  ])('%s', (_, given, is) => expect(verdict(given).is).toBe(is));

  test('both builds have figures', () => {
    expect(verdict({ candidate: broken, current: sound }).summary).toMatchObject({
      candidate: { activityAttempts: 90, failedActivityAttempts: 90 },
      current: { activityAttempts: 30, failedActivityAttempts: 0 },
    });
  });
});

test.each([
  ['a few seconds', 10 * SECOND, 0, {}, 'inconclusive'],
  ['a minute', MINUTE, 0, {}, 'held'],
  ['six minutes', 6 * MINUTE, 0, {}, 'rejected'],
  ['six minutes, as Current’s do', 6 * MINUTE, 5 * MINUTE, {}, 'inconclusive'],
  ['an hour, since before the promotion', 60 * MINUTE, 0, { isAfter: true }, 'inconclusive'],
])('activities that wait for %s', (_, ours, theirs, more, is) => {
  const [candidate, current] = [ours, theirs].map((backlogAge) => ({ backlog: 9, backlogAge }));
  expect(verdict({ candidate, current, age: 10 * MINUTE, ...more }).is).toBe(is);
});

describe('seeded rollouts, of one caller a second, looked at every 10 seconds', () => {
  /** `shape` gives a call's duration, or that it fails. Gives the verdict at each look. */
  function play(seed: number, shape, { percentage = 50, seconds = 240 } = {}) {
    const random = randomOf(seed);
    const unit = () => (random.below(1e6) + 1) / 1e6;
    const isAfter = percentage === 100;
    const all = Array.from({ length: isAfter ? seconds + 120 : seconds }, (_, index) => {
      const time = (isAfter ? index - 120 : index) * SECOND;
      const side = time >= 0 && random.chance(percentage / 100) ? 'candidate' : 'current';
      return {
        side,
        startedAt: SINCE + time,
        takes: shape({ isNew: side === 'candidate', time, unit }),
        workflowId: `w${index}`,
      };
    });
    const looks = [];
    for (let age = 10 * SECOND; age <= seconds * SECOND && looks.at(-1) !== 'rejected'; age += 10 * SECOND) {
      const seen = all
        .filter(({ startedAt }) => startedAt < SINCE + age)
        .map(({ takes, ...call }) => {
          const endedAt =
            takes !== 'fails' && call.startedAt + takes <= SINCE + age ? call.startedAt + takes : undefined;
          return {
            ...call,
            type: 'charge',
            endedAt,
            state: takes === 'fails' ? 'failed' : endedAt ? 'done' : 'running',
          };
        });
      const of = (side: string) => seen.filter((call) => call.side === side);
      looks.push(verdict({ age, isAfter, calls: { candidate: of('candidate'), current: of('current') } }).is);
    }
    return looks;
  }

  const seeds = Array.from({ length: IS_FULL_SIZE ? 1000 : 40 }, (_, index) => index + 1);
  const usual = (unit) => 200 + 100 * unit();
  const during = (time: number) => time > 60 * SECOND && time < 120 * SECOND;

  test.each([
    ['is the same', ({ unit }) => usual(unit), 50],
    ['is the same, at 100%', ({ unit }) => usual(unit), 100],
    ['has a heavy tail, as Current has', ({ unit }) => 200 / unit() ** 0.7, 50],
    ['fails one call in ten, as Current does', ({ unit }) => (unit() < 0.1 ? 'fails' : usual(unit)), 25],
    ['starts cold', ({ isNew, time, unit }) => usual(unit) + (isNew ? Math.max(0, 15 * SECOND - time) : 0), 50],
    ['meets a dependency that fails', ({ time, unit }) => (during(time) ? 'fails' : usual(unit)), 50],
    ['meets a dependency that slows', ({ time, unit }) => usual(unit) * (during(time) ? 20 : 1), 50],
  ])('a build that %s is hardly ever rejected, and passes', (_, shape, percentage) => {
    const rollouts = seeds.map((seed) => play(seed, shape, { percentage }));
    expect(rollouts.filter((looks) => looks.includes('rejected')).length).toBeLessThanOrEqual(seeds.length / 100);
    expect(rollouts.filter((looks) => looks.includes('passing')).length).toBeGreaterThan(0.9 * seeds.length);
  });

  const BAD = [
    ['fails', () => 'fails'],
    ['hangs', () => Infinity],
    ['is 16 times slower', (unit) => 16 * usual(unit)],
  ] as const;
  for (const percentage of [50, 100])
    test.each(BAD)(`a build that %s is rejected within 100 calls at ${percentage}, and never passes`, (_, bad) => {
      const shape = ({ isNew, unit }) => (isNew ? bad(unit) : usual(unit));
      const rollouts = seeds.map((seed) => play(seed, shape, { percentage, seconds: (100 * 100) / percentage }));
      expect(rollouts.filter((looks) => looks.at(-1) !== 'rejected' || looks.includes('passing'))).toEqual([]);
    });
});

describe('the search for callers', () => {
  const runsOf = (type: string, length: number) =>
    Array.from({ length }, (_, index) => ({ type, workflowId: `${type}-${index}`, runId: `${type}${index * 7919}` }));

  /** Only `order` calls the build. Current has the calls of odd orders. */
  async function gather(all, step = {}, { deploymentRuns = 0, hasWork = true } = {}) {
    const read = [];
    const runs = {
      where: { open: 'open' },
      closedIn: () => 'closed',
      typeNotIn: (types) => types,
      now: async () => SINCE + MINUTE,
      count: async () => deploymentRuns,
      async list(clause, others = []) {
        const matching = clause === 'open' ? [] : all.filter(({ type }) => !others.includes(type));
        return { runs: matching.slice(0, 1000), isPart: matching.length > 1000 };
      },
      activityWorkers: async () => ({
        fleets: { candidate: fleet({ hasWork }), current: fleet() },
        async callsOf({ type, workflowId }) {
          read.push(workflowId);
          const side = /[13579]$/.test(workflowId) ? 'current' : 'candidate';
          return type === 'order'
            ? [{ type: 'charge', side, startedAt: SINCE + 1, endedAt: SINCE + 2, state: 'done' }]
            : [];
        },
      }),
    };
    const found = await gatherActivities(
      runs as never,
      { since: SINCE, queues: [], activityQueues: ['pay'], ...step } as never,
    );
    return { found, read };
  }

  test('finds a rare type behind a page of others, and reads few of those', async () => {
    const { found, read } = await gather([...runsOf('noise', 5000), ...runsOf('order', 30)]);
    expect([found.calls.candidate.length, found.calls.current.length, read.length]).toEqual([15, 15, 35]);
  });

  test('reads a bounded number of callers', async () => {
    expect((await gather(runsOf('order', 5000))).read).toHaveLength(155);
  });

  test('takes Current’s calls from its own window', async () => {
    const { found } = await gather(runsOf('order', 4), { before: { since: SINCE - MINUTE, until: SINCE } });
    expect([found.calls.candidate.length, found.calls.current.length]).toEqual([2, 0]);
  });

  test('takes a build with a workflow queue for one of activities only if it has work and no workflows', async () => {
    const isFound = async (given) => (await gather(runsOf('order', 4), { queues: ['pay'] }, given)).found !== undefined;
    expect(await Promise.all([{}, { deploymentRuns: 1 }, { hasWork: false }].map(isFound))).toEqual([
      true,
      false,
      false,
    ]);
  });
});
