import { describe, test, vi } from 'vitest';
import { ORDERS } from '../../../support/package.js';
import type { Env } from '../../../support/process.js';
import type { Order } from '../../../support/worker/workflows.js';
import { analysed, Trial, trialServer, variants } from './trial.js';

const temporal = await trialServer();

// Each test starts workflows at a steady rate. With more at once, a busy machine falls behind and never catches up.
vi.setConfig({ maxConcurrency: 5 });

/** A Pareto distribution: half take under 200 ms, one in ten over a second, and one in a hundred over ten. */
const heavyTail = (index: number) => Math.round(100 / (((index + 1) * Math.SQRT2) % 1));

/** The order at which a dependency's trouble begins, some seconds into the step. */
const TROUBLE = 12;

const CASES: [string, (index: number) => Order, Env?][] = [
  ['with a cold start', () => ({}), { COLD_START: '8000' }],
  ['with workflows that never end', () => ({ stays: true })],
  ['with a heavy tail of durations', (index) => ({ takes: heavyTail(index) })],
  ['while a dependency slows both builds alike', (index) => (index < TROUBLE ? {} : { takes: 4000 })],
  // Every run fails, in one way or the other, so that chance cannot make one build look worse.
  ['while a dependency fails both builds alike', (index) => ({ outage: index % 2 ? 'workflow' : 'activity' })],
];

describe.concurrent('a good build becomes Current', () => {
  for (const [what, orderOf, env] of CASES) {
    test.for(variants())(`${what}: $sdk, $workflowType`, async (variant, context) => {
      const { expect } = context;
      const trial = new Trial(await temporal.namespace(), context, variant);
      await trial.startBuilds(env);
      trial.stream({ orderOf });
      const pass = await trial.rollOut(analysed('20s'));
      expect(pass.actions, pass.stderr).toEqual(['set-manager', 'set-ramp v2', 'set-current v2']);
      expect([pass.code, pass.report.health.status]).toEqual([0, 'Healthy']);
      expect(await trial.ns.routing(ORDERS)).toMatchObject({ current: 'v2', ramping: undefined });
    });
  }
});
