import { describe, expect, test } from 'vitest';
import { DAY, MINUTE, SECOND } from '../../../../src/core/duration.js';
import { gatherActivities } from '../../../../src/kinds/worker/analysis/activities.js';
import { randomOf } from '../../../simulation/random.js';
import { IS_FULL_SIZE } from '../../../support/size.js';
import { judged } from './judge.js';

const SINCE = 10 * DAY;
const fleet = (more = {}) => ({ beats: [], backlogAge: 0, hasWork: false, ...more });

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
function beating([done, failed], earlier: number[], { ago = 0, life = 6 * MINUTE, busy = 0 } = {}) {
  const total = { done: done + earlier[0], failed: failed + earlier[1], span: life };
  return { beats: [{ at: SINCE + 5 * MINUTE - ago, busy, total, recent: { done, failed, span: MINUTE } }] };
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
    ['a build that hangs', { candidate: beating([0, 0], [0, 0], { busy: 60 }), current: sound }, 'rejected'],
    [
      'a hang that Current may not have reported yet',
      { candidate: beating([2, 0], [120, 0], { busy: 28 }), current: sound },
      'held',
    ],
    [
      'a dependency that hangs both',
      { candidate: beating([0, 0], [9, 0], { busy: 60 }), current: beating([1, 0], [900, 0], { busy: 50 }) },
      'inconclusive',
    ],
    ['a build that is far slower', { candidate: beating([30, 0], [120, 0], { busy: 16 }), current: sound }, 'held'],
    [
      'one call in trouble, where both builds have one identity',
      {
        candidate: beating([30, 6], [120, 9]),
        current: sound,
        calls: { candidate: [{ workflowId: 'w', state: 'failed' }] },
      },
      'passing',
    ],
    [
      'a busy build at 100%',
      {
        candidate: beating([60, 0], [240, 0], { busy: 40 }),
        current: beating([0, 0], [40_000, 0], { life: DAY }),
        isAfter: true,
      },
      'passing',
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

describe('a backlog, whose age Temporal gives to both builds', () => {
  const AGE = 10 * MINUTE;
  const taken = (waited: number) => [
    { workflowId: 'w', state: 'done', startedAt: SINCE + AGE - 2, endedAt: SINCE + AGE, waited },
  ];
  const none = { done: 0, failed: 0, span: MINUTE };
  const slots = (isFull: boolean) => ({ beats: [{ at: SINCE + AGE, busy: 1, isFull, total: none, recent: none }] });
  const PROMPT = { calls: { current: taken(10) } };

  test.each([
    ['of a few seconds', 10 * SECOND, PROMPT, 'inconclusive'],
    ['of a minute, while Current takes its calls at once', MINUTE, PROMPT, 'held'],
    ['of six minutes, likewise', 6 * MINUTE, PROMPT, 'rejected'],
    ['in which Current’s calls wait too', 6 * MINUTE, { calls: { current: taken(5 * MINUTE) } }, 'inconclusive'],
    ['that the new build’s calls overtake', 6 * MINUTE, { calls: { candidate: taken(10) } }, 'inconclusive'],
    ['of which nothing else is known', 6 * MINUTE, {}, 'inconclusive'],
    [
      'while only the new build’s slots are full',
      6 * MINUTE,
      { candidate: slots(true), current: slots(false) },
      'rejected',
    ],
    [
      'under a rate limit, with slots to spare',
      6 * MINUTE,
      { candidate: slots(false), current: slots(false) },
      'inconclusive',
    ],
    ['that began after the promotion', 6 * MINUTE, { ...PROMPT, isAfter: true }, 'rejected'],
    ['from before it', 60 * MINUTE, { ...PROMPT, isAfter: true }, 'inconclusive'],
  ])('%s', (_, backlogAge, { candidate, current, ...more }, is) => {
    const fleets = { candidate: { ...candidate, backlogAge }, current: { ...current, backlogAge } };
    expect(verdict({ ...fleets, age: AGE, ...more }).is).toBe(is);
  });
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
      { since: SINCE, queues: [], activityQueues: ['pay'], minSamples: 20, ...step } as never,
    );
    return { found, read };
  }

  test('finds a rare type behind a page of others, and reads few of those', async () => {
    const { found, read } = await gather([...runsOf('noise', 5000), ...runsOf('order', 30)]);
    expect([found.calls.candidate.length, found.calls.current.length, read.length]).toEqual([15, 15, 35]);
  });

  test('reads on until each build has enough callers, and no further', async () => {
    const { found, read } = await gather(runsOf('order', 5000), { minSamples: 120 });
    expect(Math.min(found.calls.candidate.length, found.calls.current.length)).toBeGreaterThanOrEqual(120);
    expect(read.length).toBeLessThan(350);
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
