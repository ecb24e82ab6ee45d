import { livePlan } from '../../src/commands/shared/live-plan.js';
import type { KrmFunction } from '../function.js';

export const checkPlan: KrmFunction = async ({ intent }, options) => {
  if (options.offline) return { warnings: [{ message: 'Offline: the plan was not checked against Temporal.' }] };
  const report = await livePlan(intent, options);
  return { report, failed: report.outcome === 'failed' };
};
