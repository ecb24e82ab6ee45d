// Seeded traffic for a step, and the things that can befall it.
import { type Random, randomOf } from '../../../simulation/random.js';
import { lookAt, NEVER, type Run } from './stand-in.js';

const uniform = (random: Random) => (random.below(2 ** 30) + 0.5) / 2 ** 30;
const normal = (random: Random) => Math.sqrt(-2 * Math.log(uniform(random))) * Math.cos(2 * Math.PI * uniform(random));

/** Durations whose median is 1. */
export const SPREADS = {
  even: (random: Random) => Math.exp(0.1 * normal(random)),
  exponential: (random: Random) => -Math.log2(uniform(random)),
  lognormal: (random: Random) => Math.exp(normal(random)),
  pareto: (random: Random) => (2 * uniform(random)) ** (-1 / 1.1),
  twofold: (random: Random) => (random.chance(0.2) ? 20 : 1) * Math.exp(0.2 * normal(random)),
};

export const PLAIN = {
  percentage: 50,
  /** Runs a second, on both builds together. */
  rate: 1,
  seconds: 180,
  median: 0.25,
  spread: 'even' as keyof typeof SPREADS,
  /** The second type has half as many runs as the first, the third a third, and so on. */
  types: 1,
  /** The share of runs that fail, on either build. */
  background: 0,
  /** The workflows never end. */
  stays: false,
};

export type Traffic = typeof PLAIN;
export type Change = (run: Run, random: Random) => Partial<Run> | false;

export function runsOf(seed: number, traffic: Traffic, ...changes: Change[]): Run[] {
  const { percentage, rate, seconds, median, spread, types, background, stays } = traffic;
  const random = randomOf(seed);
  const weights = Object.fromEntries(Array.from({ length: types }, (_, index) => [index, 2520 / (index + 1)]));
  const runs: Run[] = [];
  const gap = () => -Math.log(uniform(random)) / rate;
  for (let start = (percentage < 100 ? 0 : -600) + gap(); start < seconds; start += gap()) {
    const type = Number(random.weighted(weights));
    const run: Run = {
      side: start >= 0 && random.chance(percentage / 100) ? 'candidate' : 'current',
      start,
      type: `Type${type}`,
      takes: median * (1 + (type % 3) / 2) * SPREADS[spread](random),
      next: random.chance(background) ? 'fail' : stays ? 'stay' : 'complete',
    };
    for (const change of changes) Object.assign(run, change(run, random));
    runs.push(run);
  }
  return runs;
}

export const onCandidate =
  (change: Change): Change =>
  (run, random) =>
    run.side === 'candidate' && change(run, random);

const isUnderWay = ({ start, takes }: Run, at: number) => start <= at && start + takes > at;

export const hangs = onCandidate(() => ({ takes: NEVER }));
export const slower = (times: number) => onCandidate(({ takes }) => ({ takes: takes * times }));

/** Things that are no fault of the build. Each begins at `at`, except the cold starts. */
export const MISHAPS: Record<string, (at: number) => Change> = {
  'no mishap': () => () => false,
  'a cold start that blocks for 25 s': () =>
    onCandidate(({ start, takes }) => start < 25 && { takes: takes + 25 - start }),
  'a cold start that is slow for 30 s': () => onCandidate(({ start, takes }) => start < 30 && { takes: takes + 5 }),
  'its only pod evicted for a minute': (at) =>
    onCandidate((run) =>
      isUnderWay(run, at)
        ? { takes: 600 }
        : run.start > at && run.start < at + 60 && { takenAt: at + 60 + (run.start - at) / 12 },
    ),
  'its only activity pod evicted for a minute': (at) =>
    onCandidate((run) =>
      isUnderWay(run, at) ? { takes: 600 } : run.start > at && run.start < at + 60 && { runsAt: at + 60 },
    ),
  'one of two pods evicted': (at) =>
    onCandidate((run, random) => isUnderWay(run, at) && random.chance(0.5) && { takes: 600 }),
  'a dependency that slows both builds': (at) => (run) => run.start > at && { takes: run.takes * 16 },
  'a dependency that hangs both builds': (at) => (run) => run.start > at && { takes: NEVER },
  'a dependency that fails both builds': (at) => (run) => run.start > at && { next: 'fail' },
};

/** Looks at a step again and again, as the watcher does, and gives the look that rejects, or else the last. */
export async function watch(runs: readonly Run[], { seconds, percentage }: Traffic, every = 10) {
  const verdicts: string[] = [];
  for (let now = every; ; now += every) {
    const look = await lookAt(runs, Math.min(now, seconds), { percentage });
    verdicts.push(look.verdict);
    if (look.rejection || now >= seconds) return { ...look, now, verdicts };
  }
}

/** Any traffic, with a ramp from `ramps`. */
function anyTraffic(random: Random, ramps: number[]): Traffic {
  return {
    ...PLAIN,
    percentage: random.pick(...ramps),
    median: random.pick(0.5, 1, 2),
    spread: random.pick(...(Object.keys(SPREADS) as Traffic['spread'][])),
    types: random.pick(1, 1, 3, 8),
    background: random.pick(0, 0, 0.01, 0.05, 0.2),
    stays: random.chance(0.25),
  };
}

/** A good build's step of three minutes, with one mishap. */
export async function goodStep(seed: number, ...changes: Change[]) {
  const random = randomOf(seed, 1);
  const traffic = { ...anyTraffic(random, [5, 10, 25, 50, 50, 75, 90, 100]), rate: random.pick(0.3, 1, 1, 3) };
  // At 100%, nothing can tell a dependency from the build.
  const mishap = random.pick(
    ...Object.keys(MISHAPS).filter((name) => traffic.percentage < 100 || !name.includes('both')),
  );
  const runs = runsOf(seed, traffic, ...changes, MISHAPS[mishap](random.below(100)));
  return { traffic, mishap, ...(await watch(runs, traffic)) };
}

/** A bad build's step, up to the start of its hundredth run. It gets a run every two or four seconds. */
export async function badStep(seed: number, fault: Change) {
  const random = randomOf(seed, 2);
  const given = anyTraffic(random, [10, 25, 50, 50, 100]);
  const apart = random.pick(2, 4);
  const endless = { ...given, rate: 100 / given.percentage / apart, seconds: 150 * apart };
  const runs = runsOf(seed, endless, fault);
  const traffic = { ...endless, seconds: runs.filter(({ side }) => side === 'candidate')[99].start };
  return { traffic, ...(await watch(runs, traffic)) };
}
