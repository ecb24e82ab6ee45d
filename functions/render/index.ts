import { advisoryPlan } from '../../src/cli/live-plan.js';
import { transformPackage } from '../../src/render/index.js';
import type { KrmFunction } from '../run.js';

export const render: KrmFunction = async (pkg, options) => ({
  items: transformPackage(pkg, ['workers', 'hooks']),
  ...(await advisoryPlan(pkg.intent, options)),
});
