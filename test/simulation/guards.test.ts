import { expect, it } from 'vitest';
import { loadSimulation } from './bundle.js';

/** `seed` is only where the search starts: one close to a history that shows the fault keeps the test quick. */
const GUARDS = [
  {
    guard: 'the pinned count',
    file: 'plan/version.ts',
    from: 'if (pinned > 0)',
    to: 'if (false)',
    broken: /live work/,
    seed: 300,
  },
  {
    guard: 'the backlog check',
    file: 'plan/version.ts',
    from: 'if (backlog > 0)',
    to: 'if (false)',
    broken: /live work/,
    seed: 5,
  },
  {
    guard: 'the poller check before routing',
    file: 'plan/routing/readiness.ts',
    from: '!anyRecent(view, pollersOf(view, queue, buildId))',
    to: 'false',
    broken: /unpolled build|where nothing polls/,
    seed: 1,
  },
  {
    guard: 'the namespace identity check',
    file: 'plan/namespaces/identity.ts',
    from: 'entry.identity?.id === live.id ||',
    to: 'true ||',
    broken: /namespace that is not ours/,
    seed: 123,
  },
  {
    guard: 'the hold',
    file: 'plan/manager.ts',
    from: 'return { identity, heldBy: manager };',
    to: 'return { identity: manager };',
    broken: /under a hold/,
    seed: 52,
  },
  {
    guard: 'the wait for unpinned work before a retirement',
    file: 'plan/retire-current.ts',
    from: 'queuesInUse(view, ours)',
    to: '[]',
    broken: /where nothing polls/,
    seed: 38,
  },
  {
    guard: 'the fresh read before a write',
    file: 'apply/lane.ts',
    from: 'Math.max(fresh, await turn.enter(), moment() - FRESH)',
    to: '(await turn.enter(), fresh)',
    broken: /live work|under a hold/,
    seed: 5,
  },
  {
    guard: 'the ledger’s note of a worker’s copies',
    file: 'plan/worker.ts',
    from: 'copies: hasCopies ? true : undefined',
    to: 'copies: undefined',
    broken: /leaks/,
    seed: 3,
  },
];

it.each(GUARDS)('the histories notice when $guard is taken out', async ({ broken, seed, ...mutation }) => {
  const { simulate, explain } = await loadSimulation(mutation);
  const [failure] = (await simulate(seed, 5000)).failures;
  expect(failure?.wrong).toMatch(broken);
  expect(await explain(failure)).toContain(`Seed ${failure.seed}: `);
});
