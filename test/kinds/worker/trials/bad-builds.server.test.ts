import { describe, type TestContext, test, vi } from 'vitest';
import { ORDERS } from '../../../support/package.js';
import { sleep } from '../../../support/wait.js';
import { analysed, Trial, trialServer, variants } from './trial.js';

const temporal = await trialServer();

// Each test starts workflows at a steady rate. With more at once, a busy machine falls behind and never catches up.
vi.setConfig({ maxConcurrency: 6 });

/** The pause is over long before there are enough runs, so only the analysis holds the step. */
const TWO_STEPS = analysed('5s', [50, 75]);
const SLOW = /at 50% its (runs|activities) of \w+Order hang, or are over 3 times slower/;

/** Expects a rollout to have ended in its first step, with v2 rejected for the given cause. */
async function expectBackedOut({ expect }: TestContext, { ns }: Trial, rollout, cause: RegExp) {
  const pass = await rollout;
  expect(pass.actions, pass.stderr).toEqual(['set-manager', 'set-ramp v2', 'clear-ramp v2']);
  expect(pass.item('rejected').message).toMatch(cause);
  expect([pass.code, pass.report.health.status]).toEqual([1, 'Degraded']);
  expect(await ns.routing(ORDERS)).toMatchObject({ current: 'v1', ramping: undefined });
}

describe.concurrent('a build is backed out in its first step', () => {
  const FAULTS = [
    ['its activity is 16 times slower', 'slow', { takes: 500 }, SLOW],
    ['its activity hangs', 'hang', {}, SLOW],
    ['its activity goes to a queue that nobody polls', 'lost-queue', {}, SLOW],
    ['its activity hangs, in workflows that never end on any build', 'hang', { stays: true }, SLOW],
    ['it fails workflows', 'workflow', {}, /runs on v2, \d+ failed or timed out.* \(such as \S+-\d+/],
    ['it fails an activity for ever', 'activity', {}, /runs on v2, \d+ with a failing activity.* \(such as \S+-\d+/],
  ] as const;

  for (const [what, FAULT, order, cause] of FAULTS) {
    test.for(variants())(`if ${what}: $sdk, $workflowType`, async (variant, context) => {
      const trial = new Trial(await temporal.namespace(), context, variant);
      await trial.startBuilds({ FAULT });
      trial.stream({ orderOf: () => order });
      await expectBackedOut(context, trial, trial.rollOut(TWO_STEPS), cause);
    });
  }

  test.for(variants())('if it runs only activities, and all fail: $sdk, $workflowType', async (variant, context) => {
    const trial = new Trial(await temporal.namespace(), context, variant);
    await trial.start({ deployment: 'shop/checkout', buildId: 'v1', taskQueue: 'checkout' });
    await trial.ns.setCurrent('shop/checkout', 'v1');
    await trial.startBuilds({ FAULT: 'activity' }, { ACTIVITIES_ONLY: '1' });
    trial.stream({ orderOf: () => ({ queue: ORDERS }) }, 'checkout');
    await expectBackedOut(context, trial, trial.rollOut(TWO_STEPS), /at 50% its activities failed more often/);
  });

  // Only auto-upgrade runs are ever replayed by another build. The stream is pinned, so that none of its runs is.
  const sdks = [...new Set(variants().map(({ sdk }) => sdk))];
  test.for(sdks)('if it cannot replay a few idle runs: %s', async (sdk, context) => {
    const trial = new Trial(await temporal.namespace(), context, { sdk, workflowType: 'pinnedOrder' });
    await trial.startBuilds({ FAULT: 'changed' });
    // About half of them reach v2.
    await trial.openIdle(10);
    trial.stream();
    await expectBackedOut(
      context,
      trial,
      trial.rollOut(TWO_STEPS),
      /at 50% it could not replay \d+ earlier run.* idle-/,
    );
  });

  test.for(sdks.filter((sdk) => sdk === 'Go'))('if it cannot replay runs that wake: %s', async (sdk, context) => {
    const trial = new Trial(await temporal.namespace(), context, { sdk, workflowType: 'pinnedOrder' });
    await trial.startBuilds({ FAULT: 'renamed' });
    const idle = await trial.openIdle(10);
    const rollout = trial.rollOut(TWO_STEPS);
    // With no stream of orders the step waits, although every query has been answered.
    await context.expect.poll(() => trial.ns.routing(ORDERS)).toMatchObject({ ramping: 'v2' });
    await Promise.all(idle.map((run) => run.signal('wake')));
    await expectBackedOut(context, trial, rollout, /at 50% it could not replay \d+ earlier run.* idle-/);
  });

  test.for(variants())('if it fails every run at 100%: $sdk, $workflowType', async (variant, context) => {
    const trial = new Trial(await temporal.namespace(), context, variant);
    await trial.startBuilds({ FAULT: 'workflow' });
    trial.stream();
    // Current's runs from before the step are all that there is to compare with.
    await sleep(5000);
    const rollout = trial.rollOut(analysed('5s', [100]));
    await expectBackedOut(context, trial, rollout, /at 100% .* failed or timed out/);
  });
});
